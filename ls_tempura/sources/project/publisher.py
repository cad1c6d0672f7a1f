"""Our footprint in a project: adding it, keeping it current and removing it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.sources.project.fixer import ReviewedProject
from ls_tempura.studio import backend, push, removal
from ls_tempura.studio.backend import Backends
from ls_tempura.studio.predictions import PredictionChanges, Predictor
from ls_tempura.studio.push import OvertakenError, Plan
from ls_tempura.studio.tabs import Tab, Tabs, removable

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


class ProjectSource(ReviewedProject):
    _last_write: str | None = None
    """The mark of the last write to our columns that the mirror knows of, in any process."""

    @property
    def disconnected(self) -> bool:
        return bool(self._fact("disconnected"))

    def resume(self, prelabel: bool | None = None, alongside: bool | None = None) -> None:
        """Allow pushes again after `disconnect`, and store the options that are given."""
        self._remember(disconnected=False)
        self.set_options(prelabel, alongside)

    def set_options(self, prelabel: bool | None = None, alongside: bool | None = None) -> None:
        options = {"prelabel": prelabel, "alongside": alongside, "control": self.settings.read.label_column or None}
        self._remember(**{name: value for name, value in options.items() if value is not None})

    def registered(self) -> bool:
        return bool(self._backends().ours)

    def predictor(self, analysis: "Analysis") -> Predictor:
        control = self._mirror.control if self._mirror.details else self.live_control()
        return Predictor.of(control, analysis.flags())

    def connect(
        self, url: str, credentials: tuple[str, str] | None = None, dry_run: bool = False, alongside: bool = False
    ) -> str:
        """Register our backend, unless the project has another. Returns what was done."""
        self.check()
        backends, url = self._backends(), url.rstrip("/")
        if backends.others and not (alongside or self._fact("alongside")):
            return (
                f"The project has another ML backend ({backends.others[0]['title']}), so ours is not added. "
                f"`ls-tempura serve {self.name}` works beside it; --alongside adds ours all the same."
            )
        if dry_run:
            return f"Would add the ML backend at {url}, and its webhook."
        with self.store.lock(self.key, "push"):
            self.resume(alongside=alongside or None)
            if any(ours["url"].rstrip("/") == url and backend.is_whole(self.project, ours) for ours in backends.ours):
                return f"The ML backend at {url} is already connected."
            backend.register(self.project, url, credentials)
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
                self._revision(silent)
                PredictionChanges.of_doubles(self._mirror.tasks.values()).write(self.project, progress)
            return plan

    def add_tab(
        self, analysis: "Analysis", pattern: str = "", cluster: Sequence[str] = (), progress: Progress = silent
    ) -> str:
        """A tab of a pattern's or a cluster's queries, which later pushes keep current. Returns its address."""
        title = " > ".join(cluster) or pattern
        if not len(analysis.cluster_rows(*cluster) if cluster else analysis.rows(pattern)):
            raise TempuraError(f"No query matches {title!r}, so the tab would be empty. Try a wider pattern.")
        with self._writing():
            tabs, kind = self._tabs(), "cluster" if cluster else "pattern"
            tabs.ours = [tab for tab in tabs.ours if not (tab.deleted and tab.title == title)]
            tab = tabs.ensure(kind, title, cluster or [pattern])
            tab.kind = kind  # asked for, so it no longer depends on being among the largest
            plan = self._carry_out(push.plan_tab(self._mirror, analysis, tabs), progress)
        if tab.view is None:
            raise TempuraError(plan.notes[-1])
        return f"{self.url}/data?tab={tab.view}"

    def disconnect(self, purge: bool = False, progress: Progress = silent) -> None:
        """Remove all that we added, except fixes. Without `purge`, our keys stay in the tasks, blank."""
        self._remember(disconnected=True)
        with self.store.lock(self.key, "push"), self._mirror_lock, self._marked():
            backends, tabs = self._backends(), self._tabs()
            ours_is_selected = backends.selected_version(self._details()) is None
            backend.unregister(self.project, backends.ours, self._fact("backend_urls") or ())
            if ours_is_selected:
                backend.select_version(self.project, self._fact("model_version") or "")
            for view in removable(tabs):
                self.project.studio.delete(f"dm/views/{view}/")
            self._remember(tabs=[], backend_urls=[], prelabel=False, alongside=False)
            removal.remove_predictions(self.project, progress)
            removal.clear_columns(self.project, purge, progress)
        self._last_write = None

    def _revision(self, progress: Progress, in_full: bool = False) -> object:
        with self._mirror_lock:
            if not self._mirror.details:
                self._last_write = self._fact("last_write")
            return super()._revision(progress, in_full)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Alone with the project, and with a current mirror."""
        with self.store.lock(self.key, "push"), self._mirror_lock:
            self._revision(silent)
            if (last_write := self._fact("last_write")) != self._last_write:
                self._mirror.pull_our_columns()
                self._last_write = last_write
            yield

    @contextmanager
    def _marked(self) -> Iterator[None]:
        """Tell other processes, and this one after a failure, that their copy of our columns is out of date."""
        self._remember(last_write=secrets.token_hex(8))
        mark = secrets.token_hex(8)
        try:
            yield
            self._last_write = mark
        except OvertakenError:  # no write failed
            self._last_write = mark
            raise
        finally:
            self._remember(last_write=mark)

    def _plan(self, analysis: "Analysis", rebuild: bool, alongside: bool = False) -> Plan:
        return push.plan_push(
            self._mirror,
            analysis,
            self._tabs(),
            self._backends(),
            rebuild=rebuild,
            prelabel=bool(self._fact("prelabel")),
            alongside=alongside or bool(self._fact("alongside")),
        )

    def _carry_out(self, plan: Plan, progress: Progress) -> Plan:
        def save_tabs() -> None:
            self._remember(tabs=[asdict(tab) for tab in plan.tabs.ours], last_group=plan.tabs.last_group)

        if not self.control:  # so that a control added to the config later does not stop us
            self._remember(control=self._mirror.control.name)
        if plan.lines:
            with self._marked():
                push.carry_out(plan, self._mirror, save_tabs, progress)
        save_tabs()
        push.relist_columns(self._mirror)
        return plan

    def _tabs(self) -> Tabs:
        ours = [Tab(**tab) for tab in self._fact("tabs") or ()]
        return Tabs(ours, self._fact("last_group") or 0, self.project.listed("dm/views/"))

    def _backends(self) -> Backends:
        """Also notes what `disconnect` will need once they are gone: their addresses, and the user's model version."""
        backends = Backends.of(self.project)
        self._remember(backend_urls=sorted({*(self._fact("backend_urls") or ()), *(b["url"] for b in backends.ours)}))
        if (version := backends.selected_version(self._details())) is not None:
            self._remember(model_version=version)
        return backends
