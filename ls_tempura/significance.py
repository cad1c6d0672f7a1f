"""One-sided significance tests of many counts at once. They return log p-values, which do not underflow."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc, gammaln

from ls_tempura.arrays import Floats


def binomial_test(hits: ArrayLike, tries: ArrayLike, rate: ArrayLike) -> Floats:
    """The log probability of at least this many hits in independent tries, and no less than log(1e-300)."""
    return np.log(np.maximum(bdtrc(np.asarray(hits) - 1, tries, rate), 1e-300))


def fisher_test(hits: ArrayLike, draws: ArrayLike, marked: ArrayLike, total: ArrayLike) -> Floats:
    """Fisher's exact test: the log probability of drawing at least `hits` of the marked items, without replacement.

    `scipy.stats.hypergeom` gives the same, but takes as long to import as a command takes to run from the cache.
    """
    k, n, m, t = np.array(np.broadcast_arrays(hits, draws, marked, total), float)
    log_p = np.zeros(k.shape)
    high = k * t > n * m  # above the mean, the terms of the tail fall
    log_p[high] = _log_tail(k[high], n[high], m[high], t[high])
    low = ~high & (k > np.maximum(n + m - t, 0))  # below it, the other tail is that of the unmarked items
    log_p[low] = np.log1p(-np.exp(_log_tail((n - k + 1)[low], n[low], (t - m)[low], t[low])))
    return log_p


def _log_tail(k: Floats, n: Floats, m: Floats, t: Floats) -> Floats:
    """Sum the hypergeometric probabilities from `k` up, until their terms are too small to matter."""
    log_first = _log_choose(m, k) + _log_choose(t - m, n - k) - _log_choose(t, n)
    sums, going, term = np.ones(len(k)), np.arange(len(k)), np.ones(len(k))
    while len(going):
        term = term * (m - k) * (n - k) / ((k + 1) * (t - m - n + k + 1))
        sums[going] += term
        large = term > 1e-12
        going, term, k, n, m, t = going[large], term[large], k[large] + 1, n[large], m[large], t[large]
    return log_first + np.log(sums)


def _log_choose(n: Floats, k: Floats) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
