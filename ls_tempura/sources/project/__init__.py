"""A Label Studio project as a source: a mirror reads it, a fixer edits its labels, a publisher adds our tabs."""
