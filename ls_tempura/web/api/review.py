"""Flags, and what people answer to them."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import BadRequest

from ls_tempura.analysis import browsing
from ls_tempura.analysis.analysis import results_of
from ls_tempura.corpus.writers import to_records
from ls_tempura.errors import TempuraError
from ls_tempura.live.findings import open_findings
from ls_tempura.live.follower import LiveSource
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.live.submissions import Receipt, Submission, receipt
from ls_tempura.review.actions import Action, ActionError
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.source import SEEN_AT_ONCE, Source
from ls_tempura.web.api.tables import listing, marks_as_json, page, selected
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import field, json_body, optional, required, strings

bp = Blueprint("review", __name__)

_FLAG_FILTERS = ("id", "kind", "label", "suggestion", "template")
_EVIDENCE = ("agreeing", "disagreeing", "nearest", "with_label", "with_suggestion")
_MEMBER_FIELDS = ["id", "text", "label", "suggestion", "action"]
_ACTION_FIELDS = ["id", "kind", "reviewer", "at", "summary", "undone", "state", "undone_by", "failure", "annotators"]


@bp.get("/flags")
def flags(slug: str) -> Response:
    snapshot = source_named(slug).ready()
    return listing(_flags(snapshot), complete=partial(_completed, snapshot))


@bp.get("/status")
def status(slug: str) -> dict[str, Any]:
    found = source_named(slug).ready().status
    return asdict(found) | {"lines": found.lines}


@bp.get("/flags/facets")
def facets(slug: str) -> dict[str, Any]:
    snapshot = source_named(slug).ready()
    return browsing.facets(snapshot.analysis, _queue(snapshot))


@bp.get("/evidence")
def evidence(slug: str) -> dict[str, Any]:
    live, id = source_named(slug), required("id")
    snapshot = live.ready()
    found = snapshot.analysis.evidence(id)
    return {
        "reason": found.reason,
        "marks": marks_as_json(found.marks),
        **{name: page(snapshot.amend(getattr(found, name))) for name in _EVIDENCE},
        "votes": [vote._asdict() for vote in snapshot.votes(id)],
        "url": live.origin.task_url(id),
    }


@bp.post("/answers")
def answers(slug: str) -> dict[str, Any]:
    """What became of the queries that a page lists, with the `flag` of those that its filters still select."""
    live, ids = source_named(slug), strings("ids")
    live.hasten()  # a page asks when the journal has changed, which another process may have done
    snapshot, actions = live.ready(), {action.id: action for action in live.source.actions()}
    table = snapshot.analysis.corpus.table
    queries = snapshot.amend(table.loc[table["id"].isin(ids), ["id", "label"]])
    flagged = {flag["id"]: flag for flag in to_records(_completed(snapshot, _flags(snapshot, ids)))}
    latest = {choice.id: action for action in reversed(actions.values()) for choice in action.choices}

    def row(id: str, label: str, number: int) -> dict[str, Any]:
        action, last = actions.get(number), latest.get(id)
        answer = action and {"action": number, "kind": action.kind, "reviewer": action.reviewer, "label": label}
        return {
            "id": id,
            "flag": flagged.get(id),
            "answer": None if action and action.undone else answer,
            "undone_by": last.undone_by if last and last.undone else None,
        }

    return {"rows": [row(*query) for query in queries.itertuples(index=False)], "pending": len(snapshot.pending)}


@bp.put("/cursor")
def cursor(slug: str) -> dict[str, Any]:
    id, others = sources().cursors.move(source_named(slug).slug, field("browser", str), _reviewer(), strings("ids"))
    return {"id": id, "others": others}


@bp.post("/accept", defaults={"kind": "accept"})
@bp.post("/dismiss", defaults={"kind": "dismiss"})
@bp.post("/defer", defaults={"kind": "defer"})
def verdict(slug: str, kind: str) -> dict[str, Any]:
    return _record(slug, _verdict(kind, json_body()))


@bp.post("/label")
def label(slug: str) -> dict[str, Any]:
    """Label the `choices`, or the queries that pass the filters. A dry run says what would change."""
    choices, seen = _choices(json_body()) if "choices" in json_body() else (None, {})
    name, dry_run = field("label", str, "" if choices else ...), field("dry_run", bool, False)
    pattern, from_label, batch = (field(filter, str, None) for filter in ("pattern", "from", "batch"))
    ids = choices if choices is not None else field("ids", list, None) and strings("ids")
    new, reviewer = field("new", bool, False), _reviewer()

    def act(source: Source) -> Any:
        return source.label(
            name, ids, pattern, from_label, new, batch=batch, dry_run=dry_run, reviewer=reviewer, seen=seen
        )

    if not dry_run:
        return _record(slug, act)
    (live := source_named(slug)).ready()
    changed = act(live.source)
    changes = changed.value_counts(["label", "new_label"]).reset_index(name="queries")
    return {"total": len(changed), "changes": to_records(changes), "rows": to_records(changed.head(SEEN_AT_ONCE))}


@bp.post("/submissions")
def submit(slug: str) -> dict[str, Any]:
    """Queue verdicts and undos in order, and give the receipts of those that have ended."""
    live = source_named(slug)
    live.ready()
    browser, sent = field("browser", str), [_submission(live, body) for body in field("submissions", list)]
    ended = {one.key: sources().submissions.submit(live, browser, one) for one in sent}
    return {"receipts": {key: _receipt_as_json(live, one) for key, one in ended.items() if one}}


@bp.post("/findings/dismiss")
def dismiss_finding(slug: str) -> dict[str, Any]:
    table = open_findings(source_named(slug), sources().jobs)[0]
    if (found := table[table["id"] == field("finding", str)]).empty:
        abort(400, "That finding no longer holds, or someone has dismissed it.")
    return _record(slug, lambda source: source.dismiss_finding(found.iloc[0], _reviewer()))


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
    table = pd.DataFrame(map(_as_json, actions), columns=[*_ACTION_FIELDS, "choices", "missed", "detail"])
    searched = pd.Series(["\n".join([action.summary, *action.texts]) for action in actions], dtype="str")
    return listing(table, "id", "kind", "reviewer", "state", searched=searched)


@bp.errorhandler(ActionError)
def stopped_short(error: ActionError) -> tuple[dict[str, Any], int]:
    return {"error": str(error), "action": _as_json(error.action)}, 400


def _queue(snapshot: Snapshot) -> pd.DataFrame:
    match optional("queue", ""):
        case "":
            return snapshot.flags(optional("all", False), optional("deferred", False))
        case "whole":
            return snapshot.unanswered
        case "audit":
            return snapshot.audit()
    raise BadRequest("The parameter `queue` must be whole or audit.")


def _flags(snapshot: Snapshot, ids: list[str] | None = None) -> pd.DataFrame:
    table = selected(_queue(snapshot), _FLAG_FILTERS)
    table = table if ids is None else table[table["id"].isin(ids)]
    if annotator := optional("annotator", ""):
        table = snapshot.by_annotator(table, annotator)
    if _by_item():  # each is shown by its first flag in the source, which a new analysis does not change
        firsts = table.iloc[np.lexsort((table.index, table["kind"] == ""))].drop_duplicates("item")
        table = firsts.iloc[pd.Index(firsts["item"]).get_indexer(pd.Index(table["item"].unique()))]
    return browsing.grouped(table) if optional("grouped", False) else table


def _by_item() -> bool:
    """An audit asks about single queries, or it would not be a fair sample."""
    return optional("items", False) and optional("queue", "") != "audit"


def _completed(snapshot: Snapshot, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that are sent, with a reason each and, for items, the `members` that one answer settles."""
    if "format" not in request.args:
        rows = rows.assign(**results_of(snapshot.analysis).explained(rows)[["template", "reason", "summary"]])
    if not _by_item():
        return rows
    members: dict[str, list[dict[str, Any]]] = {}
    if len(shared := rows["item"][rows["queries"] > 1]):
        queue = snapshot.flags(deferred=True) if optional("deferred", False) else snapshot.unanswered
        for item, own in queue[queue["item"].isin(shared)].groupby("item"):
            members[str(item)] = to_records(own[_MEMBER_FIELDS])
    return rows.assign(members=pd.Series([members.get(item, []) for item in rows["item"]], rows.index, object))


def _record(slug: str, act: Callable[[Source], Action]) -> dict[str, Any]:
    with sources().submissions.direct():
        return _as_json(source_named(slug).record(act))


def _verdict(kind: str, body: Any) -> Callable[[Source], Action]:
    (choices, seen), reviewer, note = _choices(body), _reviewer(body), field("note", str, "", within=body)
    match kind:
        case "accept":
            return lambda source: source.accept(choices, reviewer=reviewer, seen=seen)
        case "label":
            new = field("new", bool, False, within=body)
            return lambda source: cast(Action, source.label("", choices, new=new, reviewer=reviewer, seen=seen))
        case "dismiss":
            return lambda source: source.dismiss(choices, reviewer, seen=seen)
        case "defer":
            return lambda source: source.defer(choices, note, reviewer, seen=seen)
    raise BadRequest("The field `kind` must be accept, label, dismiss, defer or undo.")


def _submission(live: LiveSource, body: Any) -> Submission:
    key, kind = field("key", str, within=body), field("kind", str, within=body)
    if kind != "undo":
        return Submission(key, _verdict(kind, body))
    of, after, by = field("of", str, "", within=body), field("after", str, "", within=body), _reviewer(body)
    number = None if of else field("action", int, within=body)

    def undo(source: Source) -> Action:
        if (before := receipt(live, after)) and before.error:
            raise TempuraError(f"{before.error} The undo after it was not tried.")
        wanted = made.action if (made := receipt(live, of)) else number
        action = next((action for action in source.actions() if action.id == wanted), None)
        if action is None or action.state == "failed":
            raise TempuraError("That verdict was not saved, so nothing was undone. History can undo earlier ones.")
        if action.undone:
            raise TempuraError(f"{action.undone_by} has already undone that. History can undo earlier actions.")
        return source.undo(action.id, by=by)

    return Submission(key, undo)


def _receipt_as_json(live: LiveSource, ended: Receipt) -> dict[str, Any]:
    return {"error": ended.error, "action": ended.action and _as_json(live.origin.store.action(ended.action))}


def _as_json(action: Action) -> dict[str, Any]:
    fields = {name: getattr(action, name) for name in _ACTION_FIELDS}
    made = set(action.choices)
    return fields | {
        "choices": [choice._asdict() for choice in action.choices],
        "missed": [choice._asdict() for choice in action.verdict.choices if choice not in made],
        "detail": action.verdict.detail,
    }


def _reviewer(body: Any = ...) -> str:
    return str(field("reviewer", str, "", within=body)).strip()


def _choices(body: Any) -> tuple[list[Choice], dict[str, int]]:
    """A body's choices, and the last action on each query that its reviewer knew of."""
    listed = field("choices", list, within=body)
    choices, actions = [_choice(one) for one in listed], (field("action", int, None, within=one) for one in listed)
    return choices, {choice.id: action for choice, action in zip(choices, actions, strict=True) if action is not None}


def _choice(body: Any) -> Choice:
    id, text, label = (field(name, str, within=body) for name in ("id", "text", "label"))
    return Choice(id, text, label, field("new_label", str, "", within=body))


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
