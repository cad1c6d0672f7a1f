"""Findings, the health of labels, and the confusions between them."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from flask import Blueprint, Response, abort

from ls_tempura.analysis import browsing
from ls_tempura.analysis.analysis import Analysis, held_out, results_of
from ls_tempura.arrays import Ints
from ls_tempura.corpus.writers import to_records
from ls_tempura.live.findings import open_findings
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.web.api.tables import listing, query_listing
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import optional, required

bp = Blueprint("findings", __name__)

PICTURED_LABELS = 16  # the rows of the confusion matrix, a judgement of what fits on the page
_STANDINGS = ["weak", "thin", "grab_bag"]


@bp.get("/findings")
def findings(slug: str) -> Response:
    table, current = open_findings(source_named(slug), sources().jobs)
    counts, titles = table["kind"].value_counts(sort=False), table.groupby("kind")["title"].first()
    beside = {"current": current, "kinds": counts.to_dict(), "titles": titles.to_dict()}
    return listing(table.assign(queries=table["ids"].map(len)), "id", "kind", "template", beside=beside)


@bp.get("/findings/queries")
def queries(slug: str) -> Response:
    if not re.fullmatch("[0-9a-f]{8}", id := required("finding")):
        abort(400, "That is not the id of a finding. Choose one from the list.")
    table, snapshot = open_findings(source_named(slug), sources().jobs)[0], _snapshot(slug)
    found = table["ids"][table["id"] == id]
    remedy = "That finding no longer holds." * found.empty
    return query_listing(snapshot, _rows(snapshot.analysis, next(iter(found), [])), remedy=remedy)


@bp.get("/health")
def health(slug: str) -> Response:
    snapshot, only = source_named(slug).ready(), optional("only", "")
    if only not in ("", *_STANDINGS):
        abort(400, f"The parameter `only` must be one of {', '.join(_STANDINGS)}.")
    table = snapshot.analysis.label_health()
    beside = {"current": not snapshot.pending, "standings": table[_STANDINGS].sum().astype(int).to_dict()}
    return listing(table[table[only]] if only else table, "label", beside=beside)


@bp.get("/health/queries")
def label_queries(slug: str) -> Response:
    """The queries of a `label` that are missed, those `read_as` one, or a `group` of a grab bag, counted from 1."""
    snapshot, label, read_as = _snapshot(slug, True), optional("label", ""), optional("read_as", "")
    results = results_of(snapshot.analysis)
    if group := optional("group", 0):
        groups = results.health["groups"][results.health["label"] == required("label")]
        ids = [id for own in groups for one in own[group - 1 : group] for id in one["ids"]]
        return query_listing(snapshot, _rows(snapshot.analysis, ids))
    rows = results.mistakes.rows(label if read_as else required("label"), read_as)
    remedy = "There are too few labelled queries to tell." * (not results.mistakes.judged.any())
    return query_listing(snapshot, rows, remedy=remedy)


@bp.get("/confusions")
def confusions(slug: str) -> Response:
    analysis = _snapshot(slug).analysis
    cells = browsing.confusions(analysis)
    labels, pictured = browsing.most_confused(cells, PICTURED_LABELS)
    picture = {"labels": labels, "of": cells["label"].nunique(), "cells": to_records(pictured)}
    listed = cells if optional("all", False) else cells[cells["label"] != cells["prediction"]]
    return listing(listed, beside={"model": analysis.model, "picture": picture})


@bp.get("/confusions/templates")
def templates_behind(slug: str) -> Response:
    analysis = _snapshot(slug).analysis
    return listing(browsing.templates_behind(analysis, _cell(analysis)))


@bp.get("/confusions/queries")
def confused_queries(slug: str) -> Response:
    snapshot = _snapshot(slug)
    return query_listing(snapshot, _cell(snapshot.analysis))


def _snapshot(slug: str, is_held_out: bool = False) -> Snapshot:
    """With `held_out=true`, the predictions are ours, which are those that findings about labels count."""
    snapshot = source_named(slug).ready()
    return replace(snapshot, analysis=held_out(snapshot.analysis)) if optional("held_out", is_held_out) else snapshot


def _cell(analysis: Analysis) -> Ints:
    return browsing.confused(analysis, required("label"), required("prediction"))


def _rows(analysis: Analysis, ids: Collection[str]) -> Ints:
    return np.flatnonzero(analysis.corpus.table["id"].isin(ids))
