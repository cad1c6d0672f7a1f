"""Which labels are likely to be wrong, and what they should be."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ls_tempura.arrays import Bools, Floats
from ls_tempura.audit.scorer.label_scores import Strings, score_labels
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells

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


def judge(
    corpus: Corpus, similarities: Callable[[], Similarities], muted: Collection[frozenset[str]] = ()
) -> Judgement:
    """Judge every label. The `similarities` of `corpus.distinct.keys` are computed only if they can be used.

    No flag is raised that only asks to swap the two labels of a `muted` pair.
    """
    label, votes, trusted = (corpus.table[column].to_numpy() for column in ("label", "votes", "trusted"))
    scores = score_labels(corpus, similarities)
    doubt, better = np.where(label == "", np.nan, scores.wrong), scores.better
    kind, suggestion, score = np.full(len(corpus), "", object), np.full(len(corpus), "", object), doubt.copy()
    clashing = _clashing_repeats(corpus, label)

    def flag(row: int, name: str, proposed: str, rivals: Collection[str], least: float = 0) -> None:
        """`rivals` are the label cells at odds. `least` is the chance of error that their counts alone give."""
        if not trusted[row] and not _is_muted(corpus, rivals, muted):
            kind[row], suggestion[row] = name, proposed
            score[row] = least + (1 - least) * (doubt[row] if label[row] else 0)

    # A later kind of flag replaces an earlier one, as it rests on plainer evidence.
    for row in np.flatnonzero((doubt > 0.5) & ~clashing).tolist():
        flag(row, "conflict" if better[row] else "misfit", better[row], [label[row], better[row]])
    for row in np.flatnonzero(np.fromiter(map(len, votes), int) > 1).tolist():
        if len(counts := Counter(vote.label for vote in votes[row])) > 1:
            proposed = suggestion[row] if kind[row] else label[row]
            flag(row, "disagreement", proposed, counts, least=1 - max(counts.values()) / counts.total())
    for text in np.unique(corpus.distinct.of_row[clashing])[:, None]:
        rows = corpus.rows_of(text)
        rows = rows[clashing[rows]]
        winner = _winner(label[rows], trusted[rows], doubt[rows], better[rows])
        for row in rows[label[rows] != winner]:
            if winner:
                flag(row, "duplicate", winner, [label[row], winner], least=0.5)
            else:
                flag(row, "duplicate", "", set(label[rows]))
    score[trusted & (label != "")] = 0
    return Judgement(score, kind, suggestion, scores.held_out, scores.notes)


def _clashing_repeats(corpus: Corpus, label: Strings) -> Bools:
    """The labelled rows whose text has more than one label."""
    labels = Cells(corpus, label)
    return (labels.codes > 0) & (np.diff(labels.by_text().indptr) > 1)[corpus.distinct.of_row]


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
