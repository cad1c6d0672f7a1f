"""Partition the texts by k-means, so that kernel ridge regression can be solved one Voronoi cell at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts, runs, scramble

_CELL = 250  # texts predicted by one solve, on average
_BLOCK = 1000  # labelled texts in one solve; time grows with its cube
_WHOLE = 1500  # labelled texts up to which one block for all costs less than one for each cell
_SAMPLE = 100  # texts for each cell, on which the cells' centres are placed
_MOVES = 8  # of each centre
_POOL = 2500  # texts searched for a cell's surroundings, which keeps the time linear
_TOGETHER = 32  # cells whose pools are found in one pass over the texts, which is slow on a million
_ENOUGH = 60  # neighbours within its cell that a text compares outsiders with


class VoronoiCell(NamedTuple):
    labelled: Ints
    unlabelled: Ints
    block: Ints
    """Its own labelled texts, then those around it."""

    @property
    def texts(self) -> Ints:
        return np.concatenate([self.labelled, self.unlabelled])

    @property
    def stamp(self) -> np.uint64:
        """Differs whenever its texts or its block do."""
        return np.uint64(scramble(np.concatenate([self.block, ~self.texts])).sum())


def cut(points: Floats) -> Ints:
    """The number of each text's cell, by k-means. A new label moves no cell."""
    count = max(1, len(points) // _CELL)
    sample = points[np.random.default_rng(0).permutation(len(points))[: count * _SAMPLE]]
    centres = sample[:count]
    for _ in range(_MOVES):
        members = pair_counts(_closest(sample, centres), np.arange(len(sample)), (count, len(sample)))
        centres = (members @ sample / members.sum(axis=1).clip(1)[:, None]).astype(np.float32)
    return _closest(points, centres)


def surround(sketch: Floats, cell_of: Ints, labelled: Bools) -> Iterator[VoronoiCell]:
    """Each cell with its block. A cell that is too large for one solve comes in parts."""
    known = np.flatnonzero(labelled)
    size, cell_of = (_BLOCK, cell_of) if len(known) > _WHOLE else (_WHOLE, np.zeros_like(cell_of))
    points, order = sketch[known], np.argsort(cell_of, kind="stable")
    wholes = np.split(order, np.flatnonzero(np.diff(cell_of[order])) + 1)
    parts = [texts for whole in wholes for texts in np.array_split(whole, -(-len(whole) // _WHOLE))]
    for some in (parts[start : start + _TOGETHER] for start in range(0, len(parts), _TOGETHER)):
        middles = np.array([sketch[texts].mean(axis=0) for texts in some])
        for texts, closeness in zip(some, middles @ points.T, strict=True):
            own = texts[labelled[texts]]
            outside = np.delete(np.arange(len(known), dtype=np.int32), np.searchsorted(known, own))
            around = _surroundings(sketch[texts], points, outside, closeness, max(size - len(own), _CELL))
            yield VoronoiCell(own, texts[~labelled[texts]], np.concatenate([own, known[around]]))


def _surroundings(members: Floats, points: Floats, outside: Ints, closeness: Floats, count: int) -> Ints:
    """The outside points that matter most to some member. An odd member gets its neighbours too."""
    if len(outside) <= count:
        return outside
    pool = _greatest(outside, closeness[outside], _POOL)
    claims = members @ points[pool].T
    # Each member measures from the nearest texts that it already has.
    claims -= np.sort(members @ members.T, axis=1)[:, -min(_ENOUGH, len(members)), None]
    return _greatest(pool, claims.max(axis=0), count)


def _greatest(among: Ints, values: Floats, count: int) -> Ints:
    return np.sort(among[np.argpartition(-values, min(count, len(values)) - 1)[:count]])


def _closest(points: Floats, centres: Floats) -> Ints:
    halves = (centres**2).sum(axis=1) / 2
    parts = runs(len(points), len(centres), 2**21)
    return np.hstack([(points[run] @ centres.T - halves).argmax(1) for run in parts])
