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


class Relabelling(NamedTuple):
    """One step of a replay: what one action does to the rows of one text."""

    action: int
    choices: list[Choice]
    reaches_all: bool
    """A fix changes every row with its old label. An undone fix and its undoing change one row for each choice."""
    in_file: Sequence[str] = ()
    """For an undoing, the rows' labels at the time. While the file still has those, it does not hold this step."""


def steps_by_text(actions: Iterable[Action]) -> dict[str, list[Relabelling]]:
    """Each text's steps, oldest first. They include the undone fixes that the file held."""
    steps: dict[str, dict[int, Relabelling]] = {}

    def add(action: int, choice: Choice, reaches_all: bool, in_file: Sequence[str] = ()) -> None:
        step = steps.setdefault(choice.text, {}).setdefault(action, Relabelling(action, [], reaches_all, in_file))
        step.choices.append(choice)

    for action in (action for action in actions if action.verdict.relabels):
        for choice in action.choices:
            if isinstance(restore := action.verdict, Restore):
                add(restore.detail["action"], choice.reversed(), False)
                add(action.id, choice, False, restore.detail["in_file"][choice.text])
            else:
                add(action.id, choice, True)
    return {text: sorted(found.values()) for text, found in steps.items()}


def replay(steps: Sequence[Relabelling], rows: Sequence[Row]) -> tuple[dict[str, str], dict[int, list[str]]]:
    """Each row's label after the steps that the file does not hold yet, and the rows that each action changes."""
    labels, changed = {row.id: row.label for row in rows}, {}
    pending = steps[next((count for count in range(len(steps), 0, -1) if _holds(rows, steps[:count])), 0) :]
    # Where rows were added since an export, a fix's own row tells that it was written.
    shown = {row[:2] for row in rows if row.agreed} if all(step.reaches_all for step in pending) else set()
    held = {c.id: step.action for step in pending for c in step.choices if (c.id, c.new_label) in shown}
    for step in pending:
        new_labels = {choice.label: choice.new_label for choice in reversed(step.choices)}
        reached = {id: old for id, old in labels.items() if old in new_labels and held.get(id, 0) < step.action}
        changed[step.action] = list(reached if step.reaches_all else matched(step.choices, reached))
        labels |= {id: new_labels[labels[id]] for id in changed[step.action]}
    return labels, changed


def restored(steps: Sequence[Relabelling], rows: Sequence[Row], undone: Relabelling) -> list[Choice]:
    """For each row that would not get its old label back by leaving a step out, the choice that gives it back."""
    labels, changed = replay(steps, rows)
    without, _ = replay([step for step in steps if step is not undone], rows)
    overlaid = set(changed.get(undone.action, ()))
    held = matched([c.reversed() for c in undone.choices], {id: labels[id] for id in labels if id not in overlaid})
    missing = len(undone.choices) - len(overlaid)
    return [
        choice._replace(id=id)
        for place, (id, choice) in enumerate(held.items())
        if (id == choice.id or place < missing) and (undone.action not in changed or without[id] != choice.new_label)
    ]


def matched(choices: Sequence[Choice], labels: dict[str, str]) -> dict[str, Choice]:
    """For each choice, the id of a row that has its label: its own row if that has, and else the last that is free."""
    found = {choice.id: choice for choice in choices if labels.get(choice.id) == choice.label}
    free: dict[str, list[str]] = {}
    for id in (id for id in labels if id not in found):
        free.setdefault(labels[id], []).append(id)
    moved = [choice for choice in choices if choice.id not in found]
    return found | {free[choice.label].pop(): choice for choice in moved if free.get(choice.label)}


def _holds(rows: Sequence[Row], steps: Sequence[Relabelling]) -> bool:
    """Whether these steps can have led to the rows' labels, which is tested by taking them back one by one."""
    now, disputed = Counter(row.label for row in rows if row.agreed), {row.label for row in rows if not row.agreed}
    counts = now.copy()
    for step in reversed(steps):
        if step.in_file and Counter(step.in_file) == Counter(row.label for row in rows[: len(step.in_file)]):
            return False
        counts.subtract(choice.new_label for choice in step.choices)
        old = [choice.label for choice in step.choices]
        if min(counts.values()) < 0 or (step.reaches_all and any(counts[one] or one in disputed for one in old)):
            return False
        counts.update(old)
    is_swap = counts == now and all(step.reaches_all for step in steps)  # only the rows' ids can tell if it was made
    return not is_swap
