"""Stored state, and one live analysis for each source."""
