"""Making a file's fixes again on the rows of one text.

Rows move, and an export may have written some of the fixes already. So what the file holds is told from its labels.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ls_tempura.review.actions import Action
from ls_tempura.review.verdicts import Choice, Restore


class Row(NamedTuple):
    id: str
    label: str
    agreed: bool
    """Whether all its annotators give that label."""


class Step(NamedTuple):
    """What one action does to the rows of one text."""

    action: int
    choices: list[Choice]
    reaches_all: bool
    """A fix changes every row with its old label. An undone fix and its undoing change one row for each choice."""


def steps_by_text(actions: Iterable[Action]) -> dict[str, list[Step]]:
    """Each text's steps, oldest first. They include the undone fixes that the file held."""
    steps: dict[str, dict[int, Step]] = {}

    def add(action: int, choice: Choice, reaches_all: bool) -> None:
        steps.setdefault(choice.text, {}).setdefault(action, Step(action, [], reaches_all)).choices.append(choice)

    for action in (action for action in actions if action.verdict.relabels):
        is_fix = not isinstance(action.verdict, Restore)
        for choice in action.choices:
            add(action.id, choice, is_fix)
            if not is_fix:
                add(action.verdict.detail, choice.reversed(), False)
    return {text: sorted(found.values()) for text, found in steps.items()}


def replay(steps: Sequence[Step], rows: Sequence[Row]) -> dict[str, dict[int, str]]:
    """For each row's id, the actions that change it, in order, with the label that each gives."""
    labels, changes = {row.id: row.label for row in rows}, {row.id: dict[int, str]() for row in rows}
    pending = steps[next((count for count in range(len(steps), 0, -1) if _holds(rows, steps[:count])), 0) :]
    shown = {row[:2] for row in rows if row.agreed}
    fixes = ((step.action, choice) for step in pending if step.reaches_all for choice in step.choices)
    held = {choice.id: action for action, choice in fixes if (choice.id, choice.new_label) in shown}
    for step in pending:
        new_labels = {choice.label: choice.new_label for choice in reversed(step.choices)}
        reached = [id for id in labels if labels[id] in new_labels and held.get(id, 0) < step.action]
        for id in reached if step.reaches_all else matched(step.choices, {id: labels[id] for id in reached}):
            labels[id] = changes[id][step.action] = new_labels[labels[id]]
    return changes


def matched(choices: Sequence[Choice], labels: dict[str, str]) -> dict[str, Choice]:
    """For each choice, the id of a row that has its label: its own row if that has, and else the last that is free."""
    found = {choice.id: choice for choice in choices if labels.get(choice.id) == choice.label}
    free: dict[str, list[str]] = {}
    for id in (id for id in labels if id not in found):
        free.setdefault(labels[id], []).append(id)
    moved = [choice for choice in choices if choice.id not in found]
    return found | {free[choice.label].pop(): choice for choice in moved if free.get(choice.label)}


def _holds(rows: Sequence[Row], steps: Sequence[Step]) -> bool:
    """Whether these steps can have led to the rows' labels, which is tested by taking them back one by one."""
    now, disputed = Counter(row.label for row in rows if row.agreed), {row.label for row in rows if not row.agreed}
    counts = now.copy()
    for step in reversed(steps):
        counts.subtract(choice.new_label for choice in step.choices)
        old = [choice.label for choice in step.choices]
        if min(counts.values()) < 0 or (step.reaches_all and any(counts[one] or one in disputed for one in old)):
            return False
        counts.update(old)
    is_swap = counts == now and all(step.reaches_all for step in steps)  # only the rows' ids can tell if it was made
    return not is_swap
