"""A Label Studio project as a source: what is read from it."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import httpx

from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.verdicts import Action, GoldSet, Rename, renaming
from ls_tempura.settings import Settings
from ls_tempura.sources.source import NOBODY, Source
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import Control, read_config, read_controls
from ls_tempura.studio.project import IDS_A_READ, Project
from ls_tempura.studio.pull import Mirror
from ls_tempura.studio.renames import Witnesses, new_names, pick_witnesses, rewritten
from ls_tempura.studio.tasks import Task, read_task, to_corpus, votes_of


class MirroredProject(Source):
    _verdicts_follow_ids = True

    def __init__(self, project: Project, settings: Settings) -> None:
        super().__init__(settings)
        self.project = project
        self.id, self.url, self.name = project.id, project.url, f"project:{project.id}"
        self.server = canonical(project.studio.url)
        self._mirror = Mirror(project, self._control_in)
        self._mirror_lock = threading.RLock()
        self._unasked: list[str] = []  # the witnesses whose turn is yet to come

    @property
    def key(self) -> str:
        """With the time of creation, since a server that is set up anew gives out the same ids again."""
        return f"{self.server}/projects/{self.id}@{self._first_details['created_at']}"

    @property
    def title(self) -> str:
        return (self._mirror.details or self._first_details)["title"] or self.name

    def task_url(self, id: str) -> str:
        return f"{self.url}/data?task={id}"

    def check(self) -> None:
        """Several controls are no fault, since one can be picked later."""
        self.controls()
        if self.settings.read.label_column:
            self.live_control()
        if not self.project.totals()[0]:
            raise self._empty()

    def controls(self) -> list[str]:
        return list(read_controls(self._details()["label_config"] or ""))

    @property
    def control(self) -> str:
        return super().control or self._fact("control") or ""

    def pick_control(self, name: str) -> None:
        """For every later reading, in any process, that names no control."""
        if self.settings.read.label_column not in ("", name):
            raise TempuraError("The control is fixed by --label-column. Start again without that option.")
        self._remember(control=self.live_control(name).name)

    def live_control(self, name: str = "") -> Control:
        return self._control_in(self.project.details(), name)

    def labels(self) -> list[str]:
        return self._labels(self.live_control())

    def labels_read(self) -> list[str]:
        return self._labels(self._mirror.control)

    def members(self, gold: GoldSet) -> set[str]:
        return {task.id for task in self._mirror.tasks.values() if gold.holds(task)}

    @cached_property
    def _first_details(self) -> Json:
        return self.project.details()

    def _details(self) -> Json:
        return self._same_project(self.project.details())

    def _same_project(self, details: Json) -> Json:
        if details["created_at"] != self._first_details["created_at"]:
            raise TempuraError(f"Project {self.id} is no longer the one that was opened. Restart ls-tempura.")
        return details

    def _control_in(self, details: Json, name: str = "") -> Control:
        config = self._same_project(details)["label_config"] or ""
        return read_config(config, name or self.settings.read.label_column, self.control)

    def _labels(self, control: Control) -> list[str]:
        """Where tasks bring their own choices, the labels in use."""
        if control.options:
            return list(control.options)
        self._revision(silent)
        return sorted({name for cell in self._witnesses(control) for name in control.split(cell)})

    def _revision(self, progress: Progress, in_full: bool = False) -> object:
        """Each look also asks the witnesses of a few labels, in turn."""
        mirror = self._mirror
        with self._mirror_lock:
            if not mirror.pull(progress, in_full):
                witnesses = self._witnesses(mirror.control)
                waiting = self._unasked or [annotations[0][0] for annotations in witnesses.values()]
                asked, self._unasked = waiting[:IDS_A_READ], waiting[IDS_A_READ:]
                if rewritten(witnesses, mirror.tasks) or self._were_rewritten(mirror.control, asked):
                    mirror.pull(progress, in_full=True)
            self._follow_renames()
            return mirror.revision

    def _revision_after(self, actions: Sequence[Action]) -> object:
        with self._mirror_lock:
            self._mirror.pull_tasks({choice.id for action in actions for choice in action.choices})
            return self._mirror.revision

    def _witnesses(self, control: Control) -> Witnesses:
        """They are stored, so that a rename between two commands is noticed too."""
        return dict(self._fact(f"witnesses of {control.name}") or {})

    def _were_rewritten(self, control: Control, ids: Iterable[str]) -> bool:
        tasks = {id: read_task(task, control) for id, task in self._fetch(ids).items()}
        return bool(rewritten(self._witnesses(control), tasks))

    def _follow_renames(self) -> None:
        tasks, control = self._mirror.tasks, self._mirror.control
        with self.store.lock(self.key, "renames"):
            former, present = self._witnesses(control), pick_witnesses(tasks.values())
            if names := new_names(rewritten(former, tasks), control):
                self._record("rename", NOBODY, detail=Rename(names, control.separator * control.multiple))
            if present != former:
                self._remember(**{f"witnesses of {control.name}": present})

    def _corpus(self, actions: Sequence[Action]) -> Corpus:
        with self._mirror_lock:
            mirror = self._mirror
            tasks, control, names, details = mirror.tasks, mirror.control, mirror.names, mirror.details
        if not tasks:
            raise self._empty()
        version = self.settings.read.prediction_column
        corpus = to_corpus(list(tasks.values()), control, version, details["model_version"] or "", names)
        if not len(corpus):
            raise TempuraError(f"No task has a text under {control.text_key!r}. Check the labelling config.")
        return _with_original_votes(corpus, actions, tasks, control, names)

    def _empty(self) -> TempuraError:
        return TempuraError(f"Project {self.id} has no tasks. Import some, and try again.")

    def _fetch(self, ids: Iterable[str]) -> dict[str, Json]:
        return {str(task["id"]): task for task in self.project.tasks_by_id([int(id) for id in ids if id.isdecimal()])}

    def _fact(self, name: str) -> Any:
        return self.store.fact(self.key, name)

    def _remember(self, **facts: Any) -> None:
        self.store.remember(self.key, **facts)


def _with_original_votes(
    corpus: Corpus, actions: Sequence[Action], tasks: dict[str, Task], control: Control, names: dict[str, str]
) -> Corpus:
    """What annotators had said before our fixes, from the earliest edit of each annotation."""
    renamed = renaming(actions)
    edits = [(action, edit) for action in reversed(actions) for edit in action.edits if edit.control == control.name]
    before = {edit.annotation: renamed(action.id, control.label(edit.before)) for action, edit in edits}
    originals = corpus.table["original_votes"].tolist()
    fixed = corpus.table[corpus.table["id"].isin({edit.task for _, edit in edits})]
    for row, id, now in fixed[["id", "votes"]].itertuples(name=None):
        original = votes_of((a._replace(label=before.get(a.id, a.label)) for a in tasks[id].answers), names)
        originals[row] = () if original == now else original
    return corpus.assign(original_votes=originals)


def canonical(server: str) -> str:
    """One spelling for the usual ways to write a server's address."""
    url = httpx.URL(server)
    return str(url.copy_with(host="127.0.0.1" if url.host == "localhost" else url.host, userinfo=b"")).rstrip("/")
