"""Findings, and the confusions between labels."""

import numpy as np
import pandas as pd
from flask import Blueprint, Response, abort

from ls_tempura.analysis import browsing
from ls_tempura.analysis.analysis import Analysis
from ls_tempura.arrays import Ints
from ls_tempura.corpus.writers import to_records
from ls_tempura.web.api.tables import listing, query_listing
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import optional, required

bp = Blueprint("findings", __name__)

PICTURED_LABELS = 16  # the rows of the confusion matrix, a judgement of what fits on the page


@bp.get("/findings")
def findings(slug: str) -> Response:
    table, current = _findings(slug)
    counts, titles = table["kind"].value_counts(sort=False), table.groupby("kind")["title"].first()
    beside = {"current": current, "kinds": counts.to_dict(), "titles": titles.to_dict()}
    return listing(table, "id", "kind", "template", beside=beside)


@bp.get("/findings/queries")
def queries(slug: str) -> Response:
    (table, _), snapshot = _findings(slug), source_named(slug).ready()
    found = table["ids"][table["id"] == required("finding")]
    if found.empty:
        abort(400, "That finding no longer holds. Choose another from the list.")
    return query_listing(snapshot, np.flatnonzero(snapshot.analysis.corpus.table["id"].isin(found.iloc[0])))


@bp.get("/confusions")
def confusions(slug: str) -> Response:
    analysis = source_named(slug).ready().analysis
    cells = browsing.confusions(analysis)
    labels, pictured = browsing.most_confused(cells, PICTURED_LABELS)
    picture = {"labels": labels, "of": cells["label"].nunique(), "cells": to_records(pictured)}
    listed = cells if optional("all", False) else cells[cells["label"] != cells["prediction"]]
    return listing(listed, beside={"model": analysis.model, "picture": picture})


@bp.get("/confusions/templates")
def templates_behind(slug: str) -> Response:
    analysis = source_named(slug).ready().analysis
    return listing(browsing.templates_behind(analysis, _cell(analysis)))


@bp.get("/confusions/queries")
def confused_queries(slug: str) -> Response:
    snapshot = source_named(slug).ready()
    return query_listing(snapshot, _cell(snapshot.analysis))


def _cell(analysis: Analysis) -> Ints:
    return browsing.confused(analysis, required("label"), required("prediction"))


def _findings(slug: str) -> tuple[pd.DataFrame, bool]:
    table, current = sources().jobs.findings(live := source_named(slug), live.ready())
    return table.assign(queries=table["ids"].map(len)), current
