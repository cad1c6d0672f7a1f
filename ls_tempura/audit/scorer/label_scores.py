"""The probability that each row's label is wrong, before any rule about duplicates, disagreements or protection.

A label may be a slip, which the other labels contradict, or a systematic mistake, which its neighbours share. The odds
of the two are added. Then annotators' records, the user's predictions and the verdicts so far correct the sum.
"""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from ls_tempura.arrays import Bools, Floats, Ints, runs
from ls_tempura.audit.scorer import annotators, multi_label, single_label
from ls_tempura.audit.scorer.calibration import Calibrated, Rows, calibrate
from ls_tempura.audit.scorer.labels import LabelMatrices, Strings, divided
from ls_tempura.audit.scorer.odds import log_odds_against, sigmoid, softmax, tempered
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus

NEAREST = 5

_MOSTLY_SINGLE = 0.2  # with a smaller share of sets of several labels, a label can also be judged as swapped
_SURE = 3.0  # log-odds of a slip up to which the model's own are about right
# The log-odds of a systematic mistake are linear in `systematic_signs`. The weights are rounded from a logistic
# regression on data sets with known errors, which `benchmarks/real_errors.py --fit` repeats. Each set has its own
# intercept, and this is about the lowest, so the scores add up to a lower bound until verdicts correct it.
SYSTEMATIC_WEIGHTS, _SYSTEMATIC_INTERCEPT = np.array([0.3, 0.55, 0.3, 0.3, 0.3]), -3.0
_CENTROID_SAY = 7  # log-odds for each unit of cosine; with it, clean data gets about as many flags as cleanlab gives it
_RERANKING = 1.5  # log-odds for each unit of `_cleaned_margins`; 1 and 2 find as many errors
_LEAST_KAPPA = 0.15  # with less agreement than this beyond chance, predictions say nothing about labels
_MOST_VERDICTS = 1000  # only the latest calibrate the scores, as the time grows with the cube of their number


class LabelScores(NamedTuple):
    """Arrays have one entry a row."""

    wrong: Floats
    """The probability that the label is wrong; 0 where it is not judged."""
    better: Strings
    """The likeliest other label cell; empty when the query fits no label."""
    held_out: Strings
    nearer: Bools
    """Whether the query is nearer to the centroid of `better` than to that of its label."""
    nearest: Ints
    """The nearest labelled texts of each text, nearest first."""
    suspects: int = 0
    """How many of the likeliest labels still deserve a look, even if each is more likely right than wrong."""
    spread: float = 0
    """The standard deviation of the logarithm of the number of errors that `wrong` adds up to."""
    chances: Callable[[Ints, Strings], Floats] = lambda texts, _: np.ones(len(texts))
    """How well each of these texts fits each of these label cells."""

    @classmethod
    def none(cls, corpus: Corpus) -> Self:
        """For a corpus with too few labels to learn from."""
        zeros, nothing = np.zeros(len(corpus)), np.full(len(corpus), "", object)
        return cls(zeros, nothing, nothing, zeros > 0, np.zeros((len(corpus.distinct.keys), 0), int))


class _Doubts(NamedTuple):
    """Arrays have one entry a row. All but `refixed`, `better` and `held_out` are about the label as first given."""

    log_odds: Floats
    signs: Floats
    """Features whose weights verdicts may correct."""
    rival: Strings
    confused: Bools
    """Whether confident learning counts the label as an error."""
    refixed: Floats
    """The held-out log-odds against the present label."""
    better: Strings
    held_out: Strings
    nearer: Bools
    chances: Callable[[Ints, Strings], Floats] = LabelScores._field_defaults["chances"]


def score_labels(corpus: Corpus, labels: LabelMatrices, similarities: Similarities) -> LabelScores:
    """Learn from all the labels and verdicts, and judge each label without sight of itself."""
    several = labels.texts_with(np.diff(labels.current.indptr) > 1).sum()
    labelled, judged = np.diff(labels.known.indptr) > 0, labels.first @ labels.judged > 0
    with threadpool_limits(1):  # on a busy machine, BLAS threads spend most of their time waiting for each other
        nearest = similarities.neighbours(labelled).nearest[:, :NEAREST]
        if several >= _MOSTLY_SINGLE * labelled.sum():
            doubts = _doubt_sets(labels, similarities)
        else:
            doubts = _doubt_labels(labels, similarities, nearest)
            doubts = _either(doubts, _doubt_sets(labels, similarities)) if several else doubts
        prior = np.where(judged, doubts.log_odds, -np.inf)
        records = _records(corpus, prior, judged)
        prior += records.sum(axis=1)
        log_odds, spread = _after_verdicts(corpus, labels, similarities, doubts, prior, records)
    afresh = tempered(doubts.refixed + np.log(single_label.REVIEWER_MISTAKES))
    wrong = sigmoid(np.where(labels.settled[labels.text], afresh, log_odds))
    suspects = labels.texts_with(doubts.confused & judged & (prior <= 0)).sum() - labels.settled.sum()
    wrong *= labels.current @ labels.judged > 0
    return LabelScores(wrong, doubts.better, doubts.held_out, doubts.nearer, nearest, suspects, spread, doubts.chances)


def _doubt_labels(labels: LabelMatrices, similarities: Similarities, nearest: Ints) -> _Doubts:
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
    cosines = fit.centroids.cosines[:, text]

    def chances(texts: Ints, cells: Strings) -> Floats:
        numbers = pd.Index(labels.names).get_indexer(pd.Index(cells))
        return np.where(fit.candidates.classes[:, texts] == numbers, blend[:, texts], blend[:, texts].min(0)).max(0)

    return _Doubts(
        np.logaddexp(slip, systematic),
        signs[:, :3],
        labels.names[classes[rival, rows]],
        _confidently_wrong(blend[:, text], classes, first) & (_kappa(fit) > _LEAST_KAPPA),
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


def _doubt_sets(labels: LabelMatrices, similarities: Similarities) -> _Doubts:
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
    return _Doubts(
        log_odds, tempered(log_odds)[:, None], rival, nothing, afresh.max(axis=0), better, predicted, nothing
    )


def _likely(log_odds: Floats) -> Bools:
    """In each column, those more likely than not, and at least the likeliest."""
    return (log_odds > 0) | (np.arange(len(log_odds))[:, None] == log_odds.argmax(axis=0))


def _either(swapped: _Doubts, of_sets: _Doubts) -> _Doubts:
    """For each row, the greater doubt."""
    greater, fields = of_sets.log_odds > swapped.log_odds, ("log_odds", "rival", "refixed", "better", "nearer")
    chosen = {name: np.where(greater, getattr(of_sets, name), getattr(swapped, name)) for name in fields}
    return swapped._replace(held_out=of_sets.held_out, **chosen)


def _records(corpus: Corpus, log_odds: Floats, judged: Bools) -> Floats:
    """Rows by two shifts in log-odds: for who gave the label, and for whether the user's model agrees with it.

    Each is learnt from how much the scorer doubts other such labels, so a useless model or a copy shifts nothing.
    """
    table, shifts, doubts = corpus.table, np.zeros((len(corpus), 2)), sigmoid(log_odds)
    given = table["former_label"].where(table["former_label"] != "", table["label"]).to_numpy()
    votes = annotators.votes_of(corpus)
    votes = votes[judged[votes["row"]] & (votes["label"] == given[votes["row"]])]
    if len(rows := votes["row"].to_numpy()):
        records, counts = annotators.record(doubts[rows], pd.factorize(votes["annotator"])[0]), np.bincount(rows)
        np.add.at(shifts[:, 0], rows, (records - np.log(counts[rows])) / counts[rows])
    if len(rows := np.flatnonzero(judged & (table["prediction"] != ""))):
        shifts[rows, 1] = annotators.record(doubts[rows], (table["prediction"].to_numpy() != given)[rows] * 1)
    return shifts


def _after_verdicts(
    corpus: Corpus, labels: LabelMatrices, similarities: Similarities, doubts: _Doubts, prior: Floats, records: Floats
) -> Calibrated:
    """Calibrate on the verdicts. Repeats count once, and so does a fix of many queries at once."""
    if not labels.reviewed.any():
        return Calibrated(prior, 0)
    votes = annotators.votes_of(corpus)
    verdicts = corpus.table[["action", "trusted"]].assign(text=labels.text, label=labels.first_cell, fixed=labels.fixed)
    # A duplicate or a disagreement is flagged whatever its score, so its verdict would mislead.
    disputed = verdicts["label"].where(np.isfinite(prior)).groupby(labels.text).transform("nunique") > 1
    disputed |= np.isin(labels.text, votes["text"][votes.groupby("text")["label"].transform("nunique") > 1])
    verdicts = verdicts[labels.reviewed & np.isfinite(prior) & ~disputed].sort_values(["action", "text", "fixed"])
    verdicts = verdicts.drop_duplicates(["text", "label"], keep="last")
    if not len(verdicts):
        return Calibrated(prior, 0)
    together = verdicts.groupby("action")["text"].transform("size")
    verdicts = verdicts.assign(weight=np.where(verdicts["trusted"], 1, 1 / together))
    verdicts = verdicts[verdicts.groupby("action").cumcount() < _MOST_VERDICTS // 10].tail(_MOST_VERDICTS)
    features = np.column_stack([doubts.signs, records, _name_margins(labels, similarities)])
    rows = Rows(np.nan_to_num(features), labels.first_cell, pd.factorize(doubts.rival)[0], labels.text)
    answers = verdicts.index.to_numpy(), verdicts["fixed"].to_numpy(), verdicts["weight"].to_numpy()
    log_odds, spread = calibrate(prior, rows, similarities.centred, *answers)
    # The margins improve the order, but they come from the scores themselves, so they must not change their sum.
    ahead = np.flatnonzero(~labels.reviewed & np.isfinite(prior))
    merits = (log_odds + _RERANKING * _cleaned_margins(labels, similarities, sigmoid(log_odds)))[ahead]
    log_odds[ahead] = np.sort(log_odds[ahead])[np.searchsorted(np.sort(merits), merits)]
    return Calibrated(log_odds, spread)


def _cleaned_margins(labels: LabelMatrices, similarities: Similarities, wrong: Floats) -> Floats:
    """How much kernel ridge regression prefers another label to each row's, once doubted labels teach it less."""
    doubts = np.zeros(len(labels.settled))
    np.maximum.at(doubts, labels.text, wrong)
    weights = np.where(labels.settled, single_label.TRUST, 1 - doubts).astype(np.float32)
    neighbours = similarities.neighbours(np.diff(labels.known.indptr) > 0)
    by_meaning, by_words = neighbours.votes(labels.known.multiply(weights[:, None]).tocsr(), 0)
    votes = (2 * by_meaning + by_words) / 3
    return _margins(labels, lambda texts: votes[texts].toarray())


def _margins(labels: LabelMatrices, fits: Callable[[Ints], Floats]) -> Floats:
    """For each row, how much better its text fits another label than its own. `fits` gives texts by labels."""
    margins = np.zeros(len(labels.text))
    for run in runs(len(margins), len(labels.names)):
        values, own = fits(labels.text[run]), labels.first[run].toarray() > 0
        margins[run] = np.where(own, -1, values).max(axis=1) - np.where(own, values, 1).min(axis=1)
    return margins


def _name_margins(labels: LabelMatrices, similarities: Similarities) -> Floats:
    """For each row, how much nearer it is to the name of another label than to its own, in standard deviations.

    Names say much in some sources and nothing in others, so this has no weight until verdicts give it one.
    """
    words = [re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip() or name for name in labels.names]
    names = similarities.embed(words)
    margins = _margins(labels, lambda texts: (similarities.vectors[texts] - similarities.middle) @ names.T)
    judged = np.sort(margins[np.diff(labels.first.indptr) > 0])
    return (margins - judged.mean()) / (judged.std() + 1e-6)
