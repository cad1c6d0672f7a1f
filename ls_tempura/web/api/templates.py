"""Templates, patterns and their queries."""

from typing import Any

import numpy as np
import pandas as pd
from flask import Blueprint, Response, request

from ls_tempura.analysis import browsing
from ls_tempura.analysis.analysis import DEFAULT_COVER, Analysis
from ls_tempura.arrays import Ints, leading_first
from ls_tempura.corpus.search import search
from ls_tempura.live.follower import LiveSource
from ls_tempura.templates.saved import spelled_out
from ls_tempura.web.api.tables import listing, marks_as_json, query_listing
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import field, optional, required, strings

bp = Blueprint("templates", __name__)


@bp.get("/templates")
def overview(slug: str) -> Response:
    analysis = source_named(slug).ready().analysis
    corpus = analysis.corpus
    cover, objective = (
        round(optional("cover", DEFAULT_COVER), 2),
        optional("objective", "readable"),
    )  # each cover is cached
    if objective == "paper" and 0 < cover <= 1:
        sources().jobs.prepare(analysis, "overview", cover, True)
    table = analysis.templates(cover, objective)
    beside = {**table.attrs, "model": analysis.model, "largest": int(table["coverage"].to_numpy().max(initial=0))}
    query = optional("query", "")
    rows = np.array([corpus.row(query)]) if query else _narrowed(analysis, np.arange(len(corpus)))
    if len(rows) < len(corpus):
        table = table.assign(matching=browsing.holding(analysis, rows, cover, objective)).query("matching > 0")
        table = table.sort_values("matching", ascending=False, kind="stable")
    if expression := optional("search", ""):
        table = table[search(expression, table["template"].astype("str"))]
    return listing(table, "majority", "predicted", beside=beside)


@bp.get("/match")
def match(slug: str) -> Response:
    live = source_named(slug)
    snapshot, pattern = live.ready(), _spelled_out(live, required("pattern"))

    def with_slots(shown: pd.DataFrame) -> pd.DataFrame:
        marks = browsing.marks(snapshot.analysis, pattern, shown.index.to_numpy())
        slots = [[text[start:end] for start, end, _ in own] for text, own in zip(shown["text"], marks, strict=True)]
        return shown.join(pd.DataFrame({"slots": slots, "marks": map(marks_as_json, marks)}, shown.index))

    rows = snapshot.analysis.rows(pattern)
    remedy = "" if len(rows) else snapshot.analysis.why_none(pattern)
    rows = _narrowed(snapshot.analysis, rows)
    if first := optional("first", ""):
        rows = rows[leading_first((snapshot.analysis.corpus.table["id"] == first).to_numpy()[rows], 1)]
    return query_listing(snapshot, rows, with_slots, remedy=remedy)


@bp.get("/stats")
def stats(slug: str) -> dict[str, Any]:
    live = source_named(slug)
    return live.ready().analysis.statistics(_spelled_out(live, required("pattern")))


@bp.get("/traverse")
def traverse(slug: str) -> Response:
    live = source_named(slug)
    analysis = live.ready().analysis

    def with_statistics(shown: pd.DataFrame) -> pd.DataFrame:
        return browsing.described(analysis, shown) if optional("stats", False) else shown

    neighbours = analysis.traverse(_spelled_out(live, required("template")), request.args.getlist("position", int))
    return listing(neighbours, "position", "direction", "move", complete=with_statistics)


@bp.get("/positions")
def positions(slug: str) -> Response:
    live = source_named(slug)
    return listing(browsing.positions(live.ready().analysis, _spelled_out(live, required("pattern"))))


@bp.get("/slots")
def slots(slug: str) -> Response:
    return listing(browsing.slots(source_named(slug).ready().analysis, optional("prefix", "")))


@bp.get("/forms")
def forms(slug: str) -> Response:
    return listing(source_named(slug).ready().analysis.forms(required("query")))


@bp.get("/families")
def families(slug: str) -> Response:
    sources().jobs.prepare(analysis := source_named(slug).ready().analysis, "families")
    return listing(analysis.families())


@bp.get("/patterns")
def patterns(slug: str) -> Response:
    return listing(source_named(slug).source.patterns(), "name")


@bp.put("/patterns/<path:name>")
def save_pattern(slug: str, name: str) -> Response:
    live = source_named(slug)
    live.source.save_pattern(name, field("pattern", str))
    live.hasten()
    return patterns(slug)


@bp.delete("/patterns/<path:name>")
def forget_pattern(slug: str, name: str) -> Response:
    live = source_named(slug)
    live.source.forget_pattern(name)
    live.hasten()
    return patterns(slug)


@bp.post("/tabs")
def add_tab(slug: str) -> dict[str, Any]:
    live, count = source_named(slug), field("next", int, None)
    if count is not None:
        live.inbox.prepare(live.ready().analysis)
    ids = None if field("ids", list, None) is None else strings("ids")
    return {"url": live.source.tab(field("pattern", str, ""), strings("cluster"), count, ids)}


def _narrowed(analysis: Analysis, rows: Ints) -> Ints:
    regex, label, prediction = (optional(name, "") for name in ("regex", "label", "prediction"))
    return browsing.narrow(analysis, rows, regex, label, prediction, optional("wrong", False))


def _spelled_out(live: LiveSource, pattern: str) -> str:
    """Resolve @name from the store, since the analysis may not have a pattern that was just saved."""
    return spelled_out(pattern, live.origin.patterns()) if pattern.startswith("@") else pattern
