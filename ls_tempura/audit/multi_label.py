"""The true labels of each text, when a query may have several."""

import numpy as np
from scipy.special import expit

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.mixture import Cases, fit_mixture, fitted_texts
from ls_tempura.audit.signals import Signals

ROUNDS = (3, 0)
"""How many siblings each round holds out."""

_WEIGHTS = np.array([-10, 7, 5, 4, 4, 3], np.float32)  # defaults for `_stack`'s signals
_HABITS = np.array([500, 5, 0.2])  # imagined cases of an annotator being right, leaving a label out, and adding one
_LEAST_MISSING = 0.02  # of true labels are left out: a fit alone explains rare mistakes away as its own uncertainty
_LEAST_SURPLUS = 0.03  # of sets have a label too many, likewise


def believe(signals: Signals, given: Floats, trusted: Bools) -> tuple[Floats, Floats]:
    """The probability of each (text, label), without the text's own labels and with them.

    Each is a question of yes or no. The labels share all that is learnt, but for a bias each.
    """
    labelled, count = given.sum(axis=1) > 0, given.shape[1]
    texts, truth = fitted_texts(labelled, cases_each=count // 5 + 1), given
    seen = given[texts].ravel()
    # The candidates are yes and no. No has no signals, and a bias of its own.
    classes = np.stack([np.tile(np.arange(count), len(texts)), np.full(len(seen), count)])
    habits = np.array([[seen, 1 - seen], [1 - seen, 1 - seen], [seen, seen]])
    for siblings in ROUNDS:
        stack = _stack(signals, truth * labelled[:, None], siblings)
        yes = stack[:, texts].reshape(len(stack), -1)
        cases = Cases(np.stack([yes, np.zeros_like(yes)], axis=1), classes, np.zeros(1), habits)
        fit = fit_mixture(cases, _WEIGHTS, count + 1, _HABITS)
        odds = np.tensordot(fit.weights, stack, 1).astype(float) + fit.bias[:-1] - fit.bias[-1]
        missing, surplus = max(fit.shares[1], _LEAST_MISSING), max(fit.shares[2], _LEAST_SURPLUS / count)
        if_yes, if_no = (given * chance + (1 - given) * (1 - chance) for chance in (1 - missing, surplus))
        posterior = np.where(trusted[:, None], given, expit(odds + np.log(if_yes / if_no)))
        truth = posterior.astype(np.float32)
    return expit(odds), posterior


def _stack(signals: Signals, labels: Floats, siblings: int) -> Floats:
    # Roots, because the step from no support to a little says more than the step from much to more.
    ridges = [np.sqrt(ridge(labels, siblings).clip(0) + 0.01) for ridge in (signals.meaning, signals.wording)]
    others = [signals.keyword(labels, siblings), _company(labels), signals.discriminant(labels)]
    return np.stack([np.ones_like(labels), *ridges, *others])


def _company(labels: Floats) -> Floats:
    """What a text's other labels say about each label: a ridge regression of each column on the rest."""
    labelled = labels.sum(axis=1) > 0
    centred = labels - labels[labelled].mean(axis=0)
    precision = np.linalg.inv(centred[labelled].T @ centred[labelled] + 10 * np.eye(labels.shape[1], dtype=np.float32))
    return (centred - centred @ precision / precision.diagonal()) * labelled[:, None]
