"""Writing fixes to a project and taking them back, with each write journalled before and after it is sent."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count

from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.retries import retrying
from ls_tempura.review.actions import Action, Edit, Write, renaming
from ls_tempura.review.verdicts import Accept, Choice, Label
from ls_tempura.sources.origin import Query
from ls_tempura.sources.project.mirror import Mirror
from ls_tempura.studio import fix, new_labels
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.config import read_config
from ls_tempura.studio.control import Control
from ls_tempura.studio.tasks import read_task, submitted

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

    def plan(self, verdict: Accept, tasks: dict[str, Json]) -> tuple[list[Choice], list[Edit]]:
        control = self._mirror.known_control()
        edits = [new_labels.plan(control, verdict.new_labels)] if verdict.new_labels else []
        for label in verdict.new_labels:
            config = new_labels.with_label(self._mirror.details()["label_config"], control, label)
            control = replace(control, options={**control.options, **read_config(config, control.name).options})
        move, choices, given = verdict.move if isinstance(verdict, Label) else None, [], []
        for choice in verdict.choices:
            task = tasks[choice.id]
            given.append(label := control.checked_for(task["data"], move.new if move else choice.new_label))
            cell = control.label(control.regions(choice.new_label)) if move else label
            choices.append(choice._replace(new_label=cell))
            if read_task(task, control).answers:
                present = {control.label(annotation["result"]) for annotation in submitted(task)}
                cells = {old: move._replace(new=label).of(old) if move else label for old in present}
                edits += fix.plan(task, control, cells)
            elif isinstance(verdict, Label):
                edits.append(fix.plan_first(task, control, label))
            else:
                raise TempuraError(f"Task {choice.id} has no label to fix. Give it one with `ls-tempura label`.")
        self._check_labels(control, given, verdict.new_labels)
        names = self._project.user_names()
        return choices, [edit._replace(annotator=names.get(edit.annotator, edit.annotator)) for edit in edits]

    def carry_out(self, action: Action) -> None:
        """Make an action's planned edits, and stop at the first write that fails."""
        store, edits = self._mirror.store, [edit for edit in action.edits if edit.state == Write.PLANNED]
        try:
            (self._label if isinstance(action.verdict, Label) else self._fix)(action, edits)
        finally:
            with suppress(TempuraError):  # whoever settles next does it otherwise
                self._give_up_planned(store.action(action.id))

    def take_back(self, action: Action, by: str) -> None:
        if any(edit.stands for edit in action.edits):
            self._undo_edits(action, by)
        else:
            self._mirror.store.mark_undone(action.id, by)

    def settle(self) -> None:
        """Only while no fix or undo is writing."""
        for action in self._mirror.store.unsettled():
            self._give_up_planned(action)
            self._settle(action)

    def _fix(self, action: Action, edits: Sequence[Edit]) -> None:
        """If a person has edited one of the annotations meanwhile, the whole fix is taken back."""
        control = self._mirror.known_control()
        fix.refuse_drafts(self._project, edits)
        for edit in edits:
            if not self._write(control, action.id, edit, "state"):
                self._revert(control, self._mirror.store.action(action.id))
                raise TempuraError(f"Task {edit.query} was edited just now. Look at it again.")

    def _label(self, action: Action, edits: Sequence[Edit]) -> None:
        """A task that a person has annotated, or is annotating, is left out, and the others are labelled."""
        control, drafts = self._mirror.known_control(), fix.drafts_on(self._project, edits)
        left = [e.query for e in edits if e.query in drafts or not self._write(control, action.id, e, "state")]
        if left:
            raise TempuraError(
                f"Someone has annotated or is annotating task {left[0]}, so it is left ({len(set(left))} in all)."
            )

    def _undo_edits(self, action: Action, by: str) -> None:
        control = self._mirror.live_control(action.scope.get("label_column") or action.edits[0].after[0]["from_name"])
        self._mirror.notice_renames(control, {control.label(r) for e in action.edits for r in (e.before, e.after)})
        edits = self._standing_edits(control, action)
        fix.check_revertible(control, edits)
        fix.refuse_drafts(self._project, edits)
        if (server := action.scope.get("server", self._mirror.server)) != self._mirror.server:
            found = self._annotations(edits)
            if not any(fix.shows(control, found.get(edit.annotation), edit.after) for edit in edits):
                raise TempuraError(f"That fix was made at {server}, and this server does not show it. Undo it there.")
        self._mirror.store.mark_undone(action.id, by)
        if (left := self._revert(control, action)) and not left[0].query:
            raise TempuraError(
                "The new label stays in the config, since other annotations have it. The rest is undone."
            )
        if left:
            raise TempuraError(
                f"Task {left[0].query} was edited or deleted after the fix, so that annotation stays as it is "
                f"({len(left)} in all). The rest is undone; check the task in Label Studio."
            )

    def _revert(self, control: Control, action: Action) -> list[Edit]:
        """Returns the edits that a person's later work keeps from being taken back."""
        left = []
        for edit in sorted(self._standing_edits(control, action), key=lambda edit: not edit.query):  # new labels last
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
        store, write = self._mirror.store, fix.next_write(self._project, control, edit, step == "undo")
        if write is False:
            return False
        if write is not True:
            store.save_states(action, _with(edit, step, Write.UNKNOWN, time.time()))
            try:
                write()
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
        store = self._mirror.store
        found, user = self._annotations(edits), self._project.studio.get("current-user/whoami")["id"]
        rewritten = {e.annotation for later in store.actions() if later.id > action.id for e in later.edits if e.stands}
        settled = []
        for edit in edits:
            step, annotation = "undo" if edit.undo else "state", found.get(edit.annotation)
            if not edit.query:
                done = new_labels.took_effect(self._project, edit, step == "undo")
            elif edit.sent_at:
                done = edit.annotation not in rewritten and fix.took_effect(annotation, edit, step == "undo", user)
            else:  # format 1 did not journal what was sent, so only an annotation that nobody saved was missed
                done = not (fix.holds(annotation, edit, undo=True) and _saved_before(annotation, action.at))
            in_doubt = not done and time.time() < (edit.sent_at or 0) + MAY_LAND_FOR
            settled.append(_with(edit, step, Write.DONE if done else Write.FAILED, edit.sent_at if in_doubt else None))
        store.save_states(action.id, *settled)

    def _annotations(self, edits: Sequence[Edit]) -> dict[int, Json | None]:
        tasks = self._mirror.fetch({edit.query for edit in edits})
        return {edit.annotation: fix.annotation_in(tasks.get(edit.query), edit) for edit in edits}

    def _standing_edits(self, control: Control, action: Action) -> list[Edit]:
        """With the names that their labels have now."""
        renamed = renaming(self._mirror.store.actions())
        return [fix.renamed(e, control, lambda cell: renamed(action.id, cell)) for e in action.edits if e.stands]

    def _check_labels(self, control: Control, cells: list[str], new: list[str]) -> None:
        """A label that was renamed may still be in the config. It is given again only once someone else has."""
        self._mirror.notice_renames(control, cells)
        renamed, in_use = renaming(self._mirror.store.actions()), self._mirror.labels_in_use(control)
        for name in sorted({name for cell in cells for name in control.split(cell)} - in_use - set(new)):
            if renamed(0, name) != name:
                raise TempuraError(f"The label {name!r} was renamed. Use {renamed(0, name)!r}.")
            if control.options_elsewhere and name not in control.options:
                raise unknown_label(name, in_use)


def _with(edit: Edit, step: str, write: Write, sent_at: float | None = None) -> Edit:
    return edit._replace(undo=write, sent_at=sent_at) if step == "undo" else edit._replace(state=write, sent_at=sent_at)


def _saved_before(annotation: Json | None, at: str) -> bool:
    return annotation is not None and datetime.fromisoformat(annotation["updated_at"]) < datetime.fromisoformat(at)
