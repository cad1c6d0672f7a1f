"""Classify a new text by kernel ridge regression on its nearest labelled examples."""

from collections.abc import Iterator

import numpy as np

from ls_tempura.arrays import Floats, Ints
from ls_tempura.audit.scorer import tfidf
from ls_tempura.audit.scorer.ridge import rbf_kernel

_CONSULTED = 60  # examples in each text's regression
_PENALTY = 0.35  # the ridge, against a kernel whose diagonal is 1
_BATCH = 100  # texts compared with all the examples at once


class Examples:
    """Labelled texts. There is no training, so holding one out is exact."""

    def __init__(self, keys: list[str], vectors: Floats, labels: list[str]) -> None:
        found = tfidf.terms(keys)
        self._place = {key: place for place, key in enumerate(keys)}
        self._vectors, self._idf = vectors, tfidf.idf(found)
        self._words = tfidf.weigh(found, self._idf)
        self._names, self._classes = np.unique(np.array(labels, object), return_inverse=True)

    def classify(self, keys: list[str], vectors: Floats, held_out: bool = False) -> Iterator[tuple[str, float]]:
        """Each text's best label, and its lead over the next. With `held_out`, a text does not consult itself."""
        for start in range(0, len(keys), _BATCH):
            batch = slice(start, start + _BATCH)
            words = tfidf.weigh(tfidf.terms(keys[batch]), self._idf)
            similarity = _kernel(vectors[batch] @ self._vectors.T, (self._words @ words.T).toarray().T)
            for key, row in zip(keys[batch], similarity, strict=True):
                near = np.argpartition(-row, min(_CONSULTED, len(row) - 1))[: _CONSULTED + 1]
                yield self._vote(row, near[near != self._place.get(key, -1)] if held_out else near)

    def _vote(self, similarity: Floats, near: Ints) -> tuple[str, float]:
        kernel = _kernel(self._vectors[near] @ self._vectors[near].T, tfidf.cosines(self._words[near], len(near)))
        weights = np.linalg.solve(kernel + _PENALTY * np.eye(len(near)), similarity[near])
        support = np.bincount(self._classes[near], weights, len(self._names))
        second, first = np.argsort(support)[-2:]
        return self._names[first], support[first] - support[second]


def _kernel(meaning: Floats, words: Floats) -> Floats:
    return (2 * rbf_kernel(meaning) + words) / 3
