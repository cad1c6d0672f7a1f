"""Findings about the user's own model. Flagged labels are left out, since the model may be right about them."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from ls_tempura.arrays import Bools, Ints
from ls_tempura.audit.findings.kinds import Finding, FindingKind
from ls_tempura.audit.findings.stats import MIN_TEXTS, GroupStats, top_columns
from ls_tempura.significance import binomial_test
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.proposals import ENTITY

# These thresholds are judgements of what is worth reporting. Significance is tested separately.
UNIFORM = 0.85
"""A template has one label, or one prediction, when this share of its queries do."""
FAILING = 0.25
"""The least error rate worth a finding."""
LONE_ERRORS = 10  # the most that are listed


def failing_templates(stats: GroupStats, overfitted: bool) -> Iterator[Finding]:
    """Templates with far more errors than the rest: with one prediction if `overfitted`, or else with one label."""
    judged, wrong = _outcomes(stats)
    sizes, errors = stats.size(judged), stats.size(wrong)
    label, labelled = top_columns(stats.count(stats.label * judged))
    prediction, predicted = top_columns(stats.count(stats.prediction * judged))
    log_p = binomial_test(errors, sizes, (wrong.sum() - errors + 1) / (judged.sum() - sizes + 2))
    overfits = (predicted >= UNIFORM * sizes) & (labelled <= (1 - FAILING) * sizes)
    failing = stats.is_significant(log_p) & (errors >= np.maximum(FAILING * sizes, 3))
    groups = np.flatnonzero(failing & (overfits | (labelled >= UNIFORM * sizes)))
    # The wrong side of an overfitted template looks underfitted, so the former goes first.
    strength = overfits[groups] * (1 - log_p.min(initial=0)) - log_p[groups]
    for at, template in stats.without_overlap(groups, strength, wrong):
        if overfits[group := groups[at]] != overfitted:
            continue
        rows, model = _judged_rows(stats, template), stats.corpus.model
        missed = rows[stats.row_prediction[rows] != stats.row_label[rows]]
        if not overfitted:
            name = stats.names[label[group]]
            instead = np.bincount(stats.row_prediction[missed]).argmax()
            summary = (
                f"The model ({model}) underfits `{template}`: {(stats.row_label[rows] == label[group]).sum()} of "
                f"{len(rows)} queries are {name}, but it gets {len(missed)} wrong, most often as "
                f"{stats.names[instead]} ({stats.example(missed[stats.row_prediction[missed] == instead])})."
            )
        else:
            name = stats.names[prediction[group]]
            summary = (
                f"The model ({model}) overfits `{template}`: it predicts {name} for "
                f"{(stats.row_prediction[rows] == prediction[group]).sum()} of {len(rows)} queries, but they have "
                f"{len(np.unique(stats.row_label[rows]))} labels and it gets {len(missed)} wrong "
                f"({stats.example(missed)})."
            )
        yield Finding(str(template), summary, (name,), missed)


def lone_errors(stats: GroupStats) -> Iterator[Finding]:
    """One wrong prediction among queries of one label that differ in one slot, if the rest beat guessing."""
    judged, wrong = _outcomes(stats)
    proposals = stats.grouping.proposals
    is_tight = ~proposals.is_partial & (proposals.total(proposals.piece_forms >= ENTITY) <= 1)
    sizes = stats.size(judged)
    label, labelled = top_columns(stats.count(stats.label * judged))
    guessed = np.bincount(stats.prediction[judged], minlength=len(stats.names)) / max(judged.sum(), 1)
    log_p = binomial_test(sizes - 1, sizes, guessed[label])
    tried = is_tight[stats.proposals] & (sizes >= MIN_TEXTS) & (labelled == sizes)
    groups = np.flatnonzero(tried & (stats.size(wrong) == 1) & stats.is_significant(log_p, tried.sum()))
    for at, template in islice(stats.without_overlap(groups, sizes[groups].astype(float), wrong), LONE_ERRORS):
        rows, name = _judged_rows(stats, template), stats.names[label[groups[at]]]
        rows = rows[stats.row_label[rows] == label[groups[at]]]
        right = stats.row_prediction[rows] == stats.row_label[rows]
        missed = rows[~right & wrong[stats.corpus.distinct.of_row[rows]]]
        if not len(missed):  # the text's commonest prediction is on its unlabelled repeats
            continue
        summary = (
            f"The model ({stats.corpus.model}) gets {right.sum()} of the {len(rows)} {name} queries "
            f"of the form `{template}` right, but takes {stats.example(missed[:1])} for "
            f"{stats.names[stats.row_prediction[missed[0]]]}."
        )
        yield Finding(str(template), summary, (name,), missed)


def _outcomes(stats: GroupStats) -> tuple[Bools, Bools]:
    """The texts that the model can be judged on, and those that it gets wrong."""
    judged = (stats.label > 0) & (stats.prediction > 0) & ~(stats.flagged & (stats.label != stats.prediction))
    return judged, judged & (stats.label != stats.prediction)


def _judged_rows(stats: GroupStats, template: Members) -> Ints:
    rows = stats.labelled_rows(template)
    return rows[stats.row_prediction[rows] > 0]


_THEN = "Then load the new predictions. Where the model is right, relabel instead."
KINDS = [
    FindingKind(
        "overfit",
        "Model ignores the words",
        f"Train on these queries, and on more of this form for its rarer labels. {_THEN}",
        3,
        partial(failing_templates, overfitted=True),
        needs="predictions",
        actions=("retrain", "relabel"),
    ),
    FindingKind(
        "underfit",
        "Model misses a form",
        f"Train on these queries, and on more of this form. {_THEN}",
        3,
        partial(failing_templates, overfitted=False),
        needs="predictions",
        actions=("retrain", "relabel"),
    ),
    FindingKind(
        "lone_error",
        "Lone error",
        f"Train on this query, and build a set to test other words in the slot. {_THEN}",
        1,
        lone_errors,
        needs="predictions",
        actions=("retrain", "relabel"),
    ),
]
