"""Kernel ridge regression, solved cell by cell, with held-out predictions in closed form."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import numpy as np
from loky import cpu_count
from scipy import sparse
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

from ls_tempura.arrays import Floats, Ints
from ls_tempura.audit.scorer import tfidf
from ls_tempura.audit.scorer.cells import VoronoiCell
from ls_tempura.audit.scorer.neighbours import SIBLINGS, STEP, RidgeWeights

_PENALTY = 0.25  # the ridge, against kernels whose diagonal is 1
_THREADS = 4  # cells solved at once, at most; each takes about 40 MB


def rbf_kernel(cosines: Floats) -> Floats:
    """A Gaussian kernel on unit vectors. This overwrites the cosines."""
    cosines -= 1
    cosines *= 2
    return np.exp(cosines, out=cosines)


def solve(vectors: Floats, words: sparse.csr_array, cells: list[VoronoiCell], labelled: int) -> Iterator[RidgeWeights]:
    """The neighbours of each cell's texts, when this many texts have labels."""
    threads = ThreadPoolExecutor(min(cpu_count(), _THREADS))
    try:
        with threadpool_limits(1):  # SciPy's own BLAS may have been loaded only just now
            yield from threads.map(partial(_solve, vectors, words, labelled), cells)
    finally:
        threads.shutdown(cancel_futures=True)


def _solve(vectors: Floats, words: sparse.csr_array, labelled: int, cell: VoronoiCell) -> RidgeWeights:
    found, size = RidgeWeights.blank(len(cell.texts), labelled), len(cell.block)
    # Columns are the block. Rows are the block, then the unlabelled texts; `own` are those of the cell.
    texts, inside = np.concatenate([cell.block, cell.unlabelled]), np.arange(len(cell.labelled))
    own = np.concatenate([inside, np.arange(size, len(texts))])
    cosines, shared = vectors[texts] @ vectors[cell.block].T, tfidf.cosines(words[texts], size)
    similarity = (cosines[own] + shared[own]) / 2
    similarity[inside, inside] = -np.inf
    nearest = _largest(similarity, found.nearest.shape[1])
    nearest = np.take_along_axis(nearest, np.argsort(-np.take_along_axis(similarity, nearest, 1), axis=1), 1)
    found.nearest[:], found.similarity[:] = cell.block[nearest], np.take_along_axis(similarity, nearest, 1)
    groups = np.column_stack([inside, nearest[inside]])
    for sources, weights, kernel in zip(found.sources, found.weights, (rbf_kernel(cosines), shared), strict=True):
        inverse = _inverse(kernel[:size])
        unlabelled = kernel[size:] @ inverse
        every = [np.vstack([_held_out(inverse, groups[:, : 1 + count]), unlabelled]) for count in SIBLINGS]
        # The weights for each number of siblings share their sources.
        strongest = _largest(reduce(np.add, map(np.abs, every)), sources.shape[1])
        sources[:] = cell.block[strongest]
        weights[:] = np.rint([np.take_along_axis(one, strongest, 1) / STEP for one in every])
    return found


def _inverse(kernel: Floats) -> Floats:
    """Of the kernel with its ridge. This overwrites the kernel."""
    diagonal = np.diag_indices_from(kernel)
    kernel[diagonal] += _PENALTY
    factor, _ = lapack.spotrf(kernel.T, lower=True, overwrite_a=True)
    lower, _ = lapack.spotri(factor, lower=True, overwrite_c=True)
    inverse = np.add(lower, lower.T, order="C")
    inverse[diagonal] /= 2
    return inverse


def _held_out(inverse: Floats, groups: Ints) -> Floats:
    """The weights that predict each group's first text had the whole group been left out."""
    mix = np.linalg.solve(inverse[groups[:, :, None], groups[:, None, :]], np.eye(groups.shape[1], 1, dtype=np.float32))
    starts = np.arange(len(groups) + 1) * groups.shape[1]
    weights = sparse.csr_array((-mix.ravel(), groups.ravel(), starts), (len(groups), len(inverse))) @ inverse
    np.put_along_axis(weights, groups, 0, axis=1)
    return weights


def _largest(values: Floats, count: int) -> Ints:
    """The columns of each row's largest values, in no order."""
    return np.argpartition(values, -count, axis=1)[:, -count:]
