"""The fixes that go back to a project, and their undoing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.progress import silent
from ls_tempura.review.verdicts import Action, Choice, refuse_stale
from ls_tempura.sources.project.mirror import MirroredProject
from ls_tempura.studio import fix
from ls_tempura.studio.client import StudioError
from ls_tempura.studio.config import Control
from ls_tempura.studio.tasks import Task, read_task


class ReviewedProject(MirroredProject):
    """Verdicts ask the server rather than the mirror, so they do not wait for a read or a push."""

    def _seen(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        control = self.live_control()
        return _as_seen(read_task(task, control) for task in self._fetch(ids).values())

    def _fix(self, choices: Sequence[Choice], reviewer: str) -> Action:
        control = self.live_control()
        choices = [choice._replace(new_label=control.checked(choice.new_label)) for choice in choices]
        self._check_labels(control, [choice.new_label for choice in choices])
        fetched = self._fetch(choice.id for choice in choices)
        tasks = [read_task(task, control) for task in fetched.values()]
        refuse_stale(choices, _as_seen(tasks))
        if unlabelled := [task.id for task in tasks if not task.answers]:
            raise TempuraError(f"Task {unlabelled[0]} has no label to fix. Annotate it in Label Studio.")
        names = self.project.user_names()
        planned = (edit for choice in choices for edit in fix.plan_fix(fetched[choice.id], control, choice.new_label))
        edits = [edit._replace(annotator=names.get(edit.annotator, edit.annotator)) for edit in planned]
        fix.refuse_drafts(self.project, edits)
        action = self._record("accept", reviewer, choices, edits=edits)
        try:
            for done, edit in enumerate(edits):
                if not fix.apply(self.project.studio, control, edit):
                    self._take_back(replace(action, edits=tuple(edits[:done])))
                    raise TempuraError(f"Task {edit.task} was edited just now, so nothing was fixed. Look at it again.")
        except StudioError as error:
            raise TempuraError(f"{error} The fix may be half done: `undo` takes it back.") from error
        return action

    def _take_back(self, action: Action) -> None:
        left = []
        if action.edits:
            control = self.live_control(action.edits[0].control)
            self._notice_renames(control, [control.label(r) for e in action.edits for r in (e.before, e.after)])
            renamed = self.renaming(action.id)
            edits = [edit.renamed(control, renamed) for edit in action.edits]
            fix.check_revertible(control, edits)
            fix.refuse_drafts(self.project, edits)
            left = [edit.task for edit in edits if not fix.revert(self.project.studio, control, edit)]
        super()._take_back(action)
        if left:
            raise TempuraError(
                f"Task {left[0]} was edited or deleted after the fix, so that annotation stays as it is "
                f"({len(left)} in all). The rest is undone; check the task in Label Studio."
            )

    def _check_labels(self, control: Control, cells: list[str]) -> None:
        """A label that was renamed may still be in the config. It is given again only once someone else has."""
        self._notice_renames(control, cells)
        known, renamed = self._labels(control), self.renaming()
        in_use = {name for cell in self._witnesses(control) for name in control.split(cell)}
        for name in sorted({name for cell in cells for name in control.split(cell)}):
            if renamed(name) != name and name not in in_use:
                raise TempuraError(f"The label {name!r} was renamed. Use {renamed(name)!r}.")
            if name not in known:
                raise unknown_label(name, known)

    def _notice_renames(self, control: Control, cells: list[str]) -> None:
        """Ask the witnesses of the labels that are about to be written, whether or not it is their turn."""
        witnesses = self._witnesses(control)
        labels = {*cells, *(name for cell in cells for name in control.split(cell))}
        if self._were_rewritten(control, {task for label in labels for task, *_ in witnesses.get(label, ())}):
            self._revision(silent, in_full=True)


def _as_seen(tasks: Iterable[Task]) -> dict[str, tuple[str, str]]:
    return {task.id: (task.text, task.label) for task in tasks}
