"""Carrying out a plan in short calls, between which it can be left for later."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from ls_tempura.progress import Progress
from ls_tempura.studio import tabs
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.duplicates import Duplicates, identity
from ls_tempura.studio.layouts import LAYOUT
from ls_tempura.studio.plan import Plan, counted
from ls_tempura.studio.predictions import PredictionChanges
from ls_tempura.studio.pull import TaskCache
from ls_tempura.studio.tabs import Tabs
from ls_tempura.studio.tasks import FLAG_COLUMNS, GROUPS, OUR_COLUMNS, RANK, TEMPLATE, our_columns, own_data
from ls_tempura.studio.writer import Cell, ColumnWriter, NoColumnsError


class OvertakenError(Exception):
    """Raised by a push's `progress`, which is called between writes, to leave the rest for a later push."""


@dataclass
class Push:
    """`lock` guards `cache`. It is held only to note a finished write there, so readers never wait for the server."""

    cache: TaskCache
    lock: AbstractContextManager[object]
    writer: ColumnWriter
    progress: Progress
    done: Plan = field(default_factory=Plan)

    def carry_out(self, plan: Plan, ours: Tabs, save_tabs: Callable[[], None]) -> None:
        """Flags come first. A tab is made only after the column that it filters on, and is saved at once."""
        project, suggested = self.cache.project, False

        def add_tabs(*kinds: str) -> None:
            for tab in plan.new_tabs:
                if tab.kind in kinds:
                    tab.view, tab.layout = tabs.create(project, tab, self.cache.control, ours.hiding), LAYOUT
                    save_tabs()
                    self.done.new_tabs.append(tab)

        for tab in plan.retired_tabs:
            if tab.view:
                project.studio.delete(f"dm/views/{tab.view}/")
            self.done.retired_tabs.append(tab)
        save_tabs()
        try:
            self._equalise(plan.unequal)
            self._write(plan.cells_of(*FLAG_COLUMNS), "Writing flags", self.done.cells)
            for tab in plan.refiltered_tabs:
                tabs.refilter(project, tab, ours.hiding)
                self.done.refiltered_tabs.append(tab)
            for tab in plan.restyled_tabs:
                tabs.restyle(project, tab, self.cache.control)
                tab.layout = LAYOUT
                save_tabs()
                self.done.restyled_tabs.append(tab)
            add_tabs("all", "conflicts")
            self.write_predictions(plan.predictions)
            suggested = True
            self._write(plan.cells_of(GROUPS, RANK), "Filling tabs", self.done.cells)
            add_tabs("template", "pattern", "cluster", "chosen", "next")
            self._write(plan.cells_of(TEMPLATE), "Writing templates", self.done.cells)
        except NoColumnsError as error:
            self.done.notes.append(str(error))
            if not suggested:
                self.write_predictions(plan.predictions)

    def write_predictions(self, changes: PredictionChanges) -> None:
        if refused := changes.write(self.cache.project, self.progress, self.done.predictions):
            self.done.notes.append(f"Label Studio refused {counted(refused, 'prediction')}. The flags are unaffected.")

    def relist_columns(self) -> None:
        """Deleting a task can drop a column from the Data Manager's list while other tasks still have it."""
        project, held = self.cache.project, {c for task in self.cache.tasks.values() for c in task.our_columns}
        if held and held - {column["id"] for column in project.columns()}:
            project.recount_columns()

    def _write(self, cells: Sequence[Cell], stage: str, written: list[Cell]) -> None:
        done, total = 0, sum(len(cell.ids) for cell in cells)
        for batch in self.writer.write(cells):
            with self.lock:
                for cell in batch:
                    self.cache.note_columns(cell.ids, {cell.column: cell.value})
            written += batch
            done += sum(len(cell.ids) for cell in batch)
            self.progress(stage, done, total)

    def _equalise(self, groups: Sequence[Duplicates]) -> None:
        """Copy our columns within each group, one key after another so that they are added in the same order."""
        stage, written = "Keeping duplicates equal", list[Cell]()
        for place in range(len(OUR_COLUMNS)):
            cells = [
                Cell(column, value or "", [task.id for task in group.tasks if task.our_columns.get(column) != value])
                for group in groups
                for column, value in list(group.columns.items())[place : place + 1]
            ]
            self._write([cell for cell in cells if cell.ids], stage, written)
        copied_to = {id for cell in written for id in cell.ids}
        tasks = self.cache.project.tasks_by_id([int(id) for group in groups for id in group.ids], include="id,data")
        data = {str(task["id"]): task["data"] for task in tasks}
        for done, group in enumerate(groups, 1):
            if self._reorder({id: data[id] for id in group.ids if id in data}) or copied_to.intersection(group.ids):
                self.done.unequal.append(group)
            self.progress(stage, done, len(groups))

    def _reorder(self, data: dict[str, Json]) -> bool:
        """Rewrite duplicates whose keys stand in different orders. Only the server knows, as PostgreSQL sorts them."""
        if len(set(map(identity, data.values()))) != 1:  # they were edited or deleted meanwhile
            return False
        differ = len(set(map(json.dumps, data.values()))) > 1
        columns = our_columns(next(iter(data.values())))
        misordered = [id for id, held in data.items() if list(held) != [*own_data(held), *columns]]
        for id in misordered if differ else ():
            try:
                self.writer.replace_keys(int(id), columns)
            except StudioError as error:
                if error.status != 400:
                    raise
                self.done.notes.append(
                    f"Task {id} does not fit the config, so Remove Duplicated Tasks may miss it. Correct it."
                )
                return False
        with self.lock:
            self.cache.note_columns(data, columns, replace=True)
        return differ
