"""Shares: their confidence intervals, for many counts at once, and how they are written."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ls_tempura.arrays import Floats

CONFIDENCE = 0.95


def wilson(hits: ArrayLike, trials: ArrayLike, confidence: float = CONFIDENCE) -> tuple[Floats, Floats, Floats]:
    """A share, and the ends of its Wilson score interval. All are nan where there is no trial."""
    z, count = _quantile(confidence), np.where(trials, trials, np.nan)
    share = np.divide(hits, count)
    centre, half = share * count + z**2 / 2, z * np.sqrt(count * share * (1 - share) + z**2 / 4)
    return share, np.clip((centre - half) / (count + z**2), 0, 1), np.clip((centre + half) / (count + z**2), 0, 1)


def paired_change(
    gained: ArrayLike, lost: ArrayLike, trials: ArrayLike, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats, Floats]:
    """The change in a share between two tests on the same items, and the ends of its Agresti-Min interval."""
    net, padded = np.subtract(gained, lost), np.add(trials, 2)
    half = _quantile(confidence) * np.sqrt(np.add(gained, lost) + 1 - net**2 / padded)
    return net / np.asarray(trials), np.clip((net - half) / padded, -1, 1), np.clip((net + half) / padded, -1, 1)


def percent(share: float, decimals: int = 0) -> str:
    """A share that reads 100% only if it is all, and 0% only if it is none, apart from floating-point error."""
    step = 10.0 ** -(decimals + 2)
    return f"{min(max(share, step), 1 - step) if 0 < round(share, 9) < 1 else share:.{decimals}%}"


def _quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)
