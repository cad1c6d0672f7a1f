"""The true class of each text, when a query has one label."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.mixture import Cases, fit_mixture, fitted_texts
from ls_tempura.audit.signals import Signals

ROUNDS = (10, 10, 10, 3, 0)
"""How many siblings each round holds out. Each learns from the labels as the last one corrected them, so a run of
siblings with the same wrong label is corrected before its members are allowed to speak for each other."""

_FEW_SIBLINGS = 3  # beyond this, only the signals that can hold siblings out are used
_CLASS_TO_GROUP = 3  # a round corrects only classes this many times larger than the group that it holds out
_WEIGHTS = np.array([6, 4, 2, 10, 3], np.float32)  # defaults for `_stack`'s signals, near what large projects learn
_HABITS = np.array([50, 1, 0.5, 0.5])  # imagined cases of each of `_habits`
# The least share of labels taken to be wrong, by siblings held out: a fit alone explains a few mistakes away as its
# own uncertainty. The last correction is bold, so that a template's minority does not pass for a real distinction.
_LEAST_MISTAKES = {10: 0.02, 3: 0.15, 0: 0.02}
_RANKS = (0, 1, 2, 3, 4, 5, 7, 11, 20, 45)  # in a fit, one class stands for all those from each rank to the next
_NEW_CONFUSION = 3  # imagined mistakes of each class, spread over all labels
_TRUST = 2  # a confirmed label teaches as much as this many others
_POOR_FIT = 2.5  # log-odds against a label for each unit of `_shortfall`, as a softmax is too kind to odd texts
_FAIR_FIT = 0.45  # the shortfall that counts neither for nor against a label
_JUNK = 0.66  # the shortfall, from its label and from its best class, at which a text is as likely junk as not
_JUNK_SLOPE = 20  # log-odds of junk for each unit of shortfall
_TINY = 1e-18  # keeps probabilities, and their products, within the range of fast floats


class Beliefs(NamedTuple):
    """What the labels of all texts say about each one."""

    held_out: Floats
    """The probability of each (text, class), without the text's own label."""
    truth: Floats
    """The same, with it."""
    junk: Floats
    """The probability that the text belongs to no class."""


def believe(signals: Signals, given: Floats, trusted: Bools) -> Beliefs:
    """`given` holds each class's share of a text's labels, so that repeats of a text count once."""
    labelled, sizes = given.sum(axis=1) > 0, (given > 0).sum(axis=0)
    held_out = truth = labels = given
    for number, siblings in enumerate(ROUNDS):
        habits = _habits(given, *((held_out, truth) if number else ()))
        del held_out, truth  # each of these arrays is 60 MB at 100,000 texts and 150 classes
        held_out, truth = _fit(_stack(signals, labels, siblings), habits, given, _LEAST_MISTAKES[siblings])
        del habits
        truth[trusted], truth[~labelled] = given[trusted], held_out[~labelled]
        truth = _normalise(truth)
        correctable = given @ (sizes > _CLASS_TO_GROUP * (siblings + 1)) > 0
        labels = np.where(correctable[:, None], truth, given)
        labels[trusted] *= _TRUST
    fit = signals.centre(labels) + signals.meaning(labels, 0) + signals.wording(labels, 0)
    shortfall, texts = _shortfall(fit, truth, labelled), np.arange(len(given))
    own, best = (shortfall[texts, by.argmax(axis=1)] for by in (given, fit))
    truth = _normalise(truth * np.exp(_POOR_FIT * (_FAIR_FIT - own)[:, None] * given))
    return Beliefs(held_out, truth, expit(_JUNK_SLOPE * (np.minimum(own, best) - _JUNK)))


def _normalise(chances: Floats) -> Floats:
    return (chances / chances.sum(axis=1, keepdims=True)).clip(_TINY)


def _stack(signals: Signals, labels: Floats, siblings: int) -> list[Floats]:
    # The discriminant needs the most memory, so it runs before the other arrays exist.
    more = [signals.discriminant(labels), signals.nearest(labels, siblings)] if siblings <= _FEW_SIBLINGS else []
    return [measure(labels, siblings) for measure in (signals.meaning, signals.wording, signals.keyword)] + more


def _blend(weights: Floats, arrays: list[Floats]) -> Floats:
    total = np.zeros_like(arrays[0])
    for weight, array in zip(weights, arrays, strict=True):
        total += weight * array
    return total


def _habits(given: Floats, held_out: Floats | None = None, truth: Floats | None = None) -> list[Floats]:
    """The chance of each text's label, for each true class, under each way of labelling.

    An annotator is right, or picks any other label, or repeats a confusion seen on other texts, or picks a class
    that resembles the true one. The last two are learnt from the previous round.
    """
    count, other = given.shape[1], 1 - given
    at_random = other / (count - 1)
    if held_out is None or truth is None:
        return [given, at_random, at_random, at_random]
    apart = 1 - np.eye(count, dtype=np.float32)
    confusions, own = truth.T @ given * apart, truth * other
    repeated = (given @ confusions.T - own).clip(0) + _NEW_CONFUSION * at_random
    repeated /= (confusions.sum(axis=1) - own).clip(0) + _NEW_CONFUSION
    resemblance = ((held_out.T * given.any(axis=1)) @ held_out + 1e-9) * apart
    return [given, at_random, repeated, given @ (resemblance / resemblance.sum(axis=1, keepdims=True)).T]


def _fit(stack: list[Floats], habits: list[Floats], given: Floats, least: float) -> tuple[Floats, Floats]:
    """For each (text, class): its probability by the signals, and that times the chance of the text's label."""
    count, texts, weights = given.shape[1], fitted_texts(given.sum(axis=1) > 0), _WEIGHTS[: len(stack)]
    edges = np.array([*(rank for rank in _RANKS if rank < count), count])
    ranking = np.argsort(-np.where(given[texts] > 0, np.inf, _blend(weights, stack)[texts]), axis=1)
    classes = ranking[:, (edges[:-1] + edges[1:] - 1) // 2].T
    support, seen = (np.stack([array[texts, classes] for array in arrays]) for arrays in (stack, habits))
    cases = Cases(support, classes, np.log(np.diff(edges))[:, None], seen)
    fit = fit_mixture(cases, weights, count, _HABITS)
    held_out = softmax(_blend(fit.weights, stack) + fit.bias, axis=1).clip(_TINY)
    shares = fit.shares + max(0, least - fit.shares[1:].sum()) / (len(habits) - 1)
    return held_out, held_out * _blend(shares, habits)


def _shortfall(fit: Floats, truth: Floats, labelled: Bools) -> Floats:
    """How far each text falls below the weakest tenth of each class, from 0 to 1. A catch-all's bar is low."""
    likeliest = np.where(labelled, truth.argmax(axis=1), -1)
    members = [fit[likeliest == k, k] for k in range(fit.shape[1])]
    bars = np.array([np.quantile(fits, 0.1) if len(fits) else 0 for fits in members], np.float32)
    return ((bars - fit) / bars.clip(0.05)).clip(0, 1)
