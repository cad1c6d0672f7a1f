"""The probability that each row's label is wrong, before any rule about duplicates, disagreements or protection.

The texts give each label's doubt. Then annotators' records, the user's predictions and the verdicts so far correct it.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer import annotators, single_label
from ls_tempura.audit.scorer.doubts import Doubts, even_chances
from ls_tempura.audit.scorer.labels import LabelMatrices, Strings
from ls_tempura.audit.scorer.odds import sigmoid, tempered
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.audit.scorer.steering import after_verdicts
from ls_tempura.corpus.table import Corpus

NEAREST = 5
"""How many neighbours of a text are cited, and counted in the doubt around it."""

FindDoubts = Callable[[LabelMatrices, Similarities, Ints], Doubts]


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
    chances: Callable[[Ints, Strings], Floats] = even_chances
    """How well each of these texts fits each of these label cells."""

    @classmethod
    def none(cls, corpus: Corpus) -> Self:
        """For a corpus with too few labels to learn from."""
        zeros, nothing = np.zeros(len(corpus)), np.full(len(corpus), "", object)
        return cls(zeros, nothing, nothing, zeros > 0, np.zeros((len(corpus.distinct.keys), 0), int))


def score_labels(corpus: Corpus, labels: LabelMatrices, similarities: Similarities, find: FindDoubts) -> LabelScores:
    """Learn from all the labels and verdicts, and judge each label without sight of itself."""
    labelled, judged = np.diff(labels.known.indptr) > 0, labels.first @ labels.judged > 0
    with threadpool_limits(1):  # on a busy machine, BLAS threads spend most of their time waiting for each other
        nearest = similarities.neighbours(labelled).nearest[:, :NEAREST]
        doubts = find(labels, similarities, nearest)
        prior = np.where(judged, doubts.log_odds, -np.inf)
        records = _records(corpus, prior, judged)
        prior += records.sum(axis=1)
        log_odds, spread = after_verdicts(corpus, labels, similarities, doubts, prior, records)
    afresh = tempered(doubts.refixed + np.log(single_label.REVIEWER_MISTAKES))
    wrong = sigmoid(np.where(labels.settled[labels.text], afresh, log_odds))
    suspects = doubts.suspects - int(labels.settled.sum())
    wrong *= labels.current @ labels.judged > 0
    return LabelScores(wrong, doubts.better, doubts.held_out, doubts.nearer, nearest, suspects, spread, doubts.chances)


def _records(corpus: Corpus, log_odds: Floats, judged: Bools) -> Floats:
    """Rows by two shifts in log-odds: for who gave the label, and for whether the user's model agrees with it.

    Each is learnt from how much the scorer doubts other such labels, so a useless model or a copy shifts nothing.
    Each further annotator who gave the same label takes one off, as if right about three times in four.
    """
    table, shifts, doubts = corpus.table, np.zeros((len(corpus), 2)), sigmoid(log_odds)
    given = table["former_label"].where(table["former_label"] != "", table["label"]).to_numpy()
    votes = annotators.votes_of(corpus)
    votes = votes[judged[votes["row"]] & (votes["label"] == given[votes["row"]])]
    if len(rows := votes["row"].to_numpy()):
        records, counts = annotators.record(doubts[rows], pd.factorize(votes["annotator"])[0]), np.bincount(rows)
        np.add.at(shifts[:, 0], rows, (records + 1 - counts[rows]) / counts[rows])
    if len(rows := np.flatnonzero(judged & (table["prediction"] != ""))):
        shifts[rows, 1] = annotators.record(doubts[rows], (table["prediction"].to_numpy() != given)[rows] * 1)
    return shifts
