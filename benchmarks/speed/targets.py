"""The rows that have a required figure, each beside its peer. The million has a part of its own."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed import commands, site, studio, verdicts
from benchmarks.speed.measure import LARGE, PROJECT, TEMPURA, Bench, Row, run
from benchmarks.speed.servers import new_project, new_studio

DATA_SETS = ("banking77.csv", "clinc150.csv", "snips.csv")


def rows(bench: Bench) -> Iterator[Row]:
    home = bench.folder()  # its cache spares the later rows a first analysis, which they do not time
    for name in DATA_SETS:
        found = on_a_file(replace(bench, labelled_set=name), home if name == bench.labelled_set else bench.folder())
        yield from (replace(row, work=f"{row.work}, {name}") for row in found)
    yield from (row for row in reviewing(bench, home) if row.required or "slowest of" in row.work)
    _, whole = site.visit(bench, rounds=3)
    yield Row("`serve` and its workers, with every page used", "HTTP", LARGE, whole, required="2 GB")


def on_a_file(bench: Bench, home: Path) -> Iterator[Row]:
    file = bench.file(queries := bench.labelled(PROJECT)[["id", "text", "label"]])
    yield from commands.flags(bench, queries, home)
    cost = run(TEMPURA, "templates", file, home=bench.folder())
    yield Row(
        "`templates`, with labels, empty cache", "command", PROJECT, cost, *commands.nlp_pipe(bench, file), "1.8x"
    )


def reviewing(bench: Bench, home: Path) -> Iterator[Row]:
    queries = bench.labelled(PROJECT)
    yield from verdicts.review(bench, PROJECT, str(bench.file(queries)), home, verdicts=("accept",))
    with new_studio() as server:
        project = new_project(server, queries)
        yield from verdicts.review(bench, PROJECT, f"project:{project.id}", home, server.environment, ("accept",))
        studio.command(server, project, home, "sync")  # the server may have been stopped before its last push
        yield from studio.small_changes(server, project, PROJECT, home)
