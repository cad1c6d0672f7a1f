"""Turns texts into words, units and sentence vectors."""
