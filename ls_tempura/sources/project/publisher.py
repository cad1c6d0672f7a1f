"""Our footprint in a project: adding it, keeping it current and removing it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from ls_tempura.errors import TempuraError
from ls_tempura.inbox.prelabels import Prelabels
from ls_tempura.progress import Progress, silent
from ls_tempura.review.store import Store
from ls_tempura.sources.project.mirror import Mirror
from ls_tempura.studio import backend, removal
from ls_tempura.studio.backend import Backends
from ls_tempura.studio.duplicates import group_duplicates
from ls_tempura.studio.plan import Plan, SyncResult, plan_columns, plan_label_next, plan_tab, prediction_notes
from ls_tempura.studio.predictions import PredictionChanges, Predictor
from ls_tempura.studio.push import OvertakenError, Push
from ls_tempura.studio.tabs import MOST_NEXT, Tab, Tabs, removable
from ls_tempura.studio.tasks import Task, our_columns
from ls_tempura.studio.writer import ColumnWriter

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


class _GaveWayError(OvertakenError):
    """A new tab, `connect` or `disconnect` waits for its turn."""


class Publisher:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._project = mirror, mirror.project
        self._writer = ColumnWriter(self._project)

    @property
    def _store(self) -> Store:
        return self._mirror.store

    @property
    def disconnected(self) -> bool:
        return bool(self._store.fact("disconnected"))

    def resume(self, prelabel: bool | None = None, alongside: bool | None = None) -> None:
        """Allow pushes again after `disconnect`, and store the options that are given."""
        self._store.remember(disconnected=False)
        self.set_options(prelabel, alongside)

    def set_options(self, prelabel: bool | None = None, alongside: bool | None = None) -> None:
        options = {"prelabel": prelabel, "alongside": alongside, "control": self._mirror.options.label_column or None}
        self._store.remember(**{name: value for name, value in options.items() if value is not None})

    def keep_copy(self) -> None:
        """Save the tasks with what was just written, so that the next command need not read that again."""
        self._mirror.save()

    def registered(self) -> bool:
        return bool(self._backends().ours)

    def predictor(self, analysis: "Analysis", prelabels: Prelabels | None = None) -> Predictor:
        control = self._mirror.known_control()
        return Predictor.of(control, analysis.flags(all=True), prelabels)

    def connect(
        self, url: str, credentials: tuple[str, str] | None = None, dry_run: bool = False, alongside: bool = False
    ) -> str:
        """Register our backend, unless the project has another. Returns what was done."""
        backends, url = self._backends(), url.rstrip("/")
        if backends.others and not (alongside or self._store.fact("alongside")):
            return (
                f"The project has another ML backend ({backends.others[0]['title']}), so ours is not added. "
                f"`ls-tempura serve project:{self._project.id}` works beside it; --alongside adds ours all the same."
            )
        if dry_run:
            return f"Would add the ML backend at {url}, and its webhook."
        with self._turn(urgent=True):
            self.resume(alongside=alongside or None)
            if any(ours["url"].rstrip("/") == url and backend.is_whole(self._project, ours) for ours in backends.ours):
                return f"The ML backend at {url} is already connected."
            backend.register(self._project, url, credentials)
            self._backends()
        return f"Added the ML backend at {url}, and its webhook."

    def plan(self, analysis: "Analysis", rebuild: bool = False, alongside: bool = False) -> SyncResult:
        """What a push would write."""
        with self._turn():
            return self._plan(analysis, self._tabs(), rebuild, alongside).result(dry_run=True)

    def push(
        self,
        analysis: "Analysis",
        progress: Progress = silent,
        rebuild: bool = False,
        prelabels: Prelabels | None = None,
    ) -> SyncResult:
        """Write the difference. After giving way to a new tab, the rest is planned afresh."""

        def between_writes(stage: str, done: int, total: int) -> None:
            progress(stage, done, total)
            self._give_way()

        push = self._new_push(between_writes)
        while not self.disconnected:
            with suppress(_GaveWayError), self._turn():
                if self.disconnected:
                    break
                self._give_way()
                tabs = self._tabs()
                self._carry_out(push, self._plan(analysis, tabs, rebuild, prelabels=prelabels), tabs)
                if push.done.predictions.add:  # /predict has answered too, for a task that someone opened meanwhile
                    push.write_predictions(PredictionChanges.of_doubles(self._tasks()))
                return push.done.result()
        push.done.notes.append("The project was disconnected, so nothing more is pushed.")
        return push.done.result()

    def add_tab(
        self,
        analysis: "Analysis",
        pattern: str = "",
        cluster: Sequence[str] = (),
        progress: Progress = silent,
        ids: Sequence[str] | None = None,
    ) -> str:
        """A tab of a pattern's or a cluster's queries, which later pushes keep current. Returns its address.

        With `ids`, it holds only those of them, and stays as it is.
        """
        title, rows = (
            " > ".join(cluster) or pattern,
            analysis.cluster(*cluster).rows if cluster else analysis.rows(pattern),
        )
        if not len(rows):
            raise TempuraError(f"No query matches {title!r}, so the tab would be empty. Try a wider pattern.")
        if ids is not None:
            return self._add_chosen(analysis, title, {*ids} & {*analysis.corpus.table["id"].iloc[rows]}, progress)

        def plan(tabs: Tabs) -> tuple[Tab, Plan]:
            kind = "cluster" if cluster else "pattern"
            tabs.ours = [tab for tab in tabs.ours if not (tab.deleted and tab.title == title)]
            tab = tabs.ensure(kind, title, cluster or [pattern])
            tab.kind = kind  # asked for, so it no longer depends on being among the best
            return tab, plan_tab(self._tasks(), analysis, tabs)

        return self._add_tab(plan, progress)

    def add_label_next(self, ids: list[str], progress: Progress = silent) -> str:
        """A tab of these tasks in this order, which stays as it is until it is asked for again. Returns its address."""
        return self._add_tab(lambda tabs: (tabs.label_next(ids), plan_label_next(self._tasks(), ids, tabs)), progress)

    def _add_chosen(self, analysis: "Analysis", group: str, ids: set[str], progress: Progress) -> str:
        if not ids:
            raise TempuraError("None of its queries was chosen, so the tab would be empty. Clear a search or filter.")

        def plan(tabs: Tabs) -> tuple[Tab, Plan]:
            tasks, title = self._tasks(), f"{len(ids):,} of {group}"
            others = [id for same in group_duplicates(tasks) if ids & {*same.ids} for id in same.ids if id not in ids]
            if len(others) > MOST_NEXT:
                raise TempuraError(
                    f"{len(others):,} duplicates of these queries were not chosen, and a tab can leave out only "
                    f"{MOST_NEXT}. Clear the filter by label or prediction."
                )
            tabs.ours = [tab for tab in tabs.ours if not (tab.deleted and tab.title == title)]
            tab = tabs.ensure("chosen", title, sorted(ids))
            tab.without = others
            return tab, plan_tab(tasks, analysis, tabs)

        return self._add_tab(plan, progress)

    def _add_tab(self, plan: Callable[[Tabs], tuple[Tab, Plan]], progress: Progress) -> str:
        push = self._new_push(progress)
        with self._turn(urgent=True):
            if (tabs := self._tabs()).other_groups and self._mirror.is_resumed:  # another's writes leave no mark here
                self._mirror.last_write = ""
            tab, writes = plan(tabs)
            self._carry_out(push, writes, tabs)
        if tab.view is None:
            raise TempuraError(push.done.notes[-1])
        return f"{self._project.url}/data?tab={tab.view}"

    def disconnect(self, purge: bool = True, progress: Progress = silent) -> list[str]:
        """Remove all that we added, except fixes. Without `purge`, our keys stay, blank. Returns notes."""
        self._store.remember(disconnected=True)
        with self._turn(urgent=True), self._marked():
            backends, tabs = self._backends(), self._tabs()
            ours_is_selected = backends.selected_version(self._mirror.details()) is None
            backend.unregister(self._project, backends.ours, self._store.fact("backend_urls") or ())
            if ours_is_selected:
                backend.select_version(self._project, self._store.fact("model_version") or "")
            for view in removable(tabs):
                self._project.studio.delete(f"dm/views/{view}/")
            self._store.remember(tabs=[], backend_urls=[], prelabel=False, alongside=False)
            removal.remove_predictions(self._project, progress)
            removal.clear_columns(self._project, purge, progress)
        self._mirror.last_write = None
        blank = (
            "Our keys stay, blank, so Remove Duplicated Tasks will miss copies of these tasks that are imported later."
        )
        return [blank] * (not purge) + [
            f"Files in the target storage {title!r} may still hold our keys. Its Sync Storage button, under "
            "Settings > Cloud Storage, rewrites them."
            for title in self._project.target_storages()
        ]

    @contextmanager
    def _turn(self, urgent: bool = False) -> Iterator[None]:
        """Be the only writer, among all threads and processes.

        An urgent writer holds the "queue" lock while it waits. That stops a running push, and keeps others behind it.
        """
        with ExitStack() as turn:
            with self._store.lock("queue"):
                if urgent:
                    turn.enter_context(self._store.lock("push"))
            if not urgent:
                turn.enter_context(self._store.lock("push"))
            yield

    def _give_way(self) -> None:
        with self._store.lock("queue", wait=False) as nobody_waits:
            if not nobody_waits:
                raise _GaveWayError

    def _tasks(self) -> list[Task]:
        """The tasks as they are now, with what any other process has written to our columns."""
        mirror = self._mirror
        mirror.catch_up()
        if (last_write := self._store.fact("last_write")) != mirror.last_write:
            held = {str(task["id"]): our_columns(task["data"]) for task in self._project.tasks(include="id,data")}
            with mirror.lock:
                for id, columns in held.items():
                    mirror.cache.note_columns([id], columns, replace=True)
            mirror.last_write = last_write
        return list(mirror.cache.tasks.values())

    @contextmanager
    def _marked(self) -> Iterator[None]:
        """Tell other processes, and this one after a failure, that their copy of our columns is out of date."""
        self._store.remember(last_write=secrets.token_hex(8))
        mark = secrets.token_hex(8)
        try:
            yield
            self._mirror.last_write = mark
        except OvertakenError:  # no write failed
            self._mirror.last_write = mark
            raise
        finally:
            self._store.remember(last_write=mark)

    def _plan(
        self,
        analysis: "Analysis",
        tabs: Tabs,
        rebuild: bool,
        alongside: bool = False,
        prelabels: Prelabels | None = None,
    ) -> Plan:
        tasks, backends, cache = self._tasks(), self._backends(), self._mirror.cache
        plan = plan_columns(tasks, cache.control, analysis, tabs, rebuild)
        withheld = bool(backends.others) and not (alongside or self._store.fact("alongside"))
        predictor = Predictor(cache.control, {}) if withheld else self.predictor(analysis, prelabels)
        plan.predictions = PredictionChanges.of(tasks, predictor, not withheld and bool(self._store.fact("prelabel")))
        plan.notes += prediction_notes(backends, cache.details, withheld, prelabels)
        if plan.cells and not any(task.our_columns for task in tasks):
            plan.notes += [
                f"Label Studio copies a task's data, and so our columns, to the target storage {title!r}."
                for title in self._project.target_storages()
            ]
        return plan

    def _new_push(self, progress: Progress) -> Push:
        return Push(self._mirror.cache, self._mirror.lock, self._writer, progress)

    def _carry_out(self, push: Push, plan: Plan, tabs: Tabs) -> None:
        def save_tabs() -> None:
            self._store.remember(tabs=[asdict(tab) for tab in tabs.ours], last_group=tabs.last_group)

        if not self._mirror.control_name:  # so that a control added to the config later does not stop us
            self._store.remember(control=self._mirror.cache.control.name)
        if speaker := self._mirror.options.speaker:
            self._store.remember(speaker=speaker)
        push.done.notes += plan.notes
        if plan.result().lines:
            with self._marked():
                push.carry_out(plan, tabs, save_tabs)
        save_tabs()
        push.relist_columns()

    def _tabs(self) -> Tabs:
        ours = [Tab(**tab) for tab in self._store.fact("tabs") or ()]
        return Tabs(ours, self._store.fact("last_group") or 0, self._project.listed("dm/views/"))

    def _backends(self) -> Backends:
        """Also notes what `disconnect` will need once they are gone: their addresses, and the user's model version."""
        backends = Backends.of(self._project)
        self._store.remember(
            backend_urls=sorted({*(self._store.fact("backend_urls") or ()), *(b["url"] for b in backends.ours)})
        )
        if (version := backends.selected_version(self._mirror.details())) is not None:
            self._store.remember(model_version=version)
        return backends
