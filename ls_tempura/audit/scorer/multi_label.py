"""The posterior of each text's true labels, when a query may have several."""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.scorer.candidates import Candidates
from ls_tempura.audit.scorer.mixture import Observations, Prior, fit_mixture, fitted_texts
from ls_tempura.audit.scorer.odds import sigmoid
from ls_tempura.audit.scorer.signals import Signals
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.audit.scorer.stacking import stack_by_label

_ROUNDS = (3, 0)  # how many siblings each round holds out
# The habits are being right, leaving a label out, and adding one.
_PRIOR = Prior(weights=np.array([-10, 7, 5, 4, 3], np.float32), pull=2, habits=np.array([500, 5, 0.2]))
_LEAST_MISSING = 0.11  # of sets lack a label: a fit alone explains rare mistakes away as its own uncertainty
_LEAST_SURPLUS = 0.12  # of sets have a label too many, likewise
_LONE_SURPLUS = 0.15  # how much less often a set's only label is one too many


def fit_posterior(
    similarities: Similarities, shares: sparse.csr_array, corrected: sparse.csr_array, settled: Bools
) -> tuple[Floats, Floats]:
    """The log-odds of each (label, text), without the text's own labels and with them.

    Each is a question of yes or no. The labels share one model, with a bias each, and are stacked on it at the end.
    """
    labelled, count = shares.sum(axis=1) > 0, shares.shape[1]
    candidates = Candidates(np.arange(count)[:, None].repeat(len(labelled), axis=1), count)
    signals, texts = Signals(similarities, labelled, candidates), fitted_texts(labelled, cases_each=count // 5 + 1)
    given, known = candidates.pick(shares), candidates.pick(corrected)
    truth = known
    seen, sizes, fit = given[:, texts].ravel(), given.sum(axis=0), None
    usage = (given.sum(axis=1, keepdims=True) + 1) / (sizes.sum() + count)  # a surplus label tends to be a common one
    # The answers are yes and no. No has no signals, and a bias of its own.
    classes = np.stack([candidates.classes[:, texts].ravel(), np.full(len(seen), count)])
    habits = np.array([[seen, 1 - seen], [1 - seen, 1 - seen], [seen, seen]])
    for siblings in _ROUNDS:
        stack = _stack(signals, candidates, truth * labelled, siblings)
        yes = stack[..., texts].reshape(len(stack), -1)
        cases = Observations(np.stack([yes, np.zeros_like(yes)], axis=1), classes, np.zeros(1, np.float32), habits)
        fit = fit_mixture(cases, _PRIOR, count + 1, fit)
        held_out = np.tensordot(fit.weights, stack, 1) + (fit.bias[:-1] - fit.bias[-1])[:, None]
        expected = held_out if siblings else stack_by_label(held_out, known, similarities.keywords, labelled)
        missing = np.maximum(fit.shares[1], _LEAST_MISSING / (sizes + 1))
        surplus = max(fit.shares[2] * count, _LEAST_SURPLUS) * usage * np.where(sizes > 1, 1, _LONE_SURPLUS)
        if_yes, if_no = (given * chance + (1 - given) * (1 - chance) for chance in (1 - missing, surplus))
        odds = expected + np.log(if_yes / if_no)
        truth = np.where(settled, known, sigmoid(odds))
    return held_out, odds


def _stack(signals: Signals, candidates: Candidates, truth: Floats, siblings: int) -> Floats:
    labels = candidates.matrix(truth)
    # Roots, because the step from no support to a little says more than the step from much to more.
    ridges = [np.sqrt(ridge.clip(0) + 0.01) for ridge in signals.ridges(labels, siblings)]
    others = [signals.keyword(labels, siblings), signals.discriminant(labels)]
    return np.stack([np.ones_like(truth), *ridges, *others])
