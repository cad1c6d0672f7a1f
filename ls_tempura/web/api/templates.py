"""Templates, patterns and their queries."""

from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort

from ls_tempura.analysis import DEFAULT_COVER
from ls_tempura.templates.notation import show
from ls_tempura.web.api.tables import listing, marks_as_json
from ls_tempura.web.context import source_named
from ls_tempura.web.requests import field, optional, required, strings
from ls_tempura.workspace.live import LiveSource
from ls_tempura.workspace.sources import ProjectSource

bp = Blueprint("templates", __name__)


@bp.get("/templates")
def overview(slug: str) -> Response:
    analysis = source_named(slug).ready().analysis
    cover = round(optional("cover", DEFAULT_COVER), 2)  # each cover's overview is kept
    table = analysis.templates(cover, optional("objective", "readable"))
    return listing(table, "majority", beside={**table.attrs, "model": analysis.model})


@bp.get("/match")
def match(slug: str) -> Response:
    live = source_named(slug)
    snapshot, pattern = live.ready(), _spelled_out(live, required("pattern"))
    queries = snapshot.analysis.corpus.table[["id", "text", "label", "prediction"]]

    def with_slots(shown: pd.DataFrame) -> pd.DataFrame:
        marks = snapshot.analysis.marks(pattern, shown.index.to_numpy())
        slots = [[text[start:end] for start, end, _ in own] for text, own in zip(shown["text"], marks, strict=True)]
        return shown.join(pd.DataFrame({"slots": slots, "marks": map(marks_as_json, marks)}, shown.index))

    matching = snapshot.amend(queries.iloc[snapshot.analysis.rows(pattern)])
    return listing(matching, "id", "label", "prediction", complete=with_slots)


@bp.get("/stats")
def stats(slug: str) -> dict[str, Any]:
    live = source_named(slug)
    return live.ready().analysis.statistics(_spelled_out(live, required("pattern")))


@bp.get("/traverse")
def traverse(slug: str) -> Response:
    live = source_named(slug)
    neighbours = live.ready().analysis.traverse(_spelled_out(live, required("template")))
    return listing(neighbours, "position", "direction", "move")


@bp.get("/forms")
def forms(slug: str) -> Response:
    return listing(source_named(slug).ready().analysis.forms(required("query")))


@bp.get("/families")
def families(slug: str) -> Response:
    return listing(source_named(slug).ready().analysis.families())


@bp.get("/patterns")
def patterns(slug: str) -> Response:
    source = source_named(slug).source
    return listing(pd.DataFrame(source.store.patterns(source.key).items(), columns=["name", "pattern"]))


@bp.put("/patterns/<path:name>")
def save_pattern(slug: str, name: str) -> Response:
    live = source_named(slug)
    pattern = live.ready().analysis.parse(_spelled_out(live, field("pattern", str)))
    live.source.store.save_pattern(live.source.key, name, show(pattern))
    live.hasten()
    return patterns(slug)


@bp.delete("/patterns/<path:name>")
def forget_pattern(slug: str, name: str) -> Response:
    live = source_named(slug)
    live.source.store.forget_pattern(live.source.key, name)
    live.hasten()
    return patterns(slug)


@bp.post("/tabs")
def add_tab(slug: str) -> dict[str, Any]:
    live, pattern, cluster = source_named(slug), field("pattern", str, ""), strings("cluster")
    if not isinstance(live.source, ProjectSource):
        abort(400, "A file has no tabs. Only a Label Studio project does.")
    if bool(pattern) == bool(cluster):
        abort(400, "A tab shows one group. Give `pattern` or `cluster`.")
    return {"url": live.source.add_tab(live.ready().analysis, _spelled_out(live, pattern), cluster)}


def _spelled_out(live: LiveSource, pattern: str) -> str:
    """A pattern that was saved a moment ago is in the store, and not yet in the analysis."""
    saved = live.source.store.patterns(live.source.key) if pattern.startswith("@") else {}
    return saved.get(pattern[1:], pattern)
