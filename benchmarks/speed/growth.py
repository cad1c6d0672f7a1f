"""Ten times the queries, beside our own time on a tenth of them. Both are recombined from the data sets."""

from collections.abc import Iterator

from benchmarks.speed.measure import TEMPURA, Bench, Row, run, with_wrong_labels
from benchmarks.speed.recombining import labelled_queries, query_log

LARGE = 100_000


def rows(bench: Bench) -> Iterator[Row]:
    inputs = {
        "templates": query_log(bench.data, LARGE),
        "flags": with_wrong_labels(labelled_queries(bench.data, bench.labelled_set, LARGE), bench.seed),
    }
    for command, queries in inputs.items():
        runs = [(bench.file(some), bench.folder()) for some in (queries.head(LARGE // 10), queries)]
        for cache in "empty cache", "cached":
            small, large = (run(TEMPURA, command, file, home=home) for file, home in runs)
            yield Row(f"`{command}`, {cache}", "command", LARGE, large, f"ours on {LARGE // 10:,}", small)
