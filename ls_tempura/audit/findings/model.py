"""Findings about the user's own model. Flagged labels are left out, since the model may be right about them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ls_tempura.arrays import Bools, Ints
from ls_tempura.audit.findings.chance import at_least
from ls_tempura.audit.findings.survey import LEAST_TEXTS, Finding, Survey, leaders
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.proposals import ENTITY

UNIFORM = 0.85
"""A template has one label, or one prediction, when this share of its queries do."""
FAILING = 0.25
"""The least error rate worth a finding."""
LONE_ERRORS = 10


def failing_templates(survey: Survey) -> Iterator[Finding]:
    """Templates with far more errors than the rest: one label is underfitted, or one prediction overfitted."""
    judged, wrong = _outcomes(survey)
    sizes, errors = survey.size(judged), survey.size(wrong)
    label, labelled = leaders(survey.count(survey.label * judged))
    prediction, predicted = leaders(survey.count(survey.prediction * judged))
    log_chance = at_least(errors, sizes, (wrong.sum() - errors + 1) / (judged.sum() - sizes + 2))
    overfits = (predicted >= UNIFORM * sizes) & (labelled <= (1 - FAILING) * sizes)
    failing = survey.beyond_chance(log_chance) & (errors >= np.maximum(FAILING * sizes, 3))
    groups = np.flatnonzero(failing & (overfits | (labelled >= UNIFORM * sizes)))
    # The wrong side of an overfitted template looks underfitted, so the former goes first.
    strength = overfits[groups] * (1 - log_chance.min(initial=0)) - log_chance[groups]
    for at, template in survey.apart(groups, strength, wrong):
        group, rows, model = groups[at], _judged_rows(survey, template), survey.corpus.model
        missed = rows[survey.row_prediction[rows] != survey.row_label[rows]]
        if not overfits[group]:
            kind, name = "underfit", survey.names[label[group]]
            instead = np.bincount(survey.row_prediction[missed]).argmax()
            summary = (
                f"The model ({model}) underfits `{template}`: {(survey.row_label[rows] == label[group]).sum()} of "
                f"{len(rows)} queries are {name}, but it gets {len(missed)} wrong, most often as "
                f"{survey.names[instead]} ({survey.example(missed[survey.row_prediction[missed] == instead])})."
            )
        else:
            kind, name = "overfit", survey.names[prediction[group]]
            summary = (
                f"The model ({model}) overfits `{template}`: it predicts {name} for "
                f"{(survey.row_prediction[rows] == prediction[group]).sum()} of {len(rows)} queries, but they have "
                f"{len(np.unique(survey.row_label[rows]))} labels and it gets {len(missed)} wrong "
                f"({survey.example(missed)})."
            )
        yield Finding(kind, str(template), summary, (name,), missed)


def lone_errors(survey: Survey) -> Iterator[Finding]:
    """One wrong prediction among like-labelled queries that differ in one slot, where the others are right by skill."""
    judged, wrong = _outcomes(survey)
    proposals = survey.grouping.proposals
    is_tight = ~proposals.is_partial & (proposals.total(proposals.piece_forms >= ENTITY) <= 1)
    sizes = survey.size(judged)
    label, labelled = leaders(survey.count(survey.label * judged))
    guessed = np.bincount(survey.prediction[judged], minlength=len(survey.names)) / max(judged.sum(), 1)
    log_chance = at_least(sizes - 1, sizes, guessed[label])
    tried = is_tight[survey.proposals] & (sizes >= LEAST_TEXTS) & (labelled == sizes)
    groups = np.flatnonzero(tried & (survey.size(wrong) == 1) & survey.beyond_chance(log_chance, tried.sum()))
    for at, template in islice(survey.apart(groups, sizes[groups].astype(float), wrong), LONE_ERRORS):
        rows, name = _judged_rows(survey, template), survey.names[label[groups[at]]]
        rows = rows[survey.row_label[rows] == label[groups[at]]]
        right = survey.row_prediction[rows] == survey.row_label[rows]
        missed = rows[~right & wrong[survey.corpus.distinct.of_row[rows]]]
        if not len(missed):  # the text's commonest prediction is on its unlabelled repeats
            continue
        summary = (
            f"The model ({survey.corpus.model}) gets {right.sum()} of the {len(rows)} {name} queries "
            f"of the form `{template}` right, but takes {survey.example(missed[:1])} for "
            f"{survey.names[survey.row_prediction[missed[0]]]}."
        )
        yield Finding("lone_error", str(template), summary, (name,), missed)


def _outcomes(survey: Survey) -> tuple[Bools, Bools]:
    """The texts that the model can be judged on, and those that it gets wrong."""
    judged = (survey.label > 0) & (survey.prediction > 0) & ~(survey.flagged & (survey.label != survey.prediction))
    return judged, judged & (survey.label != survey.prediction)


def _judged_rows(survey: Survey, template: Members) -> Ints:
    rows = survey.labelled_rows(template)
    return rows[survey.row_prediction[rows] > 0]
