"""A template's parents, children and siblings, with the Tempura paper's scores."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Ints, run_starts
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import Grouping
from ls_tempura.templates.lexicon import phrase_keys
from ls_tempura.templates.notation import GAP, Gap, Literal, Position, Slot, Template, Term

FINER = {
    Form.POS: (Form.ENTITY, Form.LEMMA),
    Form.ENTITY: (Form.LEMMA, Form.TEXT),
    Form.LEMMA: (Form.TEXT,),
    Form.TEXT: (),
}
COARSER = {form: tuple(coarse for coarse in Form if form in FINER[coarse]) for form in Form}


@dataclass(frozen=True)
class _Fillers:
    """The terms that can fill a hole. There may be thousands, so each is named only when it is read."""

    name: Callable[[int], Position]
    numbers: list[int]
    coverages: list[int]

    def __iter__(self) -> Iterator[Template]:
        return ((self.name(number),) for number in self.numbers)

    def without(self, term: Term, coverage: int) -> "_Fillers":
        pairs = zip(self.numbers, self.coverages, strict=True)
        kept = {number: size for number, size in pairs if size != coverage or self.name(number) != term}
        return _Fillers(self.name, list(kept), list(kept.values()))


class Neighbours(NamedTuple):
    """Templates that differ only in the terms between `before` and `after`."""

    position: int
    """Which of the traversed template's terms is changed, from 1."""
    direction: str
    """parent, child or sibling."""
    move: str
    """The form that the position takes, or else "determiner", "edge" or "anchor"."""
    score: float
    before: Template
    middles: Iterable[Template]
    after: Template
    coverages: list[int]


def traverse(template: Template, grouping: Grouping, positions: Collection[int] = ()) -> Iterator[Neighbours]:
    """Every move from a template, position by position; or only those at some `positions`."""
    members = grouping.matcher.members(template)
    for index in range(len(template) if len(members) else 0):
        if not positions or index + 1 in positions:
            walk = _Walk(template, members, grouping)
            yield from walk.form_moves(index)
            yield from walk.determiner_moves(index)
            yield from walk.edge_moves(index)


def instabilities(template: Template, grouping: Grouping) -> Iterator[float]:
    """For each position, the highest score of any change of form. The highest of these is the paper's I(t)."""
    members = grouping.matcher.members(template)
    for index in range(len(template)):
        yield max((move.score for move in _Walk(template, members, grouping).form_moves(index)), default=0.0)


def entropy(coverages: list[int]) -> float:
    """The paper's Sc and Sp: how evenly the templates with more than one query share their queries, in nats."""
    sizes = np.array([coverage for coverage in coverages if coverage > 1])
    return float(np.log(sizes.sum() / sizes) @ sizes / sizes.sum()) if len(sizes) > 1 else 0.0


class _Hole:
    """A template with one position left open. It counts the templates for all fillers in one pass of the matcher."""

    def __init__(self, before: Template, after: Template, grouping: Grouping) -> None:
        self.before, self.after = before, after
        self.matcher, self.repeats, self.units = grouping.matcher, grouping.repeats, grouping.units
        at = self.matcher.reach(before, self.matcher.candidates(before + after))
        self.at = at[self.units.is_word[at]]

    @cached_property
    def slot_starts(self) -> Ints:
        """The places at which a slot would complete the template."""
        at = self.at[self.at <= self.units.head[self.at]]
        return at[self.matcher.completes(self.after, self.units.end[at])]

    def taken_by(self, term: Position) -> tuple[Ints, Ints]:
        """The starts and ends of every way in which a term completes the template."""
        if isinstance(term, Slot):
            fitting, ends = self.matcher.step(term, self.slot_starts)
            return self.slot_starts[fitting], ends
        fitting, ends = self.matcher.step(term, self.at)
        complete = self.matcher.completes(self.after, ends)
        return self.at[fitting[complete]], ends[complete]

    def leftmost(self, term: Position) -> tuple[Ints, Ints]:
        """What a term captures: one start and end for each member."""
        starts, ends = self.taken_by(term)
        first = run_starts(self.units.text_of[starts])
        return starts[first], ends[first]

    def coverage(self, term: Position) -> int:
        return int(self.repeats[self.units.text_of[self.leftmost(term)[0]]].sum())

    def fillers(self, form: Form, starts: Ints, ends: Ints) -> _Fillers:
        """The distinct terms of this form that name these runs of words, the largest template first."""
        units = self.units
        keys = phrase_keys(units, starts, ends) if form == Form.TEXT else units.forms[form][starts]
        keys, example = np.unique(keys, return_index=True)
        keys, starts, ends = keys[keys != 0], starts[example[keys != 0]], ends[example[keys != 0]]
        if form == Form.TEXT:
            at, theirs = self._phrases_like(starts, ends)
        else:
            at, theirs = self.slot_starts, units.forms[form][self.slot_starts]
        filler = keys.searchsorted(theirs)
        known = filler < keys.searchsorted(theirs, "right")
        pairs = np.sort(filler[known] * len(units) + units.text_of[at[known]])
        pairs = pairs[run_starts(pairs)]
        coverages = np.bincount(pairs // len(units), self.repeats[pairs % len(units)], len(keys)).astype(int)

        def name(number: int) -> Position:
            return self.matcher.lexicon.position(form, int(starts[number]), int(ends[number]))

        for number in np.flatnonzero(self.matcher.lexicon.are_ambiguous(starts, ends)) if form == Form.TEXT else ():
            coverages[number] = self.coverage(name(int(number)))
        order = np.argsort(-coverages, kind="stable").tolist()
        return _Fillers(name, order, coverages[order].tolist())

    def _phrases_like(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The starts and keys of the runs that complete the template and may have the same words as these."""
        units, words = self.units, self.units.forms[Form.TEXT]
        found: list[tuple[Ints, Ints]] = [(starts[:0], np.zeros(0, np.uint64))]
        for length in np.unique(ends - starts):
            at = self.at[np.isin(words[self.at], words[starts[ends - starts == length]], kind="table")]
            at = at[at + length <= units.last[units.text_of[at]]]
            at = at[self.matcher.completes(self.after, at + length)]
            found.append((at, phrase_keys(units, at, at + length)))
        return np.concatenate([at for at, _ in found]), np.concatenate([keys for _, keys in found])


class _Walk:
    def __init__(self, template: Template, members: Ints, grouping: Grouping) -> None:
        self.template, self.grouping, self.matcher, self.units = template, grouping, grouping.matcher, grouping.units
        self.members = members
        self._holes: dict[int, _Hole] = {}

    def form_moves(self, index: int) -> Iterator[Neighbours]:
        term = self.template[index]
        if isinstance(term, Gap):
            return
        hole = self._hole(index)
        starts, ends = hole.leftmost(term)
        parents = [parent for form in COARSER[term.form] if (parent := self._cover(hole, form, starts))]
        if not parents and term.form == Form.TEXT and (parent := self._cover(hole, Form.POS, starts)):
            parents = [parent]
        if isinstance(term, Slot) and term.choices:
            parents = [Slot(term.form, term.name)]
        for parent in parents:
            siblings = hole.fillers(term.form, *hole.leftmost(parent))
            yield from self._up(index, parent.form, hole, (parent,), hole.coverage(parent), siblings)
        for form in FINER[term.form]:
            yield from self._down(index, form, hole, hole.fillers(form, starts, ends))

    def determiner_moves(self, index: int) -> Iterator[Neighbours]:
        """From `$NOUN` down to `my $NOUN`, and back up."""
        term, template, units = self.template[index], self.template, self.units
        if isinstance(term, Slot):
            starts, _ = self._hole(index).leftmost(term)
            starts = starts[units.is_determiner[starts] & (starts < units.head[starts])]
            if len(starts):
                hole = _Hole(template[:index], template[index:], self.grouping)
                yield from self._down(index, "determiner", hole, hole.fillers(Form.TEXT, starts, starts + 1))
        elif isinstance(term, Literal) and index + 1 < len(template) and isinstance(slot := template[index + 1], Slot):
            hole = self._hole(index)
            starts, ends = hole.leftmost(term)
            if (units.head[starts] >= ends).all():
                merged = _Hole(template[:index], template[index + 2 :], self.grouping)
                starts, _ = merged.leftmost(slot)
                starts = starts[starts < units.head[starts]]
                siblings = hole.fillers(Form.TEXT, starts, starts + 1)
                yield from self._up(index, "determiner", hole, (), merged.coverage(slot), siblings)

    def edge_moves(self, index: int) -> Iterator[Neighbours]:
        """Extend or anchor an open edge, drop the position beside it, or open a closed edge."""
        template, last = self.template, len(self.template) - 1
        term = template[index]
        if not isinstance(term, Gap):
            if index in (0, last):
                for middle in [(GAP, term)] * (index == 0) + [(term, GAP)] * (index == last):
                    yield from self._anchoring(index, "parent", middle)
            beside_gap = (index == 1 and template[0] == GAP) or (index == last - 1 and template[last] == GAP)
            if (
                beside_gap
                and sum(other != GAP for other in template) > 1
                and template[index - 1 : index + 2 : 2] != (GAP, GAP)
            ):
                hole = self._hole(index)
                coverage = self._count(hole.before + hole.after)
                yield from self._up(index, "edge", hole, (), coverage, self._extensions(hole, term.form))
        elif index in (0, last) and last:
            split = 1 if index == 0 else last
            hole = _Hole(template[:split], template[split:], self.grouping)
            for form in (Form.TEXT, Form.POS):
                yield from self._down(index, "edge", hole, self._extensions(hole, form))
            yield from self._anchoring(index, "child", ())

    def _hole(self, index: int) -> _Hole:
        if index not in self._holes:
            self._holes[index] = _Hole(self.template[:index], self.template[index + 1 :], self.grouping)
        return self._holes[index]

    def _count(self, template: Template) -> int:
        return self.grouping.coverage(self.matcher.members(template))

    def _cover(self, hole: _Hole, form: Form, starts: Ints) -> Slot | None:
        """The slot of this form that keeps every member, if there is one."""
        values = self.units.forms[form][starts]
        commonest = int(np.bincount(values).argmax())
        slot = Slot(form, self.units.strings[commonest])
        keeps_all = commonest and np.isin(self.members, self.units.text_of[hole.taken_by(slot)[0]]).all()
        return slot if keeps_all else None

    def _extensions(self, hole: _Hole, form: Form) -> _Fillers:
        starts = hole.at[self.matcher.completes(hole.after, hole.at + 1)] if form == Form.TEXT else hole.slot_starts
        return hole.fillers(form, starts, starts + 1)

    def _anchoring(self, index: int, direction: str, middle: Template) -> Iterator[Neighbours]:
        before, after = self.template[:index], self.template[index + 1 :]
        if coverage := self._count(before + middle + after):
            yield Neighbours(index + 1, direction, "anchor", 0.0, before, [middle], after, [coverage])

    def _down(self, index: int, move: str, hole: _Hole, children: _Fillers) -> Iterator[Neighbours]:
        if children.coverages:
            score = entropy(children.coverages)
            yield Neighbours(index + 1, "child", move, score, hole.before, children, hole.after, children.coverages)

    def _up(
        self, index: int, move: str, hole: _Hole, parent: Template, coverage: int, siblings: _Fillers
    ) -> Iterator[Neighbours]:
        score = entropy(siblings.coverages)
        yield Neighbours(index + 1, "parent", move, score, hole.before, [parent], hole.after, [coverage])
        others = siblings.without(self.template[index], self.grouping.coverage(self.members))
        if others.coverages:
            yield Neighbours(index + 1, "sibling", move, score, hole.before, others, hole.after, others.coverages)
