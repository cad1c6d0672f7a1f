"""Flags and findings, and what people answer to them."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort
from werkzeug.exceptions import BadRequest

from ls_tempura.analysis import browsing
from ls_tempura.sources.opening import Action, Choice, GoldSet, Source
from ls_tempura.web.api.tables import listing, marks_as_json, page
from ls_tempura.web.context import source_named
from ls_tempura.web.requests import field, optional, required, strings

bp = Blueprint("review", __name__)

_FLAG_FILTERS = ("id", "kind", "label", "suggestion", "template")
_ACTION_FIELDS = ["id", "kind", "reviewer", "at", "summary", "undone", "choices", "detail", "annotators"]


@bp.get("/flags")
def flags(slug: str) -> Response:
    snapshot = source_named(slug).ready()
    table = snapshot.flags(optional("all", False), optional("deferred", False), optional("annotator", ""))
    return listing(browsing.grouped(table) if optional("grouped", False) else table, *_FLAG_FILTERS)


@bp.get("/flags/facets")
def facets(slug: str) -> dict[str, Any]:
    snapshot = source_named(slug).ready()
    return browsing.facets(snapshot.analysis, snapshot.flags(deferred=optional("deferred", False)))


@bp.get("/evidence")
def evidence(slug: str) -> dict[str, Any]:
    live, id = source_named(slug), required("id")
    snapshot = live.ready()
    found = snapshot.analysis.evidence(id)
    return {
        "marks": marks_as_json(found.marks),
        **{name: page(snapshot.amend(getattr(found, name))) for name in ("agreeing", "disagreeing", "nearest")},
        "votes": [vote._asdict() for vote in snapshot.votes(id)],
        "url": live.source.task_url(id),
    }


@bp.post("/accept")
def accept(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.accept(_choices(), _reviewer()))


@bp.post("/dismiss")
def dismiss(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.dismiss(_choices(), _reviewer()))


@bp.post("/defer")
def defer(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.defer(_choices(), field("note", str, ""), _reviewer()))


@bp.post("/mute")
def mute(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.mute(*_label_pair(), _reviewer()))


@bp.post("/unmute")
def unmute(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.unmute(*_label_pair()))


@bp.post("/protect")
def protect(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.protect(_gold_set(), _reviewer()))


@bp.post("/unprotect")
def unprotect(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.unprotect(_gold_set()))


@bp.post("/undo")
def undo(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.undo(field("reviewer", str, None), field("action", int, None)))


@bp.get("/history")
def history(slug: str) -> Response:
    actions = source_named(slug).source.history()
    return listing(pd.DataFrame(map(_as_json, actions), columns=_ACTION_FIELDS), "kind", "reviewer")


def _record(slug: str, act: Callable[[Source], Action]) -> dict[str, Any]:
    return _as_json(source_named(slug).record(act))


def _as_json(action: Action) -> dict[str, Any]:
    fields = {name: getattr(action, name) for name in _ACTION_FIELDS}
    return fields | {"choices": [choice._asdict() for choice in action.choices]}


def _reviewer() -> str:
    return str(field("reviewer", str, "")).strip()


def _choices() -> list[Choice]:
    return [
        Choice(
            field("id", str, within=choice),
            field("text", str, within=choice),
            field("label", str, within=choice),
            field("new_label", str, "", within=choice),
        )
        for choice in field("choices", list)
    ]


def _label_pair() -> tuple[str, str]:
    labels = strings("labels")
    return (labels[0], labels[1]) if len(labels) == 2 else abort(400, "The field `labels` must list two labels.")


def _gold_set() -> GoldSet:
    match field("kind", str):
        case "pattern":
            return GoldSet("pattern", field("value", str))
        case "column":
            return GoldSet("column", field("value", str), field("column", str))
        case "ground_truth":
            return GoldSet("ground_truth")
    raise BadRequest("The field `kind` must be pattern, column or ground_truth.")
