"""Writing our columns into tasks' data, by the best call that the server has."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.retries import retrying
from ls_tempura.studio.client import UNKNOWN_ACTION, GoneError, Json, StudioError
from ls_tempura.studio.project import Project, batches, where
from ls_tempura.studio.tasks import OurColumns, own_data

log = logging.getLogger(__name__)

BATCH = 500
"""The most tasks that one write names, which keeps the database free for annotators."""
JOB_PAUSES = (0.5,) * 10 + (5.0,) * 120
"""Seconds between looks at a background job: ten minutes in all."""


class NoColumnsError(TempuraError):
    """The server lacks or forbids every call that writes a column."""


class Cell(NamedTuple):
    """A value for a column of some tasks, which get it in one call."""

    column: str
    value: str
    ids: Sequence[str]


class ColumnWriter:
    def __init__(self, project: Project) -> None:
        self._project, self._studio = project, project.studio
        self._has_endpoint = True  # until the server says otherwise

    def write(self, cells: Iterable[Cell]) -> Iterator[list[Cell]]:
        """Write column by column, and yield the cells of each call once they are saved."""
        by_column: dict[str, list[Cell]] = {}
        for cell in cells:
            by_column.setdefault(cell.column, []).extend(cell._replace(ids=ids) for ids in batches(cell.ids, BATCH))
        for left in by_column.values():
            while left and self._has_endpoint and self._set_values(batch := next(_packed(left))):
                yield batch
                left = left[len(batch) :]
            by_value: dict[str, list[Cell]] = {}
            for cell in left:
                by_value.setdefault(cell.value, []).append(cell)
            for same in sorted(by_value.values(), key=len, reverse=True):
                for batch in _packed(same):
                    self._set_value(batch[0].column, batch[0].value, {int(id) for cell in batch for id in cell.ids})
                    yield batch

    def replace_keys(self, id: int, columns: OurColumns) -> None:
        """Give a task exactly these keys of ours, in this order. That takes a PATCH of all its data."""

        def read_and_write() -> None:
            for task in self._project.tasks_by_id([id], include="id,data"):
                with suppress(GoneError):
                    self._studio.patch(f"tasks/{id}/", {"data": own_data(task["data"]) | columns})

        retrying(read_and_write, idempotent=False)

    def _set_values(self, cells: list[Cell]) -> bool:
        """Use the endpoint of releases after 1.23, which takes a value for each task. Returns whether it is there."""
        values = {id: cell.value for cell in cells for id in cell.ids}
        body = {"column_name": cells[0].column, "value_type": "String", "values": values}
        try:
            self._studio.post(f"projects/{self._project.id}/tasks/data-column/", body, idempotent=True)
        except StudioError as error:
            if error.status not in (403, 404, 405):
                raise
            self._has_endpoint = False
        return self._has_endpoint

    def _set_value(self, column: str, value: str, ids: set[int]) -> None:
        """Use the Data Manager's action. `ids` is never empty, which would mean every task."""
        selection = {"all": False, "included": sorted(ids)}
        body = {"selectedItems": selection, "value_name": column, "value_type": "String", "value": value}
        try:
            answer = self._studio.post(
                "dm/actions/", body, idempotent=True, project=self._project.id, id="add_data_field"
            )
        except StudioError as error:
            if error.status != 403 and UNKNOWN_ACTION not in str(error):
                raise
            raise NoColumnsError(
                "This Label Studio lacks or forbids the add_data_field action (Add or Update Columns), so no columns "
                "or tabs are added. Find the flags on the site, or with `ls-tempura flags`."
            ) from None
        if answer and answer.get("async"):
            self._await_job(column, value, ids, is_new=answer.get("column_operation") == "add")

    def _await_job(self, column: str, value: str, ids: set[int], is_new: bool) -> None:
        """A job that adds a column writes null into all other tasks, and so would overwrite our next calls."""

        def is_due(task: Json) -> bool:
            if task["id"] in ids:
                return bool(task["data"].get(column) != value)
            return is_new and column not in task["data"]

        log.warning("Label Studio writes the column %s in the background. Waiting for that.", column)
        reached = [task["id"] for task in self._project.tasks(include="id")] if is_new else ids
        first, last = min(reached, default=0), max(reached, default=0)
        for pause in JOB_PAUSES:
            rest = self._project.tasks(
                where("id", "greater", first - 1), where("id", "less", last + 1), include="id,data"
            )
            if not (due := next(filter(is_due, rest), None)):
                return
            first = due["id"]
            time.sleep(pause)
        raise TempuraError(
            f"Label Studio's background job has not written the column {column} in ten minutes. "
            "Check that its workers run, and try again when the job is done."
        )


def _packed(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Whole cells, in batches of at most `BATCH` tasks."""
    batch: list[Cell] = []
    size = 0
    for cell in cells:
        if size + len(cell.ids) > BATCH:
            yield batch
            batch, size = [], 0
        batch.append(cell)
        size += len(cell.ids)
    yield batch
