"""The texts that differ by more than case, spacing and final punctuation, in an order that ignores the rows'."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints, postings, ranges
from ls_tempura.cache.records import RecordCache
from ls_tempura.corpus.segmenting import spaced
from ls_tempura.corpus.text import tidy, tidy_text_key


@dataclass(frozen=True, eq=False)
class Distinct:
    keys: list[str]
    texts: list[str]
    """For each key, the spelling that is parsed."""
    of_row: Ints
    """For each row, its place in `keys` and `texts`."""
    word_counts: Ints

    @classmethod
    def among(cls, texts: pd.Series) -> Self:
        return RecordCache.of(len(texts), lambda: [texts.tolist()]).get(cls, lambda: cls._found(texts))

    @classmethod
    def _found(cls, column: pd.Series) -> Self:
        of_row, written = pd.factorize(column)
        spellings = np.array(list(map(tidy, written.tolist())), object)
        of_spelling, keys = pd.factorize(pd.Series(map(tidy_text_key, spellings), dtype="str"), sort=True)
        texts = np.empty(len(keys), object)
        texts[of_spelling] = spellings
        rivals = np.bincount(of_spelling)[of_spelling] > 1
        for place, text in zip(of_spelling[rivals].tolist(), spellings[rivals], strict=True):
            texts[place] = min(texts[place], text, key=_parsing_preference)
        listed = keys.tolist()
        word_counts = np.array([spaced(key).count(" ") + 1 for key in listed])
        return cls(listed, texts.tolist(), of_spelling[of_row], word_counts)

    def rows_of(self, texts: Ints) -> Ints:
        """The rows that have these texts, in order."""
        rows, offsets = self._rows_by_text
        return np.sort(rows[ranges(offsets[texts], offsets[texts + 1])[0]]).astype(int)

    @cached_property
    def _rows_by_text(self) -> tuple[Ints, Ints]:
        by_text = postings(self.of_row, len(self.keys))
        return by_text.indices, by_text.indptr


def _parsing_preference(text: str) -> tuple[bool, bool, str]:
    """Ordinary capitals help the parser most, and shouting or Title Case least."""
    return text.isupper() or text.istitle(), text[1:].islower(), text
