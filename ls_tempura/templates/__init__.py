"""Templates and patterns: notation, matching, mining, traversal and the overview."""
