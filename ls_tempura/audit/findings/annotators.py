"""Findings about annotators, by the labels that they gave before any of our fixes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Ints, pair_counts
from ls_tempura.audit.findings.chance import drawn_at_least
from ls_tempura.audit.findings.survey import Finding, Survey

LEAST_VOTES = 3
GAP = 0.5
"""How much larger a share of a template the annotator must give one label than the others do."""
CONTESTED = 0.25
"""The share of those votes that another annotator or the scorer must dispute. Without this, people who were simply
handed different queries would seem to disagree."""


def outliers(survey: Survey) -> Iterator[Finding]:
    """Annotators who label a template unlike the others."""
    votes = _votes(survey)
    cast = votes.drop_duplicates(["text", "annotator"])
    annotators = sorted(set(cast["annotator"]))
    if len(annotators) < 2:
        return
    everyone = _count(survey, cast)
    odd = pd.concat([_habits(survey, cast[cast["annotator"] == one], everyone) for one in annotators])
    odd = odd[survey.beyond_chance(odd["log_chance"].to_numpy(), len(survey.proposals) * len(annotators))]
    disputed = np.isin(np.arange(len(survey.label)), cast["text"][cast["contested"]])
    # Of two who differ, each is as unlike the other. The one that the scorer doubts more is named.
    strength = (odd["doubted"] - odd["log_chance"]).to_numpy()
    for at, template in survey.apart(odd["group"].to_numpy(), strength, disputed):
        annotator, label = odd["annotator"].iloc[at], odd["label"].iloc[at]
        inside = votes[votes["text"].isin(template.texts)]
        theirs, others = inside[inside["annotator"] == annotator], inside[inside["annotator"] != annotator]
        rows, usual = theirs["row"][theirs["label"] == label].to_numpy(), others["label"].mode()[0]
        summary = (
            f"Annotator {annotator} labels `{template}` unlike the others: {survey.names[label]} on {len(rows)} of "
            f"{len(theirs)} queries ({survey.example(rows)}), where {(others['label'] == usual).sum()} of the "
            f"others' {len(others)} labels are {survey.names[usual]}."
        )
        yield Finding("annotator", str(template), summary, (survey.names[label], survey.names[usual]), rows)


def _habits(survey: Survey, own: pd.DataFrame, everyone: sparse.csr_array) -> pd.DataFrame:
    """The groups in which one annotator gives a label far more often than the others do."""
    counts = _count(survey, own)
    entries = counts.tocoo()
    group, label, hits = (field[entries.data >= LEAST_VOTES] for field in (entries.row, entries.col, entries.data))

    def at_entries(matrix: sparse.csr_array) -> Ints:
        return matrix[group, label] if len(group) else hits

    draws, marked, total = counts.sum(axis=1)[group], at_entries(everyone), everyone.sum(axis=1)[group]
    habits = pd.DataFrame({"group": group, "label": label, "annotator": own["annotator"].iloc[0]})
    habits["log_chance"] = drawn_at_least(hits, draws, marked, total)
    habits["doubted"] = at_entries(_count(survey, own[own["doubted"]])) / hits
    stands_out = hits / draws - (marked - hits) / np.maximum(total - draws, 1) >= GAP
    return habits[stands_out & (at_entries(_count(survey, own[own["contested"]])) >= CONTESTED * hits)]


def _votes(survey: Survey) -> pd.DataFrame:
    table, numbers = survey.corpus.table, {name: number for number, name in enumerate(survey.names)}
    cast = [
        (row, vote.annotator, numbers[vote.label])
        for row, (original, current) in enumerate(zip(table["original_votes"], table["votes"], strict=True))
        for vote in original or current
    ]
    votes = pd.DataFrame(cast, columns=["row", "annotator", "label"]).astype({"row": int, "label": int})
    votes["text"] = survey.corpus.distinct.of_row[votes["row"]]
    disputed = votes.groupby("text")["label"].transform("nunique") > 1
    doubted = votes["label"] != survey.held_out[votes["text"]]
    return votes.assign(doubted=doubted, contested=disputed | doubted).sort_values("label")


def _count(survey: Survey, votes: pd.DataFrame) -> sparse.csr_array:
    """Groups by labels, in votes."""
    return survey.members @ pair_counts(votes["text"], votes["label"], (len(survey.label), len(survey.names)))
