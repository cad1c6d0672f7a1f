"""Reading a project: our copy of its tasks, kept current, and the corpus that it makes."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import httpx

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.limits import why_skipped
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.actions import NOBODY, Action, renaming
from ls_tempura.review.store import Store
from ls_tempura.review.verdicts import Rename
from ls_tempura.sources.dates import with_dates
from ls_tempura.studio import copies
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import read_config
from ls_tempura.studio.control import Control
from ls_tempura.studio.project import IDS_A_READ, Project
from ls_tempura.studio.pull import TaskCache
from ls_tempura.studio.renames import Sentinels, new_names, pick_sentinels, rewritten
from ls_tempura.studio.tasks import Task, read_task, to_corpus, votes_of


class Mirror:
    def __init__(self, project: Project, options: ReadOptions) -> None:
        self.project, self.options, self.server = project, options, canonical(project.studio.url)
        self.cache = TaskCache(project, self._control_in)
        self.lock = threading.RLock()
        """Guards `cache`."""
        self.last_write: str | None = None
        """The mark of the last write to our columns, by any process, that `cache` knows of."""
        self._control: Control | None = None
        self._unchecked: list[str] = []  # the sentinel tasks whose turn is yet to come
        self.is_resumed = False
        """Whether `cache` began as the copy on disk, and was not read in full since."""
        self._named: Sequence[str] | None = None  # within `briefly`, the tasks that the work is about

    @cached_property
    def store(self) -> Store:
        """A project is known by its id and time of creation, at whichever address its state was first stored.

        The id is not enough, since a server that is set up anew gives out the same ids again.
        """
        identity = f"/projects/{self.project.id}@{self._first_details['created_at']}"
        store = Store(self.server + identity)
        elsewhere = [key for key in store.other_keys() if key.endswith(identity)]
        return Store(elsewhere[0]) if elsewhere and store.is_empty() else store

    @property
    def title(self) -> str:
        return str((self.cache.details or self._first_details)["title"] or "")

    @property
    def control_name(self) -> str:
        """The control that was named or picked, if any."""
        return self.options.label_column or self.store.fact("control") or ""

    def details(self) -> Json:
        return self._same_project(self.project.details())

    def live_control(self, name: str = "") -> Control:
        """The control as the server has it now."""
        return self._control_in(self.project.details(), name)

    def known_control(self) -> Control:
        """The control as the server last gave it."""
        return self._control or self.live_control()

    def labels(self, control: Control) -> list[str]:
        """The config's labels. Where the choices come from elsewhere, also those in use."""
        in_use = self.labels_in_use(control) if control.is_dynamic else ()
        return list(dict.fromkeys([*control.labels, *sorted(in_use)]))

    def labels_in_use(self, control: Control) -> set[str]:
        return {name for cell in self._sentinels(control) for name in control.split(cell)}

    def catch_up(self, progress: Progress = silent, in_full: bool = False) -> object:
        """Read what has changed. Each call also checks the next few labels for a rename in bulk."""
        cache = self.cache
        with self.lock:
            in_full = in_full or (self.is_resumed and self._named is None)
            if not cache.details or in_full:
                self.last_write = self.store.fact("last_write")
            if not (in_full := cache.pull(progress, in_full)):
                sentinels = self._sentinels(cache.control)
                waiting = self._unchecked or [annotations[0][0] for annotations in sentinels.values()]
                due, self._unchecked = waiting[:IDS_A_READ], waiting[IDS_A_READ:]
                if self._named is not None:  # the labels that are written are checked for a rename anyway
                    is_stale = self._differ(self._named)
                else:
                    is_stale = self._were_rewritten(cache.control, due)
                if is_stale or rewritten(sentinels, cache.tasks):
                    in_full = cache.pull(progress, in_full=True)
            self._follow_renames()
            if in_full:
                self.is_resumed = False
                self.save()
            return cache.revision

    @contextmanager
    def briefly(self, ids: Sequence[str]) -> Iterator[None]:
        """For work on these tasks, or on a tab: go on from the copy on disk, if nothing was read yet.

        The copy lacks the changes that move no timestamp. So these tasks are checked against the server, and the first
        read after the block is in full.
        """
        with self.lock:
            if not self.cache.details and (found := copies.load(self._identity(self._first_details))):
                self.cache.resume(*found)
                self.is_resumed, self.last_write = True, found[1]["last_write"]
            self._named = ids if self.is_resumed else None
        try:
            yield
        finally:
            self._named = None

    def save(self) -> None:
        """Keep a copy on disk for `briefly`."""
        with self.lock:
            position = self.cache.position() | {"last_write": self.last_write}
            copies.save(self._identity(self.cache.details, self.cache.control), self.cache.tasks.values(), position)

    def reread(self, ids: Iterable[str]) -> object:
        """Like `catch_up`, for these tasks alone."""
        with self.lock:
            self.cache.pull_tasks(ids)
            return self.cache.revision

    def notice_renames(self, control: Control, cells: Iterable[str]) -> None:
        """Check now whether any of these labels was renamed in bulk, since they are about to be written."""
        sentinels = self._sentinels(control)
        labels = {name for cell in cells for name in (cell, *control.split(cell))}
        if self._were_rewritten(control, {task for label in labels for task, *_ in sentinels.get(label, ())}):
            self.catch_up(in_full=True)

    def fetch(self, ids: Iterable[str]) -> dict[str, Json]:
        """These tasks, from the server."""
        return {str(task["id"]): task for task in self.project.tasks_by_id([int(id) for id in ids if id.isdecimal()])}

    def corpus(self, actions: Sequence[Action]) -> Corpus:
        with self.lock:
            cache = self.cache
            tasks, control, names, details = cache.tasks, cache.control, cache.names, cache.details
        if not tasks:
            raise self.no_tasks()
        if all(why_skipped(task.text) for task in tasks.values()):
            control.text_tag.check_speaker(task.data for task in tasks.values())
            first = next(iter(tasks.values()))
            raise TempuraError(
                f"No task has a text under {control.text_key!r}. Task {first.id} is skipped because "
                f"{why_skipped(first.text)}. Check the labelling config, and that the tasks hold the texts themselves."
            )
        version, selected = self.options.prediction_column, details["model_version"] or ""
        corpus = to_corpus(list(tasks.values()), control, version, selected, names)
        corpus = with_dates(corpus, list(tasks.values()), self.options)
        return _with_original_votes(corpus, actions, tasks, control, names)

    def no_tasks(self) -> TempuraError:
        return TempuraError(f"Project {self.project.id} has no tasks. Import some, and try again.")

    @cached_property
    def _first_details(self) -> Json:
        return self.project.details()

    def _same_project(self, details: Json) -> Json:
        if details["created_at"] != self._first_details["created_at"]:
            raise TempuraError(f"Project {self.project.id} is no longer the one that was opened. Restart ls-tempura.")
        return details

    def _control_in(self, details: Json, name: str = "") -> Control:
        config = self._same_project(details)["label_config"] or ""
        control = read_config(config, name or self.options.label_column, self.control_name, self.options.speaker)
        if control.text_tag.type == "paragraphs" and not self.options.speaker:  # the one that was last pushed
            control = replace(control, text_tag=replace(control.text_tag, speaker=self.store.fact("speaker", "")))
        if not name:
            self._control = control
        return control

    def _identity(self, details: Json, control: Control | None = None) -> list[str]:
        control = control or self._control_in(details)
        store = [str(self.store.path), self.store.key]
        return [*store, self.server, details["label_config"], control.name, control.text_tag.speaker]

    def _differ(self, ids: Sequence[str]) -> bool:
        """Whether the server has any of these tasks otherwise than `cache` does."""
        tasks, control = self.cache.tasks, self.cache.control
        return any(read_task(task, control) != tasks.get(id) for id, task in self.fetch(ids).items())

    def _sentinels(self, control: Control) -> Sentinels:
        """They are stored, so that a rename between two commands is noticed too."""
        return dict(self.store.fact(f"sentinels of {control.name}") or {})

    def _were_rewritten(self, control: Control, ids: Iterable[str]) -> bool:
        tasks = {id: read_task(task, control) for id, task in self.fetch(ids).items()}
        return bool(rewritten(self._sentinels(control), tasks))

    def _follow_renames(self) -> None:
        tasks, control = self.cache.tasks, self.cache.control
        with self.store.lock("renames"):
            former, present = self._sentinels(control), pick_sentinels(tasks.values())
            if names := new_names(rewritten(former, tasks), control):
                rename = Rename(detail=[names, control.separator * control.multiple])
                self.store.record(rename, NOBODY, {"label_column": control.name})
            if present != former:
                self.store.remember(**{f"sentinels of {control.name}": present})


def _with_original_votes(
    corpus: Corpus, actions: Sequence[Action], tasks: dict[str, Task], control: Control, names: dict[str, str]
) -> Corpus:
    """What annotators had said before our fixes, from the earliest edit of each annotation."""
    renamed = renaming(actions)
    edits = [(a, e) for a in reversed(actions) for e in a.edits if e.stands and control.owns(e.after[0])]
    before = {edit.annotation: renamed(action.id, control.label(edit.before)) for action, edit in edits}
    originals = corpus.table["original_votes"].tolist()
    fixed = corpus.table[corpus.table["id"].isin({edit.query for _, edit in edits})]
    for row, id, now in fixed[["id", "votes"]].itertuples(name=None):
        original = votes_of((a._replace(label=before.get(a.id, a.label)) for a in tasks[id].answers), names)
        originals[row] = () if original == now else original
    return corpus.assign(original_votes=originals)


def canonical(server: str) -> str:
    """One spelling for the usual ways to write a server's address."""
    url = httpx.URL(server)
    return str(url.copy_with(host="127.0.0.1" if url.host == "localhost" else url.host, userinfo=b"")).rstrip("/")
