"""Results kept on disk between runs: by text, and by whole source. Losing any of them costs only time."""
