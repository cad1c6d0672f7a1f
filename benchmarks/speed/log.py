"""A log of a million distinct queries without labels, recombined from the development data."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.speed.measure import MILLION, TEMPURA, Bench, Cost, Row, run, watching
from benchmarks.speed.recombining import query_log
from benchmarks.speed.servers import served
from benchmarks.speed.site import ROUNDS, Visitor


def rows(bench: Bench) -> Iterator[Row]:
    queries, home = query_log(bench.data, MILLION), bench.folder()
    file = bench.file(queries)
    yield from first_run(file, home)
    yield from reopening(file, home)
    yield from browsing(file, home)
    log, lines = raw_log(queries, bench), queries["frequency"].sum()
    for when in ("of the same queries", "reopened"):
        work = f"`templates` on a raw log of {lines:,} lines, {when}"
        yield Row(work, "command", MILLION, run(TEMPURA, "templates", log, home=home))


def first_run(file: Path, home: Path) -> Iterator[Row]:
    """From an empty cache to templates and clusters, with the first process killed halfway through its parsing."""
    costs = {"`templates`, empty cache, killed after half of the parsing": killed_halfway(file, home)}
    costs["`templates`, resumed"] = run(TEMPURA, "templates", file, home=home)
    costs["`clusters`, the first time"] = run(TEMPURA, "clusters", file, home=home)
    seconds, gigabytes = sum(cost.seconds for cost in costs.values()), max(cost.gigabytes for cost in costs.values())
    costs["those three together"] = Cost(seconds, gigabytes)
    return (Row(work, "command", MILLION, cost) for work, cost in costs.items())


def killed_halfway(file: Path, home: Path) -> Cost:
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    settings = os.environ | {"TEMPURA_HOME": str(home)}
    with psutil.Popen([TEMPURA, "templates", file], env=settings, text=True, **pipes) as command:
        with watching(command.pid) as cost:
            quarters = (line for line in command.stderr if line.startswith("Parsing queries: "))
            next(quarters), next(quarters)
        for process in [*command.children(recursive=True), command]:
            process.kill()
    return cost


def reopening(file: Path, home: Path) -> Iterator[Row]:
    for command in ("templates", "clusters"):
        yield Row(f"`{command}`, reopened", "command", MILLION, run(TEMPURA, command, file, home=home))


def browsing(file: Path, home: Path) -> Iterator[Row]:
    started = time.perf_counter()
    with served(file, home=home) as (server, site), watching(server.pid) as whole:
        visitor = Visitor(site)
        for first_request in ("findings", "templates", "clusters"):
            site.get(f"{visitor.api}/{first_request}")
        opening = time.perf_counter() - started
        for _ in range(ROUNDS):
            visitor.summary(), visitor.templates(), visitor.clusters()
        visitor.overviews({"cover": 0.5}, {"cover": 0.9})
    yield Row("`serve`, reopened, until its pages answer", "HTTP", MILLION, Cost(opening, whole.gigabytes))
    yield from visitor.rows(MILLION, whole.gigabytes)


def raw_log(queries: pd.DataFrame, bench: Bench) -> Path:
    """A line for each time that a query was asked, in a random order."""
    path, texts = bench.folder() / "log.txt", queries["text"].to_numpy(object)
    order = np.random.default_rng(bench.seed).permutation(np.repeat(np.arange(len(texts)), queries["frequency"]))
    with path.open("w", encoding="utf-8") as file:
        for part in np.array_split(order, 100):
            file.write("\n".join(texts[part]) + "\n")
    return path
