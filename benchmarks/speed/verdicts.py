"""From a verdict to the re-ranked queue, through the site's API, and `/health` meanwhile.

On a large source, the queue that is timed is the draft. The refit follows it.
"""

import random
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from benchmarks.speed.measure import SIZES, Bench, Cost, Row, timed, watching
from benchmarks.speed.servers import eventually, new_project, new_studio, served

VERDICTS = 9
THINKING = (0.5, 3)
"""Seconds between verdicts, so that on a project some meet the push of the one before."""


def rows(bench: Bench) -> Iterator[Row]:
    for size in SIZES:
        yield from review(bench, size, str(bench.file(bench.labelled(size))), bench.folder())
    with new_studio() as studio:
        for size in SIZES:
            project = new_project(studio, bench.labelled(size))
            yield from review(bench, size, f"project:{project.id}", bench.folder(), studio.environment)


def review(
    bench: Bench,
    size: int,
    source: str,
    home: Path,
    environment: dict[str, str] | None = None,
    verdicts: tuple[str, ...] = ("accept", "dismiss"),
) -> Iterator[Row]:
    chance, kind = random.Random(bench.seed), "a project" if environment else "a file"
    with served(source, home=home, **environment or {}) as (server, site):
        api = f"/api/sources/{site.get('/api/sources').json()['sources'][0]['id']}"
        yield Row(f"`/health` at its slowest, first analysis of {kind}", "HTTP", size, slowest_health(site, api))
        site.get(f"{api}/findings")  # the first are worked out in the background
        for verdict in verdicts:
            seconds = []
            with watching(server.pid) as whole:
                for _ in range(VERDICTS):
                    time.sleep(chance.uniform(*THINKING))
                    flag = site.get(f"{api}/flags", params={"all": "true"}).json()["rows"][0]  # a few rows run out
                    seconds.append(timed(partial(answer, site, api, verdict, flag)).seconds)
            for name, pick, required in (("median", median, "0.3 s"), ("slowest", max, "")):
                work = f"`{verdict}` until the re-ranked queue of {kind}, {name} of {VERDICTS}"
                yield Row(work, "HTTP", size, Cost(pick(seconds), whole.gigabytes), required=required)


def slowest_health(site: httpx.Client, api: str) -> Cost:
    seconds = []

    def ready() -> bool:
        seconds.append(timed(partial(site.get, "/health")).seconds)
        status = site.get(api).json()
        if status["error"]:
            raise RuntimeError(status["error"])
        return status["state"] == "ready"

    eventually(ready, pause=0.05)
    return Cost(max(seconds))


def answer(site: httpx.Client, api: str, verdict: str, flag: dict[str, Any]) -> None:
    """Give the verdict, wait for an analysis that includes it, and fetch the queue as the review page does."""
    new_label = flag["suggestion"] or flag["label"]  # only some have a suggestion
    site.post(f"{api}/{verdict}", json={"choices": [flag | {"new_label": new_label}]})
    eventually(lambda: not site.get(api).json()["pending"], pause=0.02)
    site.get(f"{api}/flags", params={"grouped": "true", "items": "true", "limit": 100})
