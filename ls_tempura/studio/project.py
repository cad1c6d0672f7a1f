"""One project's part of the API."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress, silent
from ls_tempura.studio.client import GoneError, Json, Studio, StudioError

T = TypeVar("T")

PAGE = 1000
IDS_A_READ = 25
"""The most tasks that one read names, since its filter must fit in the URL."""

_OF_TASK = ["id", "data", "created_at", "updated_at", "is_labeled", "predictions", "annotations"]
_OF_ANNOTATION = [
    "id",
    "created_at",
    "updated_at",
    "result",
    "was_cancelled",
    "ground_truth",
    "completed_by",
    "updated_by",
]
WHOLE_TASK = ",".join([*_OF_TASK, *(f"annotations.{name}" for name in _OF_ANNOTATION)])
DETAILS = "id,title,created_at,label_config,model_version,maximum_annotations,overlap_cohort_percentage,skip_queue"
"""The fields that we ask for. With others, the server would count the project's tasks."""


@dataclass(frozen=True)
class Project:
    studio: Studio
    id: int

    @property
    def url(self) -> str:
        return f"{self.studio.url}/projects/{self.id}"

    def details(self) -> Json:
        try:
            details: Json = self.studio.get(f"projects/{self.id}/", include=DETAILS)
        except GoneError:
            raise GoneError(
                f"There is no project {self.id} at {self.studio.url}. Check the id and LABEL_STUDIO_URL.", 404
            ) from None
        return details

    def totals(self) -> tuple[int, int]:
        """How many tasks and predictions there are."""
        page = self._page([], "id", 1)
        return page["total"], page["total_predictions"]

    def tasks(self, *filters: Json, include: str = WHOLE_TASK, progress: Progress = silent) -> Iterator[Json]:
        """The tasks that pass the filters. Paged by id, so that a deletion meanwhile hides no other task."""
        done = last = 0
        while True:
            page = self._page([*filters, where("id", "greater", last)], include, PAGE)
            yield from page["tasks"]
            progress("Reading tasks", done + len(page["tasks"]), done + page["total"])
            if len(page["tasks"]) >= page["total"]:
                return
            if not page["tasks"]:
                raise TempuraError("Label Studio listed only part of the project. Try again.")
            done, last = done + len(page["tasks"]), page["tasks"][-1]["id"]

    def tasks_by_id(self, ids: Sequence[int], include: str = WHOLE_TASK) -> Iterator[Json]:
        """They are read by a filter, since a GET of one task makes Label Studio run the project's model on it."""
        for batch in batches(ids, IDS_A_READ):
            yield from self._page([where("id", "equal", id) for id in batch], include, PAGE, "or")["tasks"]

    def annotation(self, id: int) -> Json | None:
        """None if it was deleted."""
        try:
            return dict(self.studio.get(f"annotations/{id}/"))
        except GoneError:
            return None

    def drafts(self, ids: Collection[str]) -> Iterator[Json]:
        """Everyone's unsaved work on these tasks."""
        for task in self.tasks(where("draft_exists", "equal", True, "Boolean"), include="id"):
            if str(task["id"]) in ids:
                yield from self.studio.get(f"tasks/{task['id']}/drafts")

    def predictions(self) -> list[Json]:
        return self.listed("predictions/")

    def user_names(self) -> dict[str, str]:
        """Annotators' addresses, by user id. There are none if the key may not list users, and ids stand in."""
        return {str(user["id"]): user["email"] for user in self._if_allowed("users/")}

    def listed(self, path: str) -> list[Json]:
        """The project's tabs, backends, webhooks or predictions."""
        return list(self.studio.get(path, project=self.id))

    def columns(self) -> list[Json]:
        return list(self.studio.get("dm/columns/", project=self.id)["columns"])

    def target_storages(self) -> list[str]:
        """The titles of the storages to which Label Studio copies each saved annotation, with its task's data."""
        storages = self._if_allowed("storages/export", project=self.id)
        return [storage.get("title") or storage["type"] for storage in storages]

    def recount_columns(self) -> None:
        self.studio.post(f"projects/{self.id}/summary/reset/", {}, idempotent=True)

    def _if_allowed(self, path: str, **params: Any) -> list[Json]:
        """A list that we can do without, which is empty if the key's role may not read it."""
        try:
            return list(self.studio.get(path, **params))
        except StudioError as error:
            if error.status != 403:
                raise
            return []

    def _page(self, filters: list[Json], include: str, size: int, conjunction: str = "and") -> Json:
        query = {"filters": {"conjunction": conjunction, "items": filters}, "ordering": ["tasks:id"]}
        # Expanded, annotations share one serialiser, and a page takes the server a third of the time.
        fields = {"fields": "all", "expand": "annotations"} if "annotations" in include else {}
        page: Json = self.studio.get(
            "tasks/",
            project=self.id,
            page_size=size,
            resolve_uri=False,
            review=True,  # or a project that evaluates predictions automatically would run its model on every task
            include=include,
            query=json.dumps(query, separators=(",", ":")),
            **fields,
        )
        return page


def where(column: str, operator: str, value: Any, type: str = "Number") -> Json:
    """One filter of the Data Manager."""
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": type, "value": value}


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def projects(studio: Studio) -> list[Json]:
    """Each project's `id`, `title` and `task_number`."""
    found: list[Json] = []
    for number in range(1, 1000):
        page = studio.get("projects/", page=number, page_size=100, include="id,title,task_number")
        found += page["results"]
        if not page["next"]:
            break
    return found


def create_project(studio: Studio, title: str, label_config: str, tasks: Sequence[Json], **settings: Any) -> int:
    """A new project holding `tasks`, which are in Label Studio's import format."""
    id: int = studio.post("projects/", {"title": title, "label_config": label_config, **settings})["id"]
    for batch in batches(tasks, 2000):
        studio.post(f"projects/{id}/import", batch)
    return id
