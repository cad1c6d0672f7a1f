"""Label Studio's ML backend protocol. Nothing here waits for an analysis or calls Label Studio."""

import re
from typing import Any

from flask import Blueprint, abort

from ls_tempura.studio.tasks import VERSION
from ls_tempura.web.access import require_backend_access
from ls_tempura.web.context import sources
from ls_tempura.web.requests import json_body

bp = Blueprint("backend", __name__)


@bp.get("/health")
def health() -> dict[str, Any]:
    require_backend_access()
    return {"status": "UP"}


@bp.post("/setup")
def setup() -> dict[str, Any]:
    """Sent before every /predict. Its address and token are ignored: we look at our own LABEL_STUDIO_URL."""
    require_backend_access()
    sources().adopt(_project_id(json_body().get("project")))
    return {"model_version": VERSION}


@bp.post("/predict")
def predict() -> dict[str, Any]:
    """A suggestion for each task, or [] to abstain."""
    require_backend_access()
    body = json_body()
    tasks = body.get("tasks")
    if not isinstance(tasks, list) or not all(map(_is_task, tasks)):
        abort(400, "`tasks` must be a list of tasks, each with its `id` and `data`.")
    live = sources().project(_project_id(body.get("project")))
    predictions = live.predict(tasks) if live else [None] * len(tasks)
    return {"results": [prediction or [] for prediction in predictions]}


@bp.post("/webhook")
def webhook() -> dict[str, Any]:
    """Events come with no credentials, so they only trigger an early poll of a project that we follow."""
    body = json_body()
    project = body.get("project")
    number = project.get("id") if isinstance(project, dict) else project
    if body.get("action") == "START_TRAINING":
        require_backend_access()
        sources().adopt(_project_id(number)).refresh()
    elif isinstance(number, int) and (live := sources().project(number)):
        live.hasten()
    return {}


def _project_id(project: Any) -> int:
    """Label Studio names a project as `id.creation-time`."""
    named = re.fullmatch(r"([0-9]{1,12})(\.[0-9]+)?", str(project))
    return int(named[1]) if named else abort(400, "`project` must be a project's id.")


def _is_task(task: Any) -> bool:
    return isinstance(task, dict) and "id" in task and isinstance(task.get("data"), dict)
