"""Where each text lies among the others. This does not depend on the labels, so it outlasts a verdict."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt, sqrt
from typing import Self

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Floats, Ints, normalised, runs
from ls_tempura.audit.linkage import sample
from ls_tempura.audit.scorer import cells, tfidf

# These three were chosen on BANKING77 and CLINC150, where accuracy is flat around them.
_NEIGHBOURS = 10
_WORD_WEIGHT = 0.2  # of TF-IDF against sentence vectors; it keeps the jargon that the encoder does not know
_LANDMARKS = 1000  # the rank of the kernel's approximation; the time of a fit grows with its square

_FOREIGN_WORD_WEIGHT = 0.4  # encoders know other languages less well; 0.35 to 0.6 did best on German MASSIVE
_MEAN_COSINE = 0.4  # the most that the inbox's constants allow for; the default encoders give 0.1 to 0.3, and E5 0.8

_POOL = 5000  # texts searched for the neighbours of a cell's texts, which keeps the time linear


@dataclass(frozen=True, eq=False)
class Space:
    """Each array has one row for each distinct text."""

    nearest: Ints
    """Its nearest neighbours."""
    similarity: Floats
    """How near they are."""
    points: Floats
    """Sentence vectors, each moved towards its neighbours, which draws a topic together. They have unit length."""
    features: Floats
    """Nyström features in half precision, whose products approximate a kernel on the points and on TF-IDF."""

    @classmethod
    def of(cls, keys: list[str], vectors: Floats, is_english: bool = True) -> Self:
        vectors, word_weight = _spread_out(vectors), _WORD_WEIGHT if is_english else _FOREIGN_WORD_WEIGHT
        words = tfidf.vectors(keys)
        nearest, similarity = _neighbours(vectors, words, word_weight)
        # A text that is far from its neighbours is moved less, so that an outlier stays one.
        pull = 2 * similarity.max(axis=1, keepdims=True, initial=0)
        points = _walk(nearest, similarity) @ vectors
        points *= pull
        points += vectors
        return cls(nearest, similarity, normalised(points), _nystrom_features(points, words, word_weight))

    @cached_property
    def walk(self) -> sparse.csr_array:
        """One step of a random walk on the graph of neighbours."""
        return _walk(self.nearest, self.similarity)


def _spread_out(vectors: Floats) -> Floats:
    """Where all the vectors point much the same way, shrink their shared part until they have `_MEAN_COSINE`."""
    middle = vectors.mean(axis=0)
    shared = float(middle @ middle)
    if not _MEAN_COSINE < shared < 0.999:  # at 1 they are all the same
        return vectors
    kept = sqrt(_MEAN_COSINE / (1 - _MEAN_COSINE) * (1 - shared) / shared)
    return normalised(vectors - (1 - kept) * middle)


def _walk(nearest: Ints, similarity: Floats) -> sparse.csr_array:
    size, count = nearest.shape
    graph = sparse.csr_array(
        (similarity.ravel(), nearest.ravel(), np.arange(size + 1) * count), (size, size), copy=True
    )
    graph = graph + graph.T
    return sparse.csr_array(sparse.diags_array(1 / graph.sum(axis=1).clip(1e-6)) @ graph)


def _neighbours(vectors: Floats, words: sparse.csr_array, word_weight: float) -> tuple[Ints, Floats]:
    """Each text's nearest neighbours, and their similarities. In a small source it has fewer."""
    size = len(vectors)
    count = min(_NEIGHBOURS, isqrt(size) // 2)
    nearest, weights = np.zeros((size, count), np.int32), np.zeros((size, count), np.float32)
    cell_of = cells.cut(vectors) if size > _POOL else np.zeros(size, int)
    for cell in np.unique(cell_of) if count else ():
        members = np.flatnonzero(cell_of == cell)
        pool = np.argpartition(vectors @ -vectors[members].mean(axis=0), min(_POOL, size - 1))[:_POOL]
        pool = np.union1d(pool, members[:_POOL])
        theirs = vectors[pool].T
        for texts in (members[run] for run in runs(len(members), len(pool), 2**21)):
            cosines = np.where(texts[:, None] == pool, -1, vectors[texts] @ theirs)
            # Words choose among the nearest by meaning.
            near = np.argpartition(-cosines, 2 * count, axis=1)[:, : 2 * count]
            shared = (words[texts.repeat(2 * count)] * words[pool[near].ravel()]).sum(axis=1).reshape(near.shape)
            similarity = _blend(np.take_along_axis(cosines, near, 1), shared, word_weight)
            best = np.argsort(-similarity, axis=1, kind="stable")[:, :count]
            nearest[texts] = pool[np.take_along_axis(near, best, 1)]
            weights[texts] = np.take_along_axis(similarity, best, 1).clip(0)
    return nearest, weights


def _nystrom_features(points: Floats, words: sparse.csr_array, word_weight: float) -> Floats:
    landmarks = sample(np.arange(len(points)), _LANDMARKS)
    their_points, their_words = points[landmarks].T, words[landmarks].T.tocsr()

    def kernel(texts: Ints | slice) -> Floats:
        meaning = np.exp(2 * (points[texts] @ their_points - 1))
        return _blend(meaning, (words[texts] @ their_words).toarray(), word_weight)

    values, axes = np.linalg.eigh(kernel(landmarks))
    projection = axes / np.sqrt(values.clip(1e-4))
    features = np.empty((len(points), len(landmarks)), np.float16)
    for run in runs(len(points), len(landmarks), 2**21):
        features[run] = kernel(run) @ projection
    return features


def _blend(meaning: Floats, words: Floats, word_weight: float) -> Floats:
    return (1 - word_weight) * meaning + word_weight * words
