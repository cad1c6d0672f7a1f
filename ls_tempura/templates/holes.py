"""A hole is one position of a template left open. One pass of the matcher counts every term that can fill it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Ints, ranges, run_starts
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import TemplateIndex
from ls_tempura.templates.lexicon import phrase_keys
from ls_tempura.templates.notation import GAP, Gap, Position, Slot, Template, Term


@dataclass(frozen=True)
class Fillers:
    """The terms that can fill a hole, the largest template first. Each is named only when it is read."""

    name: Callable[[int], Position]
    numbers: Ints
    coverages: Ints
    examples: Ints
    """A text that each template holds."""

    def __iter__(self) -> Iterator[Template]:
        return ((self.name(number),) for number in self.numbers.tolist())

    def without(self, term: Term, coverage: int) -> "Fillers":
        same = [at for at in np.flatnonzero(self.coverages == coverage) if self.name(self.numbers[at]) == term]
        return Fillers(self.name, *(np.delete(each, same) for each in (self.numbers, self.coverages, self.examples)))


def hole_between(before: Template, after: Template, grouping: TemplateIndex) -> "Hole":
    floats = before == (GAP,) and after[:1] not in ((), (GAP,))
    return (_FloatingHole if floats else Hole)(before, after, grouping)


class Hole:
    """The open position between the terms `before` and `after`. Its places are found by matching `before`."""

    def __init__(self, before: Template, after: Template, grouping: TemplateIndex) -> None:
        self.before, self.after = before, after
        self.grouping, self.matcher, self.units = grouping, grouping.matcher, grouping.units
        self._captured: dict[Position, tuple[Ints, Ints]] = {}

    @cached_property
    def slot_starts(self) -> Ints:
        """The places at which a slot would complete the template."""
        at = self._reached.compress(self._reached <= self.units.head[self._reached])
        return at.compress(self.matcher.completes(self.after, self.units.end[at]))

    @cached_property
    def word_starts(self) -> Ints:
        """The places at which a single word would complete the template."""
        return self._reached[self.matcher.completes(self.after, self._reached + 1)]

    def _taken_by(self, term: Position) -> tuple[Ints, Ints]:
        """The starts and ends of every way in which a term completes the template."""
        if isinstance(term, Slot):
            fitting, ends = self.matcher.step(term, self.slot_starts)
            return self.slot_starts[fitting], ends
        at = self._openings(term)
        fitting, ends = self.matcher.step(term, at)
        complete = self.matcher.completes(self.after, ends)
        return at[fitting[complete]], ends[complete]

    def leftmost(self, term: Position) -> tuple[Ints, Ints]:
        """What a term captures: one start and end for each member."""
        if term not in self._captured:
            starts, ends = self._taken_by(term)
            first = np.flatnonzero(run_starts(self.units.text_of.take(starts)))
            self._captured[term] = starts[first], ends[first]
        return self._captured[term]

    def coverage(self, term: Position) -> int:
        return self.grouping.coverage(self.units.text_of[self.leftmost(term)[0]])

    def coverage_closed(self) -> int:
        """The coverage of the template with nothing at this position."""
        return self.grouping.coverage(self.matcher.members(self.before + self.after))

    def fillers(self, form: Form, starts: Ints, ends: Ints) -> Fillers:
        """The distinct terms of this form that name these runs of words."""
        keys, starts, ends = self._distinct(form, starts, ends)
        runs = self._runs(starts, ends) if form == Form.TEXT else [(self.slot_starts, 1)]
        return self._counted(form, keys, starts, ends, runs)

    def all_fillers(self, form: Form) -> Fillers:
        """Every single word, or every slot of this form, that completes the template."""
        at = self.word_starts if form == Form.TEXT else self.slot_starts
        return self._counted(form, *self._distinct(form, at, at + 1), [(at, 1)])

    @cached_property
    def _reached(self) -> Ints:
        at = self.matcher.reach(self.before, self.matcher.candidates(self.before + self.after))
        return at.compress(self.units.is_word[at]).astype(int)

    def _openings(self, term: Position) -> Ints:
        """Places at which the term may start."""
        return self._reached

    def _runs(self, starts: Ints, ends: Ints) -> Iterator[tuple[Ints, int]]:
        """For each length among these runs of words, the starts of all runs that may equal one and fill the hole."""
        units = self.units
        reached = self._reached[self._has_word_of(starts, self._reached)]
        for length in np.flatnonzero(np.bincount(ends - starts)).tolist():
            at = reached[reached + length <= units.last[units.text_of[reached]]]
            yield at[self.matcher.completes(self.after, at + length)], length

    def _has_word_of(self, examples: Ints, at: Ints) -> Bools:
        words, listed = self.units.forms[Form.TEXT], np.zeros(len(self.units.strings), bool)
        listed[words[examples]] = True
        return listed[words[at]]

    def _keys(self, form: Form, starts: Ints, ends: Ints) -> Ints:
        return phrase_keys(self.units, starts, ends) if form == Form.TEXT else self.units.forms[form][starts]

    def _distinct(self, form: Form, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
        """The key of each term of this form that names some of these runs, in order, and the first such run."""
        keys = self._keys(form, starts, ends)
        first = np.flatnonzero(~pd.Index(keys).duplicated() & (keys != 0))
        first = first[np.argsort(keys[first])]
        return keys[first], starts[first], ends[first]

    def _counted(self, form: Form, keys: Ints, starts: Ints, ends: Ints, runs: Iterable[tuple[Ints, int]]) -> Fillers:
        """The terms that have these keys and examples, each counted once for a text that has it among the `runs`."""
        known, found = pd.Index(keys), [np.zeros(0, int)]
        for at, length in runs:
            filler = known.get_indexer(pd.Index(self._keys(form, at, at + length)))
            found.append((filler << 32 | self.units.text_of[at])[filler >= 0])
        pairs = np.sort(np.concatenate(found))
        pairs = pairs.compress(run_starts(pairs))
        coverages = np.bincount(pairs >> 32, self.grouping.repeats[pairs & 0xFFFFFFFF], len(keys)).astype(int)

        def name(number: int) -> Position:
            return self.matcher.lexicon.position(form, int(starts[number]), int(ends[number]))

        for number in np.flatnonzero(self.matcher.lexicon.are_ambiguous(starts, ends)) if form == Form.TEXT else ():
            coverages[number] = self.coverage(name(int(number)))
        order = np.argsort(-coverages, kind="stable")
        return Fillers(name, order, coverages[order], self.units.text_of[starts[order]])


class _FloatingHole(Hole):
    """A hole after an opening `...`, which matches everywhere. Its places are found from the terms after it."""

    @cached_property
    def slot_starts(self) -> Ints:
        last = self.word_starts.compress(self.units.end[self.word_starts] == self.word_starts + 1)
        return ranges(self.units.start[last].astype(int), self.units.head[last] + 1)[0]

    @cached_property
    def word_starts(self) -> Ints:
        at = self._ends - 1
        return at[self.units.is_word[at]]

    def coverage_closed(self) -> int:
        texts = self.units.text_of[self._ends]
        return self.grouping.coverage(texts[run_starts(texts)])

    @cached_property
    def _ends(self) -> Ints:
        assert not isinstance(self.after[0], Gap)
        at = self.matcher.openings(self.after[0]).astype(int)
        return at[self.matcher.completes(self.after, at)]

    def _openings(self, term: Position) -> Ints:
        return self.matcher.openings(term)

    def _runs(self, starts: Ints, ends: Ints) -> Iterator[tuple[Ints, int]]:
        last = self.word_starts[self._has_word_of(ends - 1, self.word_starts)]
        room = last + 1 - self.units.first[self.units.text_of[last]]
        for length in np.flatnonzero(np.bincount(ends - starts)).tolist():
            yield last[room >= length] + 1 - length, length
