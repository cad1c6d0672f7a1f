"""Learn from verdicts how far the scores are off, for the whole source and among lookalikes.

The correction to each row's log-odds is a Gaussian process with a logistic likelihood. Its kernel has a global part,
which is linear in a few features, and a local part, which links only rows that were given the same label.
"""

from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Bools, Floats, Ints, runs
from ls_tempura.audit.scorer.odds import sigmoid

# Prior standard deviations, in log-odds. They were chosen on a coarse grid by the errors that a simulated reviewer
# finds in `benchmarks/real_errors.py`, where halving or doubling any of them changes little.
_OVERALL = 1.0
_KIND = 3.0  # among slips, and among systematic mistakes, since a source may have many of one and none of the other
_FEATURE = 0.4
_LABEL = 0.5  # among rows with the same label
_PAIR = 1.0  # and the same suggestion
_LOOKALIKE = 1.5  # and similar texts, which counts twice if the suggestion is the same too
_DECAY = 3  # of the text kernel, for each unit of cosine distance
# The corrections are uncertain, which draws a probability toward one half. This much brings the estimated number of
# errors left nearest to the truth in the same benchmark.
_HEDGE = 0.15
# These two are judgements.
_FEW = 5  # verdicts at which the global part has half its scale, so that the first ones do not sway every score
_HEAD = 4  # rows at the head of the queue, for each verdict
_CURVATURE = 0.25  # the logistic loss has no more, so steps that assume this much always converge (Böhning's bound)
_STEPS = 100


class Rows(NamedTuple):
    """What the kernel compares. Each array has one entry a row."""

    features: Floats
    slip_share: Floats
    label: Ints
    suggestion: Ints
    text: Ints

    def of(self, rows: Ints) -> "Rows":
        return Rows._make(array[rows] for array in self)


class Calibrated(NamedTuple):
    log_odds: Floats
    spread: float
    """The standard deviation of the logarithm of the expected number of errors in the other rows."""


def calibrate(
    log_odds: Floats, rows: Rows, points: Floats, answered: Ints, wrong: Bools, weights: Floats
) -> Calibrated:
    """Correct the log-odds, given whether each `answered` row was `wrong`. `points` has a unit vector for each text."""
    fair = _fairly_chosen(log_odds, answered, wrong)
    middle = rows.features[answered[fair] if fair.any() else answered].mean(axis=0)
    levels = np.full(len(log_odds), _OVERALL), _KIND * rows.slip_share, _KIND * (1 - rows.slip_share)
    features = np.column_stack([*levels, _FEATURE * (rows.features - middle)])
    features *= (say := weights[fair].sum() / (weights[fair].sum() + _FEW))
    seen, labels, known = rows.of(answered), np.unique(rows.label[answered]), features[answered] * fair[:, None]
    kernel = known @ known.T + _local_kernel(seen, seen, points)
    inverse, dual = np.linalg.inv(kernel + np.diag(1 / (_CURVATURE * weights))), np.zeros(len(answered))
    for _ in range(_STEPS):
        shift = kernel @ dual
        dual = inverse @ (shift + (wrong - sigmoid(log_odds[answered] + shift)) / _CURVATURE)
    corrected = log_odds + features @ (known.T @ dual)
    for label in labels:
        members, own = np.flatnonzero(rows.label == label), np.flatnonzero(seen.label == label)
        for run in runs(len(members), len(own)):
            corrected[members[run]] += _local_kernel(rows.of(members[run]), seen.of(own), points) @ dual[own]

    corrected /= 1 + say * _HEDGE
    chances = np.delete(sigmoid(corrected), answered)
    slope = (chances * (1 - chances)) @ np.delete(features, answered, axis=0) / (chances.sum() + 1e-9)
    explained = known @ slope
    return Calibrated(corrected, float(np.sqrt(max(slope @ slope - explained @ inverse @ explained, 0))))


def _fairly_chosen(log_odds: Floats, answered: Ints, wrong: Bools) -> Bools:
    """The verdicts that speak for the whole source: those near the head of the queue, and a random audit's.

    If most of the others are fixes, someone went looking for errors, and their verdicts speak only for lookalikes.
    """
    head = min(_HEAD * (len(answered) + _FEW), len(log_odds) // 2 + 1)
    is_near = log_odds[answered] >= np.partition(log_odds, -head)[-head]
    return is_near | (2 * wrong[~is_near].sum() < (~is_near).sum())


def _local_kernel(rows: Rows, others: Rows, points: Floats) -> Floats:
    same_label, same_pair = rows.label[:, None] == others.label, rows.suggestion[:, None] == others.suggestion
    alike = np.exp(_DECAY * (points[rows.text] @ points[others.text].T - 1))
    return same_label * (_LABEL**2 + _PAIR**2 * same_pair + _LOOKALIKE**2 * alike * (1 + same_pair))
