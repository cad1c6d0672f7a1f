"""One step of mining: splits every group of places by what its members have there, and moves them on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, batches, offsets_of, run_starts, scramble, sets


class Groups(NamedTuple):
    places: sparse.csr_array
    """Groups by the places that their members have reached."""
    lineage: Ints
    """Each group's rank by the options that made it, the last option first. Of equal groups, the lowest is kept."""

    def only(self, kept: Bools) -> "Groups":
        return Groups(self.places[kept], self.lineage[kept])


class Option(NamedTuple):
    """One way to split groups."""

    values: Ints
    """What is at each place, or 0 for nothing."""
    ends: Ints
    """Where a member moves on to from each place."""
    taken_by: Bools | None = None
    """The groups that it applies to, if not all."""


class Origins(NamedTuple):
    """For each new group: the option that made it, the group that it came from, and where its first member was."""

    option: Ints
    parent: Ints
    start: Ints


class _Splits(NamedTuple):
    option: Ints
    parent: Ints
    start: Ints
    size: Ints
    set_hash: Ints
    """A hash of each new group's set of places."""
    places: Ints
    """The places of all the new groups, concatenated."""


class Refiner:
    """Splits groups. A new group is kept if it has `min_size` members, or one at a place that `suffices`.

    The smallest groups are dropped until there are at most `limit` members in all.
    """

    def __init__(self, min_size: int, suffices: Bools, limit: int) -> None:
        self._min_size, self._suffices, self._limit = min_size, suffices, limit
        self._hashes = scramble(np.arange(len(suffices)))

    def refine(self, groups: Groups, options: Iterable[Option]) -> tuple[Groups, Origins]:
        """The new groups. Of those with the same places, only the one with the earliest options is kept."""
        parts = (part for number, option in enumerate(options) for part in self._split(groups.places, number, option))
        new, place_count = _Splits(*map(np.concatenate, zip(*parts, strict=True))), len(self._hashes)
        way = new.option.astype(np.int64) * (groups.lineage.max(initial=0) + 1) + groups.lineage[new.parent]
        kept = np.argsort(way * place_count + new.start, kind="stable")
        kept = kept[~pd.Index(new.set_hash[kept]).duplicated()]
        while new.size[kept].sum() > self._limit:
            kept = kept[new.size[kept] > np.median(new.size[kept])]
        refined = Groups(sets(new.places, offsets_of(new.size), place_count)[kept], np.cumsum(run_starts(way[kept])))
        return refined, Origins(new.option[kept], new.parent[kept], new.start[kept])

    def _split(self, places: sparse.csr_array, number: int, option: Option) -> Iterator[_Splits]:
        parents = np.arange(places.shape[0])
        if option.taken_by is not None:
            places, parents = places[option.taken_by], parents[option.taken_by]
        for batch in batches(places.indptr):
            group, at, offsets = _by_value(places.indices, places.indptr[batch.start : batch.stop + 1], option.values)
            firsts, sizes = offsets[:-1], np.diff(offsets)
            large = (sizes >= self._min_size) | self._suffices.take(at[firsts])
            moved = option.ends.take(at[np.repeat(large, sizes)])
            firsts, sizes = firsts[large], sizes[large]
            set_hash = np.add.reduceat(self._hashes.take(moved), offsets_of(sizes)[:-1])
            made_by = np.full(len(sizes), number, np.int8)
            yield _Splits(made_by, parents[batch][group[firsts]], at[firsts], sizes, set_hash, moved)


def _by_value(places: Ints, offsets: Ints, values: Ints) -> tuple[Ints, Ints, Ints]:
    """The group and place of each member that has a value, and the offsets of the runs with one value and one group.

    Transposing a sparse matrix is a counting sort, which leaves each value's members in order of group.
    """
    at = places[offsets[0] : offsets[-1]]
    value = values.take(at)
    matrix = sparse.csr_array((at, value, offsets - offsets[0]), (len(offsets) - 1, value.max(initial=0) + 1)).tocsc()
    without_value = matrix.indptr[1]
    group, at = matrix.indices[without_value:], matrix.data[without_value:]
    is_first = np.append(run_starts(group), True)
    is_first[matrix.indptr[1:] - without_value] = True
    return group, at, np.flatnonzero(is_first)
