"""All the sources that one server follows."""

import itertools
import re
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TypeVar

from ls_tempura.errors import TempuraError
from ls_tempura.live import uploads
from ls_tempura.live.follower import LiveSource, Pace
from ls_tempura.live.jobs import Jobs
from ls_tempura.live.project import AdoptedProject, LiveProject, RecalledProject
from ls_tempura.review.store import Store
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import FileSource, ProjectSource, Source
from ls_tempura.sources.project.mirror import canonical
from ls_tempura.studio.client import Studio
from ls_tempura.studio.project import Project

SITE, UPLOADED = "site", "uploaded"
"""Where the store lists the uploaded files, each with its read options."""
ADDED, ADOPTED = "added", "adopted"
"""Its lists for a server: projects added on the site, with key and read options, and the ids that have our backend."""

Live = TypeVar("Live", bound=LiveSource)


class LiveSources:
    def __init__(self, settings: Settings | None = None, prelabel: bool = False, pace: Pace | None = None) -> None:
        self.settings, self._prelabel, self._pace = settings or Settings(), prelabel, pace or Pace()
        self.jobs = Jobs()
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

    def add_project(self, id: int) -> LiveSource:
        """Follow a project of LABEL_STUDIO_URL, in later runs too. A wrong id, key or config fails here."""
        source = _open_project(id, self.settings)
        source.check()
        read = replace(self.settings.read, label_column="")  # a project remembers its control, and can be given another
        self._set_entry(source.server, ADDED, str(id), [source.key, asdict(read)])
        return self.follow(source)

    def add_file(self, name: str, content: bytes, options: dict[str, str]) -> LiveSource:
        """Keep a copy of a file and follow it, in later runs too. `options` are fields of `ReadOptions`."""
        with uploads.kept(name, content) as path:
            source = FileSource(path, self._settings_with(options))
            source.check()
        for live in self._following(source):
            self.drop(live)
        self._set_entry(SITE, UPLOADED, str(source.path), asdict(source.settings.read))
        return self.follow(source)

    def adopt(self, id: int) -> LiveProject:
        """Follow a project of LABEL_STUDIO_URL for as long as it has our backend. This makes no request."""
        with self._lock:
            if live := self.project(id):
                return live
            source = _open_project(id, self.settings)
            return self._start(AdoptedProject(source, self._pace, self._prelabel, partial(self._set_adopted, source)))

    def recall(self) -> None:
        """Follow again what earlier runs had adopted, or were given on the site. The latter keep their read options."""
        for path, options in self._store.fact(SITE, UPLOADED, {}).items():
            source = FileSource(Path(path), self._settings_with(options))
            if source.path.exists() and not self._following(source):
                self.follow(source)
        with self._lock, suppress(TempuraError):  # with no Label Studio set there are no projects
            server = canonical(Studio.from_environment().url)
            for id, (key, options) in self._store.fact(server, ADDED, {}).items():
                if not self.project(int(id)):
                    project = _open_project(int(id), self._settings_with(options))
                    forget = partial(self._set_entry, server, ADDED, id)
                    self._start(RecalledProject(project, self._pace, self._prelabel, key, forget))
            for id in self._store.fact(server, ADOPTED, []):
                self.adopt(id)

    def drop(self, live: LiveSource) -> None:
        """Stop following a source, in later runs too. What was pushed or stored stays."""
        live.close()
        self._by_slug.pop(live.slug, None)
        if isinstance(live.source, ProjectSource):
            self._set_adopted(live.source, False)
            self._set_entry(live.source.server, ADDED, str(live.source.id))
        elif isinstance(live.source, FileSource):
            self._set_entry(SITE, UPLOADED, str(live.source.path))

    def close(self) -> None:
        self.jobs.close()
        for live in self.all():
            live.close()

    def _start(self, live: Live) -> Live:
        live.start()
        self._by_slug[live.slug] = live
        return live

    def _settings_with(self, read_options: dict[str, str]) -> Settings:
        return replace(self.settings, read=replace(self.settings.read, **read_options))

    def _following(self, file: FileSource) -> list[LiveSource]:
        return [live for live in self.all() if isinstance(live.source, FileSource) and live.source.path == file.path]

    def _set_adopted(self, source: ProjectSource, adopted: bool) -> None:
        with self._lock:
            others = set(self._store.fact(source.server, ADOPTED, [])) - {source.id}
            self._store.remember(source.server, **{ADOPTED: sorted(others | {source.id} if adopted else others)})

    def _set_entry(self, owner: str, fact: str, name: str, value: object = None) -> None:
        """Set one entry of a stored mapping or, with no value, remove it."""
        with self._lock:
            entries = self._store.fact(owner, fact, {}) | {name: value}
            self._store.remember(owner, **{fact: {key: kept for key, kept in entries.items() if kept is not None}})

    def _free_slug(self, path: str) -> str:
        """A file's name, which its extension or a prefix keeps apart from every project's."""
        name = re.sub(r"[^\w.]+", "-", Path(path).name.lower()).strip("-.")
        name = name if "." in name else f"file-{name}"
        slugs = itertools.chain([name], (f"{number}-{name}" for number in itertools.count(2)))
        return next(slug for slug in slugs if slug not in self._by_slug)


def _open_project(id: int, settings: Settings) -> ProjectSource:
    return ProjectSource(Project(Studio.from_environment(), id), settings)
