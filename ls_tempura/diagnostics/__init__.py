"""Diagnostic sets: tests of a model that are made from a source's templates, and their runs and reports."""
