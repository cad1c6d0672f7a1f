"""Taking our predictions and columns out of a project. None of it needs a usable config."""

from contextlib import suppress
from functools import partial

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress
from ls_tempura.retries import retrying
from ls_tempura.studio.client import GoneError, StudioError
from ls_tempura.studio.predictions import PredictionChanges
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import OUR_COLUMNS, VERSION, our_columns

PURGED_A_MINUTE = 400


def remove_predictions(project: Project, progress: Progress) -> None:
    """One by one: deleting by version would lock the database, and can clear the project's model version."""
    ours = [prediction["id"] for prediction in project.predictions() if prediction["model_version"] == VERSION]
    PredictionChanges(remove=ours).write(project, progress)


def clear_columns(project: Project, purge: bool, progress: Progress) -> None:
    """Blank our columns, or with `purge` remove their keys. Running it again finishes what was cut short."""
    held = {task["id"]: our_columns(task["data"]) for task in project.tasks(include="id,data", progress=progress)}
    for done, column in enumerate(OUR_COLUMNS, 1):
        project.set_column(column, "", [id for id in held if held[id].get(column)])
        progress("Blanking our columns", done, len(OUR_COLUMNS))
    if purge:
        _purge(project, [id for id in held if held[id]], progress)


def _purge(project: Project, ids: list[int], progress: Progress) -> None:
    stage = f"Removing our keys from {len(ids):,} tasks (about {max(1, round(len(ids) / PURGED_A_MINUTE))} min)"
    refused = []
    for done, id in enumerate(ids):
        progress(stage, done, len(ids))
        try:
            retrying(partial(_remove_keys, project, id), idempotent=False)
        except StudioError as error:
            if error.status != 400:
                raise
            refused.append(id)
    if any(column["id"] in OUR_COLUMNS for column in project.columns()):
        project.recount_columns()
    if refused:
        raise TempuraError(
            f"Our blank keys remain on {len(refused):,} tasks, such as {refused[0]}, whose data does not fit the "
            "config. Correct those tasks, and purge again."
        )


def _remove_keys(project: Project, id: int) -> None:
    """The write replaces all of a task's data, so the data is read just before it."""
    for task in project.tasks_by_id([id], include="id,data"):
        data = {key: value for key, value in task["data"].items() if key not in OUR_COLUMNS}
        with suppress(GoneError):
            project.studio.patch(f"tasks/{id}/", {"data": data})
