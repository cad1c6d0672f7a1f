"""The sources: adding and removing them, and how their analyses are getting on."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import fields
from itertools import accumulate
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort, request

from ls_tempura.analysis import browsing
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.live.follower import LiveSource
from ls_tempura.sources import exporting
from ls_tempura.studio.client import Studio
from ls_tempura.studio.project import projects as studio_projects
from ls_tempura.web.api.tables import download, listing
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import field, optional, upload

bp = Blueprint("sources", __name__)

_ACTIVITIES = {"loading": "Starting", "refreshing": "Refreshing", "ready": "Up to date", "failed": "Failed; will retry"}


@bp.get("/sources")
def index() -> dict[str, Any]:
    return {"sources": [describe(live) for live in sources().all()]}


@bp.get("/projects")
def projects() -> Response:
    table = pd.DataFrame(studio_projects(Studio.from_environment()), columns=["title", "id", "task_number"])
    return listing(table.assign(followed=[bool(sources().project(id)) for id in table["id"]]))


@bp.post("/projects")
def add_project() -> tuple[dict[str, Any], int]:
    return describe(sources().add_project(field("id", int))), 201


@bp.post("/files")
def add_file() -> tuple[dict[str, Any], int]:
    named = {one.name: request.form[one.name] for one in fields(ReadOptions) if request.form.get(one.name)}
    return describe(sources().add_file(*upload(), named)), 201


@bp.get("/sources/<slug>")
def status(slug: str) -> dict[str, Any]:
    sources().jobs.anticipate(live := source_named(slug), live.snapshot)
    live.expect_verdicts()
    return describe(live)


@bp.delete("/sources/<slug>")
def remove(slug: str) -> dict[str, Any]:
    sources().drop(source_named(slug))
    return index()


@bp.post("/sources/<slug>/refresh")
def refresh(slug: str) -> tuple[dict[str, Any], int]:
    live = source_named(slug)
    live.refresh()
    return describe(live), 202


@bp.get("/sources/<slug>/control")
def control(slug: str) -> dict[str, Any]:
    source = source_named(slug).origin
    return {"control": source.control, "controls": source.controls()}


@bp.put("/sources/<slug>/control")
def pick_control(slug: str) -> tuple[dict[str, Any], int]:
    source_named(slug).origin.pick_control(field("control", str))
    return refresh(slug)


@bp.get("/sources/<slug>/labels")
def labels(slug: str) -> dict[str, Any]:
    snapshot = source_named(slug).ready()
    return {"labels": snapshot.labels, "separator": snapshot.analysis.corpus.label_sep}


@bp.get("/sources/<slug>/labels/counts")
def label_counts(slug: str) -> Response:
    table = browsing.labels(source_named(slug).ready().analysis)
    return listing(table, beside={"largest": int(table["coverage"].to_numpy().max(initial=0))})


@bp.get("/sources/<slug>/export")
def export(slug: str) -> Response:
    """An upload comes back in its own format and under its own name, unless a `type` is asked for."""
    source, type, content = source_named(slug).source, optional("type", ""), io.BytesIO()
    if type not in ("", "csv", "jsonl", "xlsx", "json", "tasks"):
        abort(400, "The parameter `type` must be csv, jsonl, xlsx, json or tasks.")
    notes = source.export(content, format=type or exporting.SAME)
    name = Path("corrected.csv" if source.url else source.title)
    response = download(f"{name.stem}.{type.replace('tasks', 'json')}" if type else name.name, content.getvalue())
    response.headers["Tempura-Notes"] = _as_header(notes)
    return response


def _as_header(notes: Sequence[str]) -> str:
    """A JSON list of as many notes as fit in the 4 KB that proxies allow for all headers."""
    fitting = sum(size <= 3000 for size in accumulate(len(json.dumps(note)) + 2 for note in notes))
    more = f"There are {len(notes) - fitting:,} more notes. `ls-tempura export` prints them all."
    return json.dumps([*notes[:fitting], *[more] * (fitting < len(notes))])


def describe(live: LiveSource) -> dict[str, Any]:
    step, snapshot = live.step, live.snapshot
    state, error = ("loading", "") if live.needs_control else (live.state, live.error)  # a page can pick one
    return {
        "id": live.slug,
        "title": live.title,
        "url": live.source.url,
        "state": state,
        "activity": step.stage if step else _ACTIVITIES[state],
        "progress": step._asdict() if step else None,
        "error": error,
        "needs_control": live.needs_control and not step,
        "notes": [*live.notes, *(skip_notes(snapshot.analysis.corpus.skipped) if snapshot else ())],
        "version": snapshot.version if snapshot else 0,
        "pending": len(snapshot.pending) if snapshot else 0,
        "journal": hashlib.sha256(repr(live.origin.store.revision()).encode()).hexdigest()[:8] if snapshot else "",
        "counts": snapshot.counts if snapshot else None,
        "model": snapshot.analysis.model if snapshot else "",
        "has_model": bool(snapshot and snapshot.analysis.corpus.model),
        "has_dates": bool(snapshot and snapshot.analysis.corpus.table["date"].notna().any()),
    }
