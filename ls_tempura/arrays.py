"""Array types and a few indexing operations that NumPy lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy import sparse  # slow to import, and the processes that parse never need it

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The concatenation of the ranges [start, end), and for each value the index of its range."""
    lengths = ends - starts
    source = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(source)) + (ends - np.cumsum(lengths))[source], source


def offsets_of(lengths: Ints | list[int]) -> Ints:
    """The offsets of consecutive runs with these lengths: where each starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_starts(values: NDArray[Any]) -> Bools:
    """True at the first of each run of equal values."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def leading_first(may_lead: Bools, count: int) -> Ints:
    """The order that brings the first `count` true entries to the front, and moves nothing else."""
    return np.argsort(~may_lead | (np.cumsum(may_lead) > count), kind="stable")


def scramble(numbers: Ints) -> Ints:
    """Hash integers to 64 bits with SplitMix64. The sum of the hashes serves as a hash of their set."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def pair_counts(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """A sparse contingency table: how often each (row, column) pair occurs."""
    from scipy import sparse

    return sparse.csr_array((np.ones(np.shape(rows), np.int32), (rows, columns)), shape=shape)


def sets(members: Ints, offsets: Ints, width: int) -> sparse.csr_array:
    """A Boolean CSR matrix with `members` as its column indices. Their order and their repeats are kept."""
    from scipy import sparse

    parts = np.ones(len(members), bool), members.astype(np.int32, copy=False), offsets.astype(np.int32, copy=False)
    return sparse.csr_array(parts, shape=(len(offsets) - 1, width))


def row_of(matrix: sparse.csr_array, row: int) -> Ints:
    """The column indices of one row's entries."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def postings(values: Ints, count: int) -> sparse.csr_array:
    """An inverted index, made by counting sort: row `n` lists the indices at which `values` is `n`."""
    return sets(values, np.arange(len(values) + 1, dtype=np.int32), count).T.tocsr()


def batches(offsets: Ints, size: int = 2**20) -> Iterator[slice]:
    """Slices of consecutive runs with about `size` values in all, so that each fits in the processor's cache."""
    cuts = (1 + np.flatnonzero(np.diff(offsets[:-1] // size))).tolist()
    return map(slice, [0, *cuts], [*cuts, len(offsets) - 1])


def runs(texts: int, others: int, pairs: int = 2**18) -> list[slice]:
    """Slices of the texts, each of which makes about this many pairs with all the others. It bounds memory."""
    size = pairs // others + 1
    return [slice(start, start + size) for start in range(0, texts, size)]


def normalised(points: Floats) -> Floats:
    """Give the rows unit length, in place and with no array of their size on the side."""
    for run in runs(len(points), points.shape[1]):
        points[run] /= np.linalg.norm(points[run], axis=1, keepdims=True).clip(1e-6)
    return points
