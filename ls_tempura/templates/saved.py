"""Saved patterns, which are written `@name`."""

from collections.abc import Mapping

from ls_tempura.errors import TempuraError


def spelled_out(pattern: str, saved: Mapping[str, str]) -> str:
    """The text of the saved pattern that `pattern` names, or else `pattern` itself."""
    if not pattern.startswith("@") or len(pattern.split()) > 1:
        return pattern
    if pattern[1:] not in saved:
        known = ", ".join(f"@{name}" for name in saved) or "none"
        raise TempuraError(f"No pattern is saved as {pattern[:80]!r} (saved: {known}). For the word, write \\@.")
    return saved[pattern[1:]]
