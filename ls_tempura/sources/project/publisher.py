"""Our footprint in a project: adding it, keeping it current and removing it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.review.store import Store
from ls_tempura.sources.project.mirror import Mirror
from ls_tempura.studio import backend, push, removal
from ls_tempura.studio.backend import Backends
from ls_tempura.studio.predictions import PredictionChanges, Predictor
from ls_tempura.studio.push import OvertakenError, Plan
from ls_tempura.studio.tabs import Tab, Tabs, removable

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


class Publisher:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._project = mirror, mirror.project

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

    def registered(self) -> bool:
        return bool(self._backends().ours)

    def predictor(self, analysis: "Analysis") -> Predictor:
        control = self._mirror.known_control()
        return Predictor.of(control, analysis.flags())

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
        with self._store.lock("push"):
            self.resume(alongside=alongside or None)
            if any(ours["url"].rstrip("/") == url and backend.is_whole(self._project, ours) for ours in backends.ours):
                return f"The ML backend at {url} is already connected."
            backend.register(self._project, url, credentials)
            self._backends()
        return f"Added the ML backend at {url}, and its webhook."

    def plan(self, analysis: "Analysis", rebuild: bool = False, alongside: bool = False) -> Plan:
        """What a push would write."""
        with self._writing():
            return self._plan(analysis, rebuild, alongside)

    def push(self, analysis: "Analysis", progress: Progress = silent, rebuild: bool = False) -> Plan:
        with self._writing():
            if self.disconnected:
                return Plan(Tabs([], 0, []), notes=["The project was disconnected, so nothing is pushed."])
            plan = self._carry_out(self._plan(analysis, rebuild), progress)
            if plan.predictions.add:  # /predict has answered too, for a task that someone opened meanwhile
                self._mirror.catch_up()
                PredictionChanges.of_doubles(self._mirror.cache.tasks.values()).write(self._project, progress)
            return plan

    def add_tab(
        self, analysis: "Analysis", pattern: str = "", cluster: Sequence[str] = (), progress: Progress = silent
    ) -> str:
        """A tab of a pattern's or a cluster's queries, which later pushes keep current. Returns its address."""
        title = " > ".join(cluster) or pattern
        if not len(analysis.cluster(*cluster).rows if cluster else analysis.rows(pattern)):
            raise TempuraError(f"No query matches {title!r}, so the tab would be empty. Try a wider pattern.")
        with self._writing():
            tabs, kind = self._tabs(), "cluster" if cluster else "pattern"
            tabs.ours = [tab for tab in tabs.ours if not (tab.deleted and tab.title == title)]
            tab = tabs.ensure(kind, title, cluster or [pattern])
            tab.kind = kind  # asked for, so it no longer depends on being among the largest
            plan = self._carry_out(push.plan_tab(self._mirror.cache, analysis, tabs), progress)
        if tab.view is None:
            raise TempuraError(plan.notes[-1])
        return f"{self._project.url}/data?tab={tab.view}"

    def disconnect(self, purge: bool = False, progress: Progress = silent) -> None:
        """Remove all that we added, except fixes. Without `purge`, our keys stay in the tasks, blank."""
        self._store.remember(disconnected=True)
        with self._store.lock("push"), self._mirror.lock, self._marked():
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

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Alone with the project, and with a current mirror."""
        with self._store.lock("push"), self._mirror.lock:
            self._mirror.catch_up()
            if (last_write := self._store.fact("last_write")) != self._mirror.last_write:
                self._mirror.cache.pull_our_columns()
                self._mirror.last_write = last_write
            yield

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

    def _plan(self, analysis: "Analysis", rebuild: bool, alongside: bool = False) -> Plan:
        return push.plan_push(
            self._mirror.cache,
            analysis,
            self._tabs(),
            self._backends(),
            rebuild=rebuild,
            prelabel=bool(self._store.fact("prelabel")),
            alongside=alongside or bool(self._store.fact("alongside")),
        )

    def _carry_out(self, plan: Plan, progress: Progress) -> Plan:
        def save_tabs() -> None:
            self._store.remember(tabs=[asdict(tab) for tab in plan.tabs.ours], last_group=plan.tabs.last_group)

        if not self._mirror.control_name:  # so that a control added to the config later does not stop us
            self._store.remember(control=self._mirror.cache.control.name)
        if plan.lines:
            with self._marked():
                push.carry_out(plan, self._mirror.cache, save_tabs, progress)
        save_tabs()
        push.relist_columns(self._mirror.cache)
        return plan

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
