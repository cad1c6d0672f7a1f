"""The inbox and `label`, through each interface, on a file and on a project in a new Label Studio."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from unittest import mock

import ls_tempura
from benchmarks.speed.measure import LARGE, SIZES, TEMPURA, Bench, Cost, Row, run, timed
from benchmarks.speed.servers import eventually, new_project, new_studio, served

BATCH, BATCHES = 25, 3
Batch = tuple[str, list[str]]
"""A label, and the ids to give it."""


def rows(bench: Bench) -> Iterator[Row]:
    for size in SIZES:
        queries = bench.labelled(size)[["id", "text", "label"]]
        file = bench.file(queries.assign(label=queries["label"].mask(queries["id"] >= size // 2, "")))
        yield from interfaces(str(file), "a file", size, bench.folder())
    yield from interfaces(str(bench.file(bench.real())), "a file", LARGE, bench.folder())
    with new_studio() as studio, mock.patch.dict(os.environ, studio.environment):
        for size in SIZES:
            name, home = f"project:{new_project(studio, bench.labelled(size), size // 2).id}", bench.folder()
            yield from interfaces(name, "a project", size, home)
            yield Row(
                "`tab --next 100`, a project", "command", size, run(TEMPURA, "tab", name, "--next", 100, home=home)
            )


def interfaces(name: str, kind: str, size: int, home: Path) -> Iterator[Row]:
    def row(work: str, interface: str, cost: Cost) -> Row:
        return Row(f"{work}, {kind}", interface, size, cost)

    def rounds(interface: str, count: int, label: Callable[..., Cost], inbox: Callable[[], Cost]) -> Iterator[Row]:
        costs = [(label(*batch).seconds, inbox().seconds) for batch in islice(batches, count)]
        for work, seconds in zip((f"`label` {BATCH} queries", "the next inbox"), zip(*costs, strict=True), strict=True):
            yield row(f"{work}, median of {count}", interface, Cost(median(seconds)))

    def command(verb: str, *arguments: object) -> Cost:
        return run(TEMPURA, verb, name, *arguments, home=home)

    yield row("`inbox`, empty cache", "command", command("inbox"))
    yield row("`inbox --next 100`", "command", command("inbox", "--next", 100))
    with mock.patch.dict(os.environ, TEMPURA_HOME=str(home)):
        source = ls_tempura.open(name)
        yield row("`inbox()`, cached", "Python", timed(lambda: source.analysis().inbox()))
        batches = suggested(source)
        yield from rounds(
            "Python",
            BATCHES,
            lambda *batch: timed(partial(source.label, *batch)),
            partial(timed, lambda: source.analysis().inbox()),
        )
    yield from rounds("command", 1, lambda label, ids: command("label", label, *ids), partial(command, "inbox"))

    with served(name, home=home) as (_, site):
        api = f"/api/sources/{site.get('/api/sources').json()['sources'][0]['id']}"

        def post(label: str, ids: list[str]) -> Cost:
            return timed(partial(site.post, f"{api}/label", json={"label": label, "ids": ids}))

        def sorted_anew() -> Cost:
            return Cost(eventually(lambda: site.get(f"{api}/inbox/batches").json()["current"], pause=0.05))

        eventually(lambda: site.get(api).json()["state"] in ("ready", "failed"))
        yield row("the first inbox, cached", "HTTP", sorted_anew())
        yield from rounds("HTTP", BATCHES, post, sorted_anew)


def suggested(source: ls_tempura.Source) -> Iterator[Batch]:
    """The inbox's queries in runs, each with its first one's suggestion."""
    inbox, fallback = source.analysis().inbox(), source.labels()[0]
    runs = (inbox.iloc[start : start + BATCH] for start in range(0, len(inbox), BATCH))
    return ((run["suggestion"].iloc[0] or fallback, run["id"].tolist()) for run in runs)
