"""What the texts say against each label.

A label may be a slip, which the other labels contradict, or a systematic mistake, which its neighbours share. The odds
of the two are added.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer import multi_label, single_label
from ls_tempura.audit.scorer.labels import LabelMatrices, Strings, divided
from ls_tempura.audit.scorer.odds import log_odds_against, sigmoid, softmax, tempered
from ls_tempura.audit.scorer.similarities import Similarities

_MOSTLY_SINGLE = 0.2  # with a smaller share of sets of several labels, a label can also be judged as swapped
_SURE = 3.0  # log-odds of a slip up to which the model's own are about right
# The log-odds of a systematic mistake are linear in `systematic_signs`. The weights are rounded from a logistic
# regression on five data sets with real errors and six with weak labels; those of `benchmarks/real_errors.py --fit`
# rank as well. Each set has its own intercept, and this is about the lowest, so the scores sum to a lower bound.
SYSTEMATIC_WEIGHTS, _SYSTEMATIC_INTERCEPT = np.array([0.3, 0.55, 0.3, 0.3, 0.3]), -3.0
_CENTROID_SAY = 7  # log-odds for each unit of cosine; with it, clean data gets about as many flags as cleanlab gives it
_MORE_SUSPECTS = 1.5  # times the flexible model's own, at most, since centroids cannot express some kinds of label
_LEAST_KAPPA = 0.15  # with less agreement than this beyond chance, predictions say nothing about labels


def even_chances(texts: Ints, cells: Strings) -> Floats:
    return np.ones(len(texts))


class Doubts(NamedTuple):
    """Arrays have one entry a row. All but `refixed`, `better` and `held_out` are about the label as first given."""

    log_odds: Floats
    signs: Floats
    """Features whose weights verdicts may correct."""
    slip_share: Floats
    """How much of the odds is those of a slip."""
    rival: Strings
    suspects: int
    """How many texts confident learning counts as errors, though each is more likely right than wrong."""
    refixed: Floats
    """The held-out log-odds against the present label."""
    better: Strings
    held_out: Strings
    nearer: Bools
    chances: Callable[[Ints, Strings], Floats] = even_chances
    """How well each of these texts fits each of these label cells."""


def find_doubts(labels: LabelMatrices, similarities: Similarities, nearest: Ints) -> Doubts:
    several = labels.texts_with(np.diff(labels.current.indptr) > 1).sum()
    if several >= _MOSTLY_SINGLE * np.count_nonzero(np.diff(labels.known.indptr)):
        return _doubt_sets(labels, similarities)
    doubts = _doubt_labels(labels, similarities, nearest)
    return _either(doubts, _doubt_sets(labels, similarities)) if several else doubts


def _doubt_labels(labels: LabelMatrices, similarities: Similarities, nearest: Ints) -> Doubts:
    """The odds against each row's label, and the best other one, which junk lacks."""
    given, known = (divided(shares, shares.sum(axis=1)) for shares in (labels.given, labels.known))
    fit, text = single_label.fit_posterior(similarities, given, known, labels.settled), labels.text
    classes, rows = fit.candidates.classes[:, text], np.arange(len(text))
    first, current = (_marks(of_row, classes) for of_row in (labels.first, labels.current))
    junk, signs = fit.junk[text], systematic_signs(fit, text, first, nearest)
    slip = np.log(junk + (1 + junk) * np.exp(log_odds_against(fit.truth[:, text], first)))
    slip = np.where(slip > 0, tempered(slip, _SURE), slip)
    systematic = signs @ SYSTEMATIC_WEIGHTS + _SYSTEMATIC_INTERCEPT
    # Both classifiers have a say in what else the label could be, unless it is plainly a slip.
    blend = softmax(np.log(fit.held_out / fit.stands_for) / 2 + _CENTROID_SAY * fit.centroids.cosines)
    merits = np.where((slip > systematic) & ~labels.fixed, (fit.truth / fit.stands_for)[:, text], blend[:, text])
    rival, best = ((merits * (labels.judged[classes] & ~own)).argmax(axis=0) for own in (first, current))
    has_better = (junk <= 1) & (labels.judged[classes] & ~current).any(axis=0)
    cosines, log_odds = fit.centroids.cosines[:, text], np.logaddexp(slip, systematic)
    unsure = (log_odds <= 0) & (labels.first @ labels.judged > 0)
    by_both, by_flexible = (
        labels.texts_with(_confidently_wrong(one[:, text], classes, first) & unsure).sum()
        for one in (blend, fit.held_out / fit.stands_for)
    )

    def chances(texts: Ints, cells: Strings) -> Floats:
        numbers = pd.Index(labels.names).get_indexer(pd.Index(cells))
        return np.where(fit.candidates.classes[:, texts] == numbers, blend[:, texts], blend[:, texts].min(0)).max(0)

    return Doubts(
        log_odds,
        signs[:, :3],
        sigmoid(slip - systematic),
        labels.names[classes[rival, rows]],
        int(min(by_both, _MORE_SUSPECTS * by_flexible)) if _kappa(fit) > _LEAST_KAPPA else 0,
        log_odds_against(fit.held_out[:, text], current),
        np.where(has_better, labels.names[classes[best, rows]], ""),
        labels.names[fit.candidates.best(fit.held_out / fit.stands_for)[text]],
        cosines[best, rows] > np.where(current, cosines, -1).max(axis=0),
        chances,
    )


def _marks(of_row: sparse.csr_array, classes: Ints) -> Bools:
    """Whether each (candidate, row) is one of the row's labels."""
    return of_row[np.tile(np.arange(classes.shape[1]), len(classes)), classes.ravel()].reshape(classes.shape) > 0


def systematic_signs(fit: single_label.Posterior, text: Ints, own: Bools, nearest: Ints) -> Floats:
    """Rows by five measures of doubt, which find mistakes that have made themselves look like a pattern."""
    flexible = tempered(log_odds_against(fit.held_out[:, text], own))
    simple = tempered(log_odds_against(fit.centroids.chances[:, text], own))
    around = tempered(log_odds_against(fit.held_out, fit.given))[nearest].mean(axis=1)[text]
    overuse = simple - tempered(log_odds_against(fit.centroids.as_used[:, text], own))
    meaning = fit.by_meaning[:, text]
    margin = np.where(own, -1, meaning).max(axis=0) - np.where(own, meaning, -1).max(axis=0)
    return np.column_stack([flexible, simple, around, overuse, margin])


def _confidently_wrong(chances: Floats, classes: Ints, own: Bools) -> Bools:
    """Confident learning (Northcutt et al., 2021): another class is as likely as it is for its own average member."""
    sizes = np.bincount(classes[own], minlength=classes.max() + 1)
    bars = np.bincount(classes[own], chances[own], len(sizes)) / sizes.clip(1)
    return ((chances >= bars[classes]) & (chances > (chances * own).sum(axis=0))).any(axis=0)


def _kappa(fit: single_label.Posterior) -> float:
    """Cohen's kappa between the labels and the held-out predictions."""
    labelled, count = fit.given.any(axis=0), fit.candidates.count
    given, predicted = (fit.candidates.best(one)[labelled] for one in (fit.given, fit.held_out / fit.stands_for))
    by_chance = np.bincount(given, minlength=count) @ np.bincount(predicted, minlength=count) / len(given) ** 2
    return float(1 - (given != predicted).mean() / (1 - by_chance + 1e-9))


def _doubt_sets(labels: LabelMatrices, similarities: Similarities) -> Doubts:
    """The odds that some label of each row is missing or surplus, and the set with those put right."""
    held_out, truth = multi_label.fit_posterior(similarities, labels.given, labels.known, labels.settled)
    first, current = (of_row.astype(bool).T.toarray() for of_row in (labels.first, labels.current))

    def against(has: Bools, log_odds: Floats) -> Floats:
        return np.where(labels.judged[:, None], np.where(has, -log_odds, log_odds), -np.inf)

    doubts, afresh = against(first, truth[:, labels.text]), against(current, held_out[:, labels.text])
    rival = labels.spell(first ^ _likely(doubts))
    better = np.where(labels.fixed, labels.spell(current ^ _likely(afresh)), rival)
    # Only the greatest doubt counts, since faint doubts about many labels add up to no remedy.
    log_odds, nothing = doubts.max(axis=0).astype(float), np.zeros(len(rival), bool)
    log_odds = np.where(log_odds > 0, tempered(log_odds, _SURE), log_odds)
    predicted = labels.spell(_likely(held_out))[labels.text]
    return Doubts(
        log_odds,
        tempered(log_odds)[:, None],
        np.ones(len(rival)),
        rival,
        0,
        afresh.max(axis=0),
        better,
        predicted,
        nothing,
    )


def _likely(log_odds: Floats) -> Bools:
    """In each column, those more likely than not, and at least the likeliest."""
    return (log_odds > 0) | (np.arange(len(log_odds))[:, None] == log_odds.argmax(axis=0))


def _either(swapped: Doubts, of_sets: Doubts) -> Doubts:
    """For each row, the greater doubt."""
    greater, fields = of_sets.log_odds > swapped.log_odds, ("log_odds", "rival", "refixed", "better", "nearer")
    chosen = {name: np.where(greater, getattr(of_sets, name), getattr(swapped, name)) for name in fields}
    return swapped._replace(held_out=of_sets.held_out, **chosen)
