"""Errors that are shown to the user as they are."""

from collections.abc import Iterable
from difflib import get_close_matches


class TempuraError(Exception):
    """Bad input or an unusable environment. The message is one line: the cause, then the remedy."""


def unknown_label(label: str, known: Iterable[str], role: str = "label") -> TempuraError:
    """Names the known labels that are spelled most like it."""
    nearest = ", ".join(map(repr, get_close_matches(label[:100], list(known), cutoff=0)))
    return TempuraError(f"There is no {role} {label[:100]!r}. Use one that exists{nearest and f', such as {nearest}'}.")
