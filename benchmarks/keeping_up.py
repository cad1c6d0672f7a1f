"""How `serve`, by polling alone, keeps up with a project of 10,000 tasks.

python -m benchmarks.keeping_up banking77.csv
"""

import os
import random
import time

import click
import pandas as pd

from benchmarks.speed.measure import with_wrong_labels
from benchmarks.speed.servers import eventually, new_project, new_studio, served
from ls_tempura.studio.config import read_config
from ls_tempura.studio.tasks import SCORE, TEMPLATE

TASKS, ADDED, UNLABELLED = 10_000, 1_500, 100


@click.command()
@click.argument("data", type=click.Path(exists=True))
def main(data: str) -> None:
    """DATA is a CSV file with the columns text and label."""
    sample, chance = pd.read_csv(data, dtype=str).sample(TASKS + ADDED, random_state=0), random.Random(0)
    rows = with_wrong_labels(sample[:TASKS], 0)
    with new_studio() as studio:
        project = new_project(studio, rows, UNLABELLED)
        control = read_config(project.details()["label_config"])
        waiting = list(zip((task["id"] for task in project.tasks(include="id")), sample["label"], strict=False))

        def annotate(label: str = "") -> int:
            id, right = waiting.pop()
            project.studio.post(f"tasks/{id}/annotations/", {"result": [control.region(label or right)]})
            return id

        def templates() -> dict[int, str]:
            return {task["id"]: task["data"].get(TEMPLATE) for task in project.tasks(include="id,data")}

        with served(f"project:{project.id}", home=studio.folder / "tempura", **studio.environment) as (server, site):

            def version() -> int:
                """Of the analysis, once it is pushed."""
                eventually(lambda: site.get(f"/api/sources/project-{project.id}").json()["state"] == "ready")
                return site.get(f"/api/sources/project-{project.id}").json()["version"]

            first = version()
            time.sleep(15)
            before = sum(server.cpu_times()[:2])
            time.sleep(30)
            print(f"Idle: {(sum(server.cpu_times()[:2]) - before) / 30:.1%} of a core, {version() - first} analyses")

            for _ in range(5):
                time.sleep(chance.uniform(0, 5))
                last = version()
                id = annotate(chance.choice([label for label in control.options if label != waiting[-1][1]]))
                took = eventually(lambda last=last: version() > last, limit=300)
                is_flagged = next(project.tasks_by_id([id], "data"))["data"].get(SCORE)
                outcome = "flagged in Label Studio" if is_flagged else "judged, and not flagged,"
                print(f"A wrong label was {outcome} after {took:.0f} s, load {os.getloadavg()[0]:.1f}")

            first = version()
            for _ in range(30):
                annotate()
                time.sleep(2)
            print(f"30 right labels, one every 2 s: {version() - first} analyses")

            held, first = templates(), version()
            project.studio.post(f"projects/{project.id}/import", [{"text": text} for text in sample["text"][TASKS:]])
            eventually(lambda: version() > first)
            now = templates()
            rewritten = sum(now[id] != template for id, template in held.items() if template)
            added = sum(bool(now[id]) for id in now.keys() - held.keys())
            print(f"After importing {ADDED} tasks, {added} of them have a template; {rewritten} others were rewritten")


if __name__ == "__main__":
    main()
