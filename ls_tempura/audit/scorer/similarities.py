"""The similarities between texts. They do not depend on what the labels are, so they outlast a verdict."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, normalised
from ls_tempura.audit.scorer import cells, tfidf, thinning
from ls_tempura.audit.scorer.neighbours import RidgeWeights
from ls_tempura.cache import records
from ls_tempura.cache.disk import Arrays
from ls_tempura.cache.records import RecordCache

_AXES = 192  # of the sketch
_NEARLY_ALL = 0.9  # the labelled share from which weights are thinned; on BANKING77, flags were as good there


class Similarities:
    """Each part is made on first use, and is the same whether it was made or found in the cache."""

    def __init__(self, keys: list[str], vectors: Floats, embed: Callable[[list[str]], Floats]) -> None:
        self.keys, self.vectors, self.embed, self.middle = keys, vectors, embed, vectors.mean(axis=0)
        self._kept: dict[str, Arrays] = {}
        self._last: tuple[Bools, RidgeWeights] | None = None

    @property
    def sketch(self) -> Floats:
        """The principal components of the vectors, which keep most of what tells them apart at half the cost."""
        return self._outline["sketch"]

    @cached_property
    def centred(self) -> Floats:
        """The direction of each sketch from the mean of them all."""
        return normalised(self.sketch - self.sketch.mean(axis=0))

    @cached_property
    def keywords(self) -> sparse.csr_array:
        """Keywords by the texts that have them."""
        texts, starts = self._outline["keyword_texts"], self._outline["keyword_starts"]
        return sparse.csr_array((np.ones(len(texts), np.float32), texts, starts), (len(starts) - 1, len(self.keys)))

    def neighbours(self, labelled: Bools) -> RidgeWeights:
        """Each text's neighbours among these."""
        if self._last is None or not np.array_equal(self._last[0], labelled):
            self._last = labelled, self._find(labelled)
        return self._last[1]

    def _find(self, labelled: Bools) -> RidgeWeights:
        """Where nearly all texts have labels, one solve serves whichever lack them."""
        everyone = np.ones_like(labelled)
        if labelled.all() or labelled.mean() < _NEARLY_ALL or len(labelled) < records.MIN_QUERIES:
            return _neighbours_in(self._solved("neighbours", labelled, everyone))
        full = _neighbours_in(self._solved("neighbours", everyone, everyone))
        found, wanted = thinning.thinned(full, ~labelled), thinning.starved(full, ~labelled)
        if wanted.any():
            found = found._replace(sources=found.sources.copy())
            found.fill(np.flatnonzero(wanted), _neighbours_in(self._solved("patches", labelled, wanted)).of(wanted))
        return found

    def _solved(self, kind: str, labelled: Bools, wanted: Bools) -> Arrays:
        """The cells that hold a wanted text. Only those whose block has changed are solved again."""
        solved = self._kept.get(kind) or self._cache.load(kind)
        if not solved or not np.array_equal(solved["labelled"], labelled):
            solved = self._cache.save(kind, self._solve(labelled, wanted, solved))
        self._kept[kind] = solved
        return solved

    def _solve(self, labelled: Bools, wanted: Bools, earlier: Arrays | None) -> Arrays:
        from ls_tempura.audit.scorer import ridge

        count, stale = int(labelled.sum()), []
        found, stamps = RidgeWeights.blank(len(labelled), count), np.zeros(len(labelled), np.uint64)
        for cell in cells.surround(self.sketch, self._outline["cells"], labelled):
            if not wanted[cell.texts].any():
                continue
            stamps[cell.texts] = cell.stamp
            if earlier and np.array_equal(earlier["stamps"][cell.texts], stamps[cell.texts]):
                found.fill(cell.texts, _neighbours_in(earlier).of(cell.texts))
            else:
                stale.append(cell)
        for cell, theirs in zip(stale, ridge.solve(self.vectors, self._words, stale, count), strict=True):
            found.fill(cell.texts, theirs)
        del self._words  # large, and quick to make again
        return {"labelled": labelled, "stamps": stamps, **found._asdict()}

    @cached_property
    def _words(self) -> sparse.csr_array:
        return tfidf.vectors(self.keys)

    @cached_property
    def _outline(self) -> Arrays:
        return self._cache.load("outline") or self._cache.save("outline", self._draw_outline())

    def _draw_outline(self) -> Arrays:
        axes = np.linalg.eigh(self.vectors.T @ self.vectors).eigenvectors[:, -_AXES:]
        sketch, having = self.vectors @ axes, tfidf.keywords(self._words).T.tocsr()
        return {
            "sketch": sketch,
            "cells": cells.cut(sketch),
            "keyword_texts": having.indices,
            "keyword_starts": having.indptr,
        }

    @cached_property
    def _cache(self) -> RecordCache:
        return RecordCache.of(len(self.keys), lambda: [self.keys, self.vectors])


def _neighbours_in(solved: Arrays) -> RidgeWeights:
    return RidgeWeights._make(solved[name] for name in RidgeWeights._fields)
