"""Fit a classifier and its annotators' mistakes together, from labels that may be wrong."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer.odds import softmax

_BIAS_PULL = 1.0  # toward no bias for a class
_MOST_CASES = 20_000  # more would cost time, and move no parameter
_SETTLED = 0.1  # the promised gain in log-likelihood below which a search ends
_MOST_STEPS = 100
_LONGEST_STEP = 4  # a longer one could reach the mirrored fit, in which the signals and the annotators both lie
_HIDDEN = 0.5  # about this share of the loss's curvature is lost by not knowing each case's true answer


class Observations(NamedTuple):
    """Each case has one true answer among its candidates. Arrays end in the axes (candidate, case)."""

    signals: Floats
    """For each signal, how well it says that the candidate fits."""
    classes: Ints
    """The class whose bias the candidate takes."""
    offsets: Floats
    """The logarithm of how many answers the candidate stands for."""
    habits: Floats
    """For each habit of annotators, its chance of giving the observed label if the candidate is true."""

    def of(self, cases: Ints) -> "Observations":
        return Observations(
            self.signals.take(cases, -1), self.classes.take(cases, -1), self.offsets, self.habits.take(cases, -1)
        )


class Prior(NamedTuple):
    """What is believed without any case, and so decides on small projects."""

    weights: Floats
    pull: float
    """How strongly the weights are held there."""
    habits: Floats
    """Imagined cases of each habit."""


class Mixture(NamedTuple):
    """P(label) is the sum over candidates of softmax(weights @ signals + bias) * (shares @ habits)."""

    weights: Floats
    bias: Floats
    shares: Floats

    def predict(self, cases: Observations) -> Floats:
        """The probability of each candidate, by its signals alone."""
        return softmax(np.tensordot(self.weights, cases.signals, 1) + self.bias.take(cases.classes) + cases.offsets)


def fitted_texts(labelled: Bools, cases_each: int = 1) -> Ints:
    """The labelled texts to fit on: all, or a sample that a new label does not reshuffle."""
    texts = np.flatnonzero(labelled)
    return texts[np.random.default_rng(0).random(len(labelled))[texts] * len(texts) * cases_each < _MOST_CASES]


def fit_mixture(cases: Observations, prior: Prior, classes: int, earlier: Mixture | None = None) -> Mixture:
    """The maximum a posteriori parameters. The search starts from an `earlier` fit, or else from the prior."""
    signals, habits = (array.reshape(len(array), -1) for array in (cases.signals, cases.habits))
    count, flat = len(prior.weights), cases.classes.ravel()

    def unpack(point: Floats) -> Mixture:
        weights, bias, odds = np.split(point.astype(np.float32), [count, count + classes])
        return Mixture(weights, bias, softmax(odds))

    def loss(point: Floats) -> tuple[float, Floats]:
        fit = unpack(point)
        predicted, likelihood = fit.predict(cases), (fit.shares @ habits).reshape(cases.classes.shape)
        chance = (predicted * likelihood).sum(axis=0) + 1e-30
        claims = predicted / chance
        surprise, moves = (predicted - claims * likelihood).ravel(), fit.weights - prior.weights
        penalty = prior.pull * moves @ moves + _BIAS_PULL * fit.bias @ fit.bias - prior.habits @ np.log(fit.shares)
        uses = fit.shares * (habits @ claims.ravel()) + prior.habits
        slopes = [
            signals @ surprise + 2 * prior.pull * moves,
            np.bincount(flat, surprise, classes) + 2 * _BIAS_PULL * fit.bias,
            fit.shares * uses.sum() - uses,
        ]
        return penalty - np.log(chance).sum(dtype=float), np.concatenate(slopes)

    weights, bias, shares = earlier or (prior.weights, np.zeros(classes), prior.habits)
    # From weights that are worse than none even if many labels are wrong, the search would blame the annotators.
    weights = min(weights, 0 * weights, key=lambda tried: loss(np.concatenate([tried, bias, np.log(shares) / 2]))[0])
    start = np.concatenate([weights, bias, np.log(shares)])
    return unpack(_minimise(loss, start, _newton_guess(cases, prior, unpack(start))))


def _newton_guess(cases: Observations, prior: Prior, fit: Mixture) -> Callable[[Floats], Floats]:
    """Divides a slope by the loss's rough curvature at a fit, in which only the weights interact."""
    predicted, count = fit.predict(cases).astype(float), len(fit.weights)
    spread = ((cases.signals - (cases.signals * predicted).sum(axis=1, keepdims=True)) * np.sqrt(predicted)).reshape(
        count, -1
    )
    of_weights = np.linalg.inv(_HIDDEN * spread @ spread.T + 2 * prior.pull * np.eye(count))
    of_bias = _HIDDEN * np.bincount(cases.classes.ravel(), (predicted * (1 - predicted)).ravel(), len(fit.bias))
    of_rest = np.concatenate([of_bias + 2 * _BIAS_PULL, _HIDDEN * fit.shares * predicted.shape[1] + prior.habits])
    return lambda slope: np.concatenate([of_weights @ slope[:count], slope[count:] / of_rest])


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], point: Floats, guess: Callable[[Floats], Floats]
) -> Floats:
    """L-BFGS. SciPy's cannot start from a guess at the curvature, and takes longer to import than this takes to run."""
    (value, slope), length = loss(point), 1.0
    history: list[tuple[Floats, Floats]] = []
    for _ in range(_MOST_STEPS):
        descent = _descent(slope, history, guess)
        if slope @ descent < _SETTLED:
            break
        step = -length * descent / max(1, np.abs(descent).max() / _LONGEST_STEP)
        next_value, next_slope = loss(point + step)
        if next_value < value:
            history += [(step, next_slope - slope)] if step @ (next_slope - slope) > 0 else []
            point, value, slope, length = point + step, next_value, next_slope, 1.0
        else:
            length /= 4
    return point


def _descent(slope: Floats, history: list[tuple[Floats, Floats]], guess: Callable[[Floats], Floats]) -> Floats:
    """The guess, corrected by how the slope changed over each step so far."""
    if not history:
        return guess(slope)
    *before, (step, change) = history
    along = step @ slope / (step @ change)
    rest = _descent(slope - along * change, before, guess)
    return rest + (along - change @ rest / (step @ change)) * step
