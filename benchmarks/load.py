"""Annotators save and clients use the site while `serve`, as the ML backend, makes its first sync of a large project.

python -m benchmarks.load banking77.csv clinc150.csv snips.csv
"""

import os
import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import click
import httpx
import numpy as np
import pandas as pd

from benchmarks.speed.measure import with_wrong_labels
from benchmarks.speed.servers import eventually, new_project, new_studio, served
from ls_tempura.errors import TempuraError
from ls_tempura.studio import backend
from ls_tempura.studio.config import read_config

UNLABELLED = 2000
ROUTES = ["flags", "templates", "match?pattern=...", "traverse?template=how $VERB i ...", "clusters", "findings"]


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--tasks", default=35_000)
@click.option("--labels", default=90, help="Further ones are folded into these.")
def main(data: tuple[str, ...], tasks: int, labels: int) -> None:
    """DATA are CSV files with the columns text and label."""
    rows = pd.concat(pd.read_csv(path, dtype=str) for path in data).sample(tasks, random_state=0)
    codes, names = pd.factorize(rows["label"])
    rows = with_wrong_labels(rows.assign(label=names[codes % labels]), 0)
    with (
        new_studio() as studio,
        served(home=studio.folder / "tempura", **studio.environment) as (_, site),
        ThreadPoolExecutor(26) as threads,
    ):
        project = new_project(studio, rows, UNLABELLED)
        control = read_config(project.details()["label_config"])
        waiting = list(zip((task["id"] for task in project.tasks(include="id")), rows["label"], strict=True))
        api, done, seconds = f"/api/sources/project-{project.id}", Event(), defaultdict(list)

        def annotate(user: int) -> None:
            id, label = waiting.pop()
            project.studio.get(f"tasks/{id}/")
            project.studio.post(f"tasks/{id}/annotations/", {"result": [control.region(label)], "completed_by": user})

        def browse() -> None:
            site.get(f"{api}/{random.choice(ROUTES)}")

        def repeat(name: str, pause: float, call: Callable[..., object], *arguments: int) -> None:
            while not done.wait(random.uniform(0, 2 * pause)):
                started = time.monotonic()
                try:
                    call(*arguments)
                    seconds[name].append(time.monotonic() - started)
                except (TempuraError, httpx.HTTPError) as error:
                    print(f"{name} failed: {error}", flush=True)
                    seconds[name].append(np.nan)

        users = [project.studio.post("users/", {"email": f"{n}@example.com", "username": n})["id"] for n in range(5)]
        started = time.monotonic()
        backend.register(project, str(site.base_url), None)
        jobs = [threads.submit(repeat, "/health", 0.1, lambda: site.get("/health"))]
        jobs += [threads.submit(repeat, "open and save", 3, annotate, user) for user in users]
        jobs += [threads.submit(repeat, "site", 2, browse) for _ in range(20)]
        try:
            eventually(lambda: (status := site.get(api).json())["state"] == "ready" or status["version"] > 1)
        finally:
            done.set()
        print(f"First sync: {time.monotonic() - started:.0f} s, load {os.getloadavg()[0]:.1f}")
        for job in jobs:
            job.result()
    for name, times in seconds.items():
        median, p95, most = np.nanpercentile(times, [50, 95, 100])
        failed = np.isnan(times).sum()
        print(f"{name}: {len(times)} calls, {failed} failed; median {median:.2f} s, p95 {p95:.2f}, slowest {most:.2f}")


if __name__ == "__main__":
    main()
