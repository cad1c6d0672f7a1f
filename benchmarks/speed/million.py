"""The first flags of a million distinct labelled queries, recombined from one data set."""

from collections.abc import Iterator

from benchmarks.speed.measure import MILLION, TEMPURA, Bench, Row, run, with_wrong_labels
from benchmarks.speed.recombining import labelled_queries


def rows(bench: Bench) -> Iterator[Row]:
    file = bench.file(
        with_wrong_labels(labelled_queries(bench.data, bench.labelled_set, MILLION), bench.seed)[["text", "label"]]
    )
    cost = run(TEMPURA, "flags", file, home=bench.folder())
    yield Row("`flags`, all labelled, empty cache", "command", MILLION, cost, required="25 min, 12 GB")
