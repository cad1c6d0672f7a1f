"""The parsed words of many texts, as one flat array."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ls_tempura.arrays import Ints

OUTSIDE, BEGINS, INSIDE = 0, 1, 2

WORD = np.dtype(
    [
        ("text", "i4"),  # lower-cased
        ("lemma", "i4"),  # lower-cased
        ("pos", "i4"),  # spaCy's coarse tag as it is: PROPN, AUX, ...
        ("tag", "i4"),
        ("dep", "i4"),  # ROOT for the root of each sentence
        ("entity", "i4"),
        ("head", "i2"),  # the head's place minus this word's; 0 for a root
        ("start", "i4"),  # characters of the text
        ("end", "i4"),
        ("entity_edge", "i1"),  # OUTSIDE, BEGINS or INSIDE an entity
        ("chunk_edge", "i1"),  # the same, for noun chunks
        ("asks", "?"),  # a question word: what, whose, how, welche, ...
        ("stop", "?"),  # one of the language's stop words
    ]
)
STRING_FIELDS = ("text", "lemma", "pos", "tag", "dep", "entity")


@dataclass(frozen=True, eq=False)
class Words:
    """The words of `texts`, without punctuation and spaces.

    Text `i` owns `rows[offsets[i]:offsets[i + 1]]`. The last of these rows is all zeros and marks the text's end.
    """

    texts: list[str]
    strings: list[str]
    """The strings that `STRING_FIELDS` index. They are sorted, so "" is first and the cache cannot affect the order."""
    rows: NDArray[np.void]
    offsets: Ints
    entity_types: Sequence[str]
    """Every entity type that the pipeline knows, whether or not it occurs."""

    def number(self, string: str) -> int:
        """The string's index in `strings`, or -1."""
        place = bisect_left(self.strings, string)
        return place if self.strings[place : place + 1] == [string] else -1

    @cached_property
    def text_of(self) -> Ints:
        """The text that each row belongs to."""
        return np.repeat(np.arange(len(self.texts), dtype=np.int32), np.diff(self.offsets))
