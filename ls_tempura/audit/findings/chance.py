"""The natural logarithm of the chance of a count at least as high, for many groups at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc, gammaln

from ls_tempura.arrays import Floats


def at_least(hits: ArrayLike, tries: ArrayLike, rate: ArrayLike) -> Floats:
    """Of independent tries that each hit at this rate."""
    return np.log(np.maximum(bdtrc(np.asarray(hits) - 1, tries, rate), 1e-300))


def drawn_at_least(hits: ArrayLike, draws: ArrayLike, marked: ArrayLike, total: ArrayLike) -> Floats:
    """Of draws without return from `total`, of which some are marked: Fisher's test, bounded by a geometric series."""
    k, n, m, t = (np.asarray(value, float) for value in (hits, draws, marked, total))
    exactly = _ways(m, k) + _ways(t - m, n - k) - _ways(t, n)
    next_share = (m - k) * (n - k) / ((k + 1) * (t - m - n + k + 1))
    return np.where(next_share < 1, np.minimum(exactly - np.log1p(-np.minimum(next_share, 1 - 1e-12)), 0), 0)


def _ways(n: Floats, k: Floats) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
