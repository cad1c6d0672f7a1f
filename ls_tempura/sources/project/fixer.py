"""Writing fixes to a project and taking them back, with each write journalled before and after it is sent."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count

from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.retries import retrying
from ls_tempura.review.actions import Action, Edit, Write, renaming
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.origin import Query
from ls_tempura.sources.project.mirror import Mirror
from ls_tempura.studio import fix
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.config import Control
from ls_tempura.studio.tasks import read_task

MAY_LAND_FOR = 300
"""Seconds for which a write that got no answer is still looked for: over twice the client's time-out."""


class Fixer:
    """It asks the server rather than the mirror's copy, so that a verdict never waits for a read or a push."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._project = mirror, mirror.project

    def current(self, ids: Sequence[str]) -> dict[str, Query]:
        control, fetched = self._mirror.live_control(), self._mirror.fetch(ids)
        tasks = (read_task(task, control) for task in fetched.values())
        return {t.id: Query(t.text, t.label, all(a.label == t.label for a in t.answers), fetched[t.id]) for t in tasks}

    def plan(self, choices: Sequence[Choice], tasks: dict[str, Json]) -> tuple[list[Choice], list[Edit]]:
        control = self._mirror.known_control()
        choices = [c._replace(new_label=control.checked_for(tasks[c.id]["data"], c.new_label)) for c in choices]
        self._check_labels(control, [choice.new_label for choice in choices])
        if unlabelled := [choice.id for choice in choices if not read_task(tasks[choice.id], control).answers]:
            raise TempuraError(f"Task {unlabelled[0]} has no label to fix. Annotate it in Label Studio.")
        names = self._project.user_names()
        edits = (edit for choice in choices for edit in fix.plan(tasks[choice.id], control, choice.new_label))
        return choices, [edit._replace(annotator=names.get(edit.annotator, edit.annotator)) for edit in edits]

    def carry_out(self, action: Action) -> None:
        """Stops at the first write that fails. If a person has edited an annotation meanwhile, all is taken back."""
        control = self._mirror.known_control()
        try:
            fix.refuse_drafts(self._project, action.edits)
            for edit in action.edits:
                if not self._write(control, action.id, edit, "state"):
                    self._revert(control, self._mirror.store.action(action.id))
                    raise TempuraError(f"Task {edit.query} was edited just now. Look at it again.")
        finally:
            with suppress(TempuraError):  # whoever settles next does it otherwise
                self._give_up_planned(self._mirror.store.action(action.id))

    def take_back(self, action: Action, by: str) -> None:
        if not action.edits:
            return self._mirror.store.mark_undone(action.id, by)
        control = self._mirror.live_control(fix.control_of(action.edits[0]).name)
        self._mirror.notice_renames(control, {control.label(r) for e in action.edits for r in (e.before, e.after)})
        edits = self._standing_edits(control, action)
        fix.check_revertible(control, edits)
        fix.refuse_drafts(self._project, edits)
        if (server := action.scope.get("server", self._mirror.server)) != self._mirror.server:
            found = self._annotations(edits)
            if not any(fix.shows(control, found.get(edit.annotation), edit.after) for edit in edits):
                raise TempuraError(f"That fix was made at {server}, and this server does not show it. Undo it there.")
        self._mirror.store.mark_undone(action.id, by)
        if left := self._revert(control, action):
            raise TempuraError(
                f"Task {left[0].query} was edited or deleted after the fix, so that annotation stays as it is "
                f"({len(left)} in all). The rest is undone; check the task in Label Studio."
            )
        return None

    def settle(self) -> None:
        """Only while no fix or undo is writing."""
        for action in self._mirror.store.unsettled():
            self._give_up_planned(action)
            self._settle(action)

    def _revert(self, control: Control, action: Action) -> list[Edit]:
        """Returns the edits that a person's later work keeps from being taken back."""
        left = []
        for edit in self._standing_edits(control, action):
            if not self._write(control, action.id, edit, "undo"):
                self._mirror.store.save_states(action.id, edit._replace(undo=Write.SUPERSEDED, sent_at=None))
                left.append(edit)
        return left

    def _write(self, control: Control, action: int, edit: Edit, step: str) -> bool:
        """Make an edit (its `state`) or its `undo`, unless the annotation has changed. Returns whether it was made.

        After a rate limit, the annotation and its drafts are read again.
        """
        tries = count()

        def attempt() -> bool:
            if next(tries):
                fix.refuse_drafts(self._project, [edit])
            return self._write_once(control, action, edit, step)

        return retrying(attempt, idempotent=False)

    def _write_once(self, control: Control, action: int, edit: Edit, step: str) -> bool:
        store, (old, new) = self._mirror.store, _direction(edit, step)
        annotation = self._project.annotation(edit.annotation)
        if not (step == "undo" and fix.shows(control, annotation, new)):  # a person may have put the old label back
            if (result := fix.replaced(control, annotation, old, new)) is None:
                return False
            store.save_states(action, _with(edit, step, Write.UNKNOWN, time.time()))
            try:
                self._project.studio.patch(f"annotations/{edit.annotation}/", {"result": result})
            except StudioError as error:
                if 400 <= error.status < 500:
                    store.save_states(action, _with(edit, step, Write.FAILED))
                    raise
                with suppress(StudioError):
                    self._settle(store.action(action))
                saved = next(saved for saved in store.action(action).edits if saved.annotation == edit.annotation)
                if getattr(saved, step) != Write.DONE:
                    raise
        store.save_states(action, _with(edit, step, Write.DONE))
        return True

    def _give_up_planned(self, action: Action) -> None:
        if planned := [_with(edit, "state", Write.FAILED) for edit in action.edits if edit.state == Write.PLANNED]:
            self._mirror.store.save_states(action.id, *planned)

    def _settle(self, action: Action) -> None:
        """Ask the server what became of each write that was not confirmed.

        One that does not show counts as failed, but is looked for again while it may still be on its way.
        """
        if not (edits := [edit for edit in action.edits if edit.sent_at or edit.state == Write.UNKNOWN]):
            return
        control, store = fix.control_of(edits[0]), self._mirror.store  # the config may no longer have it
        found, user = self._annotations(edits), self._project.studio.get("current-user/whoami")["id"]
        rewritten = {e.annotation for later in store.actions() if later.id > action.id for e in later.edits if e.stands}
        settled = []
        for edit in edits:
            step, annotation = "undo" if edit.undo else "state", found.get(edit.annotation)
            if edit.sent_at:
                ours = annotation and annotation.get("updated_by") == user and edit.annotation not in rewritten
                done = bool(ours) and fix.shows(control, annotation, _direction(edit, step)[1])
            else:  # format 1 did not journal what was sent, so only an annotation that nobody saved was missed
                done = not (fix.shows(control, annotation, edit.before) and _saved_before(annotation, action.at))
            in_doubt = not done and time.time() < (edit.sent_at or 0) + MAY_LAND_FOR
            settled.append(_with(edit, step, Write.DONE if done else Write.FAILED, edit.sent_at if in_doubt else None))
        store.save_states(action.id, *settled)

    def _annotations(self, edits: Sequence[Edit]) -> dict[int, Json]:
        tasks = self._mirror.fetch({edit.query for edit in edits}).values()
        return {annotation["id"]: annotation for task in tasks for annotation in task["annotations"]}

    def _standing_edits(self, control: Control, action: Action) -> list[Edit]:
        """With the names that their labels have now."""
        renamed = renaming(self._mirror.store.actions())
        return [fix.renamed(e, control, lambda cell: renamed(action.id, cell)) for e in action.edits if e.stands]

    def _check_labels(self, control: Control, cells: list[str]) -> None:
        """A label that was renamed may still be in the config. It is given again only once someone else has."""
        self._mirror.notice_renames(control, cells)
        renamed, in_use = renaming(self._mirror.store.actions()), self._mirror.labels_in_use(control)
        for name in sorted({name for cell in cells for name in control.split(cell)} - in_use):
            if renamed(0, name) != name:
                raise TempuraError(f"The label {name!r} was renamed. Use {renamed(0, name)!r}.")
            if control.options_elsewhere and name not in control.options:
                raise unknown_label(name, in_use)


def _direction(edit: Edit, step: str) -> tuple[list[Json], list[Json]]:
    """The regions that a write replaces, and those that it puts there."""
    return (edit.after, edit.before) if step == "undo" else (edit.before, edit.after)


def _with(edit: Edit, step: str, write: Write, sent_at: float | None = None) -> Edit:
    return edit._replace(undo=write, sent_at=sent_at) if step == "undo" else edit._replace(state=write, sent_at=sent_at)


def _saved_before(annotation: Json | None, at: str) -> bool:
    return annotation is not None and datetime.fromisoformat(annotation["updated_at"]) < datetime.fromisoformat(at)
