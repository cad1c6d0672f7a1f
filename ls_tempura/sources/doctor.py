"""Finding what keeps ls-tempura from working."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress
from ls_tempura.review.store import Store
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_project
from ls_tempura.sources.project.origin import ProjectOrigin
from ls_tempura.studio.backend import LIFT_LOCAL_BLOCK, Backends, is_blocked, is_whole
from ls_tempura.studio.client import Json, Studio, StudioError, is_loopback

CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_OUTSIDE = "host.docker.internal, or the Compose service's name"


class Check(NamedTuple):
    subject: str
    state: str
    """ok, note or fault"""
    message: str


def examine(settings: Settings, project: str, backend_url: str, progress: Progress) -> Iterator[Check]:
    """Each check runs only if those that it depends on have passed."""
    subject, language = "server", settings.language
    try:
        studio = Studio.from_environment()
        yield Check(subject, "ok", f"Label Studio {_release(studio)} at {studio.url} accepts the key.")
        subject = "backend"
        if is_blocked(studio, backend_url):
            polling = "`serve project:ID` and `sync` work without one"
            yield Check(subject, "note", f"Label Studio refuses one at {backend_url}. {LIFT_LOCAL_BLOCK}; {polling}.")
        if project:
            subject, source = "project", open_project(project, settings)
            source.check()
            control = source.mirror.live_control()
            yield Check(subject, "ok", f"{source.title!r} has labels in {control.name!r} for ${control.text_key}.")
            language = source.likely_language()
            if not source.project.user_names():
                yield Check(subject, "note", "The key may not list users, so annotators are shown by their ids.")
            subject = "backend"
            yield from (_backend(source, ours) for ours in Backends.of(source.project).ours)
    except TempuraError as error:
        yield Check(subject, "fault", str(error))
    try:
        subject = "state"
        yield Check(subject, "ok", f"It is kept in {Store().path}.")
        subject = "models"
        language.load(progress)
        yield Check(subject, "ok", f"{language.pipeline} and the sentence encoder are here.")
        if language.note:
            yield Check(subject, "note", language.note)
    except TempuraError as error:
        yield Check(subject, "fault", str(error))


def _release(studio: Studio) -> str:
    try:
        studio.get("projects/", page_size=1, include="id")
        return str(studio.get("version/")["release"])
    except (KeyError, TypeError):
        raise studio.not_label_studio() from None
    except StudioError as error:
        if not error.status and is_loopback(studio.url) and any(mark.exists() for mark in CONTAINER_MARKS):
            raise TempuraError(f"{error} In a container, localhost is the container itself: use {_OUTSIDE}.") from None
        raise


def _backend(source: ProjectOrigin, backend: Json) -> Check:
    url, connect = backend["url"], f"`ls-tempura connect {source.name}`"
    if is_whole(source.project, backend):
        return Check("backend", "ok", f"Label Studio reaches ours at {url}.")
    if backend["state"] == "CO":
        return Check(
            "backend", "fault", f"Ours was half saved, with no webhook. {LIFT_LOCAL_BLOCK}, then run {connect}."
        )
    remedy = f"Start `ls-tempura serve`, or give {connect} the right --url, BASIC_AUTH_USER and BASIC_AUTH_PASS."
    container = f" If Label Studio is in a container, localhost is that container: use {_OUTSIDE}." * is_loopback(url)
    return Check("backend", "fault", f"Label Studio cannot use ours at {url}. {remedy}{container}")
