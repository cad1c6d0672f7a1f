"""Commands on a project in a new Label Studio, and the calls that Label Studio makes to `serve`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.measure import SIZES, TEMPURA, Bench, Cost, Row, run, timed
from benchmarks.speed.servers import eventually, new_project, new_studio, served
from ls_tempura.studio.local import LocalStudio
from ls_tempura.studio.project import Project

CALLS = 50
PATTERN = "how $VERB i ..."  # wide, since a tab must not be empty
READ_WITH_SDK = """
import os, sys
from label_studio_sdk import LabelStudio
client = LabelStudio(base_url=os.environ["LABEL_STUDIO_URL"], api_key=os.environ["LABEL_STUDIO_API_KEY"])
assert len(list(client.tasks.list(project=int(sys.argv[1])))) == int(sys.argv[2])
"""


def rows(bench: Bench) -> Iterator[Row]:
    with new_studio() as studio:
        for size in SIZES:
            project, home = new_project(studio, bench.labelled(size)), bench.folder()
            yield from commands(studio, project, size, home)
            yield from predictions(studio, project, size, home)


def commands(studio: LocalStudio, project: Project, size: int, home: Path) -> Iterator[Row]:
    reading = run(sys.executable, "-c", READ_WITH_SDK, project.id, size, home=home, **studio.environment)
    for when in "the first", "nothing to write":
        cost = command(studio, project, home, "sync")
        yield Row(f"`sync`, {when}", "command", size, cost, "only reading, with the SDK", reading)
    yield from small_changes(studio, project, size, home)


def small_changes(studio: LocalStudio, project: Project, size: int, home: Path) -> Iterator[Row]:
    """In a project that has been synced."""
    task, (label,) = next((p["task"], p["result"][0]["value"]["choices"]) for p in project.predictions())
    for work, required, *arguments in (
        ("`tab`", "1.5 s", "tab", PATTERN),
        ("`accept` the suggestion", "1.5 s", "accept", task),
        ("`undo`", "", "undo"),
        ("`accept --label`", "1.5 s", "accept", task, "--label", label),
    ):
        yield Row(
            f"{work}, in a project", "command", size, command(studio, project, home, *arguments), required=required
        )


def command(studio: LocalStudio, project: Project, home: Path, name: str, *arguments: object) -> Cost:
    return run(TEMPURA, name, f"project:{project.id}", *arguments, home=home, **studio.environment)


def predictions(studio: LocalStudio, project: Project, size: int, home: Path) -> Iterator[Row]:
    with served(f"project:{project.id}", home=home, **studio.environment) as (_, site):
        eventually(lambda: site.get(f"/api/sources/project-{project.id}").json()["state"] in ("ready", "failed"))
        bodies = ({"project": str(project.id), "tasks": [task]} for task in flagged(project))
        seconds = [timed(partial(site.post, "/predict", json=body)).seconds for body in bodies]
        yield Row("`/predict` for a flagged task, median", "HTTP", size, Cost(median(seconds)))


def flagged(project: Project) -> list[dict[str, object]]:
    return list(project.tasks_by_id([prediction["task"] for prediction in project.predictions()[:CALLS]]))
