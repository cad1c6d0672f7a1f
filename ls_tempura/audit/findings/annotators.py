"""Findings about annotators, which use the labels that they gave before any of our fixes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Ints, pair_counts
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import GroupStats
from ls_tempura.corpus.table import Vote
from ls_tempura.significance import fisher_test

# These thresholds are judgements of what is worth reporting. Significance is tested separately.
MIN_VOTES = 3
GAP = 0.5
"""How much larger a share of a template the annotator must give one label than the others do."""
CONTESTED = 0.25
"""The share of those votes that another annotator or the scorer must dispute. Without this, people who were simply
handed different queries would seem to disagree."""


def outliers(stats: GroupStats) -> Iterator[Finding]:
    """Annotators who label a template unlike the others. It lasts until each such label is fixed or kept."""
    votes = _votes(stats)
    cast = votes.drop_duplicates(["text", "annotator"])
    annotators = sorted(set(cast["annotator"]))
    if len(annotators) < 2:
        return
    everyone = _count(stats, cast)
    odd = pd.concat([_preferences(stats, cast[cast["annotator"] == one], everyone) for one in annotators])
    odd = odd[stats.is_significant(odd["log_p"].to_numpy(), len(stats.proposals) * len(annotators))]
    disputed = np.isin(np.arange(len(stats.label)), cast["text"][cast["contested"]])
    # When two annotators differ, both stand out equally, so we name the one whom the scorer doubts more.
    strength = (odd["doubted"] - odd["log_p"]).to_numpy()
    for at, template in stats.without_overlap(odd["group"].to_numpy(), strength, disputed):
        annotator, label = odd["annotator"].iloc[at], odd["label"].iloc[at]
        inside = votes[votes["text"].isin(template.texts)]
        theirs, others = inside[inside["annotator"] == annotator], inside[inside["annotator"] != annotator]
        rows, usual = theirs["row"][theirs["label"] == label].to_numpy(), others["label"].mode()[0]
        if not len(left := _unanswered(stats, rows, Vote(annotator, stats.names[label]))):
            continue
        summary = (
            f"Annotator {annotator} labels `{template}` unlike the others: {stats.names[label]} on {len(rows)} of "
            f"{len(theirs)} queries ({stats.example(rows)}), where {(others['label'] == usual).sum()} of the "
            f"others' {len(others)} labels are {stats.names[usual]}."
        ) + f" Not yet fixed or kept: {len(left)}." * (len(left) < len(rows))
        yield Finding(str(template), summary, (stats.names[label], stats.names[usual]), left, annotator)


def _unanswered(stats: GroupStats, rows: Ints, vote: Vote) -> Ints:
    """Those of the rows that still have this vote, and that nobody has confirmed."""
    table = stats.corpus.table.iloc[rows]
    return rows[np.array([vote in votes for votes in table["votes"]]) & ~table["trusted"].to_numpy(bool)]


def _preferences(stats: GroupStats, own: pd.DataFrame, everyone: sparse.csr_array) -> pd.DataFrame:
    """The groups in which one annotator gives a label far more often than the others do."""
    counts = _count(stats, own)
    entries = counts.tocoo()
    group, label, hits = (field[entries.data >= MIN_VOTES] for field in (entries.row, entries.col, entries.data))

    def at_entries(matrix: sparse.csr_array) -> Ints:
        return matrix[group, label] if len(group) else hits

    draws, marked, total = counts.sum(axis=1)[group], at_entries(everyone), everyone.sum(axis=1)[group]
    preferences = pd.DataFrame({"group": group, "label": label, "annotator": own["annotator"].iloc[0]})
    preferences["log_p"] = fisher_test(hits, draws, marked, total)
    preferences["doubted"] = at_entries(_count(stats, own[own["doubted"]])) / hits
    stands_out = hits / draws - (marked - hits) / np.maximum(total - draws, 1) >= GAP
    return preferences[stands_out & (at_entries(_count(stats, own[own["contested"]])) >= CONTESTED * hits)]


def _votes(stats: GroupStats) -> pd.DataFrame:
    table, numbers = stats.corpus.table, {name: number for number, name in enumerate(stats.names)}
    cast = [
        (row, vote.annotator, numbers[vote.label])
        for row, (original, current) in enumerate(zip(table["original_votes"], table["votes"], strict=True))
        for vote in original or current
    ]
    votes = pd.DataFrame(cast, columns=["row", "annotator", "label"]).astype({"row": int, "label": int})
    votes["text"] = stats.corpus.distinct.of_row[votes["row"]]
    disputed = votes.groupby("text")["label"].transform("nunique") > 1
    doubted = votes["label"] != stats.held_out[votes["text"]]
    return votes.assign(doubted=doubted, contested=disputed | doubted).sort_values("label")


def _count(stats: GroupStats, votes: pd.DataFrame) -> sparse.csr_array:
    """A matrix of groups by labels, which counts these votes."""
    return stats.members @ pair_counts(votes["text"], votes["label"], (len(stats.label), len(stats.names)))


KINDS = [
    FindingKind(
        "annotator",
        "Annotator differs",
        "Agree on the guideline for this form, then relabel these queries.",
        4,
        outliers,
        needs="votes",
        actions=("relabel",),
    ),
]
