"""All the sources that one server follows."""

import itertools
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TypeVar

from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.studio.client import Studio
from ls_tempura.studio.project import Project
from ls_tempura.workspace.errands import Errands
from ls_tempura.workspace.live import LiveSource, Pace
from ls_tempura.workspace.live_project import AdoptedProject, LiveProject
from ls_tempura.workspace.project import canonical
from ls_tempura.workspace.sources import ProjectSource, Source
from ls_tempura.workspace.store import Store

Live = TypeVar("Live", bound=LiveSource)


class LiveSources:
    def __init__(self, settings: Settings | None = None, prelabel: bool = False, pace: Pace | None = None) -> None:
        self.settings, self._prelabel, self._pace = settings or Settings(), prelabel, pace or Pace()
        self.errands = Errands()
        self._store = Store()
        self._by_slug: dict[str, LiveSource] = {}
        self._lock = RLock()

    def all(self) -> list[LiveSource]:
        return [live for live in list(self._by_slug.values()) if not live.stopped]

    def get(self, slug: str) -> LiveSource | None:
        live = self._by_slug.get(slug)
        return live if live and not live.stopped else None

    def project(self, id: int) -> LiveProject | None:
        live = self.get(f"project-{id}")
        return live if isinstance(live, LiveProject) else None

    def follow(self, source: Source) -> LiveSource:
        """Keep a source current for as long as the server runs."""
        with self._lock:
            if isinstance(source, ProjectSource):
                return self.project(source.id) or self._start(LiveProject(source, self._pace, self._prelabel))
            return self._start(LiveSource(self._free_slug(source.name), source, self._pace))

    def adopt(self, id: int) -> LiveProject:
        """Follow a project of LABEL_STUDIO_URL for as long as it has our backend. This makes no request."""
        with self._lock:
            if live := self.project(id):
                return live
            source = ProjectSource(Project(Studio.from_environment(), id), self.settings)
            return self._start(AdoptedProject(source, self._pace, self._prelabel, partial(self._remember, source)))

    def recall(self) -> None:
        """Adopt again the projects that an earlier run had adopted."""
        with suppress(TempuraError):  # with no Label Studio set there are none
            for id in self._store.fact(canonical(Studio.from_environment().url), "adopted", []):
                self.adopt(id)

    def drop(self, live: LiveSource) -> None:
        """Stop following a source. What was pushed or stored stays."""
        live.close()
        self._by_slug.pop(live.slug, None)
        if isinstance(live, AdoptedProject):
            self._remember(live.source, False)

    def close(self) -> None:
        self.errands.close()
        for live in self.all():
            live.close()

    def _start(self, live: Live) -> Live:
        live.start()
        self._by_slug[live.slug] = live
        return live

    def _remember(self, source: ProjectSource, adopted: bool) -> None:
        server = canonical(source.project.studio.url)
        with self._lock:
            others = set(self._store.fact(server, "adopted", [])) - {source.id}
            self._store.remember(server, adopted=sorted(others | {source.id} if adopted else others))

    def _free_slug(self, path: str) -> str:
        """A file's name, which its extension or a prefix keeps apart from every project's."""
        name = re.sub(r"[^\w.]+", "-", Path(path).name.lower()).strip("-.")
        name = name if "." in name else f"file-{name}"
        slugs = itertools.chain([name], (f"{number}-{name}" for number in itertools.count(2)))
        return next(slug for slug in slugs if slug not in self._by_slug)
