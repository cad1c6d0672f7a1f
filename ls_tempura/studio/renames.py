"""Noticing labels that were renamed in bulk, which moves no timestamp and sends no event.

A rename changes every annotation that has the label, so a few annotations of each label are watched as sentinels.
If a sentinel's label has changed while its timestamp has not, the label was renamed.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ls_tempura.studio.control import Control
from ls_tempura.studio.tasks import Task

Sentinels = dict[str, list[list[Any]]]
"""For each label cell, the task, id and time of some annotations that give it."""

PER_LABEL = 3
"""More than one, since any annotation may be edited or deleted between two checks."""


def pick_sentinels(tasks: Iterable[Task]) -> Sentinels:
    sentinels: Sentinels = defaultdict(list)
    for task in tasks:
        for answer in task.answers:
            if len(sentinels[answer.label]) < PER_LABEL:
                sentinels[answer.label].append([task.id, answer.id, answer.updated_at])
    return dict(sentinels)


def rewritten(sentinels: Sentinels, tasks: Mapping[str, Task]) -> dict[str, str]:
    """What each rewritten cell has become in these tasks."""
    return {
        cell: answer.label
        for cell, annotations in sentinels.items()
        for task, *annotation in annotations
        for answer in (tasks[task].answers if task in tasks else ())
        if [answer.id, answer.updated_at] == annotation and answer.label != cell
    }


def new_names(cells: Mapping[str, str], control: Control) -> dict[str, str]:
    """The new name of each label, from the rewritten cells in which it alone changed."""
    pairs = ((set(control.split(old)), set(control.split(new))) for old, new in cells.items())
    return {min(old - new): min(new - old) for old, new in pairs if len(old - new) == len(new - old) == 1}
