"""The writes that bring a project in line with an analysis."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ls_tempura.inbox.prelabels import Prelabels
from ls_tempura.studio import columns, default_tabs
from ls_tempura.studio.backend import Backends
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.duplicates import Duplicates, group_duplicates
from ls_tempura.studio.predictions import PredictionChanges, Predictor
from ls_tempura.studio.tabs import CONFLICTS, Tab, Tabs
from ls_tempura.studio.tasks import VERSION, Task
from ls_tempura.studio.writer import Cell

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


@dataclass(frozen=True, repr=False)
class SyncResult:
    """What a sync wrote, or would write in a dry run."""

    lines: list[str]
    """One for each kind of write, so none when the project is up to date."""
    notes: list[str]
    dry_run: bool = False

    def __repr__(self) -> str:
        heading = ("Would write:" if self.dry_run else "Written:") if self.lines else "Nothing to write."
        return "\n".join([heading, *(f"  {line}" for line in self.lines), *self.notes])


@dataclass
class Plan:
    """Writes that are due. A push lists those that it has made in the same form."""

    unequal: list[Duplicates] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    predictions: PredictionChanges = field(default_factory=PredictionChanges)
    new_tabs: list[Tab] = field(default_factory=list)
    refiltered_tabs: list[Tab] = field(default_factory=list)
    restyled_tabs: list[Tab] = field(default_factory=list)
    retired_tabs: list[Tab] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def cells_of(self, *columns: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.column in columns]

    def result(self, dry_run: bool = False) -> SyncResult:
        tasks = Counter({"make our columns equal on the duplicates among": sum(len(g.tasks) for g in self.unequal)})
        for cell in self.cells:
            tasks[f"{'set' if cell.value else 'blank'} the column {cell.column} on"] += len(cell.ids)
        predictions = {"add": len(self.predictions.add), "remove": len(self.predictions.remove)}
        lines = [
            *(f"{change} {counted(n, 'task')}" for change, n in tasks.items() if n),
            *(f"{change} {counted(n, 'prediction')} of ours" for change, n in predictions.items() if n),
            *(f'add the tab "{tab}"' for tab in self.new_tabs),
            *(f'change which duplicates the tab "{tab}" hides' for tab in self.refiltered_tabs),
            *(f'update the columns of our tab "{tab}"' for tab in self.restyled_tabs),
            *(f'remove our tab "{tab}"' for tab in self.retired_tabs),
        ]
        return SyncResult(lines, list(dict.fromkeys(self.notes)), dry_run)


def plan_columns(tasks: Collection[Task], control: Control, analysis: "Analysis", tabs: Tabs, rebuild: bool) -> Plan:
    """Our columns and tabs. `tabs` is changed to those that the project should have."""
    groups, predictor = group_duplicates(tasks), Predictor.of(control, analysis.flags(all=True))
    notes = []
    if tabs.guest:
        tabs.share(analysis.templates()["template"])
    if tabs.guest and not rebuild:
        notes.append("Another installation of ls-tempura chose this project's tabs. `sync --rebuild` takes over.")
    else:
        if any(map(predictor.flag, tasks)):  # a tab cannot filter on a column that no task has
            tabs.ensure("conflicts", CONFLICTS)
        members, ids = columns.matcher(analysis), analysis.corpus.table["id"]
        flagged = set(ids.index[ids.isin(predictor.flags)])
        best = default_tabs.candidates(analysis.templates()["template"], analysis.keywords, members, flagged)
        tabs.follow(best, lambda template: len(members(template)), rebuild)
    return Plan(
        unequal=[group for group in groups if not group.are_equal],
        cells=[
            *columns.flag_cells(groups, predictor),
            *columns.group_cells(groups, analysis, tabs),
            *columns.template_cells(groups, analysis, rebuild),
        ],
        new_tabs=[tab for tab in tabs.live if tab.view is None],
        refiltered_tabs=tabs.hide(columns.unflagged_duplicates(groups, predictor)),
        restyled_tabs=tabs.outdated,
        retired_tabs=tabs.retired,
        notes=notes,
    )


def plan_tab(tasks: Collection[Task], analysis: "Analysis", tabs: Tabs) -> Plan:
    """Only the tabs that are missing, and the column that they filter on."""
    groups = group_duplicates(tasks)
    return Plan(
        unequal=[group for group in groups if not group.are_equal],
        cells=columns.group_cells(groups, analysis, tabs),
        new_tabs=[tab for tab in tabs.live if tab.view is None and tab.kind != "conflicts"],
    )


def plan_label_next(tasks: Collection[Task], ids: list[str], tabs: Tabs) -> Plan:
    """The ranks and the tab of the tasks to label next, and the removal of our predictions on them."""
    groups = group_duplicates(tasks)
    return Plan(
        unequal=[group for group in groups if not group.are_equal],
        cells=columns.rank_cells(groups, ids),
        predictions=PredictionChanges(remove=[p.id for task in tasks if task.id in ids for p in task.our_predictions]),
        new_tabs=[tab for tab in tabs.live if tab.view is None and tab.kind in ("all", "next")],
        retired_tabs=tabs.retired,
    )


def prediction_notes(backends: Backends, details: Json, withheld: bool, prelabels: Prelabels | None) -> list[str]:
    """Why annotators may not see our predictions, or those of the user's own model."""
    notes = []
    if backends.ours and backends.others and backends.ours[0]["id"] < backends.others[0]["id"]:
        notes.append(
            f"Label Studio asks only its first backend, which is ours. For {backends.others[0]['title']} to answer, "
            "delete ours under Settings > Model."
        )
    if withheld:
        notes.append(
            f"The project has another ML backend ({backends.others[0]['title']}), so suggestions are not pushed as "
            "predictions. `sync --alongside` pushes them."
        )
    elif selected := backends.selected_version(details):
        notes.append(
            f"The project shows annotators the predictions of {selected!r}, not ours. That is chosen under "
            "Settings > Annotation > Use predictions to prelabel tasks."
        )
    elif prelabels and selected == "":
        notes.append(
            "Pre-labels fill in a task that is opened from the Data Manager. For the label stream to show them too, "
            f"choose {VERSION!r} under Settings > Annotation > Use predictions to prelabel tasks."
        )
    return [*notes, prelabels.note] if prelabels and prelabels.note else notes


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
