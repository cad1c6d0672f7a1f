"""Preparing and guarding training data: splitting, comparing, augmenting and checking it."""
