"""The journal: each verdict as it was given, and what became of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice, Effects, Rename, Verdict, named

NOBODY = "Label Studio"
"""The reviewer of an action that no person took here, such as a rename that we noticed."""


class Write(StrEnum):
    """How far a write to a remote source has come."""

    PLANNED = "planned"
    UNKNOWN = "unknown"
    """It was sent, and no answer said whether it took effect."""
    DONE = "done"
    FAILED = "failed"
    SUPERSEDED = "superseded"
    """An undo that is not made, because someone has edited the annotation since the fix."""


class Edit(NamedTuple):
    """One annotation's part in a fix or a labelling."""

    query: str
    """Empty for the edit that adds new labels to the source."""
    annotation: int
    """Its id. One that the edit creates has none yet, and a negative number stands in."""
    annotator: str
    before: Any
    """Empty if the edit creates the annotation."""
    after: Any
    state: str = Write.PLANNED
    undo: str = ""
    """The state of the write that takes it back, once there is one."""
    sent_at: float | None = None
    """When its last write was sent, for as long as that write may yet take effect."""

    @property
    def stands(self) -> bool:
        return self.state == Write.DONE and self.undo not in (Write.DONE, Write.SUPERSEDED)


@dataclass(frozen=True, repr=False)
class Action:
    """One thing that a person did, which one undo takes back."""

    id: int
    verdict: Verdict
    """What was asked for. `choices` has what happened."""
    reviewer: str
    at: str
    scope: dict[str, str]
    """What it was given on: a file's read options, or a project's control and server. Empty if unknown."""
    edits: tuple[Edit, ...] = ()
    failure: str = ""
    """Why it stopped short."""
    undone_by: str | None = None
    """Who last asked for its undoing."""

    def __repr__(self) -> str:
        return f"<Action {self.id}, {self.state}: {self.summary}>"

    @property
    def kind(self) -> str:
        return self.verdict.kind

    @cached_property
    def undone(self) -> bool:
        return self.undone_by is not None and not any(edit.stands or edit.state == Write.UNKNOWN for edit in self.edits)

    @cached_property
    def state(self) -> str:
        """planned (still being written), unknown, failed, partial, done or undone"""
        writes = {write for edit in self.edits for write in (edit.state, edit.undo)}
        if unsettled := [str(write) for write in (Write.PLANNED, Write.UNKNOWN) if write in writes]:
            return unsettled[0]
        if not self._made and (self.edits or self.failure):
            return "failed"
        return "undone" if self.undone else "partial" if len(self._made) < len(self.edits) else "done"

    @cached_property
    def choices(self) -> tuple[Choice, ...]:
        """The choices that took effect in full."""
        if self.failure and not self.edits:
            return ()
        made = {edit.annotation for edit in self._made}
        missed = {edit.query for edit in self.edits if edit.annotation not in made}
        return tuple(choice for choice in self.verdict.choices if choice.id not in missed)

    @property
    def texts(self) -> list[str]:
        """The texts of its queries, each once."""
        return list(dict.fromkeys(choice.text for choice in self.verdict.choices))

    @property
    def annotators(self) -> list[str]:
        """Whose annotations it changed."""
        return sorted({edit.annotator for edit in self._made} - {""})

    @property
    def summary(self) -> str:
        asked, whose = self.verdict.choices, f", in the annotations of {', '.join(self.annotators)}"
        if self.state == "failed":
            return f"Did not {self.verdict.verb[0]} {named(asked)}: nothing was changed"
        if len(self._made) == len(self.edits) and self.state != "unknown":
            return self.verdict.summary() + whose * bool(self.annotators)
        unknown = sum(Write.UNKNOWN in (edit.state, edit.undo) for edit in self.edits)
        made, planned = (sum(bool(edit.query) for edit in edits) for edits in (self._made, self.edits))
        added = f", added {', '.join(map(repr, self.verdict.new_labels))} to the labels" * (made < len(self._made))
        doubt = f", and the last write to {unknown:,} is not confirmed" * bool(unknown)
        done = f"{self.verdict.verb[1]} {len(self.choices):,} of {len(asked):,} queries"
        return f"{done}: {made:,} of {planned:,} annotations changed{added}{doubt}"

    @cached_property
    def _made(self) -> list[Edit]:
        """The edits that stand or, once it is undone, those that had been made."""
        return [edit for edit in self.edits if edit.stands or (self.undone and edit.state == Write.DONE)]


class ActionError(TempuraError):
    """An action or undo that stopped short. `action` says what did happen."""

    def __init__(self, message: str, action: Action) -> None:
        super().__init__(message)
        self.action = action


def standing(actions: Iterable[Action]) -> list[Action]:
    """The actions that are in force, as if their labels had always had the names that they have now."""
    in_force = [action for action in actions if not action.undone and action.state != "failed"]
    if not any(isinstance(action.verdict, Rename) for action in in_force):
        return in_force
    renamed = renaming(in_force)
    return [replace(action, verdict=action.verdict.renamed(partial(renamed, action.id))) for action in in_force]


def renaming(actions: Sequence[Action]) -> Callable[[int, str], str]:
    """Gives the name that a label cell has now, from the one that it had at the action with some id."""
    renames = [(a.id, a.verdict) for a in actions if isinstance(a.verdict, Rename) and not a.undone]

    def renamed(since: int, cell: str) -> str:
        for id, rename in renames:
            cell = rename.new_name(cell) if id > since else cell
        return cell

    return renamed


def effects_of(actions: Iterable[Action], by_id: bool) -> Effects:
    """What these standing actions add up to."""
    effects = Effects(by_id)
    for action in actions:
        replace(action.verdict, choices=action.choices).apply(effects, action.id)
    return effects
