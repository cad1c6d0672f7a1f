"""An editor for each kind of file that can be read. Its `edit` changes some cells and leaves the rest alone."""

from collections.abc import Iterable
from typing import Any

Changes = dict[tuple[int, int], Any]
"""New values, by the position of their row and column in the table that a file reads as."""
Splice = tuple[int, int, str]
"""A range of a text, and what replaces it."""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The ranges must not overlap. Insertions at one place keep their order."""
    parts, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])
