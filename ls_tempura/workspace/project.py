"""A Label Studio project as a source: what is read from it, and the fixes that go back."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import httpx

from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings
from ls_tempura.studio import fix
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.config import Control, read_config, unknown_label
from ls_tempura.studio.project import Project
from ls_tempura.studio.pull import Mirror
from ls_tempura.studio.tasks import Task, read_task, to_corpus, votes_of
from ls_tempura.workspace.source import Source, refuse_stale
from ls_tempura.workspace.verdicts import Action, Choice, GoldSet


class ReviewedProject(Source):
    """Verdicts ask the server rather than the mirror, so they do not wait for a read or a push."""

    _verdicts_follow_ids = True

    def __init__(self, project: Project, settings: Settings) -> None:
        super().__init__(settings)
        self.project = project
        self.id, self.url, self.name = project.id, project.url, f"project:{project.id}"
        self._mirror = Mirror(project, settings.read.label_column)
        self._mirror_lock = threading.RLock()

    @property
    def key(self) -> str:
        """With the time of creation, since a server that is set up anew gives out the same ids again."""
        return f"{canonical(self.project.studio.url)}/projects/{self.id}@{self._first_details['created_at']}"

    @property
    def title(self) -> str:
        return (self._mirror.details or self._first_details)["title"] or self.name

    def task_url(self, id: str) -> str:
        return f"{self.url}/data?task={id}"

    def labels(self) -> list[str]:
        return self._labels(self._live_control())

    @cached_property
    def _first_details(self) -> Json:
        return self.project.details()

    def _details(self) -> Json:
        return self._same_project(self.project.details())

    def _same_project(self, details: Json) -> Json:
        if details["created_at"] != self._first_details["created_at"]:
            raise TempuraError(f"Project {self.id} is no longer the one that was opened. Restart ls-tempura.")
        return details

    def _live_control(self, name: str = "") -> Control:
        return read_config(self._details()["label_config"] or "", name or self.settings.read.label_column)

    def _labels(self, control: Control) -> list[str]:
        """Where tasks bring their own choices, the labels in use."""
        if control.options:
            return list(control.options)
        self._revision(silent)
        answers = (answer for task in self._mirror.tasks.values() for answer in task.answers)
        return sorted({name for answer in answers for name in control.split(answer.label)})

    def _revision(self, progress: Progress) -> object:
        with self._mirror_lock:
            self._mirror.pull(progress)
            self._same_project(self._mirror.details)
            return self._mirror.revision

    def _corpus(self, actions: Sequence[Action]) -> Corpus:
        with self._mirror_lock:
            mirror = self._mirror
            tasks, control, names, selected = (
                mirror.tasks,
                mirror.control,
                mirror.names,
                mirror.details["model_version"],
            )
        if not tasks:
            raise self._empty()
        corpus = to_corpus(list(tasks.values()), control, self.settings.read.prediction_column, selected or "", names)
        if not len(corpus):
            raise TempuraError(f"No task has a text under {control.text_key!r}. Check the labelling config.")
        edits = [edit for action in reversed(actions) for edit in action.edits if edit.control == control.name]
        if not edits:
            return corpus
        before = {edit.annotation: control.label(edit.before) for edit in edits}  # the earliest fix comes last
        answers = (
            [a._replace(label=before.get(a.id, a.label)) for a in tasks[id].answers] for id in corpus.table["id"]
        )
        originals = zip((votes_of(earlier, names) for earlier in answers), corpus.table["votes"], strict=True)
        return corpus.assign(original_votes=[() if original == now else original for original, now in originals])

    def _empty(self) -> TempuraError:
        return TempuraError(f"Project {self.id} has no tasks. Import some, and try again.")

    def members(self, gold: GoldSet) -> set[str]:
        return {task.id for task in self._mirror.tasks.values() if gold.holds(task)}

    def _seen(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        control = self._live_control()
        return _as_seen([read_task(task, control) for task in self._fetch(ids).values()])

    def _fetch(self, ids: Sequence[str]) -> dict[str, Json]:
        return {str(task["id"]): task for task in self.project.tasks_by_id([int(id) for id in ids if id.isdecimal()])}

    def _fix(self, choices: Sequence[Choice], reviewer: str) -> Action:
        control = self._live_control()
        choices = [choice._replace(new_label=control.checked(choice.new_label)) for choice in choices]
        if not control.options:
            known = self._labels(control)
            if unknown := [name for c in choices for name in control.split(c.new_label) if name not in known]:
                raise unknown_label(unknown[0], known)
        fetched = self._fetch([choice.id for choice in choices])
        tasks = [read_task(task, control) for task in fetched.values()]
        refuse_stale(choices, _as_seen(tasks))
        if unlabelled := [task.id for task in tasks if not task.answers]:
            raise TempuraError(f"Task {unlabelled[0]} has no label to fix. Annotate it in Label Studio.")
        names = self.project.user_names()
        planned = (edit for choice in choices for edit in fix.plan_fix(fetched[choice.id], control, choice.new_label))
        edits = [edit._replace(annotator=names.get(edit.annotator, edit.annotator)) for edit in planned]
        action = self._record("accept", reviewer, choices, edits=edits)
        for done, edit in enumerate(edits):
            try:
                applied = fix.apply(self.project.studio, control, edit)
            except StudioError as error:
                raise TempuraError(f"{error} The fix may be half done: `undo` takes it back.") from error
            if not applied:
                self._take_back(replace(action, edits=tuple(edits[:done])))
                raise TempuraError(f"Task {edit.task} was edited just now, so nothing was fixed. Look at it again.")
        return action

    def _take_back(self, action: Action) -> None:
        left = []
        if action.edits:
            control = self._live_control(action.edits[0].control)
            fix.check_revertible(control, action.edits)
            left = [edit.task for edit in action.edits if not fix.revert(self.project.studio, control, edit)]
        super()._take_back(action)
        if left:
            raise TempuraError(
                f"Task {left[0]} was edited or deleted after the fix, so that annotation stays as it is "
                f"({len(left)} in all). The rest is undone; check the task in Label Studio."
            )


def canonical(server: str) -> str:
    """One spelling for the usual ways to write a server's address."""
    url = httpx.URL(server)
    return str(url.copy_with(host="127.0.0.1" if url.host == "localhost" else url.host, userinfo=b"")).rstrip("/")


def _as_seen(tasks: Sequence[Task]) -> dict[str, tuple[str, str]]:
    return {task.id: (task.text, task.label) for task in tasks}
