"""The probability that each row's label is wrong, before any rule about duplicates, votes or verdicts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts
from ls_tempura.audit.scorer import multi_label, single_label
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus

Strings = NDArray[Any]

LEAST_TEXTS = 5
"""A label is judged, and suggested, only if this many different texts have it."""

_MOSTLY_SINGLE = 0.2  # with a smaller share of sets of several labels, a label can also be judged as swapped
_SURE = 3.0  # log-odds up to which the model's own are about right; beyond, they grow only as their logarithm
_TOO_FEW = (
    f"Judging labels takes two that have {LEAST_TEXTS} different queries each, "
    "so only duplicates and disagreements are flagged."
)


class LabelScores(NamedTuple):
    """One entry a row."""

    wrong: Floats
    """The probability that the label is wrong."""
    better: Strings
    """The likeliest other label cell; empty when the query fits no label."""
    held_out: Strings
    notes: tuple[str, ...]


class _Labels:
    """A corpus's labels as numbers."""

    def __init__(self, corpus: Corpus) -> None:
        self.text, self.separator = corpus.distinct.of_row, corpus.label_sep
        cell, cells = pd.factorize(corpus.table["label"])
        sets = [set(corpus.split(labels)) for labels in cells]
        self.names, numbers = np.unique(np.array([name for one in sets for name in one], object), return_inverse=True)
        owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        self.of_row = pair_counts(owners.astype(np.int32), numbers.astype(np.int32), (len(sets), len(self.names)))[cell]
        """Rows by the labels that they have."""
        labelled, trusted = np.diff(self.of_row.indptr) > 0, corpus.table["trusted"].to_numpy(bool)
        self.trusted = self.texts_with(trusted & labelled)
        rows = np.flatnonzero(labelled & (trusted | ~self.trusted[self.text])).astype(np.int32)
        voters = pair_counts(self.text[rows].astype(np.int32), rows, (len(self.trusted), len(cell)))
        self.shares = _divided(voters @ self.of_row, voters.sum(axis=1))
        """Each label's share of a text's rows. A trusted row silences its repeats."""
        self.judged = np.bincount(self.shares.indices, minlength=len(self.names)) >= LEAST_TEXTS

    def texts_with(self, rows: Bools) -> Bools:
        return np.bincount(self.text, rows) > 0

    def spell(self, chosen: Bools) -> Strings:
        """The label cell for each column of (label, column)."""
        sets, of_column = np.unique(np.packbits(chosen, axis=0).T, axis=0, return_inverse=True)
        unpacked = np.unpackbits(sets, axis=1, count=len(self.names)).astype(bool)
        return np.array([self.separator.join(self.names[one]) for one in unpacked], object)[of_column.ravel()]


class _Doubts(NamedTuple):
    """One entry a row."""

    log_odds: Floats
    better: Strings
    held_out: Strings


def score_labels(corpus: Corpus, similarities: Callable[[], Similarities]) -> LabelScores:
    """Learn from all the labels, and judge each without sight of itself."""
    labels, nothing = _Labels(corpus), np.full(len(corpus), "", object)
    if not len(labels.names):
        return LabelScores(np.zeros(len(corpus)), nothing, nothing, ("No query has a label, so no label was judged.",))
    # Its repeats are all that can speak against a rare label.
    outvoted = abs(labels.shares[labels.text] - labels.of_row).max(axis=1).toarray()
    if labels.judged.sum() < 2:
        return LabelScores(outvoted, nothing, nothing, (_TOO_FEW,))

    alike, several = similarities(), labels.texts_with(np.diff(labels.of_row.indptr) > 1).sum()
    doubts = _Doubts(np.full(len(corpus), -np.inf), nothing, nothing)
    with threadpool_limits(1):  # on a busy machine, BLAS threads spend most of their time waiting for each other
        if several < _MOSTLY_SINGLE * np.count_nonzero(np.diff(labels.shares.indptr)):
            doubts = _doubt_labels(labels, alike)
        if several:
            of_sets = _doubt_sets(labels, alike)
            better = np.where(of_sets.log_odds > doubts.log_odds, of_sets.better, doubts.better)
            doubts = _Doubts(np.maximum(doubts.log_odds, of_sets.log_odds), better, of_sets.held_out)
    wrong = np.where(labels.of_row @ labels.judged > 0, _calibrate(doubts.log_odds), outvoted)
    return LabelScores(wrong, doubts.better, doubts.held_out, _too_rare(labels.names[~labels.judged]))


def _doubt_labels(labels: _Labels, similarities: Similarities) -> _Doubts:
    """The odds against each row's label, and the best other one, which junk lacks."""
    posterior = single_label.fit_posterior(
        similarities, _divided(labels.shares, labels.shares.sum(axis=1)), labels.trusted
    )
    classes, truth, junk = (
        posterior.classes[:, labels.text],
        posterior.truth[:, labels.text],
        posterior.junk[labels.text],
    )
    rows = np.arange(len(labels.text))
    own = labels.of_row[np.tile(rows, len(classes)), classes.ravel()].reshape(classes.shape) > 0
    others = truth * (labels.judged[classes] & ~own)
    odds = others.sum(axis=0, dtype=float) / (truth * own).sum(axis=0, dtype=float).clip(1e-30)
    best = labels.names[classes[(others / posterior.stands_for).argmax(axis=0), rows]]
    better = np.where((junk <= 1) & others.any(axis=0), best, "")
    return _Doubts(np.log(odds + (1 + odds) * junk), better, labels.names[posterior.held_out[labels.text]])


def _doubt_sets(labels: _Labels, similarities: Similarities) -> _Doubts:
    """The odds that some label of each row is missing or surplus, and the set with those put right."""
    held_out, truth = multi_label.fit_posterior(similarities, labels.shares, labels.trusted)
    has, truth = labels.of_row.astype(bool).T.toarray(), truth[:, labels.text]
    against = np.where(labels.judged[:, None], np.where(has, -truth, truth), -np.inf)
    # The set is doubted by its weakest label: faint doubts about many labels add up to no remedy.
    better, predicted = labels.spell(has ^ _likely(against)), labels.spell(_likely(held_out))
    return _Doubts(against.max(axis=0).astype(float), better, predicted[labels.text])


def _likely(log_odds: Floats) -> Bools:
    """In each column, those more likely than not, and at least the likeliest."""
    return (log_odds > 0) | (np.arange(len(log_odds))[:, None] == log_odds.argmax(axis=0))


def _divided(matrix: sparse.csr_array, totals: Floats | Ints) -> sparse.csr_array:
    """Each row over its total, if that is above one."""
    shares = (matrix.data / np.repeat(totals.clip(1), np.diff(matrix.indptr))).astype(np.float32)
    return sparse.csr_array((shares, matrix.indices, matrix.indptr), matrix.shape).sorted_indices()


def _calibrate(log_odds: Floats) -> Floats:
    """A probability in the same order as the odds, which never rounds to 1."""
    return np.exp(-np.logaddexp(0, -np.where(log_odds > 0, _SURE * np.arcsinh(log_odds / _SURE), log_odds)))


def _too_rare(names: Strings) -> tuple[str, ...]:
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return (f"Labels with fewer than {LEAST_TEXTS} different queries were not judged: {listed}.",) if listed else ()
