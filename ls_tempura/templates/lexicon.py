"""Maps written words to the parser's words and back: `can't` is written as one, and parsed as "ca" and "n't"."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ls_tempura.arrays import Bools, Ints, ranges, scramble
from ls_tempura.corpus.segmenting import spaced
from ls_tempura.corpus.text import spelling
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.notation import Literal, Position, Slot

Tokenisation = tuple[int, ...]
"""The numbers of the parser's words for one written word."""


@dataclass(frozen=True, eq=False)
class Compounds:
    """The runs of words with no space between them."""

    starts: Ints
    ends: Ints
    tokenisations: dict[str, list[list[int]]]
    """For each spelling, the runs of words that it was parsed as."""

    @classmethod
    def of(cls, units: Units) -> Self:
        starts, ends = _unspaced_runs(units)
        found: dict[str, set[Tokenisation]] = defaultdict(set)
        words = units.forms[Form.TEXT]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            found[spelling(units.quote(start, end).lower())].add(tuple(words[start:end].tolist()))
        return cls(
            starts, ends, {spelled: sorted(map(list, tokenisations)) for spelled, tokenisations in found.items()}
        )

    def end(self, start: int) -> int:
        """Where the compound that starts at this place ends, or 0."""
        number = self.starts.searchsorted(start)
        return int(self.ends[number]) if number < len(self.starts) and self.starts[number] == start else 0


class Lexicon:
    def __init__(self, units: Units, compounds: Compounds) -> None:
        self.units, self._compounds = units, compounds

    def tokenisations(self, written: str) -> list[Tokenisation]:
        """Every way in which this written word was tokenised in the texts."""
        spelled = spelling(written)
        found = list(map(tuple, self._compounds.tokenisations.get(spelled, ())))
        if word := self._word(spelled):
            found.append((word,))
        pieces = apart.split() if (apart := spaced(spelled)) != spelled else re.findall(r"\w+", spelled)
        if not found and all(parts := tuple(map(self._word, pieces))) and len(parts) > 1:
            found.append(parts)
        return found

    def position(self, form: Form, start: int, end: int) -> Position:
        """The term that names the words at these places in this form."""
        strings = self.units.strings
        if form != Form.TEXT:
            return Slot(form, strings[self.units.forms[form][start]])
        written = []
        while start < end:
            if start < (after := self._compounds.end(start)) <= end:
                written.append(self.units.quote(start, after).lower())
                start = after
            else:
                written.append(strings[self.units.words.rows["text"][start]])
                start += 1
        return Literal(tuple(written))

    def positions(self, form: Form, starts: Ints, ends: Ints) -> list[Position]:
        return [self.position(form, start, end) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def are_ambiguous(self, starts: Ints, ends: Ints) -> Bools:
        """Whether each run of words, once printed, could also be read as other words."""
        places, source = ranges(starts, ends)
        return np.bincount(source, self._is_ambiguous[self.units.forms[Form.TEXT][places]], len(starts)) > 0

    def is_compound(self, start: int, end: int) -> bool:
        return self._compounds.end(start) == end

    @cached_property
    def _is_ambiguous(self) -> Bools:
        is_ambiguous = np.zeros(len(self.units.strings), bool)
        for tokenisations in map(self.tokenisations, self._compounds.tokenisations):
            if len(tokenisations) > 1:
                is_ambiguous[[word for tokens in tokenisations for word in tokens]] = True
        return is_ambiguous

    def _word(self, spelled: str) -> int:
        number = self.units.numbers.get(spelled, 0)
        return number if self.units.counts[Form.TEXT][number] else 0


def phrase_keys(units: Units, starts: Ints, ends: Ints) -> Ints:
    """A hash of each run of words."""
    words = units.forms[Form.TEXT]
    keys, longer, offset = words[starts].astype(np.int64), np.flatnonzero(ends - starts > 1), 1
    while len(longer):
        keys[longer] = scramble(keys[longer]).view(np.int64) + words[starts[longer] + offset]
        offset += 1
        longer = longer[starts[longer] + offset < ends[longer]]
    return keys


def _unspaced_runs(units: Units) -> tuple[Ints, Ints]:
    rows, texts = units.words.rows, units.words.texts
    spaces = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32) == ord(" ")
    spaces_before = np.concatenate([[0], np.cumsum(spaces, dtype=np.int32)])
    origin = np.cumsum([0, *map(len, texts)])[units.text_of]
    unspaced = spaces_before[origin + rows["end"]][:-1] == spaces_before[origin + rows["start"]][1:]
    edges = np.diff(unspaced & units.is_word[:-1] & units.is_word[1:], prepend=False, append=False).nonzero()[0]
    return edges[::2].copy(), edges[1::2] + 1
