"""Fit a classifier and its annotators' mistakes together, from labels that may be wrong."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ls_tempura.arrays import Bools, Floats, Ints

_WEIGHT_PULL = 0.1  # toward the default weights, which so decide on small projects
_BIAS_PULL = 1.0  # toward no bias for a class
_MOST_CASES = 20_000  # more would cost time, and move no parameter


class Cases(NamedTuple):
    """Each case has one true answer among its candidates. Arrays end in the axes (candidate, case)."""

    signals: Floats
    """For each signal, how well it says that the candidate fits."""
    classes: Ints
    """The class whose bias the candidate takes."""
    offsets: Floats
    """The logarithm of how many answers the candidate stands for."""
    habits: Floats
    """For each habit of annotators, its chance of giving the observed label if the candidate is true."""


class Mixture(NamedTuple):
    """P(label) is the sum over candidates of softmax(weights @ signals + bias) * (shares @ habits)."""

    weights: Floats
    bias: Floats
    shares: Floats


def fitted_texts(labelled: Bools, cases_each: int = 1) -> Ints:
    """The labelled texts to fit on: all, or a sample that a new label does not reshuffle."""
    texts = np.flatnonzero(labelled)
    return texts[np.random.default_rng(0).random(len(labelled))[texts] * len(texts) * cases_each < _MOST_CASES]


def fit_mixture(cases: Cases, weights: Floats, classes: int, habit_counts: Floats) -> Mixture:
    """The most probable parameters. `weights` are the defaults; `habit_counts` are imagined cases of each habit."""
    signals, habits = (array.reshape(len(array), -1).astype(float) for array in (cases.signals, cases.habits))
    shape = cases.classes.shape
    # Steps in a weight move the logits less than steps in a bias, so the search works on scaled weights.
    scale = 10

    def unpack(point: Floats) -> Mixture:
        moves, bias, odds = np.split(point, [len(weights), len(weights) + classes])
        return Mixture(weights + scale * moves, bias, softmax(odds))

    def loss(point: Floats) -> tuple[float, Floats]:
        fit = unpack(point)
        belief = softmax((fit.weights @ signals).reshape(shape) + fit.bias[cases.classes] + cases.offsets, axis=0)
        joint = belief * (fit.shares @ habits).reshape(shape)
        chance = joint.sum(axis=0) + 1e-30
        surprise, moves = (belief - joint / chance).ravel(), fit.weights - weights
        penalty = _WEIGHT_PULL * moves @ moves + _BIAS_PULL * fit.bias @ fit.bias - habit_counts @ np.log(fit.shares)
        uses = fit.shares * (habits @ (belief / chance).ravel()) + habit_counts
        slopes = [
            scale * (signals @ surprise + 2 * _WEIGHT_PULL * moves),
            np.bincount(cases.classes.ravel(), surprise, classes) + 2 * _BIAS_PULL * fit.bias,
            fit.shares * uses.sum() - uses,
        ]
        return penalty - np.log(chance).sum(), np.concatenate(slopes)

    start = np.concatenate([np.zeros(len(weights) + classes), np.log(habit_counts)])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6, "maxiter": 100})
    return Mixture(*(part.astype(np.float32) for part in unpack(best.x)))
