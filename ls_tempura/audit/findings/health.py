"""Findings about single labels, from their health. They state measurements, so they need no test of significance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ls_tempura.arrays import Ints
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import GroupStats
from ls_tempura.audit.health import THIN, WEAK, label_marks, with_interval
from ls_tempura.corpus.text import quoted

# These are judgements.
WEAKEST = 10  # the most weak labels that are listed
LEAST_KAPPA = 0.05  # if similar texts agree less than this beyond chance, it is the whole source that is weak
_NEARLY_ALL = 0.9  # where any two texts share a label this often, sharing one says nothing
NAMED = 5  # labels or groups in a summary


def unpredictable(stats: GroupStats) -> Iterator[Finding]:
    """A source whose labels have next to nothing to do with its texts."""
    if _kappa(stats) < LEAST_KAPPA:
        rows = np.flatnonzero(stats.row_label)
        summary = (
            f"Among the {len(rows):,} labelled queries, similar ones share a label hardly more often than by chance."
        )
        yield Finding("", summary, (), rows)


def weak_labels(stats: GroupStats) -> Iterator[Finding]:
    """The labels with the lowest held-out recall or precision."""
    if _kappa(stats) < LEAST_KAPPA:
        return
    weakest: list[Any] = list(stats.health.query("weak").head(WEAKEST).itertuples())
    for one in weakest:
        name, precision = one.label, with_interval(one, "precision")
        summary = (
            f"{name} is weak, with a held-out recall of {with_interval(one, 'recall')}"
            f"{f' and a precision of {precision}' * bool(precision)}. Another label fits {one.missed:,} of its "
            f"{one.queries:,} queries better{_most_often(one.read_as)}, and it attracts {one.attracted:,} of "
            f"other labels{_most_often(one.attracts)}."
        )
        rows = np.union1d(stats.mistakes.rows(name), stats.mistakes.rows(read_as=name))
        yield Finding("", summary, (name,), rows, severity=(1 - np.fmin(one.recall, one.precision)) / (1 - WEAK))


def grab_bags(stats: GroupStats) -> Iterator[Finding]:
    """Labels whose queries form groups that have little in common."""
    for label, queries, groups in stats.health.query("grab_bag")[["label", "queries", "groups"]].to_numpy():
        told = "; ".join(f"{group['queries']:,} like {quoted(group['examples'][0])}" for group in groups[:NAMED])
        summary = f"{label} holds several topics. Its {queries:,} queries include {told}."
        yield Finding("", summary, (label,), _rows_with(stats, [label]))


def thin_labels(stats: GroupStats) -> Iterator[Finding]:
    """All the labels with too few texts, as one finding."""
    if len(thin := stats.health[stats.health["thin"]].sort_values(["texts", "label"])):
        told = ", ".join(f"{label} ({texts})" for label, texts in thin[["label", "texts"]].head(NAMED).to_numpy())
        more = f" and {len(thin) - NAMED:,} more" * (len(thin) > NAMED)
        have = "1 label has" if len(thin) == 1 else f"{len(thin):,} labels have"
        summary = (
            f"{have} fewer than {THIN} different queries, which is too few to learn from or to test: {told}{more}."
        )
        yield Finding("", summary, tuple(thin["label"]), _rows_with(stats, thin["label"].tolist()))


def _kappa(stats: GroupStats) -> float:
    """Cohen's kappa for whether a text shares a label with its nearest texts, or 1 if that cannot be told.

    Held-out predictions would not do. A text's own label is always among their candidates, which favours it where
    nothing else tells.
    """
    if not stats.nearest.shape[1]:
        return 1
    (has,) = label_marks(stats.corpus, np.array(stats.names, object))[1]
    texts = np.flatnonzero(stats.label)
    own, theirs = stats.label[texts].repeat(stats.nearest.shape[1]), stats.label[stats.nearest[texts]].ravel()
    shuffled = np.random.default_rng(0).permutation(theirs)
    agreed, by_chance = (((has[own] * has[other]).sum(axis=1) > 0).mean() for other in (theirs, shuffled))
    return float((agreed - by_chance) / (1 - by_chance)) if by_chance < _NEARLY_ALL else 1


def _most_often(counts: dict[str, int]) -> str:
    return next((f" (most often {label}, {count:,})" for label, count in counts.items()), "")


def _rows_with(stats: GroupStats, labels: list[str]) -> Ints:
    chosen = set(labels)
    return np.flatnonzero(stats.mistakes.given @ np.array([name in chosen for name in stats.mistakes.names]))


KINDS = [
    FindingKind(
        "unpredictable",
        "Labels do not follow the texts",
        "Check that the right columns are read, and that the rows were not shuffled. If so, label more queries.",
        10,
        unpredictable,
    ),
    FindingKind(
        "weak_label",
        "Weak label",
        "Relabel the queries that are wrong, merge it with its rival, or add queries that tell the two apart.",
        1.5,
        weak_labels,
    ),
    FindingKind(
        "grab_bag",
        "Grab bag",
        "Split off each group that deserves a label of its own. For a deliberate catch-all, dismiss this.",
        0.1,
        grab_bags,
    ),
    FindingKind(
        "thin_labels",
        "Thin labels",
        "Add queries, or merge each into a larger label.",
        0.2,
        thin_labels,
        is_single=True,
    ),
]
