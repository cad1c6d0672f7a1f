"""Opening a file or a project by the name that a user typed."""

import re
from pathlib import Path

from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.sources.file import FileOrigin
from ls_tempura.sources.origin import Origin
from ls_tempura.sources.project.mirror import canonical
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.client import Studio
from ls_tempura.studio.project import Project

_PROJECT = re.compile(r"(?:project:|(?P<server>https?://\S+?)/projects/)(?P<id>[0-9]{1,9})(?:[/?#]\S*)?")


def names_project(name: str) -> bool:
    return name.startswith(("project:", "http://", "https://"))


def open_origin(name: str, settings: Settings | None = None) -> Origin:
    """A file, `project:ID`, or a project's address as the browser shows it. Nothing is read yet."""
    return open_project(name, settings) if names_project(name) else FileOrigin(Path(name), settings or Settings())


def open_project(name: str, settings: Settings | None = None) -> ProjectOrigin:
    if not (found := _PROJECT.fullmatch(name.strip())):
        raise TempuraError(f"{name!r} names no project. Write project:ID, or paste the address of the project's page.")
    studio = Studio.from_environment()
    if found["server"] and canonical(found["server"]) != canonical(studio.url):
        raise TempuraError(
            f"That project is not on {studio.url}. Set LABEL_STUDIO_URL and its key to the other server."
        )
    return ProjectOrigin(Project(studio, int(found["id"])), settings or Settings())
