"""Texts into words, units and sentence vectors."""
