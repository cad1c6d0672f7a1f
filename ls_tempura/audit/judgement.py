"""Which labels are likely to be wrong, and what they should be."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ls_tempura.arrays import Floats
from ls_tempura.corpus.table import Corpus

Strings = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Judgement:
    """The verdict of the statistics on a corpus. Each array has one entry a row."""

    score: Floats
    """The probability that the label is wrong; nan when the query is unlabelled and not tied."""
    kind: Strings
    """`duplicate`, `conflict`, `misfit` or `disagreement`; empty when the query is not flagged."""
    suggestion: Strings
    """The whole proposed label cell, or empty."""
    held_out: Strings
    """The label predicted without sight of the query's own."""
    notes: tuple[str, ...] = ()
    """At most one sentence, on what could not be judged."""


def judge(corpus: Corpus, vectors: Floats, muted: Collection[frozenset[str]] = ()) -> Judgement:
    """Judge every label. `vectors` has one row for each of `corpus.distinct.keys`."""
    label, text = corpus.table["label"].to_numpy(object), corpus.distinct.of_row
    labelled = label != ""
    score = np.where(labelled, 0.0, np.nan)
    kind, suggestion, held_out = (np.full(len(corpus), "", object) for _ in range(3))
    names, given = np.unique(label[labelled], return_inverse=True)
    counts = np.zeros((len(vectors), len(names)))
    np.add.at(counts, (text[labelled], given), 1)
    notes: tuple[str, ...] = ()
    if ((counts > 0).sum(0) >= 5).sum() < 2:
        notes = ("Too few labelled queries to judge labels: only duplicates and disagreements are flagged.",)
    else:
        belief, posterior = _beliefs(corpus.distinct.keys, vectors, counts)
        held_out = names[belief.argmax(1)][text]
        posterior = posterior[text[labelled]]
        posterior[np.arange(len(given)), given] = 0
        score[labelled] = posterior.sum(1) * ((counts > 0).sum(0) >= 5)[given]
        flagged = score > 0.5
        kind[flagged], suggestion[flagged] = "conflict", names[posterior.argmax(1)][flagged[labelled]]
    for row, own in zip(np.flatnonzero(labelled), given, strict=True):
        shares = counts[text[row]]
        if np.delete(shares, own).max(initial=0) >= shares[own]:
            kind[row], score[row] = "duplicate", max(score[row], 0.5)
            suggestion[row] = names[shares.argmax()] if (shares == shares.max()).sum() == 1 else ""
    for row, votes in enumerate(corpus.table["votes"]):
        if len({vote.label for vote in votes}) > 1 and not kind[row]:
            kind[row], suggestion[row], score[row] = "disagreement", label[row], np.fmax(score[row], 0.5)
    quiet = corpus.table["trusted"].to_numpy(bool) | np.array(
        [frozenset(pair) in muted for pair in zip(label, suggestion, strict=True)], bool
    )
    kind[quiet] = suggestion[quiet] = ""
    return Judgement(score, kind, suggestion, held_out, notes)


def _beliefs(keys: list[str], vectors: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Each text's label probabilities, without and with its given label, from kernel ridge in blocks."""
    from scipy.special import softmax
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True).fit_transform(keys)
    known = np.flatnonzero(counts.any(1))
    given = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    cells = KMeans(1 + len(known) // 1500, n_init=1, random_state=0).fit(vectors[known])
    cell_of, fitted = cells.predict(vectors), np.zeros_like(given)
    for cell, centre in enumerate(cells.cluster_centers_):
        block = known[np.argsort(-(vectors[known] @ centre + (cell_of[known] == cell)))[:3000]]
        kernel = (np.exp(2 * (vectors[block] @ vectors[block].T - 1)) + (words[block] @ words[block].T).toarray()) / 2
        inverse = np.linalg.inv(kernel + 0.4 * np.eye(len(block)))
        weights = inverse @ given[block]
        own = np.flatnonzero(cell_of[block] == cell)
        group = np.argsort(-kernel[own])[:, :4]
        residual = np.linalg.solve(inverse[group[:, :, None], group[:, None, :]], weights[group])[:, 0]
        rest = np.setdiff1d(np.flatnonzero(cell_of == cell), block)
        cross = (np.exp(2 * (vectors[rest] @ vectors[block].T - 1)) + (words[rest] @ words[block].T).toarray()) / 2
        fitted[block[own]], fitted[rest] = given[block[group[:, 0]]] - residual, cross @ weights
    belief = softmax(14 * fitted, axis=1)
    posterior = belief * (given + 0.1 / counts.shape[1] ** 0.5)
    return belief, posterior / posterior.sum(1, keepdims=True)
