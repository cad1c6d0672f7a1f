"""Let the verdicts so far correct the scores, and reorder the queue."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ls_tempura.arrays import Floats, Ints, runs
from ls_tempura.audit.scorer import annotators, single_label
from ls_tempura.audit.scorer.calibration import Calibrated, Rows, calibrate
from ls_tempura.audit.scorer.doubts import Doubts
from ls_tempura.audit.scorer.labels import LabelMatrices
from ls_tempura.audit.scorer.odds import sigmoid
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus

_RERANKING = 1.5  # log-odds for each unit of `_cleaned_margins`; 1 and 2 find as many errors
_MOST_VERDICTS = 1000  # only the latest calibrate the scores, as the time grows with the cube of their number


def after_verdicts(
    corpus: Corpus, labels: LabelMatrices, similarities: Similarities, doubts: Doubts, prior: Floats, records: Floats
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
    rows = Rows(
        np.nan_to_num(features), doubts.slip_share, labels.first_cell, pd.factorize(doubts.rival)[0], labels.text
    )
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
