"""The likeliest label of each text, how sure it is, and whether any label fits at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, pair_counts, runs
from ls_tempura.corpus.table import Corpus
from ls_tempura.inbox.novelty import estimate_novelty, surely_known
from ls_tempura.inbox.space import Space

_PENALTY = 0.1  # the ridge, against a kernel whose diagonal is 1; accuracy is flat around it
_CALIBRATION = np.array([6.0, -0.5])  # the prior on Platt's slope and intercept: about their fit on BANKING77
_NOISE = 0.1  # the largest share of wrong labels that the calibration allows for; a judgement
_DISPUTED = 0.9  # the confidence at which a guess casts doubt on a repeated text's label; a judgement


@dataclass(frozen=True, eq=False)
class Guesses:
    """Each array has one entry for each distinct text."""

    labelled: Bools
    """Whether some query with this text has a label."""
    label: np.ndarray
    """The likeliest label cell, which is the text's own if it has one."""
    confidence: Floats
    """The probability that it is right."""
    novelty: Floats
    """The probability that no label fits."""


def guess(corpus: Corpus, space: Space) -> Guesses:
    """Guess by kernel ridge regression on the labelled texts. Repeats of a text count once."""
    given, agreement = _given_labels(corpus)
    labelled = given != ""
    if not labelled.any():
        return Guesses(labelled, given, np.zeros(len(given)), np.ones(len(given)))
    names, targets = _targets(corpus, given)
    label, (top, margin) = np.empty(len(given), object), np.empty((2, len(given)))
    for run, scores in _ridge_scores(space.features, targets, labelled):
        top[run] = scores.max(axis=1)
        label[run], margin[run] = _decide(scores, names, corpus.label_sep)
    right = _calibrated(margin, labelled, label == given)
    novelty = estimate_novelty(space, labelled, np.where(labelled, given, label), top)
    disputed = (label != given) & (right >= _DISPUTED)
    return Guesses(
        labelled,
        np.where(labelled, given, label),
        np.where(
            labelled,
            agreement / (1 + disputed),
            right * surely_known(novelty, labelled, (label == given)[labelled].mean()),
        ),
        np.where(labelled, 0, novelty),
    )


def leave_one_out(corpus: Corpus, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Each text's commonest label cell, and the one that is guessed for it from the other texts' labels."""
    given = _given_labels(corpus)[0]
    guessed = np.full(len(given), "", object)
    if (given != "").any():
        names, targets = _targets(corpus, given)
        for run, scores in _ridge_scores(space.features, targets, given != ""):
            guessed[run] = _decide(scores, names, corpus.label_sep)[0]
    return given, guessed


def _given_labels(corpus: Corpus) -> tuple[np.ndarray, Floats]:
    """Each text's commonest label cell, and the share of its labelled queries that have it."""
    codes, cells = pd.factorize(corpus.table["label"], sort=True)
    rows = np.flatnonzero(corpus.table["label"] != "")
    counts = pair_counts(corpus.distinct.of_row[rows], codes[rows], (len(corpus.distinct.keys), len(cells)))
    totals = counts.sum(axis=1)
    given = np.where(totals > 0, cells.to_numpy(object)[counts.argmax(axis=1)], "")
    return given, counts.max(axis=1).toarray() / totals.clip(1)


def _targets(corpus: Corpus, given: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The labels in order, and a matrix that marks those of each text."""
    each = pd.Series(given).map(corpus.split).explode().dropna()
    codes, names = pd.factorize(each, sort=True)
    return names.to_numpy(object), pair_counts(each.index, codes, (len(given), len(names))).astype(np.float32)


def _ridge_scores(features: Floats, targets: sparse.csr_array, labelled: Bools) -> Iterator[tuple[slice, Floats]]:
    """The score of each label, for one run of texts at a time. A labelled text's are leave-one-out."""
    from scipy.linalg import cholesky, lapack

    rank = features.shape[1]
    parts = runs(len(features), max(targets.shape[1], rank), 2**22)
    gram, moments = _PENALTY * np.eye(rank, dtype=np.float32), np.zeros((targets.shape[1], rank), np.float32)
    for run in parts:
        known = features[run][labelled[run]].astype(np.float32)
        gram += known.T @ known
        moments += targets[run][labelled[run]].T @ known
    whitening, _ = lapack.strtri(cholesky(gram))
    weights = whitening @ (whitening.T @ moments.T)
    for run in parts:
        rows, own = features[run].astype(np.float32), labelled[run]
        scores, leverage = rows @ weights, np.square(rows[own] @ whitening).sum(axis=1, keepdims=True)
        scores[own] = (scores[own] - leverage * targets[run][own].toarray()) / (1 - leverage)
        yield run, scores


def _decide(scores: Floats, names: np.ndarray, label_sep: str) -> tuple[Sequence[str] | np.ndarray, Floats]:
    """The label cell that each row of scores stands for, and its margin over the next likeliest."""
    if not label_sep:
        second, first = np.sort(np.pad(scores, ((0, 0), (1, 0))), axis=1)[:, -2:].T
        return names[scores.argmax(axis=1)], first - second
    chosen = scores >= scores.max(axis=1, keepdims=True).clip(max=0.5)
    margins = np.where(chosen, 2 * scores - 1, 1 - 2 * scores).min(axis=1)
    return [label_sep.join(names[row]) for row in chosen], margins


def _calibrated(margin: Floats, labelled: Bools, agrees: Bools) -> Floats:
    """The probability that a guess is right if some label fits, by Platt scaling of the leave-one-out guesses.

    The fit allows for a share of wrong labels, which would otherwise count against the surest guesses.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    margins, agreed = margin[labelled], agrees[labelled]

    def loss(parameters: Floats) -> float:
        slope, intercept, noise = parameters
        chance = ((1 - noise) * expit(slope * margins + intercept)).clip(1e-9, 1 - 1e-9)
        prior = np.square((parameters[:2] - _CALIBRATION) / (2, 1)).sum() / 2
        return prior - np.log(np.where(agreed, chance, 1 - chance)).sum()

    slope, intercept, _ = minimize(loss, [*_CALIBRATION, 0], bounds=[(0, None), (None, None), (0, _NOISE)]).x
    return expit(slope * margin + intercept)
