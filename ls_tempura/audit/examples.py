"""Classify a new text by kernel ridge regression on its nearest labelled examples."""

from collections.abc import Iterator

import numpy as np

from ls_tempura.arrays import Floats, Ints
from ls_tempura.audit import wording
from ls_tempura.audit.ridge import meaning_kernel

_CONSULTED = 60  # examples in each text's regression
_PENALTY = 0.35  # the ridge, against a kernel whose diagonal is 1
_BATCH = 100  # texts compared with all the examples at once


class Examples:
    """Labelled texts. There is no training, so holding one out is exact."""

    def __init__(self, keys: list[str], vectors: Floats, labels: list[str]) -> None:
        found = wording.terms(keys)
        self._place = {key: place for place, key in enumerate(keys)}
        self._vectors, self._rarity = vectors, wording.rarity(found)
        self._words = wording.weigh(found, self._rarity)
        self._names, self._classes = np.unique(np.array(labels, object), return_inverse=True)

    def classify(self, keys: list[str], vectors: Floats, held_out: bool = False) -> Iterator[tuple[str, float]]:
        """Each text's best label, and its lead over the next. With `held_out`, a text does not consult itself."""
        for start in range(0, len(keys), _BATCH):
            batch = slice(start, start + _BATCH)
            words = wording.weigh(wording.terms(keys[batch]), self._rarity)
            likeness = _kernel(vectors[batch] @ self._vectors.T, (self._words @ words.T).toarray().T)
            for key, row in zip(keys[batch], likeness, strict=True):
                near = np.argpartition(-row, min(_CONSULTED, len(row) - 1))[: _CONSULTED + 1]
                yield self._vote(row, near[near != self._place.get(key, -1)] if held_out else near)

    def _vote(self, likeness: Floats, near: Ints) -> tuple[str, float]:
        kernel = _kernel(self._vectors[near] @ self._vectors[near].T, wording.cosines(self._words[near], len(near)))
        weights = np.linalg.solve(kernel + _PENALTY * np.eye(len(near)), likeness[near])
        support = np.bincount(self._classes[near], weights, len(self._names))
        second, first = np.argsort(support)[-2:]
        return self._names[first], support[first] - support[second]


def _kernel(meaning: Floats, words: Floats) -> Floats:
    return (2 * meaning_kernel(meaning) + words) / 3
