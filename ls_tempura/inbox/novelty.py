"""Which texts fit no label, and the groups that they form."""

from math import isqrt

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, runs
from ls_tempura.audit.linkage import average_linkage, means, sample
from ls_tempura.inbox.space import Space

# A logistic regression, fitted on BANKING77 and CLINC150 with a fifth of their labels withheld and 5% to 90% of the
# rest labelled. `_SHARE` of those unlabelled texts were novel.
_FIT, _SCARCITY, _ISOLATION, _INTERCEPT, _SHARE = -3.8, -3.4, 10, -0.7, 0.35
_ACCURACY = 0.9  # about that of the guesses in the fit, where half was labelled
_FLOOR = 0.05  # added to each share of labelled neighbours, so that where labels are few, a lack of them says little
_REACH, _LONGEST_WALK = 0.7, 40  # a walk that seeks labels takes this over the labelled share in steps, up to a limit

_RADII = (0.18, 0.35)
"""Groups are cut this share of the way from the mean distance between neighbours to that between any two texts. On both
data sets, 0.17 to 0.25 found as many withheld labels. The second cut gathers what the first leaves over."""
_LIKE_LABELS = 0.8  # the first cut may widen to this share of a label's width, which is where it lies on BANKING77
_LINKED = 3000  # texts in one linkage, whose time and memory grow with the square
_PASSES = 5  # samples that are linked, each from the texts that the earlier ones left without a group
_LEAST_GROUP = 5  # queries; a judgement


def estimate_novelty(space: Space, labelled: Bools, label: np.ndarray, score: Floats) -> Floats:
    """The probability that no label fits each text, given its own or likeliest label, and its best score.

    There are three signs. The score is low for the text and its neighbours. Few of its neighbours are labelled,
    compared with those of the unlabelled texts that score as well as labelled ones do. And it is far from all others.
    """
    from scipy.special import expit

    closest, fit = space.similarity.max(axis=1, initial=0), (score + space.walk @ score) / 2
    scarcity = _scarcity(space.walk, labelled, label, familiar=~labelled & (fit >= np.quantile(fit[labelled], 0.25)))
    isolation = (1 - closest / max(np.median(closest), 1e-6)).clip(0)
    return expit(_FIT * fit + _SCARCITY * scarcity + _ISOLATION * isolation**2 + _INTERCEPT)


def _scarcity(walk: sparse.csr_array, labelled: Bools, label: np.ndarray, familiar: Bools) -> Floats:
    """The log of each text's share of labelled neighbours over the usual one, or 0 where it is no smaller."""
    rate = labelled.mean()
    shares = [walk @ labelled]
    while len(shares) < np.clip(_REACH / rate, 2, _LONGEST_WALK):
        shares.append(walk @ shares[-1])
    nearby = np.mean(shares, axis=0)
    usual = (nearby[familiar].sum() + rate) / (familiar.sum() + 1)
    # If a log is flooded with one known intent, that label's own texts have few labelled neighbours too.
    codes, typical = pd.factorize(label)[0], shares[0][labelled].mean() + 1e-6
    own = (np.bincount(codes, shares[0] * labelled) + typical / 4) / (np.bincount(codes, labelled) + 1 / 4)
    floor = _FLOOR * (2 / len(shares)) ** 0.7  # a longer walk has less noise; powers of 0.5 and 0.8 did as well
    return np.log((nearby + floor) / (usual * (2 * own[codes] / typical).clip(max=1) + floor)).clip(max=0)


def surely_known(novelty: Floats, labelled: Bools, accuracy: float) -> Floats:
    """A cautious probability that some label fits, given the `accuracy` of the leave-one-out guesses.

    More novel texts go unnoticed where many are novel, and where even the known labels are hard to tell apart.
    """
    from scipy.special import expit, logit

    share = (novelty[~labelled].sum() + _SHARE) / (np.count_nonzero(~labelled) + 1)
    # The first is half of Bayes' correction for a new prior. The whole of it left too few texts confident.
    caution = max(0, logit(share) - logit(_SHARE)) / 2 + max(0, logit(_ACCURACY) - logit(max(accuracy, 0.5)))
    return expit(-logit(novelty) - caution)


def group(space: Space, texts: Ints, queries: Ints, labels: np.ndarray) -> Ints:
    """The number of each text's group, by average linkage of these `texts`, or -1.

    `queries` counts each text's queries, and `labels` holds its label if any. Broad labels make for broader groups.
    """
    points = space.points
    near, far = 1 - np.vdot(points, space.walk @ points) / len(points), 1 - np.square(points.mean(axis=0)).sum()
    groups, least = np.full(len(points), -1), min(_LEAST_GROUP, max(2, isqrt(len(points)) // 2))
    narrow, wide = (near + share * (far - near) for share in _RADII)
    for radius in np.clip(_LIKE_LABELS * _label_width(points, labels), narrow, wide), wide:
        _add_groups(groups, points, texts, queries / least, radius)
    return groups


def _label_width(points: Floats, labels: np.ndarray) -> float:
    """The mean cosine distance between two texts of one label, for the median label."""
    codes = pd.factorize(labels[labels != ""])[0]
    if not (sizes := np.bincount(codes)).max(initial=0) > 1:
        return 0
    spreads = 1 - np.square(means(points[labels != ""], codes)).sum(axis=1)
    return float(np.median((spreads * sizes / (sizes - 1).clip(1))[sizes > 1]))


def _add_groups(groups: Ints, points: Floats, texts: Ints, sizes: Floats, radius: float) -> None:
    """Link the texts that have no group yet, keep the groups whose `sizes` add up to one, and let others join them."""
    for _ in range(_PASSES):
        if not len(rest := texts[groups[texts] < 0]):
            break
        linked = sample(rest, _LINKED)
        found = average_linkage(points[linked], radius)
        is_kept = np.bincount(found, sizes[linked])[found] > 0.999
        groups[linked[is_kept]] = groups.max() + 1 + np.unique(found[is_kept], return_inverse=True)[1]
        if groups.max() < 0:
            break
        centres, others = means(points[groups >= 0], groups[groups >= 0]), texts[groups[texts] < 0]
        for part in (others[run] for run in runs(len(others), len(centres), 2**21)):
            cosines = points[part] @ centres.T
            groups[part] = np.where(1 - cosines.max(axis=1) <= radius, cosines.argmax(axis=1), -1)
        if len(linked) == len(rest) or not is_kept.any():
            break
