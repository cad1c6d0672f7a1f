"""Findings about what the labelled queries leave out."""

from collections.abc import Iterator

import numpy as np

from ls_tempura.audit.findings.chance import at_least, drawn_at_least
from ls_tempura.audit.findings.survey import Finding, Survey, leaders

LARGE = 10
RESTS = 0.8
"""A label rests on a template that holds this share of its texts."""
PHRASING = 3
"""A partial template with fewer positions names a topic, and a label may well keep to its topic."""


def narrow_labels(survey: Survey) -> Iterator[Finding]:
    """Labels whose queries are nearly all phrased one way."""
    proposals, counts = survey.grouping.proposals, survey.label_counts
    (label, held), labelled = leaders(counts), counts.sum(axis=1)
    totals = np.bincount(survey.label[survey.label > 0], minlength=len(survey.names))
    is_phrasing = (~proposals.is_partial | (np.diff(proposals.piece_offsets) >= PHRASING))[survey.proposals]
    log_chance = drawn_at_least(held, labelled, totals[label], totals.sum())
    rests = (totals[label] >= LARGE) & (held >= RESTS * totals[label]) & (2 * held >= labelled)
    groups = np.flatnonzero(rests & is_phrasing & survey.beyond_chance(log_chance))
    for code in np.unique(label[groups]):
        own = groups[label[groups] == code]
        _, template = next(
            survey.apart(own, survey.grouping.readability.bits[survey.proposals[own]], survey.label == code)
        )
        rows = survey.labelled_rows(template)
        rows, name = rows[survey.row_label[rows] == code], survey.names[code]
        summary = (
            f"{name} rests on one template: {len(rows)} of its {(survey.row_label == code).sum()} queries have the "
            f"form `{template}` ({survey.example(rows)})."
        )
        yield Finding("narrow_label", str(template), summary, (name,), rows)


def unlabelled_templates(survey: Survey) -> Iterator[Finding]:
    """Large templates that the labelling has passed by."""
    corpus = survey.corpus
    untouched = np.bincount(corpus.distinct.of_row, (survey.row_label > 0) | corpus.table["votes"].astype(bool)) == 0
    sizes = survey.members.sum(axis=1)
    bare = (survey.size(untouched) == sizes) & (sizes >= LARGE)
    groups = np.flatnonzero(bare & survey.beyond_chance(at_least(sizes, sizes, untouched.mean())))
    for _, template in survey.apart(groups, sizes[groups].astype(float), untouched):
        if untouched[template.texts].all():
            rows = corpus.rows_of(template.texts)
            summary = (
                f"None of the {len(rows)} queries of the form `{template}` has a label yet ({survey.example(rows)})."
            )
            yield Finding("unlabelled", str(template), summary, (), rows)
