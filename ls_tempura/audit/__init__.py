"""Flags about single labels, and findings about groups."""
