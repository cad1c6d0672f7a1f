"""What our data columns should hold, as the difference from what they do hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from ls_tempura.errors import TempuraError
from ls_tempura.studio.predictions import Predictor, score_moved
from ls_tempura.studio.tabs import Tabs, read_groups, write_groups
from ls_tempura.studio.tasks import GROUPS, REASON, SCORE, TEMPLATE, Task

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis

Writes = dict[tuple[str, str], list[str]]
"""For a column and a value, the tasks that are to get it."""

Cell = tuple[Task, str, str]


def difference(cells: Iterable[Cell]) -> Writes:
    """A task that never had a column does not get an empty one."""
    writes = defaultdict(list)
    for task, column, value in cells:
        if task.our_columns.get(column, "") != value:
            writes[column, value].append(task.id)
    return dict(writes)


def flag_cells(tasks: Iterable[Task], predictor: Predictor) -> Iterator[Cell]:
    for task in tasks:
        flag, score = predictor.flag(task), task.our_columns.get(SCORE, "")
        if flag is None:
            score = ""
        elif score_moved(_number(score), flag.score):
            score = f"{flag.score:.2f}"
        yield task, SCORE, score
        yield task, REASON, flag.summary if flag else ""


def template_cells(tasks: Mapping[str, Task], analysis: "Analysis", rebuild: bool) -> Iterator[Cell]:
    """A task keeps its template while it matches, so that users' own filters keep working."""
    own, members = analysis.own_templates().tolist(), matcher(analysis)
    for row, task in _analysed(tasks, analysis):
        held = task.our_columns.get(TEMPLATE, "")
        keep = held == own[row] or (held and not rebuild and row in members(held))
        yield task, TEMPLATE, held if keep else own[row]


def group_cells(tasks: Mapping[str, Task], analysis: "Analysis", tabs: Tabs) -> Iterator[Cell]:
    def in_cluster(*path: str) -> Iterable[int]:
        return analysis.cluster(*path).rows

    members, others = matcher(analysis), tabs.other_groups
    rows = {
        tab.group: _rows(in_cluster, *tab.members) if tab.kind == "cluster" else members(*tab.members)
        for tab in tabs.live
        if tab.members
    }
    for row, task in _analysed(tasks, analysis):
        kept = (read_groups(task.our_columns.get(GROUPS, "")) & others) - rows.keys()
        yield task, GROUPS, write_groups(kept | {group for group in rows if row in rows[group]})


def matcher(analysis: "Analysis") -> Callable[[str], set[int]]:
    return cache(lambda pattern: _rows(analysis.rows, pattern))


def _rows(find: Callable[..., Iterable[int]], *arguments: str) -> set[int]:
    """What was valid when it was pushed may name a slot or a cluster that is gone, and then has no queries."""
    try:
        return set(map(int, find(*arguments)))
    except TempuraError:
        return set()


def _analysed(tasks: Mapping[str, Task], analysis: "Analysis") -> Iterator[tuple[int, Task]]:
    """The tasks whose text is still the one that was analysed, with their rows."""
    table = analysis.corpus.table
    for row, (id, text) in enumerate(zip(table["id"].tolist(), table["text"].tolist(), strict=True)):
        if id in tasks and tasks[id].text == text:
            yield row, tasks[id]


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
