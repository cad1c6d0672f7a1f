"""The sources, and how their analyses are getting on."""

from typing import Any

from flask import Blueprint

from ls_tempura.web.context import source_named, sources
from ls_tempura.workspace.live import LiveSource
from ls_tempura.workspace.sources import ProjectSource

bp = Blueprint("sources", __name__)

_ACTIVITIES = {"loading": "Starting", "refreshing": "Refreshing", "ready": "Up to date", "failed": "Failed; will retry"}


@bp.get("")
def index() -> dict[str, Any]:
    return {"sources": [describe(live) for live in sources().all()]}


@bp.get("/<slug>")
def status(slug: str) -> dict[str, Any]:
    return describe(source_named(slug))


@bp.post("/<slug>/refresh")
def refresh(slug: str) -> tuple[dict[str, Any], int]:
    live = source_named(slug)
    live.refresh()
    return describe(live), 202


@bp.get("/<slug>/labels")
def labels(slug: str) -> dict[str, Any]:
    snapshot = source_named(slug).ready()
    return {"labels": snapshot.labels, "separator": snapshot.analysis.corpus.label_sep}


def describe(live: LiveSource) -> dict[str, Any]:
    state, step, snapshot = live.state, live.step, live.snapshot
    return {
        "id": live.slug,
        "title": live.title,
        "url": live.source.url if isinstance(live.source, ProjectSource) else "",
        "state": state,
        "activity": step.stage if step else _ACTIVITIES[state],
        "progress": step._asdict() if step else None,
        "error": live.error,
        "notes": live.notes,
        "version": snapshot.version if snapshot else 0,
        "counts": snapshot.counts if snapshot else None,
        "model": snapshot.analysis.model if snapshot else "",
    }
