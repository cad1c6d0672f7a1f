"""The hierarchy of dependency paths."""
