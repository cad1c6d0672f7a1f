"""The weights with which kernel ridge regression predicts each text from the labelled ones, whatever their labels."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints

SIBLINGS = (0, 3, 10)
"""How many of a text's nearest neighbours can be held out along with it."""
STEP = 2**-12
"""Weights are whole numbers of this, which halves their memory."""

_KEPT = 80  # weights for each text and kernel; the rest are too small to matter
_NEAREST = 30


class RidgeWeights(NamedTuple):
    """No text draws on itself, so its weighted labels are a held-out prediction. Arrays end in (text, neighbour)."""

    sources: Ints
    """For the kernels on sentence vectors and on TF-IDF, the labelled texts that each text draws on."""
    weights: Ints
    """For each kernel and each of `SIBLINGS`, how much it draws on them."""
    nearest: Ints
    """The nearest labelled texts, nearest first."""
    similarity: Floats
    """How near they are."""

    @classmethod
    def blank(cls, texts: int, labelled: int) -> Self:
        kept, listed = (texts, min(_KEPT, labelled)), (texts, min(_NEAREST, labelled - 1))
        sources, weights = np.zeros((2, *kept), np.int32), np.zeros((2, len(SIBLINGS), *kept), np.int16)
        return cls(sources, weights, np.zeros(listed, np.int32), np.zeros(listed, np.float32))

    def of(self, texts: Ints | Bools) -> "RidgeWeights":
        return RidgeWeights._make(array[..., texts, :] for array in self)

    def fill(self, texts: Ints, theirs: "RidgeWeights") -> None:
        for array, rows in zip(self, theirs, strict=True):
            array[..., texts, :] = rows

    def votes(self, labels: sparse.csr_array, siblings: int) -> list[sparse.csr_array]:
        """For each kernel, its prediction of each (text, class)."""
        kernels = zip(self.weights[:, SIBLINGS.index(siblings)], self.sources, strict=True)
        return [weighted_sums(weights, sources, labels * STEP) for weights, sources in kernels]


def weighted_sums(weights: Floats | Ints, sources: Ints, rows: sparse.csr_array) -> sparse.csr_array:
    """For each row of `sources`, the sum of the rows that it names."""
    starts = np.arange(len(sources) + 1, dtype=np.int32) * sources.shape[1]
    return sparse.csr_array((weights.ravel(), sources.ravel(), starts), (len(sources), rows.shape[0])) @ rows
