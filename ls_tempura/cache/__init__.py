"""Results cached on disk between runs, for each text and for whole sources. Losing any of them costs only time."""
