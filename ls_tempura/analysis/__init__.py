"""The analysis of one state of a source: its templates, clusters, flags and findings."""
