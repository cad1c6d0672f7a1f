"""Words merged into units, and the forms of each."""

from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, postings, row_of
from ls_tempura.language.words import Words


class Form(StrEnum):
    """The ways to name a unit, from specific to abstract."""

    TEXT = "text"
    LEMMA = "lemma"
    ENTITY = "entity"
    POS = "pos"


SLOT_FORMS = (Form.LEMMA, Form.ENTITY, Form.POS)


@dataclass(frozen=True, eq=False)
class Units:
    """The units of many texts, as arrays with an entry for each *place*: a row of `words`, so a word or a text's end.

    Strings are held as their numbers in `strings`, where 0 means none.
    """

    words: Words
    strings: list[str]
    entity_types: list[str]
    is_word: Bools
    is_content: Bools
    is_determiner: Bools
    word_pos: Ints
    begins: Bools
    """Whether a unit begins at each place."""
    head: Ints
    """For each place, the place of its unit's head."""
    end: Ints
    """For each place, the place after its unit."""
    by_form: Ints
    """A row for each `Form`. See `forms`."""

    @cached_property
    def forms(self) -> dict[Form, Ints]:
        """The word at each place, and the forms of a slot that starts there. None can start after its unit's head."""
        return dict(zip(Form, self.by_form, strict=True))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {string: number for number, string in enumerate(self.strings)}

    @property
    def first(self) -> Ints:
        """The place at which each text starts."""
        return self.words.offsets[:-1]

    @cached_property
    def last(self) -> Ints:
        """The place that marks each text's end."""
        return self.words.offsets[1:] - 1

    @cached_property
    def start(self) -> Ints:
        """For each word, the place at which its unit begins."""
        return np.maximum.accumulate(np.arange(len(self.begins), dtype=np.int32) * self.begins)

    @property
    def text_of(self) -> Ints:
        return self.words.text_of

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def counts(self) -> dict[Form, Ints]:
        """How often each string occurs as a word, or as a form of a unit."""
        return {
            form: np.bincount(values if form == Form.TEXT else values[self.begins], minlength=len(self.strings))
            for form, values in self.forms.items()
        }

    def places(self, form: Form, number: int) -> Ints:
        """Every place that has this string in this form, in order. No place has the number -1."""
        if form not in self._postings:
            self._postings[form] = postings(self.forms[form], len(self.strings))
        return row_of(self._postings[form], number) if number >= 0 else self.first[:0]

    @cached_property
    def bits(self) -> dict[Form, Floats]:
        """The information content of each string in each form: -log2 of the share of places that have it."""
        return {form: np.log2(len(self.is_word) / np.maximum(counts, 1)) for form, counts in self.counts.items()}

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """The character offsets, in their text, of the words from place `start` up to `end`."""
        return int(self.words.rows["start"][start]), int(self.words.rows["end"][end - 1])

    def quote(self, start: int, end: int) -> str:
        """The words at these places, as their text has them."""
        return self.words.texts[self.text_of[start]][slice(*self.characters(start, end))]

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the cached properties, which are quicker to compute again than to send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _postings(self) -> dict[Form, sparse.csr_array]:
        return {}
