"""A copy of a project's tasks that is kept current by reading only what changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ls_tempura.progress import Progress, silent
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import Control
from ls_tempura.studio.project import Project, where
from ls_tempura.studio.tasks import OurColumns, Task, read_predictions, read_task

SLOWEST_SAVE = timedelta(seconds=10)
"""A save can become visible this long after its timestamp."""

FULL_READ_EVERY = timedelta(hours=6)
"""A full read finds the changes that move no timestamp, such as a data column that someone set in bulk."""

TASK_SETTINGS = ("label_config", "maximum_annotations", "overlap_cohort_percentage", "skip_queue")
"""The settings that change what every task means, and move no timestamp."""

_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


class TaskCache:
    """Not thread-safe. `tasks` is replaced whole by a pull, so a failed one leaves the last copy."""

    control: Control

    def __init__(self, project: Project, find_control: Callable[[Json], Control]) -> None:
        self.project = project
        self.details: Json = {}
        self.tasks: dict[str, Task] = {}
        self.names: dict[str, str] = {}
        self.revision = 0
        """Grows when anything changes that is not ours."""
        self._find_control = find_control
        self._newest = self._settled = self._read_in_full = _NEVER
        self._totals: tuple[int, int] | None = None

    def pull(self, progress: Progress = silent, in_full: bool = False) -> bool:
        """Returns whether every task was read."""
        details = self.project.details()
        started = self.project.studio.clock
        control = self._find_control(details)
        totals = self.project.totals()
        remodelled = not self.details or control != self.control or self._differs(details, *TASK_SETTINGS)
        in_full = in_full or remodelled or started - self._read_in_full > FULL_READ_EVERY
        since = _NEVER if in_full else min(self._newest, self._settled)
        tasks = {} if in_full else dict(self.tasks)
        newest = self._newest
        changed = where("updated_at", "greater", since.strftime("%Y-%m-%dT%H:%M:%S.%fZ"), "Datetime")
        for task in self.project.tasks(changed, progress=progress if in_full else silent):
            tasks[str(task["id"])] = read_task(task, control)
            newest = max(newest, datetime.fromisoformat(task["updated_at"]))
        if len(tasks) != totals[0] or (totals != self._totals and not in_full):
            tasks = self._with_untimed_changes(tasks, control, totals)
        if tasks != self.tasks:
            self.names = self.project.user_names()
        self.revision += remodelled or tasks != self.tasks or self._differs(details, "model_version")
        self.details, self.control, self.tasks, self._totals = details, control, tasks, totals
        self._newest, self._settled = newest, started - SLOWEST_SAVE
        self._read_in_full = started if in_full else self._read_in_full
        return in_full

    def pull_tasks(self, ids: Iterable[str]) -> None:
        """Read again only these, such as the ones that were just fixed."""
        known = [int(id) for id in ids if id in self.tasks]
        tasks = self.tasks | {str(t["id"]): read_task(t, self.control) for t in self.project.tasks_by_id(known)}
        self.revision += tasks != self.tasks
        self.tasks = tasks

    def position(self) -> Json:
        """How far it has read, as JSON."""
        times = [time.isoformat() for time in (self._newest, self._settled, self._read_in_full)]
        return {"details": self.details, "names": self.names, "totals": self._totals, "times": times}

    def resume(self, tasks: Iterable[Task], position: Json) -> None:
        """Go on from another process's tasks and `position`."""
        self.details, self.names, self._totals = position["details"], position["names"], tuple(position["totals"])
        self.control, self.tasks = self._find_control(self.details), {task.id: task for task in tasks}
        self._newest, self._settled, self._read_in_full = map(datetime.fromisoformat, position["times"])

    def note_columns(self, ids: Iterable[str], columns: OurColumns, replace: bool = False) -> None:
        """Record what our columns hold after a write, which may move no timestamp. `replace` drops the others."""
        for id in ids:
            if task := self.tasks.get(id):
                if replace:
                    task.our_columns.clear()
                task.our_columns.update(columns)

    def _differs(self, details: Json, *keys: str) -> bool:
        return any(details.get(key) != self.details.get(key) for key in keys)

    def _with_untimed_changes(
        self, tasks: dict[str, Task], control: Control, totals: tuple[int, int]
    ) -> dict[str, Task]:
        """Deleted tasks, and predictions imported or deleted in bulk, show only in the totals."""
        if len(tasks) != totals[0]:
            ids = [task["id"] for task in self.project.tasks(include="id")]
            missed = self.project.tasks_by_id([id for id in ids if str(id) not in tasks])
            found = tasks | {str(task["id"]): read_task(task, control) for task in missed}
            tasks = {str(id): found[str(id)] for id in ids if str(id) in found}
        if sum(len(task.predictions) + len(task.our_predictions) for task in tasks.values()) != totals[1]:
            listed = defaultdict(list)
            for prediction in self.project.predictions():
                listed[str(prediction["task"])].append(prediction)
            for id, task in tasks.items():
                theirs, ours = read_predictions(listed[id], control)
                tasks[id] = replace(task, predictions=theirs, our_predictions=ours)
        return tasks
