"""The sources: adding and removing them, and how their analyses are getting on."""

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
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
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.preview import preview
from ls_tempura.sources.strays import Stray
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
    return describe(sources().add_file(*upload(), _read_options())), 201


@bp.post("/files/preview")
def preview_file() -> dict[str, Any]:
    return asdict(sources().preview(*upload(), _read_options()))


@bp.post("/sources/<slug>/columns/preview")
def preview_columns(slug: str) -> dict[str, Any]:
    origin = sources().upload_of(source_named(slug))
    return asdict(preview(origin.path, replace(origin.settings.read, **_read_options())))


@bp.put("/sources/<slug>/columns")
def change_columns(slug: str) -> tuple[dict[str, Any], int]:
    return describe(sources().read_again(source_named(slug), _read_options())), 202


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
    live = source_named(slug)
    controls = live.origin.controls()
    in_use = live.origin.scope()["label_column"] if controls and live.snapshot else ""
    return {"control": live.origin.control or in_use, "controls": controls}


@bp.put("/sources/<slug>/control")
def pick_control(slug: str) -> tuple[dict[str, Any], int]:
    source_named(slug).origin.pick_control(field("control", str))
    return refresh(slug)


@bp.get("/sources/<slug>/strays")
def strays(slug: str) -> dict[str, Any]:
    """The other files under which verdicts on this one's queries are stored. No path is given away."""
    rows = []
    for id, (path, actions) in _strays(source_named(slug)).items():
        titles = [sources().title(live) for live in sources().following(path)]
        rows.append({"id": id, "title": [*titles, path.name][0], "actions": actions, "followed": bool(titles)})
    return {"strays": rows}


@bp.post("/sources/<slug>/strays")
def take_over(slug: str) -> tuple[dict[str, Any], int]:
    live = source_named(slug)
    stray = _strays(live).get(field("id", str)) or abort(400, "Those verdicts are no longer there. Reload the page.")
    live.source.take_over(stray.path)
    for former in sources().following(stray.path):
        former.refresh()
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
    live, type, content = source_named(slug), optional("type", ""), io.BytesIO()
    source, suffix = live.source, live.origin.suffix if isinstance(live.origin, FileOrigin) else ".csv"
    if type not in ("", "csv", "jsonl", "xlsx", "json", "tasks"):
        abort(400, "The parameter `type` must be csv, jsonl, xlsx, json or tasks.")
    notes = source.export(content, format=type or exporting.SAME)
    name = Path("corrected" if source.url else source.title)
    name = name if name.suffix.lower() == suffix else Path(f"{name}{suffix}")
    response = download(f"{name.stem}.{type.replace('tasks', 'json')}" if type else name.name, content.getvalue())
    with_paths = [stray.note(source.name) for stray in _strays(live).values()]
    instead = "Verdicts that are stored for another file were left out. Take them over first."
    response.headers["Tempura-Notes"] = _as_header([instead if note in with_paths else note for note in notes])
    return response


def _read_options() -> dict[str, str]:
    """Those that the form has. An empty one goes back to the usual names."""
    return {one.name: request.form[one.name] for one in fields(ReadOptions) if one.name in request.form}


def _strays(live: LiveSource) -> dict[str, Stray]:
    found = live.origin.strays() if isinstance(live.origin, FileOrigin) else []
    return {_digest(stray.path): stray for stray in found}


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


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
        "title": sources().title(live),
        "url": live.source.url,
        "is_upload": sources().is_upload(live),
        "state": state,
        "activity": step.stage if step else _ACTIVITIES[state],
        "progress": step._asdict() if step else None,
        "error": error,
        "needs_control": live.needs_control and not step,
        "notes": [*live.notes, *(skip_notes(snapshot.analysis.corpus.skipped) if snapshot else ())],
        "language_note": snapshot.analysis.language_note if snapshot else "",
        "version": snapshot.version if snapshot else 0,
        "pending": len(snapshot.pending) if snapshot else 0,
        "journal": _digest(live.origin.store.revision()) if snapshot else "",
        "counts": snapshot.counts if snapshot else None,
        "model": snapshot.analysis.model if snapshot else "",
        "has_model": bool(snapshot and snapshot.analysis.corpus.model),
        "has_dates": bool(snapshot and snapshot.analysis.corpus.table["date"].notna().any()),
    }
