"""All the sources that one server follows."""

import itertools
import re
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from threading import Lock, RLock
from typing import TypeVar

from ls_tempura.errors import TempuraError
from ls_tempura.live import uploads
from ls_tempura.live.cursors import Cursors
from ls_tempura.live.follower import LiveSource, Pace
from ls_tempura.live.jobs import Jobs
from ls_tempura.live.project import AdoptedProject, LiveProject, RecalledProject
from ls_tempura.live.submissions import Submissions
from ls_tempura.review.store import Store
from ls_tempura.settings import Settings
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.preview import Preview, preview
from ls_tempura.sources.project.mirror import canonical
from ls_tempura.sources.project.origin import ProjectOrigin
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
        self.jobs, self.submissions, self.cursors = Jobs(), Submissions(), Cursors()
        self._by_slug: dict[str, LiveSource] = {}
        self._lock, self._uploading = RLock(), Lock()

    def all(self) -> list[LiveSource]:
        return [live for live in list(self._by_slug.values()) if not live.stopped]

    def get(self, slug: str) -> LiveSource | None:
        live = self._by_slug.get(slug)
        return live if live and not live.stopped else None

    def project(self, id: int) -> LiveProject | None:
        live = self.get(f"project-{id}")
        return live if isinstance(live, LiveProject) else None

    def following(self, path: Path) -> list[LiveSource]:
        return [live for live in self.all() if isinstance(live.origin, FileOrigin) and live.origin.path == path]

    def title(self, live: LiveSource) -> str:
        """Its own title, with a number if an earlier source has the same."""
        earlier = itertools.takewhile(lambda other: other is not live, self.all())
        number = 1 + sum(other.title == live.title for other in earlier)
        return f"{live.title} ({number})" if number > 1 else live.title

    def follow(self, origin: Origin) -> LiveSource:
        """Keep a source current for as long as the server runs."""
        with self._lock:
            if isinstance(origin, ProjectOrigin):
                return self.project(origin.project.id) or self._start(LiveProject(origin, self._pace, self._prelabel))
            return self._start(LiveSource(self._free_slug(origin.name), origin, self._pace))

    def add_project(self, id: int) -> LiveSource:
        """Follow a project of LABEL_STUDIO_URL, in later runs too. A wrong id, key or config fails here."""
        origin = _open_project(id, self.settings)
        origin.check()
        read = replace(self.settings.read, label_column="")  # a project remembers its control, and can be given another
        self._set_entry(origin.mirror.server, ADDED, str(id), [origin.store.key, asdict(read)])
        return self.follow(origin)

    def add_file(self, name: str, content: bytes, options: dict[str, str]) -> LiveSource:
        """Keep a copy of a file and follow it, in later runs too. `options` are fields of `ReadOptions`.

        A new version of an earlier upload takes its place, with its verdicts and the options that are not given anew.
        """
        with self._uploading:
            with uploads.kept(name, content) as path:
                earlier, origin = self._as_new_version(path, options)
                origin.check()
            listed, slug = Store(SITE).fact(UPLOADED, {}), self._free_slug(name)
            if earlier:
                earlier.close()
                self.submissions.wait_for(earlier)
                slug, former = earlier.slug, earlier.origin.name
                if former != origin.name and not earlier.origin.store.is_empty():
                    origin.take_over(Path(former))
                listed = {origin.name if path == former else path: read for path, read in listed.items()}
            Store(SITE).remember(**{UPLOADED: listed | {origin.name: asdict(origin.settings.read)}})
            return self._start(LiveSource(slug, origin, self._pace))

    def preview(self, name: str, content: bytes, options: dict[str, str]) -> Preview:
        """How a file would be read. It starts from the options of an earlier upload of that name, if they work."""
        earlier = [read for path, read in Store(SITE).fact(UPLOADED, {}).items() if Path(path).name == name]
        with uploads.passing(name, content) as path:
            for inherited in earlier[-1:] if not options else ():
                if not (shown := preview(path, self._settings_with(inherited).read)).error:
                    return shown
            return preview(path, self._settings_with(options).read)

    def is_upload(self, live: LiveSource) -> bool:
        return isinstance(live.origin, FileOrigin) and uploads.holds(live.origin.path)

    def upload_of(self, live: LiveSource) -> FileOrigin:
        if not (isinstance(live.origin, FileOrigin) and self.is_upload(live)):
            raise TempuraError("Only an upload's columns are changed here. Give `serve` the options of a file.")
        return live.origin

    def read_again(self, live: LiveSource, options: dict[str, str]) -> LiveSource:
        """Read an upload by other options, in later runs too. If they do not work, nothing changes."""
        with self._uploading:
            former = self.upload_of(live := self.get(live.slug) or live)  # someone else may just have changed them
            origin = FileOrigin(former.path, self._settings_with(asdict(former.settings.read) | options))
            with uploads.by_name(origin.path):
                origin.check()
            self._set_entry(SITE, UPLOADED, origin.name, asdict(origin.settings.read))
            new = LiveSource(live.slug, origin, self._pace)
            new.snapshot = live.snapshot  # open pages show it until the next is ready, as when a file is edited
            self._start(new)
            live.close()
            return new

    def adopt(self, id: int) -> LiveProject:
        """Follow a project of LABEL_STUDIO_URL for as long as it has our backend. This makes no request."""
        with self._lock:
            if live := self.project(id):
                return live
            origin = _open_project(id, self.settings)
            return self._start(AdoptedProject(origin, self._pace, self._prelabel, partial(self._set_adopted, origin)))

    def recall(self) -> None:
        """Follow again what earlier runs had adopted, or were given on the site. The latter keep their read options."""
        for path, options in Store(SITE).fact(UPLOADED, {}).items():
            origin = FileOrigin(Path(path), self._settings_with(options))
            if origin.path.exists() and not self.following(origin.path):
                self.follow(origin)
        with self._lock, suppress(TempuraError):  # with no Label Studio set there are no projects
            server = canonical(Studio.from_environment().url)
            for id, (key, options) in Store(server).fact(ADDED, {}).items():
                if not self.project(int(id)):
                    project = _open_project(int(id), self._settings_with(options))
                    forget = partial(self._set_entry, server, ADDED, id)
                    self._start(RecalledProject(project, self._pace, self._prelabel, key, forget))
            for id in Store(server).fact(ADOPTED, []):
                self.adopt(id)

    def drop(self, live: LiveSource) -> None:
        """Stop following a source, in later runs too. What was pushed or stored stays."""
        live.close()
        self._by_slug.pop(live.slug, None)
        if isinstance(live.origin, ProjectOrigin):
            self._set_adopted(live.origin, False)
            self._set_entry(live.origin.mirror.server, ADDED, str(live.origin.project.id))
        elif isinstance(live.origin, FileOrigin):
            with self._uploading:
                self._set_entry(SITE, UPLOADED, str(live.origin.path))

    def close(self) -> None:
        self.submissions.close()
        self.jobs.close()
        for live in self.all():
            live.close()

    def _start(self, live: Live) -> Live:
        live.start()
        self._by_slug[live.slug] = live
        return live

    def _settings_with(self, read_options: dict[str, str]) -> Settings:
        return replace(self.settings, read=replace(self.settings.read, **read_options))

    def _as_new_version(self, path: Path, options: dict[str, str]) -> tuple[LiveSource | None, FileOrigin]:
        """The followed upload that this file replaces, if any, and the file with the options to read it by."""
        namesakes = [Path(other) for other in Store(SITE).fact(UPLOADED, {}) if Path(other).name == path.name]
        for other in sorted(namesakes, key=lambda other: other != path):
            for live in self.following(other):
                origin = FileOrigin(path, self._settings_with(asdict(live.origin.settings.read) | options))
                if other == path or uploads.mostly_same(live.origin, origin):
                    return live, origin
        return None, FileOrigin(path, self._settings_with(options))

    def _set_adopted(self, origin: ProjectOrigin, adopted: bool) -> None:
        with self._lock:
            others = set(Store(origin.mirror.server).fact(ADOPTED, [])) - {origin.project.id}
            Store(origin.mirror.server).remember(
                **{ADOPTED: sorted(others | {origin.project.id} if adopted else others)}
            )

    def _set_entry(self, owner: str, fact: str, name: str, value: object = None) -> None:
        """Set one entry of a stored mapping or, with no value, remove it."""
        with self._lock:
            entries = Store(owner).fact(fact, {}) | {name: value}
            Store(owner).remember(**{fact: {key: kept for key, kept in entries.items() if kept is not None}})

    def _free_slug(self, path: str) -> str:
        """A file's name, which its extension or a prefix keeps apart from every project's."""
        name = re.sub(r"[^\w.]+", "-", Path(path).name.lower()).strip("-.")
        name = name if "." in name else f"file-{name}"
        slugs = itertools.chain([name], (f"{number}-{name}" for number in itertools.count(2)))
        return next(slug for slug in slugs if slug not in self._by_slug)


def _open_project(id: int, settings: Settings) -> ProjectOrigin:
    return ProjectOrigin(Project(Studio.from_environment(), id), settings)
