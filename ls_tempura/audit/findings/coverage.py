"""Findings about what the labelled queries leave out."""

from collections.abc import Iterator

import numpy as np

from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import GroupStats, top_columns
from ls_tempura.significance import binomial_test, fisher_test

# These thresholds are judgements of what is worth reporting. Significance is tested separately.
MIN_SIZE = 10
NARROW = 0.8
"""A label is narrow when one template holds this share of its texts."""
PHRASING = 3
"""A partial template with fewer positions names a topic, and a label may well keep to its topic."""


def narrow_labels(stats: GroupStats) -> Iterator[Finding]:
    """Labels whose queries are nearly all phrased one way."""
    proposals, counts = stats.grouping.proposals, stats.label_counts
    (label, held), labelled = top_columns(counts), counts.sum(axis=1)
    totals = np.bincount(stats.label[stats.label > 0], minlength=len(stats.names))
    is_phrasing = (~proposals.is_partial | (np.diff(proposals.piece_offsets) >= PHRASING))[stats.proposals]
    log_p = fisher_test(held, labelled, totals[label], totals.sum())
    is_narrow = (totals[label] >= MIN_SIZE) & (held >= NARROW * totals[label]) & (2 * held >= labelled)
    groups = np.flatnonzero(is_narrow & is_phrasing & stats.is_significant(log_p))
    for code in np.unique(label[groups]):
        own = groups[label[groups] == code]
        _, template = next(
            stats.without_overlap(own, stats.grouping.readability.bits[stats.proposals[own]], stats.label == code)
        )
        rows = stats.labelled_rows(template)
        rows, name = rows[stats.row_label[rows] == code], stats.names[code]
        summary = (
            f"{name} rests on one template: {len(rows)} of its {(stats.row_label == code).sum()} queries have the "
            f"form `{template}` ({stats.example(rows)})."
        )
        yield Finding(str(template), summary, (name,), rows)


def unlabelled_templates(stats: GroupStats) -> Iterator[Finding]:
    """Large templates in which no query has a label."""
    corpus = stats.corpus
    untouched = np.bincount(corpus.distinct.of_row, (stats.row_label > 0) | corpus.table["votes"].astype(bool)) == 0
    sizes = stats.members.sum(axis=1)
    bare = (stats.size(untouched) == sizes) & (sizes >= MIN_SIZE)
    groups = np.flatnonzero(bare & stats.is_significant(binomial_test(sizes, sizes, untouched.mean())))
    for _, template in stats.without_overlap(groups, sizes[groups].astype(float), untouched):
        if untouched[template.texts].all():
            rows = corpus.rows_of(template.texts)
            summary = (
                f"None of the {len(rows)} queries of the form `{template}` has a label yet ({stats.example(rows)})."
            )
            yield Finding(str(template), summary, (), rows)


KINDS = [
    FindingKind(
        "unlabelled",
        "Not labelled yet",
        "Label a few queries of this form.",
        0.5,
        unlabelled_templates,
        actions=("relabel",),
    ),
    FindingKind("narrow_label", "Narrow label", "Add queries that say it in other ways.", 0.1, narrow_labels),
]
