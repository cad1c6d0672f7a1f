"""Array types and the few index tricks that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """All the ranges [start, end) laid end to end, and for each value the range that it came from."""
    lengths = ends - starts
    source = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(source)) + (starts - (np.cumsum(lengths) - lengths))[source], source


def run_starts(values: NDArray[Any]) -> Bools:
    """True at the first of each run of equal values."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def scramble(numbers: Ints) -> Ints:
    """Well-mixed 64-bit values (SplitMix64), whose sum identifies a set."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def pair_counts(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each row comes with each column."""
    return sparse.csr_array((np.ones(np.shape(rows), np.int32), (rows, columns)), shape=shape)
