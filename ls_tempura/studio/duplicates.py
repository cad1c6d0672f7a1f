"""Tasks whose own data are equal.

Label Studio's Remove Duplicated Tasks compares the JSON of all of a task's data. So duplicates always get the same
values in our columns, in the same call, and their keys stand in the same order.
"""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from ls_tempura.studio.client import Json
from ls_tempura.studio.tasks import FLAG, LABEL, REASON, SUGGESTION, OurColumns, Task, own_data

WITHHELD = "A duplicate still needs annotations, so the reason is on the review page only."
"""Stands in for a flag's reason, which would show annotators an answer."""
_STAND_INS = {REASON: WITHHELD, FLAG: WITHHELD, LABEL: "", SUGGESTION: ""}


@dataclass(frozen=True)
class Duplicates:
    """All the tasks that have the same data of their own. Most often that is one task."""

    tasks: list[Task]

    @property
    def ids(self) -> list[str]:
        return [task.id for task in self.tasks]

    @cached_property
    def columns(self) -> OurColumns:
        """What they all hold once they are equal: the columns of the task that has most."""
        columns = max(self.tasks, key=lambda task: len(task.our_columns)).our_columns.copy()
        if len(self.tasks) > 1:
            columns |= {column: self.shown(column, value) for column, value in columns.items() if value}
            if not self._all_hold(columns):  # a null cannot be copied
                columns = {column: value or "" for column, value in columns.items()}
        return columns

    @property
    def are_equal(self) -> bool:
        return len(self.tasks) == 1 or self._all_hold(self.columns)

    def held(self, column: str) -> str:
        return (self.columns if len(self.tasks) > 1 else self.tasks[0].our_columns).get(column) or ""

    def shown(self, column: str, value: str) -> str:
        """The value, unless it would show an answer to an annotator of one of these tasks."""
        return value if all(task.finished for task in self.tasks) else _STAND_INS.get(column, value)

    def _all_hold(self, columns: OurColumns) -> bool:
        return all(list(task.our_columns.items()) == list(columns.items()) for task in self.tasks)


def group_duplicates(tasks: Collection[Task]) -> list[Duplicates]:
    repeats = Counter(task.text for task in tasks)  # only these can be duplicates, and an identity is slow to make
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        groups.setdefault(identity(task.data) if repeats[task.text] > 1 else task.id, []).append(task)
    return [Duplicates(group) for group in groups.values()]


def identity(data: Json) -> str:
    """Equal for two tasks that would be duplicates without our columns."""
    return json.dumps(own_data(data))
