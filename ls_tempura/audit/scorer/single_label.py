"""The posterior of each text's true class, when a query has one label."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.scorer.candidates import Candidates
from ls_tempura.audit.scorer.centroids import CentroidFit, fit_centroids
from ls_tempura.audit.scorer.mixture import Mixture, Observations, Prior, fit_mixture, fitted_texts
from ls_tempura.audit.scorer.signals import Signals, rank_classes
from ls_tempura.audit.scorer.similarities import Similarities

# How many siblings each round holds out. Each learns from the labels as the last one corrected them, so a run of
# siblings with the same wrong label is corrected before its members are allowed to speak for each other.
_ROUNDS = (10, 10, 10, 3, 0)
_FEW_SIBLINGS = 3  # beyond this, only the signals that can hold siblings out are used
_CLASS_TO_GROUP = 3  # a round corrects only classes this many times larger than the group that it holds out
_WEIGHTS = np.array([6, 4, 2, 10, 3], np.float32)  # defaults for the signals, near what large projects learn
_WEIGHT_PULL = 0.1
_HABITS = np.array([50, 1, 0.5, 0.5])  # imagined cases of each of `_habits`
# The least share of labels taken to be wrong, by siblings held out: a fit alone explains a few mistakes away as its
# own uncertainty. The last correction is bold, so that a template's minority does not pass for a real distinction.
_LEAST_MISTAKES = {10: 0.02, 3: 0.08, 0: 0.02}
_RANKS = (0, 1, 2, 3, 4, 5, 7, 11, 20, 45)  # one candidate stands for all the classes from each rank to the next
_NEW_CONFUSION = 5  # imagined mistakes of each class, spread over all labels
_LOOKALIKE = 20  # log-odds of picking a class for each unit of its nearest text's similarity
_LEAST_RESEMBLANCE = 1e-3  # between any two classes, in texts that could be either
TRUST = 2  # a confirmed label teaches as much as this many others
REVIEWER_MISTAKES = 0.05  # the odds that a verdict, above all one on many queries, is wrong; a judgement
_POOR_FIT = 3.0  # log-odds against a label for each unit of `_shortfalls`, as a softmax is too kind to odd texts
_FAIR_FIT = 0.4  # the shortfall that counts neither for nor against a label
_JUNK = 0.68  # the shortfall, from its label and from its best class, at which a text is as likely junk as not
_JUNK_SLOPE = 20  # log-odds of junk for each unit of shortfall
_TINY = 1e-18  # keeps probabilities, and their products, within the range of fast floats


class Posterior(NamedTuple):
    """What the labels of all texts say about each one. Most arrays have the axes (candidate, text)."""

    candidates: Candidates
    stands_for: Floats
    """How many classes each candidate stands for."""
    given: Floats
    held_out: Floats
    """The probability of the candidate, or of one that it stands for, without sight of the text's own label."""
    truth: Floats
    """The same, in view of the label that the text was first given."""
    junk: Floats
    """For each text, the odds that it belongs to no class."""
    by_meaning: Floats
    """The prediction of kernel ridge regression on the sentence vectors."""
    centroids: CentroidFit


def fit_posterior(
    similarities: Similarities, shares: sparse.csr_array, corrected: sparse.csr_array, settled: Bools
) -> Posterior:
    """`shares` holds each class's share of a text's first labels, so that repeats of a text count once.

    The mistakes are learnt from those. The classes are learnt from the `corrected` labels, of which some are `settled`.
    """
    labelled, count = shares.sum(axis=1) > 0, shares.shape[1]
    edges = np.array([*(rank for rank in _RANKS if rank < count), count])
    candidates = rank_classes(similarities, corrected, shares, (edges[:-1] + edges[1:] - 1) // 2)
    stands_for = np.diff(edges).astype(np.float32)[:, None]
    signals, given, known = Signals(similarities, labelled, candidates), *map(candidates.pick, (shares, corrected))
    sizes, texts = np.bincount(corrected.indices, minlength=count), fitted_texts(labelled)
    taught, habits, discriminant = known, _habits(candidates, given), None
    # The fit is told the truth where a reviewer has settled it.
    possible = np.where(settled & (known == 0), np.float32(REVIEWER_MISTAKES), np.float32(1))
    fit: Mixture | None = None
    for siblings in _ROUNDS:
        labels = candidates.matrix(taught)
        ridges = signals.ridges(labels, siblings)
        stack = [*ridges, signals.keyword(labels, siblings)]
        if siblings <= _FEW_SIBLINGS:
            # The discriminant hardly moves from one round to the next, and costs the most.
            discriminant = signals.discriminant(labels) if discriminant is None else discriminant
            stack += [discriminant, signals.nearest(candidates.best(taught), siblings)]
            habits[-1] = (habits[-1] + _lookalike(stack[-1], given, stands_for)) / 2
        cases = Observations(np.stack(stack), candidates.classes, np.log(stands_for), habits * possible)
        # From a fit to other signals, the search may end where it takes the mistakes for its own uncertainty.
        earlier = fit if siblings > _FEW_SIBLINGS else None
        fit = fit_mixture(cases.of(texts), Prior(_WEIGHTS[: len(stack)], _WEIGHT_PULL, _HABITS), count, earlier)
        held_out = fit.predict(cases)
        mix = fit.shares + max(0, _LEAST_MISTAKES[siblings] - fit.shares[1:].sum()) / (len(habits) - 1)
        posterior = _normalise(held_out * np.where(labelled, np.tensordot(mix, habits, 1), 1))
        truth = np.where(settled, known, posterior / stands_for)
        habits = _habits(candidates, given, held_out / stands_for, truth)
        correctable = corrected @ (sizes > _CLASS_TO_GROUP * (siblings + 1)) > 0
        taught = np.where(correctable, truth, known)
        taught[:, settled] *= TRUST
    own, best = _shortfalls(candidates, signals.centre(labels) + ridges[0] + ridges[1], given, truth)
    posterior = _normalise(posterior * np.exp(_POOR_FIT * (_FAIR_FIT - own) * given))
    junk = np.exp(_JUNK_SLOPE * (np.minimum(own, best) - _JUNK))
    centroids = fit_centroids(similarities.centred, corrected, settled, candidates.classes)
    return Posterior(candidates, stands_for, given, held_out, posterior, junk, ridges[0], centroids)


def _normalise(chances: Floats) -> Floats:
    return (chances / chances.sum(axis=0)).clip(_TINY)


def _habits(
    candidates: Candidates, given: Floats, held_out: Floats | None = None, truth: Floats | None = None
) -> Floats:
    """The chance of each text's label, for each true class, under each way of labelling.

    An annotator is right, or picks any other label, or repeats a confusion seen on other texts, or picks a class
    that resembles the true one. The last two are learnt from the previous round. Later rounds mix `_lookalike`
    into the last.
    """
    classes, other = candidates.classes, 1 - given
    at_random = other / (candidates.count - 1)
    if held_out is None or truth is None:
        return np.stack([given, at_random, at_random, at_random])
    label, labelled, apart = candidates.best(given), given.any(axis=0), 1 - np.eye(candidates.count, dtype=np.float32)
    own = truth * other * labelled
    confusions = candidates.confusions(own, label) * apart
    repeated = (confusions[classes, label] - own).clip(0) + _NEW_CONFUSION * at_random
    repeated /= (confusions.sum(axis=1)[classes] - own).clip(0) + _NEW_CONFUSION
    likely = candidates.matrix(held_out * labelled)
    resemblance = ((likely.T @ likely).toarray() + _LEAST_RESEMBLANCE) * apart
    resemblance /= resemblance.sum(axis=1, keepdims=True)
    return np.stack([given, at_random, repeated, resemblance[classes, label]])


def _lookalike(nearest: Floats, given: Floats, stands_for: Floats) -> Floats:
    """The same, for an annotator who picks the label of a text of another class that is much like this one."""
    pull = np.exp(_LOOKALIKE * nearest)
    return (pull * given).sum(axis=0) * (1 - given) / ((pull * stands_for).sum(axis=0) - pull).clip(1)


def _shortfalls(candidates: Candidates, fit: Floats, given: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """How far each text falls below the weakest tenth of its label's class, and of its best one, from 0 to 1.

    A catch-all's bar is low.
    """
    members = pd.Series(fit[truth.argmax(axis=0), candidates.texts], candidates.best(truth))[given.sum(axis=0) > 0]
    bars = members.groupby(level=0).quantile(0.1).reindex(range(candidates.count), fill_value=0)
    bar = bars.to_numpy(np.float32)[candidates.classes]
    shortfall = ((bar - fit) / bar.clip(0.05)).clip(0, 1)
    return shortfall[given.argmax(axis=0), candidates.texts], shortfall[fit.argmax(axis=0), candidates.texts]
