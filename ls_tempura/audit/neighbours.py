"""How much each labelled text says about every other text: kernel ridge regression, solved in overlapping blocks."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from loky import cpu_count
from scipy import sparse
from scipy.linalg import lapack
from sklearn.cluster import KMeans

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit import wording

PENALTY = 0.35  # the ridge, against kernels whose diagonal is 1
_CELL = 500  # texts predicted by one solve, on average
_BLOCK = 1400  # labelled texts in one solve; time grows with its cube
_POOL = 10_000  # texts searched for a cell's surroundings, which keeps the time linear
_ENOUGH = 20  # neighbours within its cell that a text compares outsiders with
_KEPT = 70  # weights kept for each text; the rest are too small to matter
_NEAREST = 30  # neighbours listed for each text
_THREADS = 4  # cells solved at once, at most; each takes about 80 MB


@dataclass(frozen=True)
class Neighbours:
    """No text draws on itself, so `weights @ labels` is a held-out prediction for every text."""

    meaning: dict[int, sparse.csr_array]
    """Weights from sentence vectors, by how many of each text's nearest siblings are held out with it."""
    wording: dict[int, sparse.csr_array]
    """The same, from words."""
    nearest: Ints
    """For each text, the nearest labelled ones, nearest first."""
    similarity: Floats
    """How near they are."""


def meaning_kernel(cosines: Floats) -> Floats:
    """A Gaussian kernel on unit vectors."""
    return np.exp(2 * (cosines - 1))


def find_neighbours(vectors: Floats, words: sparse.csr_array, labelled: Bools, siblings: set[int]) -> Neighbours:
    """The weights for each number of held-out `siblings`. They depend on which texts have labels, not on the labels."""
    with ThreadPoolExecutor(min(cpu_count(), _THREADS)) as pool:
        solve = partial(_solve, vectors, words, labelled, siblings)
        order, parts = zip(*pool.map(solve, _cells(vectors)), strict=True)
    rows = np.argsort(np.concatenate(order))
    whole = {key: sparse.vstack([part.pop(key) for part in parts], format="csr")[rows] for key in list(parts[0])}
    by_meaning, by_wording = ({count: whole[name, count] for count in siblings} for name in ("meaning", "wording"))
    nearest = whole["nearest", 0]
    return Neighbours(
        by_meaning, by_wording, *(part.reshape(len(vectors), -1) for part in (nearest.indices, nearest.data))
    )


def _cells(vectors: Floats) -> Iterator[Ints]:
    """Cells of similar texts. A new label moves no cell."""
    count = 1 if len(vectors) <= _BLOCK else len(vectors) // _CELL
    cell_of = KMeans(count, init="random", n_init=1, max_iter=10, random_state=0).fit_predict(vectors)
    for number in np.unique(cell_of):
        members = np.flatnonzero(cell_of == number)
        yield from np.array_split(members, -(-len(members) // _BLOCK))


def _solve(
    vectors: Floats, words: sparse.csr_array, labelled: Bools, siblings: set[int], cell: Ints
) -> tuple[Ints, dict[tuple[str, int], sparse.csr_array]]:
    """A cell's texts, and their rows of each matrix, from the block of labelled texts in and around the cell."""
    known, outside = cell[labelled[cell]], np.setdiff1d(np.flatnonzero(labelled), cell, assume_unique=True)
    block = np.concatenate([known, _surroundings(vectors, cell, outside, max(_BLOCK - len(known), _CELL))])
    inside, texts = np.arange(len(known)), np.concatenate([block, cell[~labelled[cell]]])
    own = np.concatenate([inside, np.arange(len(block), len(texts))])
    cosines, shared = vectors[texts] @ vectors[block].T, wording.cosines(words[texts], len(block))
    similarity = (2 + cosines[own] + shared[own]) / 2  # positive, so that a text's own zero comes last
    similarity[inside, inside] = np.inf
    groups = _largest(similarity[inside], 1 + max(siblings))
    similarity[inside, inside] = 0
    parts = {("nearest", 0): _sparse(similarity, min(_NEAREST, labelled.sum() - 1), block, len(vectors))}
    for name, kernel in ("meaning", meaning_kernel(cosines)), ("wording", shared):
        inverse = _ridge_inverse(kernel[: len(block)])
        unlabelled = kernel[len(block) :] @ inverse
        for count in siblings:
            weights = np.vstack([_held_out_weights(inverse, groups[:, : 1 + count]), unlabelled])
            parts[name, count] = _sparse(weights, _KEPT, block, len(vectors))
    return texts[own], parts


def _surroundings(vectors: Floats, cell: Ints, outside: Ints, count: int) -> Ints:
    """The outside texts that matter most to some member. An odd member gets its neighbours too."""
    if len(outside) <= count:
        return outside
    pool = outside[np.argsort(-(vectors @ vectors[cell].mean(axis=0))[outside])[:_POOL]]
    cosines = vectors[cell] @ vectors[pool].T
    # Each member measures from the nearest texts that it already has.
    has = np.sort(vectors[cell] @ vectors[cell].T, axis=1)[:, -min(_ENOUGH, len(cell)), None]
    return pool[np.argsort(-(cosines - has).max(axis=0))[:count]]


def _ridge_inverse(kernel: Floats) -> Floats:
    factor, _ = lapack.spotrf(kernel + PENALTY * np.eye(len(kernel), dtype=np.float32), lower=True)
    lower, _ = lapack.spotri(factor, lower=True)
    return np.ascontiguousarray(lower + np.tril(lower, -1).T)


def _held_out_weights(inverse: Floats, groups: Ints) -> Floats:
    """The weights that predict each group's first text had the whole group been left out, in closed form."""
    mix = np.linalg.inv(inverse[groups[:, :, None], groups[:, None, :]])[:, 0]
    starts = np.arange(len(groups) + 1) * groups.shape[1]
    weights = sparse.csr_array((-mix.ravel(), groups.ravel(), starts), (len(groups), len(inverse))) @ inverse
    np.put_along_axis(weights, groups, 0, axis=1)
    return weights


def _largest(values: Floats, count: int) -> Ints:
    """The columns of each row's largest values, largest first."""
    columns = np.argpartition(-values, min(count, values.shape[1]) - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, np.argsort(-np.take_along_axis(values, columns, 1), axis=1), 1)


def _sparse(values: Floats, count: int, block: Ints, width: int) -> sparse.csr_array:
    """Each row's `count` strongest values, strongest first, in the columns of the block's texts."""
    columns = _largest(np.abs(values), count)
    kept = np.take_along_axis(values, columns, 1).ravel()
    starts = np.arange(len(values) + 1, dtype=np.int32) * columns.shape[1]
    return sparse.csr_array((kept, block[columns].ravel().astype(np.int32), starts), (len(values), width))
