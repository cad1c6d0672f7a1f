"""Ten times the queries, beside our own time on a tenth of them. Both are recombined from the data sets."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from benchmarks.speed.measure import LARGE, TEMPURA, Bench, Row, run, with_wrong_labels
from benchmarks.speed.recombining import labelled_queries, query_log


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
    yield from odd_shapes(bench, inputs["flags"][["text", "label"]])


def odd_shapes(bench: Bench, queries: pd.DataFrame) -> Iterator[Row]:
    """Inputs in which the pairs of labels, or of repeats, far outnumber the rows."""
    plain, texts = queries.head(500), queries["text"].iloc[500:20_500]
    shapes = {
        "nearly every label unique": pd.DataFrame({"text": texts, "label": texts.index.map("label {}".format)}),
        "one text under three labels": pd.DataFrame({"text": "hello", "label": ["yes", "no", "maybe"] * 10_000}),
    }
    for (name, odd), command in product(shapes.items(), ("flags", "findings")):
        files = (bench.file(pd.concat([plain, some])) for some in (odd.head(len(odd) // 10), odd))
        small, large = (run(TEMPURA, command, file, home=bench.folder()) for file in files)
        yield Row(f"`{command}`, {name}", "command", len(odd), large, f"ours on {len(odd) // 10:,}", small)
