"""Bringing a project in line with an analysis, by writing only the difference."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from ls_tempura.progress import Progress
from ls_tempura.studio import columns, tabs
from ls_tempura.studio.backend import Backends
from ls_tempura.studio.columns import Writes
from ls_tempura.studio.predictions import PredictionChanges, Predictor
from ls_tempura.studio.project import NoColumnsError
from ls_tempura.studio.pull import TaskCache
from ls_tempura.studio.tabs import CONFLICTS, Tab, Tabs

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


class OvertakenError(Exception):
    """Raised by a push's `progress`, which is called between writes, to leave the rest for a later push."""


@dataclass
class Plan:
    """The writes of one push."""

    tabs: Tabs
    flags: Writes = field(default_factory=dict)
    groups: Writes = field(default_factory=dict)
    templates: Writes = field(default_factory=dict)
    predictions: PredictionChanges = field(default_factory=PredictionChanges)
    new_tabs: list[Tab] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        """One for each kind of write, so none when the project is up to date."""
        cells: Counter[str] = Counter()
        for (column, value), ids in (self.flags | self.groups | self.templates).items():
            cells[f"{'set' if value else 'blank'} the column {column} on"] += len(ids)
        predictions = {"add": len(self.predictions.add), "remove": len(self.predictions.remove)}
        return [
            *(f"{change} {counted(count, 'task')}" for change, count in cells.items()),
            *(f"{change} {counted(n, 'prediction')} of ours" for change, n in predictions.items() if n),
            *(f'add the tab "{tab.title}"' for tab in self.new_tabs),
            *(f'remove our tab "{tab.title}"' for tab in self.tabs.retired),
        ]


def plan_push(
    mirror: TaskCache,
    analysis: "Analysis",
    ours: Tabs,
    backends: Backends,
    *,
    rebuild: bool,
    prelabel: bool,
    alongside: bool,
) -> Plan:
    tasks, predictor = mirror.tasks, Predictor.of(mirror.control, analysis.flags())
    plan = Plan(ours, flags=columns.difference(columns.flag_cells(tasks.values(), predictor)))
    if ours.guest:
        ours.share(analysis.templates()["template"])
    if ours.guest and not rebuild:
        plan.notes.append("Another installation of ls-tempura chose this project's tabs. `sync --rebuild` takes over.")
    else:
        if any(map(predictor.flag, tasks.values())):  # a tab cannot filter on a column that no task has
            ours.ensure("conflicts", CONFLICTS)
        members = columns.matcher(analysis)
        ours.follow(analysis.templates(), lambda template: len(members(template)), rebuild)
    plan.new_tabs = [tab for tab in ours.live if tab.view is None]
    plan.groups = columns.difference(columns.group_cells(tasks, analysis, ours))
    plan.templates = columns.difference(columns.template_cells(tasks, analysis, rebuild))

    if backends.ours and backends.others and backends.ours[0]["id"] < backends.others[0]["id"]:
        plan.notes.append(
            f"Label Studio asks only its first backend, which is ours. For {backends.others[0]['title']} to answer, "
            "delete ours under Settings > Model."
        )
    selected = backends.selected_version(mirror.details)
    if backends.others and not alongside:
        predictor, prelabel = Predictor(mirror.control, {}), False
        plan.notes.append(
            f"The project has another ML backend ({backends.others[0]['title']}), so suggestions are not pushed as "
            "predictions. `sync --alongside` pushes them."
        )
    elif selected:
        plan.notes.append(
            f"The project shows annotators the predictions of {selected!r}, not ours. That is chosen under "
            "Settings > Annotation > Use predictions to prelabel tasks."
        )
    plan.predictions = PredictionChanges.of(tasks.values(), predictor, prelabel)
    return plan


def plan_tab(mirror: TaskCache, analysis: "Analysis", ours: Tabs) -> Plan:
    """Only the tabs that are missing, and the column that they filter on."""
    groups = columns.difference(columns.group_cells(mirror.tasks, analysis, ours))
    missing = [tab for tab in ours.live if tab.view is None and tab.kind != "conflicts"]
    return Plan(ours, groups=groups, new_tabs=missing)


def carry_out(plan: Plan, mirror: TaskCache, save_tabs: Callable[[], None], progress: Progress) -> None:
    """Flags come first. A tab is made only after the column that it filters on, and is saved at once."""
    project = mirror.project

    def add_tabs(*kinds: str) -> None:
        for tab in plan.new_tabs:
            if tab.kind in kinds:
                tab.view = tabs.create(project, tab, mirror.control)
                save_tabs()

    @cache
    def write_predictions() -> None:
        if refused := plan.predictions.write(project, progress):
            plan.notes.append(f"Label Studio refused {counted(refused, 'prediction')}. The flags are unaffected.")

    for tab in plan.tabs.retired:
        if tab.view:
            project.studio.delete(f"dm/views/{tab.view}/")
    save_tabs()
    try:
        write_columns(plan.flags, mirror, "Writing flags", progress)
        add_tabs("all", "conflicts")
        write_predictions()
        write_columns(plan.groups, mirror, "Filling tabs", progress)
        add_tabs("template", "pattern", "cluster")
        write_columns(plan.templates, mirror, "Writing templates", progress)
    except NoColumnsError as error:
        plan.flags, plan.groups, plan.templates, plan.new_tabs = {}, {}, {}, []
        plan.notes.append(str(error))
        write_predictions()


def write_columns(writes: Writes, mirror: TaskCache, stage: str, progress: Progress) -> None:
    done, total = 0, sum(map(len, writes.values()))
    for (column, value), ids in sorted(writes.items(), key=lambda write: -len(write[1])):
        mirror.set_column(column, value, ids)
        done += len(ids)
        progress(stage, done, total)


def relist_columns(mirror: TaskCache) -> None:
    """Deleting a task can drop a column from the Data Manager's list while other tasks still have it."""
    held = {column for task in mirror.tasks.values() for column in task.our_columns}
    if held and held - {column["id"] for column in mirror.project.columns()}:
        mirror.project.recount_columns()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
