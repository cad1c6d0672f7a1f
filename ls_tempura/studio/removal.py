"""Taking our predictions and columns out of a project. None of it needs a usable config."""

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress
from ls_tempura.studio.client import StudioError
from ls_tempura.studio.duplicates import identity
from ls_tempura.studio.predictions import PredictionChanges
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import OUR_COLUMNS, VERSION, OurColumns, our_columns
from ls_tempura.studio.writer import Cell, ColumnWriter, NoColumnsError

PURGED_A_MINUTE = 400
"""Measured on SQLite, in a project of 10,000 tasks."""


def remove_predictions(project: Project, progress: Progress) -> None:
    """One by one: deleting by version would lock the database, and can clear the project's model version."""
    ours = [prediction["id"] for prediction in project.predictions() if prediction["model_version"] == VERSION]
    PredictionChanges(remove=ours).write(project, progress, PredictionChanges())


def clear_columns(project: Project, purge: bool, progress: Progress) -> None:
    """Blank our columns, which is quick, and with `purge` remove their keys. A second run finishes the first."""
    groups: dict[str, dict[str, OurColumns]] = {}  # duplicates stay together, so that they stay equal
    for task in project.tasks(include="id,data", progress=progress):
        groups.setdefault(identity(task["data"]), {})[str(task["id"])] = our_columns(task["data"])
    writer = ColumnWriter(project)
    cells = (Cell(c, "", [id for id in group if group[id].get(c)]) for c in OUR_COLUMNS for group in groups.values())
    try:
        for batch in writer.write(cell for cell in cells if cell.ids):
            progress("Blanking our columns", OUR_COLUMNS.index(batch[0].column), len(OUR_COLUMNS))
    except NoColumnsError:
        if not purge:
            raise TempuraError("This Label Studio forbids blanking a column. Disconnect without --no-purge.") from None
    due = (group for group in groups.values() if purge or len({tuple(held) for held in group.values()}) > 1)
    _remove_keys(project, writer, [int(id) for group in due for id in group if group[id]], progress)


def _remove_keys(project: Project, writer: ColumnWriter, ids: list[int], progress: Progress) -> None:
    stage = f"Removing our keys from {len(ids):,} tasks (about {max(1, round(len(ids) / PURGED_A_MINUTE))} min)"
    refused = []
    for done, id in enumerate(ids):
        progress(stage, done, len(ids))
        try:
            writer.replace_keys(id, {})
        except StudioError as error:
            if error.status != 400:
                raise
            refused.append(id)
    if any(column["id"] in OUR_COLUMNS for column in project.columns()):
        project.recount_columns()
    if refused:
        raise TempuraError(
            f"Our keys remain on {len(refused):,} tasks, such as {refused[0]}, whose data does not fit the config. "
            "Correct those tasks, and disconnect again."
        )
