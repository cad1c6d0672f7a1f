"""Flags, and what people answer to them."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort
from werkzeug.exceptions import BadRequest

from ls_tempura.analysis import browsing
from ls_tempura.review.actions import Action, ActionError
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.source import Source
from ls_tempura.web.api.tables import listing, marks_as_json, page
from ls_tempura.web.context import source_named
from ls_tempura.web.requests import field, optional, required, strings

bp = Blueprint("review", __name__)

_FLAG_FILTERS = ("id", "kind", "label", "suggestion", "template")
_ACTION_FIELDS = ["id", "kind", "reviewer", "at", "summary", "undone", "state", "undone_by", "failure", "annotators"]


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
        "url": live.origin.task_url(id),
    }


@bp.post("/accept")
def accept(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.accept(_choices(), reviewer=_reviewer(), seen=_seen()))


@bp.post("/dismiss")
def dismiss(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.dismiss(_choices(), _reviewer(), seen=_seen()))


@bp.post("/defer")
def defer(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.defer(_choices(), field("note", str, ""), _reviewer(), seen=_seen()))


@bp.post("/mute")
def mute(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.mute(*_label_pair(), _reviewer()))


@bp.post("/unmute")
def unmute(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.unmute(*_label_pair(), _reviewer()))


@bp.post("/protect")
def protect(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.protect(**_gold_set(), reviewer=_reviewer()))


@bp.post("/unprotect")
def unprotect(slug: str) -> dict[str, Any]:
    return _record(slug, lambda source: source.unprotect(**_gold_set(), reviewer=_reviewer()))


@bp.post("/undo")
def undo(slug: str) -> dict[str, Any]:
    action, reviewer = field("action", int, None), field("reviewer", str, None)
    return _record(slug, lambda source: source.undo(action, reviewer, field("by", str, reviewer or "").strip()))


@bp.get("/history")
def history(slug: str) -> Response:
    actions = source_named(slug).source.actions()
    table = pd.DataFrame(map(_as_json, actions), columns=[*_ACTION_FIELDS, "choices", "detail"])
    searched = pd.Series(["\n".join([action.summary, *action.texts]) for action in actions], dtype="str")
    return listing(table, "id", "kind", "reviewer", "state", searched=searched)


@bp.errorhandler(ActionError)
def stopped_short(error: ActionError) -> tuple[dict[str, Any], int]:
    return {"error": str(error), "action": _as_json(error.action)}, 400


def _record(slug: str, act: Callable[[Source], Action]) -> dict[str, Any]:
    return _as_json(source_named(slug).record(act))


def _as_json(action: Action) -> dict[str, Any]:
    fields = {name: getattr(action, name) for name in _ACTION_FIELDS}
    return fields | {"choices": [choice._asdict() for choice in action.choices], "detail": action.verdict.detail}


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


def _seen() -> dict[str, int]:
    seen = {field("id", str, within=one): field("action", int, None, within=one) for one in field("choices", list)}
    return {id: action for id, action in seen.items() if action is not None}


def _label_pair() -> tuple[str, str]:
    labels = strings("labels")
    return (labels[0], labels[1]) if len(labels) == 2 else abort(400, "The field `labels` must list two labels.")


def _gold_set() -> dict[str, Any]:
    match field("kind", str):
        case "pattern":
            return {"pattern": field("value", str)}
        case "column":
            return {"where": f"{field('column', str)}={field('value', str)}"}
        case "ground_truth":
            return {"ground_truth": True}
    raise BadRequest("The field `kind` must be pattern, column or ground_truth.")
