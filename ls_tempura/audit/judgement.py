"""Which labels are flagged, and what they should be: the scorer's probabilities, then rules for repeats and votes."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer.annotators import consensus
from ls_tempura.audit.scorer.doubts import find_doubts
from ls_tempura.audit.scorer.label_scores import FindDoubts, LabelScores, score_labels
from ls_tempura.audit.scorer.labels import LEAST_TEXTS, LabelMatrices, Strings
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells

# These two are judgements.
_OVERRULE = 0.9  # the doubt at which the commonest label of a repeated text loses to another
_CLEAR = 0.7  # the probability at which annotators' records break a tie


@dataclass(frozen=True, eq=False)
class Judgement:
    """What is thought of a corpus's labels. The first five arrays have one entry a row."""

    score: Floats
    """The probability that the label is wrong; nan when the query is unlabelled and not tied."""
    kind: Strings
    """`duplicate`, `conflict`, `misfit` or `disagreement`; empty when the query is not flagged."""
    suggestion: Strings
    """The whole label cell that is likeliest if this one is wrong, or empty."""
    held_out: Strings
    """The label predicted without sight of the query's own."""
    nearer: Bools
    """Whether the query is nearer to the centroid of its suggestion than to that of its label."""
    nearest: Ints
    """For each distinct text, the nearest labelled ones."""
    spread: float
    """The standard deviation of the logarithm of the number of errors that the scores add up to."""
    notes: tuple[str, ...] = ()
    """At most one sentence, on what could not be judged."""


def judge(
    corpus: Corpus,
    similarities: Callable[[], Similarities],
    muted: Collection[frozenset[str]] = (),
    find: FindDoubts = find_doubts,
) -> Judgement:
    """Judge every label. The `similarities` of `corpus.distinct.keys` are computed only if they can be used.

    No flag is raised that only asks to swap the two labels of a `muted` pair.
    """
    label, votes, trusted = (corpus.table[column].to_numpy() for column in ("label", "votes", "trusted"))
    labels = LabelMatrices(corpus)
    can_learn = labels.judged.sum() > 1
    scores = score_labels(corpus, labels, similarities(), find) if can_learn else LabelScores.none(corpus)
    score, kind = np.where(label == "", np.nan, scores.wrong), np.full(len(corpus), "", object)
    suggestion, clashing = np.where(scores.wrong > 0, scores.better, ""), _clashing_repeats(corpus, label)
    doubted = _doubted(scores, labels.text, ~labels.reviewed) & ~clashing
    kind[doubted] = np.where(suggestion[doubted] == "", "misfit", "conflict")
    rivals: dict[int, Collection[str]] = {}  # the label cells at odds, if not the label and the suggestion

    # A later kind of flag replaces an earlier one, as it rests on plainer evidence.
    voted = consensus(corpus, labels.reviewed, scores.chances)
    for row in np.flatnonzero(np.fromiter(map(len, votes), int) > 1).tolist():
        if len(counts := Counter(vote.label for vote in votes[row])) > 1:
            chances = voted.get(labels.text[row]) or {one: count / counts.total() for one, count in counts.items()}
            if not (kind[row] and suggestion[row] not in counts):
                suggestion[row] = _clear_winner(chances) or label[row]
                score[row] = 1 - (chances.get(label[row], 0) if label[row] else max(counts.values()) / counts.total())
            kind[row], rivals[row] = "disagreement", set(counts)
    for text in np.unique(labels.text[clashing])[:, None]:
        rows = corpus.rows_of(text)
        rows = rows[clashing[rows]]
        if _marks_tell_apart(corpus.table["text"].iloc[rows], label[rows]):
            score[rows], suggestion[rows] = 0, ""
            continue
        winner, score[rows] = _settle(label[rows], trusted[rows], score[rows], suggestion[rows], voted.get(text[0]))
        losers = rows[label[rows] != winner]
        suggestion[rows[kind[rows] == ""]] = ""
        kind[losers], suggestion[losers] = "duplicate", winner
        rivals |= dict.fromkeys(losers.tolist(), () if winner else set(label[rows]))

    # A reviewer who chose a label for a text has also answered its other rows with that label.
    pairs = labels.text.astype(np.int64) * len(label) + pd.factorize(label)[0]
    silenced = trusted.astype(bool) | np.isin(pairs, pairs[corpus.reviewed & trusted & (label != "")])
    for row in np.flatnonzero((kind != "") | (suggestion != "")).tolist() if muted else ():
        silenced[row] |= _is_muted(corpus, rivals.get(row) or (label[row], suggestion[row]), muted)
    kind[silenced], suggestion[silenced], score[silenced] = "", "", np.where(label[silenced] == "", np.nan, 0)
    nearer = scores.nearer & (suggestion == scores.better)
    return Judgement(score, kind, suggestion, scores.held_out, nearer, scores.nearest, scores.spread, _notes(labels))


def _doubted(scores: LabelScores, text: Ints, open_rows: Bools) -> Bools:
    """The labels that are more likely wrong than right, and at least as many texts as the scorer suspects."""
    by_text = np.zeros(len(scores.nearest))
    np.maximum.at(by_text, text[open_rows], scores.wrong[open_rows])
    bar = np.sort(by_text)[-scores.suspects - 1] if 0 < scores.suspects < len(by_text) else 0.5
    return scores.wrong > min(bar, 0.5)


def _clashing_repeats(corpus: Corpus, label: Strings) -> Bools:
    """The labelled rows whose text has more than one label."""
    labels = Cells(corpus, label)
    return (labels.codes > 0) & (np.diff(labels.by_text().indptr) > 1)[corpus.distinct.of_row]


def _marks_tell_apart(texts: pd.Series, labels: Strings) -> bool:
    """Whether a text is written both as a question and as a statement, and each form has one label."""
    marks = np.array([text.rstrip()[-1:] for text in texts])
    asks, states = np.isin(marks, list("?？؟")), np.isin(marks, list(".!。！"))
    return bool(states.any()) and len(set(labels[asks])) == len(set(labels[~asks])) == 1


def _settle(
    labels: Strings, trusted: Bools, doubt: Floats, better: Strings, voted: dict[str, float] | None
) -> tuple[str, Floats]:
    """The label for all the repeats of one text, and the probability that each repeat's own is wrong.

    It is a trusted one, else the annotators' consensus, else the commonest. An even split has none.
    """
    if voted and not trusted.any():
        return _clear_winner(voted), np.array([1 - voted.get(label, 0) for label in labels])
    counts = Counter(labels[trusted] if trusted.any() else labels)
    (first, most), *rest = counts.most_common()
    # Where the scorer cannot judge a label, its repeats are all that can speak against it.
    doubt = np.where(doubt > 0, doubt, [1 - counts[label] / counts.total() for label in labels])
    if rest and rest[0][1] == most:
        return "", doubt
    # Repeats do not vouch for each other, so the other texts can overrule a majority.
    row = np.argmax(labels == first)
    winner = better[row] if doubt[row] > _OVERRULE and not trusted.any() else first
    return winner, np.where(labels == winner, doubt, (1 + doubt) / 2)


def _clear_winner(chances: dict[str, float]) -> str:
    best, second = [*sorted(chances, key=lambda label: -chances[label]), ""][:2]
    return best if chances[best] >= _CLEAR * (chances[best] + chances.get(second, 0)) else ""


def _is_muted(corpus: Corpus, rivals: Collection[str], muted: Collection[frozenset[str]]) -> bool:
    """Whether the cells differ only by one muted pair of labels."""
    sets = [set(corpus.split(cell)) for cell in rivals]
    return frozenset(rivals) in muted or frozenset(set.union(*sets) - set.intersection(*sets)) in muted


def _notes(labels: LabelMatrices) -> tuple[str, ...]:
    if labels.judged.sum() > 1:
        names = labels.too_rare
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
        return (f"Labels with fewer than {LEAST_TEXTS} different queries were not judged: {listed}.",) * bool(listed)
    if not len(labels.too_rare) and not labels.judged.any():
        return ("No query has a label, so no label was judged.",)
    return (
        f"Judging labels takes two that have {LEAST_TEXTS} different queries each, "
        "so only duplicates and disagreements are flagged.",
    )
