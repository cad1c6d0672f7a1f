"""Merges the words of entities and noun chunks into units."""

from collections.abc import Iterable, Sequence

import numpy as np

from ls_tempura.arrays import Bools, Ints, run_starts
from ls_tempura.corpus.text import spelling
from ls_tempura.language.slots import FOLDED_PARTS, PARTS_OF_SPEECH, Mention
from ls_tempura.language.units import Units
from ls_tempura.language.words import INSIDE, Words

NAME_TYPES = ("PERSON", "PER", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW")
"""The head of such a name is a noun, whatever it is tagged as: "the US", "Let It Be"."""


def merge(words: Words, mentions: Sequence[Mention], own_types: Iterable[str]) -> Units:
    """Merge words into units. `mentions` are the user's own entities, and of two that overlap, the first is used."""
    return _Merger(words, mentions, own_types).units()


class _Merger:
    def __init__(self, words: Words, mentions: Sequence[Mention], own_types: Iterable[str]) -> None:
        self.words, self.mentions, rows = words, mentions, words.rows
        self.entity_types = sorted({*words.entity_types, *own_types, *(mention[3] for mention in mentions)})
        self.spellings = [spelling(string) for string in words.strings]
        strings = dict.fromkeys(["", *words.strings, *self.spellings, *PARTS_OF_SPEECH, *self.entity_types])
        self.numbers = {string: number for number, string in enumerate(strings)}
        self.is_word: Bools = rows["text"] != 0
        self.word_pos = self._numbered(FOLDED_PARTS.get(string, string) for string in words.strings)[rows["pos"]]
        self.is_determiner = self._is_among(self.word_pos, ["DET", "PRON"]) & (rows["head"] > 0)

    def units(self) -> Units:
        rows = self.words.rows
        entity, joined = self._merge()
        head, end = _heads_and_ends(joined, rows["head"])
        is_pronoun = self.word_pos == self.numbers["PRON"]
        is_name = self._is_among(entity, NAME_TYPES)
        is_name &= is_pronoun | joined | np.roll(joined, -1)  # for a single word, the tag is more reliable
        lemma = np.where((rows["lemma"] == 0) | (is_name & is_pronoun), rows["text"], rows["lemma"])
        pos = np.where(is_name, self.numbers["NOUN"], self.word_pos)
        takes_head = np.arange(len(rows)) <= head
        slots = [values[head] * takes_head for values in (lemma, entity, pos)]
        is_function = rows["stop"] | rows["asks"] | self._is_among(self.word_pos, ["NUM", "SYM"])
        return Units(
            words=self.words,
            strings=list(self.numbers),
            entity_types=self.entity_types,
            is_word=self.is_word,
            is_content=self.is_word & ~is_function,
            is_determiner=self.is_determiner,
            word_pos=self.word_pos,
            begins=~joined & self.is_word,
            head=head,
            end=end,
            by_form=np.stack([self._numbered(self.spellings)[rows["text"]], *slots]),
        )

    def _is_among(self, numbers: Ints, strings: Iterable[str]) -> Bools:
        listed = np.zeros(len(self.numbers), bool)
        listed[[self.numbers[string] for string in strings if string in self.numbers]] = True
        return listed[numbers]

    def _numbered(self, strings: Iterable[str]) -> Ints:
        return np.array([self.numbers.get(string, 0) for string in strings], np.int32)

    def _merge(self) -> tuple[Ints, Bools]:
        """Each word's entity type, and whether it is in the same unit as the word before it."""
        rows = self.words.rows
        entity, in_entity, after_own = self._entities()
        in_chunk = rows["chunk_edge"] == INSIDE
        chunk = np.cumsum(~in_chunk)
        crossings = np.flatnonzero(in_entity & ~in_chunk)
        in_chunk &= ~np.isin(chunk, chunk[np.concatenate([crossings, crossings - 1])], kind="table")
        joined = (in_entity | in_chunk) & ~after_own

        determiners = np.flatnonzero(self.is_determiner[:-1] & (entity[1:] != 0))
        span = np.cumsum(~in_entity)
        joined[determiners[span[determiners + rows["head"][determiners]] == span[determiners + 1]] + 1] = True

        signs = np.flatnonzero((self.word_pos[:-1] == self.numbers["SYM"]) & (rows["end"][:-1] == rows["start"][1:]))
        joined[signs[entity[signs + 1] != 0] + 1] = True  # the pipeline leaves the sign out of "$20"

        asking = np.flatnonzero(rows["asks"])
        joined[asking] = joined[asking + 1] = False
        degree = self._is_among(self.word_pos[asking + 1], ["ADJ", "ADV"]) & (rows["head"][asking] == 1)
        joined[asking[degree] + 2] = False  # "how many | people"
        return entity, joined & self.is_word & np.roll(self.is_word, 1)

    def _entities(self) -> tuple[Ints, Bools, Bools]:
        """For each word: its entity type, whether it continues an entity, and whether it follows one of the user's.

        The user's entities replace the pipeline's. They also end a unit, so that "aspirin dose" is `$DRUG $NOUN`.
        """
        rows = self.words.rows
        entity, in_entity = rows["entity"].copy(), rows["entity_edge"] == INSIDE
        span = np.cumsum(~in_entity)
        own, in_own, after_own = np.zeros_like(entity), np.zeros_like(in_entity), np.zeros_like(in_entity)
        for text, start, end, name in self.mentions:
            first, last = self.words.offsets[text], self.words.offsets[text + 1] - 1
            places = first + np.flatnonzero((rows["end"][first:last] > start) & (rows["start"][first:last] < end))
            if len(places) and not own[places].any():
                own[places], in_own[places[1:]], after_own[places[-1] + 1] = self.numbers[name], True, True
        replaced = np.isin(span, span[own != 0], kind="table")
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
