"""The rules for giving verdicts and taking them back, which are the same on a file and on a project."""

import getpass
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ls_tempura.errors import TempuraError
from ls_tempura.review.actions import NOBODY, Action, ActionError, Edit, Write, effects_of
from ls_tempura.review.overlay import with_repeats
from ls_tempura.review.verdicts import Accept, Choice, Dismiss, Label, Restore, Verdict
from ls_tempura.sources.origin import Origin, Query

Seen = Mapping[str, int]
"""For a query's id, the action that had last answered it when the reviewer saw it, or 0 for none."""


class Review:
    """Two locks order its work: "edits" is held while a fix or an undo writes, and "verdicts" while one is checked."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin

    def record(self, verdict: Verdict, reviewer: str) -> Action:
        return self._origin.store.record(verdict, reviewer or own_name(), self._origin.scope())

    def answer(self, verdict: Verdict, reviewer: str, seen: Seen) -> Action:
        """Give a verdict that changes no label."""
        with self._origin.store.lock("verdicts"):
            choices, _ = self._checked([choice._replace(new_label="") for choice in verdict.choices], reviewer, seen)
            return self.record(replace(verdict, choices=tuple(choices)), reviewer)

    def fix(self, choices: Sequence[Choice], reviewer: str, seen: Seen) -> Action:
        """Give each query its new label. Those that have it already are left out, or confirmed if all have."""
        return self._relabel(Accept(tuple(choices)), reviewer or own_name(), seen)

    def label(self, verdict: Label, reviewer: str, seen: Seen) -> Action:
        """Like `fix`, for queries with no label too. The same labelling again resumes one that stopped short."""
        return self._relabel(verdict, reviewer or own_name(), seen)

    def preview(self, verdict: Accept, reviewer: str, seen: Seen) -> tuple[Accept, list[Edit]]:
        """The verdict with only the choices that change something, and its edits. Nothing is written."""
        choices, current = self._checked(verdict.choices, reviewer, seen)
        planned, edits = self._origin.plan_fix(replace(verdict, choices=tuple(choices)), current)
        changes = tuple(c for c in planned if c.new_label != c.label or not current[c.id].agreed)
        typed = sorted({choice.new_label for choice in choices} - {choice.new_label for choice in planned})
        detail = verdict.detail | {"typed": typed} if isinstance(verdict, Label) else typed or ""
        return replace(verdict, choices=changes, detail=detail), edits

    def _relabel(self, asked: Accept, reviewer: str, seen: Seen) -> Action:
        origin = self._origin
        with origin.store.lock("edits"):
            origin.settle()
            with origin.store.lock("verdicts"):
                verdict, edits = self.preview(asked, reviewer, seen)
                if not verdict.choices and isinstance(asked, Label):
                    raise TempuraError("Those queries have that label already, so nothing was changed.")
                if not verdict.choices:
                    kept, _ = self._checked([choice._replace(new_label="") for choice in asked.choices], reviewer, seen)
                    return self.record(Dismiss(tuple(kept)), reviewer)
                action = self._resumed(verdict, edits, reviewer) or origin.store.record(
                    verdict, reviewer, origin.scope(), edits
                )
            try:
                origin.carry_out(action)
            except TempuraError as error:
                with suppress(TempuraError):  # the store itself may be what failed
                    origin.store.mark_failed(action.id, str(error))
                action = origin.store.action(action.id)
                advice = " `undo` takes that back." * (action.state != "failed")
                raise ActionError(f"{error} {action.summary}.{advice}", action) from error
            return origin.store.action(action.id)

    def undoable(self, reviewer: str | None = None, id: int | None = None) -> Action:
        """The last action, the last of `reviewer`, or the one with this id.

        A fix that failed counts while it is the very last, so that an undo meant for it never reaches an earlier one.
        """
        actions = [a for a in self.history() if reviewer in (None, a.reviewer) and id in (None, a.id)]
        actions = [a for a in actions if a.id == id or (a.reviewer != NOBODY and not isinstance(a.verdict, Restore))]
        found = next((a for a in actions if not a.undone and (a.state != "failed" or a is actions[0])), None)
        if found is None:
            what = "nothing" if reviewer is None and id is None else "no such action"
            raise TempuraError(
                f"There is {what} to undo. `ls-tempura history {self._origin.name}` lists what was done."
            )
        return found

    def undo(self, id: int, by: str) -> Action:
        origin, by = self._origin, by or own_name()
        with origin.store.lock("edits"):
            origin.settle()
            action = self.undoable(id=id)
            if action.state == "failed":
                origin.store.mark_undone(id, by)
                raise TempuraError(
                    f"Action {id} failed and changed nothing, so nothing was undone. Undo again for the one before it."
                )
            self._refuse_if_fixed_again(action)
            try:
                origin.take_back(action, by)
            except TempuraError as error:
                after = origin.store.action(id)
                left = f" Still in force: {after.summary}. Undo again." * (after.state in ("partial", "unknown"))
                raise ActionError(f"{error}{left}", after) from error
            return origin.store.action(id)

    def lift(self, rule: Verdict, by: str, otherwise: str) -> Action:
        """Undo each action that set this rule."""
        if not (ids := [action.id for action in self._origin.standing() if action.verdict == rule]):
            raise TempuraError(f"{otherwise}. `ls-tempura history {self._origin.name}` lists what was done.")
        return [self.undo(id, by) for id in ids][-1]

    def history(self) -> list[Action]:
        """Newest first."""
        settle_if_idle(self._origin)
        return self._origin.store.actions()[::-1]

    def _resumed(self, verdict: Accept, edits: Sequence[Edit], reviewer: str) -> Action | None:
        """The reviewer's last action, planned again, if it is a labelling that stopped short of these very edits."""
        store = self._origin.store
        last = next((action for action in reversed(store.actions()) if action.reviewer == reviewer), None)
        if not (last and isinstance(verdict, Label) and last.kind == verdict.kind and last.undone_by is None):
            return None
        missed = [edit for edit in last.edits if edit.state == Write.FAILED]
        goals = {(c.id, c.text, c.new_label) for c in set(last.verdict.choices) - set(last.choices)}
        if not missed or goals != {(c.id, c.text, c.new_label) for c in verdict.choices}:
            return None
        if {edit.annotation: edit.before for edit in missed} != {edit.annotation: edit.before for edit in edits}:
            return None
        store.save_states(last.id, *(edit._replace(state=Write.PLANNED) for edit in missed))
        store.mark_failed(last.id, "")
        return store.action(last.id)

    def _checked(self, choices: Sequence[Choice], reviewer: str, seen: Seen) -> tuple[list[Choice], dict[str, Query]]:
        """Each choice once and, in a file, the other rows that it reaches. One that is out of date refuses them all."""
        if not choices:
            raise TempuraError("No query was chosen. Name at least one.")
        origin, actions = self._origin, self._origin.standing()
        choices = list({choice.id: choice for choice in choices}.values())
        reached = choices if origin.by_id else with_repeats(choices, origin.corpus(actions))
        current, effects = origin.current([choice.id for choice in reached]), effects_of(actions, origin.by_id)
        by_number = {action.id: action for action in actions}
        being_fixed = {choice.id: a for a in actions if a.state == "planned" for choice in a.verdict.choices}
        for choice in choices:
            if not (now := current.get(choice.id)):
                raise TempuraError(f"There is no query {choice.id!r} any more. Look at the flags again.")
            last = being_fixed.get(choice.id) or by_number.get(effects.outcome(choice.id, now.text, now.label).action)
            if last and _unseen(last, seen.get(choice.id), reviewer or own_name()):
                raise TempuraError(
                    f"Query {choice.id} has changed since you saw it: {last.reviewer} answered it "
                    f"({last.verdict.summary()}). Look at it again."
                )
            if now[:2] != choice[1:3]:
                raise TempuraError(f"Query {choice.id} has changed since you saw it. Look at it again.")
        return reached, current

    def _refuse_if_fixed_again(self, action: Action) -> None:
        def fixed(one: Action) -> set[tuple[str | None, str]]:
            queries = (choice.id if self._origin.by_id else choice.text for choice in one.choices)
            edited = (edit.query for edit in one.edits if edit.stands and edit.query)
            column = one.scope.get("label_column") if action.scope else None
            return {(column, query) for query in (*queries, *edited)} if isinstance(one.verdict, Accept) else set()

        own = fixed(action)
        for later in self._origin.store.actions():
            if later.id > action.id and not later.undone and own & fixed(later):
                raise TempuraError(f"Action {later.id} fixed the same query again. Undo that one first.")


def settle_if_idle(origin: Origin) -> None:
    """Settle unconfirmed edits, unless a fix is writing just now, or the server cannot be asked."""
    if origin.store.unsettled():
        with origin.store.lock("edits", wait=False) as alone, suppress(TempuraError):
            if alone:
                origin.settle()


def own_name() -> str:
    """Who acts when no reviewer is named."""
    try:
        return os.environ.get("TEMPURA_REVIEWER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no login name
        return "unknown"


def _unseen(last: Action, seen: int | None, reviewer: str) -> bool:
    """A caller that does not say what it saw may still not override another person's dismissal."""
    if seen is None:
        return last.state == "planned" or (isinstance(last.verdict, Dismiss) and last.reviewer != reviewer)
    return last.id != seen
