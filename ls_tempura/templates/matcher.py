"""The matcher, which alone decides which texts match a pattern, and what its terms capture.

It simulates the pattern's NFA on all texts at once, as a Pike VM does. A *thread* is a place that the terms so far can
reach. No loop or gap visits a place twice, so the time is linear in the texts' length for any pattern.
"""

from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Bools, Ints, ranges, run_starts
from ls_tempura.language.units import Form, Units
from ls_tempura.templates.lexicon import Lexicon
from ls_tempura.templates.notation import GAP, Gap, Group, Literal, Pattern, Position, Slot, Template, Term

Address = tuple[int, ...]
"""Where a term is in a pattern: its index, after the indices of the groups and branches around it."""


class Capture(NamedTuple):
    """What one term captured: for each capture, the text and the places from `starts` up to `ends`."""

    term: Position
    texts: Ints
    starts: Ints
    ends: Ints


class Matcher:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.units = lexicon, lexicon.units

    def members(self, pattern: Pattern) -> Ints:
        """The texts that match, in order."""
        return self.units.text_of[_Pass(self, record=False).finish(pattern, self.candidates(pattern)).at]

    def captures(self, pattern: Pattern, texts: Ints) -> list[Capture]:
        """What each literal and slot captures in these sorted texts. Of several matches, the leftmost is used."""
        run = _Pass(self, record=True)
        return run.captures(run.finish(pattern, texts))

    def candidates(self, pattern: Pattern) -> Ints:
        """The texts that hold the pattern's rarest word or slot."""
        units = self.units
        needs = [(term.form, units.numbers.get(term.name, -1)) for term in pattern if isinstance(term, Slot)]
        for word in (word for term in pattern if isinstance(term, Literal) for word in term.words):
            tokenisations = self.lexicon.tokenisations(word) or [(-1,)]
            needs += [(Form.TEXT, number) for number in tokenisations[0] if len(tokenisations) == 1]
        if not needs:
            return np.arange(len(units))
        form, number = min(needs, key=lambda need: -1 if need[1] < 0 else units.counts[need[0]][need[1]])
        texts = units.text_of.take(units.places(form, number))
        return texts.compress(run_starts(texts))

    def openings(self, term: Position) -> Ints:
        """Every place, in order, that has the term's slot or its first word."""
        if isinstance(term, Slot):
            return self.units.places(term.form, self.units.numbers.get(term.name, -1))
        firsts = {tokens[0] for tokens in self.lexicon.tokenisations(term.words[0])} or {-1}
        places = [self.units.places(Form.TEXT, word) for word in firsts]
        return places[0] if len(places) == 1 else np.sort(np.concatenate(places))

    def reach(self, prefix: Template, texts: Ints) -> Ints:
        """Every place in these texts at which the prefix can end."""
        return _Pass(self, record=False).follow(prefix, _Threads.at_start(self.units, texts), ()).at

    def completes(self, suffix: Template, at: Ints) -> Bools:
        """Whether the suffix matches from each place to the end of its text."""
        units, alive = self.units, np.arange(len(at))
        completes = np.zeros(len(at), bool)
        for index, term in enumerate(suffix):
            if isinstance(term, Gap):
                completes[alive] = self._completes_later(suffix[index + 1 :], at)
                return completes
            fitting, at = self.step(term, at)
            alive = alive[fitting]
        completes[alive] = ~units.is_word[at]
        return completes

    def step(self, term: Position, at: Ints) -> tuple[Ints, Ints]:
        """Which of these places the term fits at, and where it then ends."""
        if isinstance(term, Literal):
            return self._step_words(term.words, at)
        fitting = np.flatnonzero(self.units.forms[term.form].take(at) == self.units.numbers.get(term.name, -1))
        if term.choices:
            fitting = fitting[self._is_chosen(term.choices, at[fitting])]
        return fitting, self.units.end.take(at[fitting])

    def _step_words(self, words: tuple[str, ...], at: Ints) -> tuple[Ints, Ints]:
        spelled, alive = self.units.forms[Form.TEXT], None
        for word in words:
            lengths = np.zeros(len(at), np.int16)
            for tokens in self.lexicon.tokenisations(word):
                fitting = np.flatnonzero(spelled.take(at) == tokens[0])
                for offset, number in enumerate(tokens[1:], 1):
                    fitting = fitting[spelled[at[fitting] + offset] == number]
                lengths[fitting] = len(tokens)
            fitting = np.flatnonzero(lengths != 0)
            alive, at = fitting if alive is None else alive[fitting], at[fitting] + lengths[fitting]
        assert alive is not None
        return alive, at

    def _is_chosen(self, choices: tuple[str, ...], at: Ints) -> Bools:
        """Whether a unit's lemma is listed, or its words up to its head or its end finish with a listed phrase."""
        units = self.units
        chosen = np.isin(units.forms[Form.LEMMA][at], [units.numbers.get(choice, -1) for choice in choices])
        places, source = ranges(at, units.head[at] + 1)
        for choice in choices:
            fitting, ends = self._step_words(tuple(choice.split()), places)
            starts = at[source[fitting]]
            chosen[source[fitting][(ends == units.head[starts] + 1) | (ends == units.end[starts])]] = True
        return chosen

    def _completes_later(self, suffix: Template, at: Ints) -> Bools:
        if not suffix:
            return np.ones(len(at), bool)
        units = self.units
        texts = np.unique(units.text_of[at])
        places, _ = ranges(units.first[texts], units.last[texts] + 1)
        places = places[self.completes(suffix, places)]
        latest = np.full(len(units), -1)
        np.maximum.at(latest, units.text_of[places], places)
        return at <= latest[units.text_of[at]]


class _Threads(NamedTuple):
    at: Ints
    """Places, in order and without repeats."""
    trail: Ints
    """For each thread, the number of its last step, or -1. Captures are found by following these back."""

    @classmethod
    def at_start(cls, units: Units, texts: Ints) -> "_Threads":
        return cls(units.first.take(texts), np.full(len(texts), -1, np.int32))

    @classmethod
    def union(cls, parts: list["_Threads"]) -> "_Threads":
        at, first = np.unique(np.concatenate([part.at for part in parts]), return_index=True)
        return cls(at, np.concatenate([part.trail for part in parts])[first])

    def only(self, kept: Bools | Ints) -> "_Threads":
        return _Threads(self.at[kept], self.trail[kept])


class _Pass:
    """One pass of a pattern over some texts."""

    def __init__(self, matcher: Matcher, record: bool) -> None:
        self.matcher, self.units, self.record = matcher, matcher.units, record
        self.looped: dict[Address, Bools] = {}
        self.skipped_from: dict[Address, Ints] = {}
        self.steps: list[tuple[Address, Position, _Threads, Ints]] = []
        self.step_count = 0

    def finish(self, pattern: Pattern, texts: Ints) -> _Threads:
        """One thread for each text that matches."""
        open_ended = pattern[-1:] == (GAP,)
        threads = self.follow(pattern[:-1] if open_ended else pattern, _Threads.at_start(self.units, texts), ())
        return threads.only(
            run_starts(self.units.text_of[threads.at]) if open_ended else ~self.units.is_word[threads.at]
        )

    def follow(self, pattern: Pattern, threads: _Threads, within: Address) -> _Threads:
        for index, term in enumerate(pattern):
            if not len(threads.at):
                break
            if isinstance(term, Gap):
                threads = self._skip(threads, (*within, index), *pattern[index + 1 : index + 2])
            elif isinstance(term, Group):
                threads = self._repeat(term, threads, (*within, index))
            else:
                threads = self._take(term, threads, (*within, index))
        return threads

    def captures(self, finished: _Threads) -> list[Capture]:
        """Walk the finished threads' trails back, latest step first."""
        on_trail = np.zeros(self.step_count + 1, bool)  # the spare entry takes the -1 of a trail's start
        on_trail[finished.trail] = True
        taken: dict[Address, tuple[Position, list[Ints], list[Ints]]] = {}
        count = self.step_count
        for address, term, before, ends in reversed(self.steps):
            used = on_trail[count - len(ends) : count]
            count -= len(ends)
            on_trail[before.trail[used]] = True
            _, all_starts, all_ends = taken.setdefault(address, (term, [], []))
            all_starts.append(before.at[used])
            all_ends.append(ends[used])
        return [
            Capture(term, self.units.text_of[np.concatenate(starts)], np.concatenate(starts), np.concatenate(ends))
            for _, (term, starts, ends) in sorted(taken.items())
        ]

    def _take(self, term: Position, threads: _Threads, address: Address) -> _Threads:
        fitting, ends = self.matcher.step(term, threads.at)
        leftmost = np.flatnonzero(run_starts(ends))
        before, ends = threads.only(fitting[leftmost]), ends[leftmost]
        if not self.record:
            return _Threads(ends, before.trail)
        self.steps.append((address, term, before, ends))
        self.step_count += len(ends)
        return _Threads(ends, np.arange(self.step_count - len(ends), self.step_count))

    def _skip(self, threads: _Threads, address: Address, following: Term = GAP) -> _Threads:
        """Match a gap: advance to every later place, or only to those at which the following term may start."""
        if address not in self.skipped_from:
            self.skipped_from[address] = self.units.last + 1
        skipped_from = self.skipped_from[address]
        earliest = threads.only(run_starts(self.units.text_of[threads.at]))
        texts = self.units.text_of[earliest.at]
        starts = np.minimum(earliest.at, skipped_from[texts])
        ends, skipped_from[texts] = skipped_from[texts], starts
        if isinstance(following, Position):
            openings = self.matcher.openings(following)
            numbers, source = ranges(*openings.searchsorted(np.array([starts, ends], openings.dtype)))
            return _Threads(openings[numbers], earliest.trail[source])
        places, source = ranges(starts, ends)
        return _Threads(places, earliest.trail[source])

    def _repeat(self, group: Group, threads: _Threads, address: Address) -> _Threads:
        results = []
        latest = threads
        while len(latest.at):
            branches = enumerate(group.branches)
            latest = _Threads.union([self.follow(branch, latest, (*address, number)) for number, branch in branches])
            if group.repeat not in ("*", "+"):
                results.append(latest)
                break
            if address not in self.looped:
                self.looped[address] = np.zeros(len(self.units.is_word), bool)
            latest = latest.only(~self.looped[address][latest.at])
            self.looped[address][latest.at] = True
            results.append(latest)
        return _Threads.union([*results, threads] if group.repeat in ("?", "*") else results)
