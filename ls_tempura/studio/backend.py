"""Adding, finding and removing our ML backend in a project."""

from collections.abc import Iterable
from dataclasses import dataclass

from ls_tempura.errors import TempuraError
from ls_tempura.retries import retrying
from ls_tempura.studio.client import Json, Studio, StudioError
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import VERSION

LOCAL_BLOCK = "reserved network address"
"""Part of the message with which Label Studio refuses a local address."""
LIFT_LOCAL_BLOCK = "Start it with ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false"


@dataclass(frozen=True)
class Backends:
    ours: list[Json]
    others: list[Json]

    @classmethod
    def of(cls, project: Project) -> "Backends":
        """Label Studio calls each backend's /health and /setup before it answers."""
        listed = project.listed("ml/")
        ours = [backend for backend in listed if VERSION in (backend["title"], backend.get("model_version"))]
        return cls(ours, [backend for backend in listed if backend not in ours])

    def selected_version(self, project_details: Json) -> str | None:
        """The project's model version, or None when it is ours."""
        selected: str = project_details.get("model_version") or ""
        return None if selected and selected in (VERSION, *(backend["title"] for backend in self.ours)) else selected


def is_blocked(studio: Studio, url: str) -> bool:
    """Whether a backend or its webhook is refused at this address. Both requests are invalid, so neither is saved."""
    for path, body in (("ml/", {"url": url}), ("webhooks/", {"url": url, "actions": ["none"]})):
        try:
            studio.post(path, body)
        except StudioError as error:
            if LOCAL_BLOCK in str(error):
                return True
            if error.status != 400:
                raise
    return False


def is_whole(project: Project, backend: Json) -> bool:
    """Whether it answers and has its webhook. A half-refused backend is saved without one."""
    return backend["state"] == "CO" and _hook(backend["url"]) in (hook["url"] for hook in project.listed("webhooks/"))


def register(project: Project, url: str, credentials: tuple[str, str] | None) -> None:
    """Add our backend, which also adds its webhook, in place of any that we had. A failure changes nothing."""
    body = {"project": project.id, "url": url, "title": VERSION}
    if credentials:
        body |= {"auth_method": "BASIC_AUTH", "basic_auth_user": credentials[0], "basic_auth_pass": credentials[1]}
    before = {backend["id"]: backend for backend in Backends.of(project).ours}
    try:
        project.studio.post("ml/", body)
    except StudioError as error:
        if error.status not in (400, 403):
            raise
        _delete(project, [backend for backend in Backends.of(project).ours if backend["id"] not in before])
        if LOCAL_BLOCK in str(error):
            raise TempuraError(
                f"Label Studio refuses backends on local addresses. {LIFT_LOCAL_BLOCK}, or do without one: "
                f"`ls-tempura serve project:{project.id}`."
            ) from None
        raise TempuraError(
            f"Label Studio cannot use a backend at {url}. Start `ls-tempura serve` first, with the same "
            "BASIC_AUTH_USER and BASIC_AUTH_PASS, and give --url as Label Studio reaches it."
        ) from None
    _remove_hooks(project, {backend["url"].rstrip("/") for backend in before.values()} - {url})
    _delete(project, before.values())


def select_version(project: Project, version: str) -> None:
    """Set the project's model version, or clear it if that version is gone."""
    try:
        retrying(lambda: project.studio.patch(f"projects/{project.id}/", {"model_version": version}))
    except StudioError as error:
        if error.status != 400 or not version:
            raise
        select_version(project, "")


def unregister(project: Project, backends: list[Json], former_urls: Iterable[str]) -> None:
    """Delete these backends, and the webhooks that Label Studio leaves behind."""
    _remove_hooks(project, {*former_urls, *(backend["url"] for backend in backends)})
    for backend in backends:
        project.studio.delete(f"ml/{backend['id']}")


def _delete(project: Project, backends: Iterable[Json]) -> None:
    """Label Studio clears the model version that a deleted backend's title names, though another has that title."""
    selected = project.details()["model_version"]
    for backend in backends:
        project.studio.delete(f"ml/{backend['id']}")
        if selected == backend["title"]:
            select_version(project, selected)


def _remove_hooks(project: Project, urls: set[str]) -> None:
    for webhook in project.listed("webhooks/") if urls else ():
        if webhook["url"] in map(_hook, urls):
            project.studio.delete(f"webhooks/{webhook['id']}/")


def _hook(url: str) -> str:
    return f"{url.rstrip('/')}/webhook"
