"""Findings about annotators, by the labels that they gave before any of our fixes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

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
    annotators = sorted(set(votes["annotator"]))
    if len(annotators) < 2 or not len(survey.proposals):
        return
    cast = votes.drop_duplicates(["text", "annotator"])
    everyone = _count(survey, cast)
    for annotator in annotators:
        own = cast[cast["annotator"] == annotator]
        counts = _count(survey, own)
        entries = counts.tocoo()
        enough = entries.data >= LEAST_VOTES
        group, label, hits = entries.row[enough], entries.col[enough], entries.data[enough]
        if not len(group):
            continue
        draws, marked, total = counts.sum(axis=1)[group], everyone[group, label], everyone.sum(axis=1)[group]
        log_chance = drawn_at_least(hits, draws, marked, total)
        found = np.flatnonzero(
            survey.beyond_chance(log_chance, len(survey.proposals) * len(annotators))
            & (hits / draws - (marked - hits) / np.maximum(total - draws, 1) >= GAP)
            & (_count(survey, own[own["contested"]])[group, label] >= CONTESTED * hits)
        )
        disputed = np.isin(np.arange(len(survey.label)), own["text"][own["contested"]])
        for at, template in survey.apart(group[found], -log_chance[found], disputed):
            inside = votes[votes["text"].isin(template.texts)]
            theirs, others = inside[inside["annotator"] == annotator], inside[inside["annotator"] != annotator]
            odd, usual = label[found[at]], others["label"].mode()[0]
            rows = theirs["row"][theirs["label"] == odd].to_numpy()
            summary = (
                f"Annotator {annotator} labels `{template}` unlike the others: {survey.names[odd]} on {len(rows)} of "
                f"{len(theirs)} queries ({survey.example(rows)}), where {(others['label'] == usual).sum()} of the "
                f"others' {len(others)} labels are {survey.names[usual]}."
            )
            yield Finding("annotator", str(template), summary, (survey.names[odd], survey.names[usual]), rows)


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
    return votes.assign(contested=disputed | (votes["label"] != survey.held_out[votes["text"]])).sort_values("label")


def _count(survey: Survey, votes: pd.DataFrame) -> sparse.csr_array:
    """Groups by labels, in votes."""
    pairs, shape = (votes["text"], votes["label"]), (len(survey.label), len(survey.names))
    return survey.members @ sparse.csr_array((np.ones(len(votes), np.int32), pairs), shape=shape)
