"""Which labels are likely to be wrong, and what they should be."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.opinion import form_opinion
from ls_tempura.corpus.table import Corpus

Strings = NDArray[Any]

_OVERRULE = 0.9  # the doubt at which the commonest label of a repeated text loses to another


@dataclass(frozen=True, eq=False)
class Judgement:
    """What is thought of a corpus's labels. Each array has one entry a row."""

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
    """Judge every label. `vectors` has one row for each of `corpus.distinct.keys`.

    No flag is raised that only asks to swap the two labels of a `muted` pair.
    """
    label, trusted = corpus.table["label"].to_numpy(object), corpus.table["trusted"].to_numpy(bool)
    opinion = form_opinion(corpus, vectors)
    doubt, better = np.where(label == "", np.nan, opinion.wrong), np.array(opinion.better, object)
    kind, suggestion, score = np.full(len(corpus), "", object), np.full(len(corpus), "", object), doubt.copy()
    clashing = _clashing_repeats(corpus)

    def flag(row: int, name: str, proposed: str, rivals: Collection[str], least: float = 0) -> None:
        """`rivals` are the label cells at odds. `least` is the chance of error that their counts alone give."""
        if not trusted[row] and not _is_muted(corpus, rivals, muted):
            kind[row], suggestion[row] = name, proposed
            score[row] = least + (1 - least) * np.nan_to_num(doubt[row])

    # A later kind of flag replaces an earlier one, as it rests on plainer evidence.
    for row in np.flatnonzero((doubt > 0.5) & ~clashing).tolist():
        flag(row, "conflict" if better[row] else "misfit", better[row], [label[row], better[row]])
    for row, votes in enumerate(corpus.table["votes"]):
        if len(votes) > 1 and len(counts := Counter(vote.label for vote in votes)) > 1:
            proposed = suggestion[row] if kind[row] else label[row]
            flag(row, "disagreement", proposed, counts, least=1 - max(counts.values()) / len(votes))
    for _, group in pd.Series(np.flatnonzero(clashing)).groupby(corpus.distinct.of_row[clashing]):
        rows = group.to_numpy()
        winner = _winner(label[rows], trusted[rows], doubt[rows], better[rows])
        for row in rows[label[rows] != winner]:
            if winner:
                flag(row, "duplicate", winner, [label[row], winner], least=0.5)
            else:
                flag(row, "duplicate", "", set(label[rows]))
    score[trusted & (label != "")] = 0
    return Judgement(score, kind, suggestion, np.array(opinion.held_out, object), opinion.notes)


def _clashing_repeats(corpus: Corpus) -> Bools:
    """The labelled rows whose text has more than one label."""
    labels = corpus.table["label"].mask(corpus.table["label"] == "")
    return (labels.notna() & (labels.groupby(corpus.distinct.of_row).transform("nunique") > 1)).to_numpy(bool)


def _winner(labels: Strings, trusted: Bools, doubt: Floats, better: Strings) -> str:
    """The label for all the repeats of one text: a trusted one, else the commonest. An even split has none."""
    (first, most), *rest = Counter(labels[trusted] if trusted.any() else labels).most_common()
    if rest and rest[0][1] == most:
        return ""
    # Repeats do not vouch for each other, so the other texts can overrule a majority.
    row = np.argmax(labels == first)
    return better[row] if doubt[row] > _OVERRULE and not trusted.any() else first


def _is_muted(corpus: Corpus, rivals: Collection[str], muted: Collection[frozenset[str]]) -> bool:
    """Whether the cells differ only by one muted pair of labels."""
    sets = [set(corpus.split(cell)) for cell in rivals]
    return frozenset(rivals) in muted or frozenset(set.union(*sets) - set.intersection(*sets)) in muted
