"""Our place among a project's ML backends."""

from dataclasses import dataclass

from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json, StudioError
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import VERSION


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


def register(project: Project, url: str, credentials: tuple[str, str] | None) -> None:
    """Add our backend, which also adds its webhook. After a failure nothing is left."""
    body = {"project": project.id, "url": url, "title": VERSION}
    if credentials:
        body |= {"auth_method": "BASIC_AUTH", "basic_auth_user": credentials[0], "basic_auth_pass": credentials[1]}
    before = Backends.of(project).ours
    try:
        project.studio.post("ml/", body)
    except StudioError as error:
        if error.status not in (400, 403):
            raise
        unregister(project, [backend for backend in Backends.of(project).ours if backend not in before])
        if "reserved network address" in str(error):
            raise TempuraError(
                "Label Studio refuses backends on local addresses. Start it with ML_BLOCK_LOCAL_IP=false and "
                f"SSRF_PROTECTION_ENABLED=false, or do without one: `ls-tempura serve project:{project.id}`."
            ) from None
        raise TempuraError(
            f"Label Studio cannot use a backend at {url}. Start `ls-tempura serve` first, with the same "
            "BASIC_AUTH_USER and BASIC_AUTH_PASS, and give --url as Label Studio reaches it."
        ) from None
    unregister(project, before)


def select_version(project: Project, version: str) -> None:
    """Set the project's model version, or clear it if that version is gone."""
    try:
        project.studio.patch(f"projects/{project.id}/", {"model_version": version})
    except StudioError as error:
        if error.status != 400 or not version:
            raise
        select_version(project, "")


def unregister(project: Project, backends: list[Json], former_urls: tuple[str, ...] = ()) -> None:
    """Delete these backends, and the webhooks that Label Studio leaves behind."""
    hooks = {url.rstrip("/") + "/webhook" for url in (*former_urls, *(backend["url"] for backend in backends))}
    for webhook in project.listed("webhooks/") if hooks else ():
        if webhook["url"] in hooks:
            project.studio.delete(f"webhooks/{webhook['id']}/")
    for backend in backends:
        project.studio.delete(f"ml/{backend['id']}")
