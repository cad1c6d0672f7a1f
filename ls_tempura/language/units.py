"""Words merged into units, and the forms of each."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, postings, row_of, run_starts
from ls_tempura.corpus.text import spelling
from ls_tempura.language.slots import FOLDED_PARTS, PARTS_OF_SPEECH, Mention
from ls_tempura.language.words import INSIDE, Words


class Form(StrEnum):
    """The ways to name a unit, from specific to abstract."""

    TEXT = "text"
    LEMMA = "lemma"
    ENTITY = "entity"
    POS = "pos"


SLOT_FORMS = (Form.LEMMA, Form.ENTITY, Form.POS)
NAME_TYPES = ("PERSON", "PER", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW")
"""The head of such a name is a noun, whatever it is tagged as: "the US", "Let It Be"."""


class Units:
    """The units of many texts, as arrays with an entry for each *place*: a row of `words`, so a word or a text's end.

    Strings are held as their numbers in `strings`, where 0 means none.
    """

    def __init__(self, words: Words, mentions: Sequence[Mention] = (), own_types: Iterable[str] = ()) -> None:
        rows = words.rows
        self.words = words
        self.entity_types = sorted({*words.entity_types, *own_types, *(mention[3] for mention in mentions)})
        spellings = [spelling(string) for string in words.strings]
        self.strings = list(dict.fromkeys(["", *words.strings, *spellings, *PARTS_OF_SPEECH, *self.entity_types]))
        self.numbers = {string: number for number, string in enumerate(self.strings)}

        self.first: Ints = words.offsets[:-1]
        self.last: Ints = words.offsets[1:] - 1
        self.text_of: Ints = words.text_of
        self.is_word: Bools = rows["text"] != 0
        self.word_pos = self._numbered(FOLDED_PARTS.get(string, string) for string in words.strings)[rows["pos"]]
        self.is_determiner: Bools = np.isin(self.word_pos, self._numbered(["DET", "PRON"])) & (rows["head"] > 0)
        is_figure = np.isin(self.word_pos, self._numbered(["NUM", "SYM"]))
        self.is_content: Bools = self.is_word & ~(rows["stop"] | rows["asks"] | is_figure)

        entity, joined = self._merge(mentions)
        self.begins: Bools = ~joined & self.is_word
        self.head, self.end = _heads_and_ends(joined, rows["head"])
        is_pronoun = self.word_pos == self.numbers["PRON"]
        is_name = np.isin(entity, self._numbered(NAME_TYPES)) & (entity != 0)
        is_name &= is_pronoun | joined | np.roll(joined, -1)  # a lone word's tag is surer than its entity
        lemma = np.where((rows["lemma"] == 0) | (is_name & is_pronoun), rows["text"], rows["lemma"])
        takes_head = np.arange(len(rows)) <= self.head
        self.forms: dict[Form, Ints] = {
            Form.TEXT: self._numbered(spellings)[rows["text"]],
            Form.LEMMA: lemma[self.head] * takes_head,
            Form.ENTITY: entity[self.head] * takes_head,
            Form.POS: np.where(is_name, self.numbers["NOUN"], self.word_pos)[self.head] * takes_head,
        }
        """The word at each place, and the forms of a slot that starts there. None can start after its unit's head."""
        self._postings: dict[Form, sparse.csr_array] = {}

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
        """How much it says about a place that a string is there: the rarer, the more."""
        return {form: np.log2(len(self.is_word) / np.maximum(counts, 1)) for form, counts in self.counts.items()}

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Where the words at these places are in their text."""
        return int(self.words.rows["start"][start]), int(self.words.rows["end"][end - 1])

    def quote(self, start: int, end: int) -> str:
        """The words at these places, as their text has them."""
        return self.words.texts[self.text_of[start]][slice(*self.characters(start, end))]

    def _numbered(self, strings: Iterable[str]) -> Ints:
        return np.array([self.numbers.get(string, 0) for string in strings], np.int32)

    def _merge(self, mentions: Sequence[Mention]) -> tuple[Ints, Bools]:
        """Each word's entity type, and whether it is in the same unit as the word before it."""
        rows = self.words.rows
        entity, in_entity, after_own = self._entities(mentions)
        in_chunk = rows["chunk_edge"] == INSIDE
        chunk = np.cumsum(~in_chunk)
        crossings = np.flatnonzero(in_entity & ~in_chunk)
        in_chunk &= ~np.isin(chunk, chunk[np.concatenate([crossings, crossings - 1])])
        joined = (in_entity | in_chunk) & ~after_own

        determiners = np.flatnonzero(self.is_determiner[:-1] & (entity[1:] != 0))
        span = np.cumsum(~in_entity)
        joined[determiners[span[determiners + rows["head"][determiners]] == span[determiners + 1]] + 1] = True

        signs = np.flatnonzero((self.word_pos[:-1] == self.numbers["SYM"]) & (rows["end"][:-1] == rows["start"][1:]))
        joined[signs[entity[signs + 1] != 0] + 1] = True  # the pipeline leaves the sign out of "$20"

        asking = np.flatnonzero(rows["asks"])
        joined[asking] = joined[asking + 1] = False
        degree = np.isin(self.word_pos[asking + 1], self._numbered(["ADJ", "ADV"])) & (rows["head"][asking] == 1)
        joined[asking[degree] + 2] = False  # "how many | people"
        return entity, joined & self.is_word & np.roll(self.is_word, 1)

    def _entities(self, mentions: Sequence[Mention]) -> tuple[Ints, Bools, Bools]:
        """The pipeline's entities with the user's laid over them: types, continuations, and the words after the user's.

        A unit ends with the user's entity, so that "aspirin dose" is `$DRUG $NOUN`.
        """
        rows = self.words.rows
        entity, in_entity = rows["entity"].copy(), rows["entity_edge"] == INSIDE
        span = np.cumsum(~in_entity)
        own, in_own, after_own = np.zeros_like(entity), np.zeros_like(in_entity), np.zeros_like(in_entity)
        for text, start, end, name in mentions:
            first, last = self.first[text], self.last[text]
            places = first + np.flatnonzero((rows["end"][first:last] > start) & (rows["start"][first:last] < end))
            if len(places) and not own[places].any():
                own[places], in_own[places[1:]], after_own[places[-1] + 1] = self.numbers[name], True, True
        replaced = np.isin(span, span[own != 0])
        return np.where(replaced, own, entity), np.where(replaced, in_own, in_entity), after_own


def _heads_and_ends(joined: Bools, to_head: Ints) -> tuple[Ints, Ints]:
    """For each place, its unit's head (the last word that depends on none of the others) and the place after it."""
    places = np.arange(len(joined), dtype=np.int32)
    unit = np.cumsum(~joined) - 1
    ends = np.append(places[~joined][1:], np.int32(len(joined)))
    heads = ends - 1
    outward = places[(to_head == 0) | (unit[places + to_head] != unit)][::-1]
    latest = outward[run_starts(unit[outward])]
    heads[unit[latest]] = latest
    return heads[unit], ends[unit]
