"""A nearest-centroid classifier, which is too simple to learn an annotator's systematic mistakes.

A flexible model takes a consistent mistake for a real part of the class. A centroid cannot, so it still objects.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, runs
from ls_tempura.audit.scorer.candidates import FAINT
from ls_tempura.audit.scorer.mixture import fitted_texts
from ls_tempura.audit.scorer.odds import softmax

_SHARPNESS = 20  # log-odds for each unit of cosine when texts are reassigned; 10 to 40 do equally well
_NEWTON_STEPS = 6


class CentroidFit(NamedTuple):
    """Arrays of (candidate, text), none of which sees the text's own label."""

    cosines: Floats
    chances: Floats
    as_used: Floats
    """The chances, with each class made as common as it is among the labels."""


def fit_centroids(points: Floats, labels: sparse.csr_array, settled: Bools, candidates: Ints) -> CentroidFit:
    """One step of soft k-means from the labels, which moves doubtful texts out of the centroids that they distort."""
    labelled, parts = np.diff(labels.indptr) > 0, []
    for run, cosines in _cosines(points, labels):
        shares = softmax(_SHARPNESS * cosines) * (labelled & ~settled)[run]
        parts.append(sparse.csr_array(np.where(shares > FAINT, shares, 0).T))
    members = sparse.vstack(parts, "csr") + labels.multiply(settled[:, None]).tocsr()

    sample = fitted_texts(labelled, cases_each=labels.shape[1] // 50 + 1)
    cosines = np.hstack([part for _, part in _cosines(points, members, sample)])
    given = labels[sample].T.toarray()
    scale = _temperature_scale(cosines, given)
    overuse = np.log((given.sum(axis=1) + 1) / (softmax(scale * cosines).sum(axis=1) + 1))[:, None]
    found = np.empty((3, *candidates.shape), np.float32)
    for run, cosines in _cosines(points, members):
        dense = cosines, softmax(scale * cosines), softmax(scale * cosines + overuse)
        found[..., run] = [np.take_along_axis(one, candidates[:, run], 0) for one in dense]
    return CentroidFit(*found)


def _cosines(points: Floats, members: sparse.csr_array, texts: Ints | None = None) -> Iterator[tuple[slice, Floats]]:
    """For each run of the texts, classes by texts: the cosine to the mean of the class's other members."""
    sums = members.T @ points
    points, members = (points, members) if texts is None else (points[texts], members[texts])
    for run in runs(len(points), len(sums)):
        products, own = sums @ points[run].T, members[run].T.toarray()
        squares = np.vecdot(sums, sums)[:, None] - 2 * own * products + own**2
        yield run, (products - own) / np.sqrt(squares.clip(0.1))


def _temperature_scale(cosines: Floats, given: Floats) -> float:
    """The factor that turns cosines into the likeliest logits. It is zero if the centroids predict nothing."""
    scale = 0.0
    for _ in range(_NEWTON_STEPS):
        chances = softmax(scale * cosines)
        deviations = cosines - (chances * cosines).sum(axis=0)
        step = float((given * deviations).sum() / ((chances * deviations**2).sum() + 1e-6))
        scale = min(max(scale + min(step, _SHARPNESS / 4), 0), _SHARPNESS)
    return scale
