"""A template's parents, children and siblings, with the Tempura paper's scores."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Ints
from ls_tempura.language.units import Form
from ls_tempura.templates.grouping import TemplateIndex
from ls_tempura.templates.holes import Fillers, Hole, hole_between
from ls_tempura.templates.notation import GAP, Gap, Literal, Slot, Template

FINER = {
    Form.POS: (Form.ENTITY, Form.LEMMA),
    Form.ENTITY: (Form.LEMMA, Form.TEXT),
    Form.LEMMA: (Form.TEXT,),
    Form.TEXT: (),
}
COARSER = {form: tuple(coarse for coarse in Form if form in FINER[coarse]) for form in Form}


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
    coverages: Ints
    examples: Ints
    """A text that each of them holds."""


def traverse(template: Template, grouping: TemplateIndex, positions: Collection[int] = ()) -> Iterator[Neighbours]:
    """Every move from a template, position by position; or only those at some `positions`."""
    members = grouping.matcher.members(template)
    for index in range(len(template) if len(members) else 0):
        if not positions or index + 1 in positions:
            walk = _Walk(template, members, grouping)
            yield from walk.form_moves(index)
            yield from walk.determiner_moves(index)
            yield from walk.edge_moves(index)


def instabilities(template: Template, grouping: TemplateIndex) -> Iterator[float]:
    """For each position, the highest score of any change of form. The highest of these is the paper's I(t)."""
    members = grouping.matcher.members(template)
    for index in range(len(template)):
        yield max((move.score for move in _Walk(template, members, grouping).form_moves(index)), default=0.0)


def entropy(coverages: Ints) -> float:
    """The paper's Sc and Sp: how evenly the templates with more than one query share their queries, in nats."""
    sizes = coverages[coverages > 1]
    return float(np.log(sizes.sum() / sizes) @ sizes / sizes.sum()) if len(sizes) > 1 else 0.0


class _Walk:
    """Finds the moves from one template. The moves at a position share one `Hole`."""

    def __init__(self, template: Template, members: Ints, grouping: TemplateIndex) -> None:
        self.template, self.grouping, self.matcher, self.units = template, grouping, grouping.matcher, grouping.units
        self.members = members
        self._holes: dict[int, Hole] = {}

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
        """Add or remove a determiner: `my $NOUN` is a child of `$NOUN`."""
        term, template, units = self.template[index], self.template, self.units
        if isinstance(term, Slot):
            starts, _ = self._hole(index).leftmost(term)
            starts = starts[units.is_determiner[starts] & (starts < units.head[starts])]
            if len(starts):
                hole = hole_between(template[:index], template[index:], self.grouping)
                yield from self._down(index, "determiner", hole, hole.fillers(Form.TEXT, starts, starts + 1))
        elif isinstance(term, Literal) and index + 1 < len(template) and isinstance(slot := template[index + 1], Slot):
            hole = self._hole(index)
            starts, ends = hole.leftmost(term)
            if (units.head[starts] >= ends).all():
                merged = hole_between(template[:index], template[index + 2 :], self.grouping)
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
                yield from self._up(index, "edge", hole, (), hole.coverage_closed(), hole.all_fillers(term.form))
        elif index in (0, last) and last:
            split = 1 if index == 0 else last
            hole = hole_between(template[:split], template[split:], self.grouping)
            for form in (Form.TEXT, Form.POS):
                yield from self._down(index, "edge", hole, hole.all_fillers(form))
            yield from self._anchoring(index, "child", ())

    def _hole(self, index: int) -> Hole:
        if index not in self._holes:
            self._holes[index] = hole_between(self.template[:index], self.template[index + 1 :], self.grouping)
        return self._holes[index]

    def _cover(self, hole: Hole, form: Form, starts: Ints) -> Slot | None:
        """The slot of this form that keeps every member, if there is one."""
        values = self.units.forms[form][starts]
        commonest = int(np.bincount(values).argmax())
        slot = Slot(form, self.units.strings[commonest])
        keeps_all = commonest and np.isin(self.members, self.units.text_of[hole.leftmost(slot)[0]], kind="table").all()
        return slot if keeps_all else None

    def _anchoring(self, index: int, direction: str, middle: Template) -> Iterator[Neighbours]:
        before, after = self.template[:index], self.template[index + 1 :]
        if len(texts := self.matcher.members(before + middle + after)):
            coverages = np.array([self.grouping.coverage(texts)])
            yield Neighbours(index + 1, direction, "anchor", 0.0, before, [middle], after, coverages, texts[:1])

    def _down(self, index: int, move: str, hole: Hole, children: Fillers) -> Iterator[Neighbours]:
        if len(children.coverages):
            yield _filled(index, "child", move, entropy(children.coverages), hole, children)

    def _up(
        self, index: int, move: str, hole: Hole, parent: Template, coverage: int, siblings: Fillers
    ) -> Iterator[Neighbours]:
        score, coverages = entropy(siblings.coverages), np.array([coverage])
        yield Neighbours(
            index + 1, "parent", move, score, hole.before, [parent], hole.after, coverages, self.members[:1]
        )
        others = siblings.without(self.template[index], self.grouping.coverage(self.members))
        if len(others.coverages):
            yield _filled(index, "sibling", move, score, hole, others)


def _filled(index: int, direction: str, move: str, score: float, hole: Hole, terms: Fillers) -> Neighbours:
    return Neighbours(
        index + 1, direction, move, score, hole.before, terms, hole.after, terms.coverages, terms.examples
    )
