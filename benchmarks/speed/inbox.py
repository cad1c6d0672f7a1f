"""The inbox: the next batch after a labelling, and the first inbox of a large log."""

import os
from collections.abc import Iterator
from statistics import median
from unittest import mock

import pandas as pd

import ls_tempura
from benchmarks.speed.measure import TEMPURA, Bench, Cost, Row, run, timed

PROJECT, LOG = 10_000, 100_000


def rows(bench: Bench) -> Iterator[Row]:
    queries = bench.labelled(PROJECT)[["id", "text", "label"]]
    half = queries.assign(label=queries["label"].mask(queries["id"] % 2 == 1, ""))
    with mock.patch.dict(os.environ, TEMPURA_HOME=str(bench.folder())):
        source = ls_tempura.open(bench.file(half))
        yield Row("`inbox()`, half labelled, empty cache", "Python", PROJECT, timed(lambda: source.analysis().inbox()))
        seconds = []
        for _ in range(5):
            batch = source.analysis().inbox().head(25)
            source.label(queries["label"].iloc[batch.index[0]], batch["id"])
            seconds.append(timed(lambda: source.analysis().inbox()).seconds)
        yield Row("`inbox()` after labelling a batch, median", "Python", PROJECT, Cost(median(seconds)))
        yield Row("`inbox(next=100)`, then", "Python", PROJECT, timed(lambda: source.analysis().inbox(next=100)))

    texts = pd.concat(pd.read_csv(path, dtype=str, usecols=["text"]) for path in sorted(bench.data.glob("*.csv")))
    log = texts[texts["text"].str.isascii() & ~texts["text"].isin(half["text"])].drop_duplicates()
    both = pd.concat([half[["text", "label"]], log.sample(LOG - PROJECT, random_state=bench.seed)])
    yield Row("`inbox`, empty cache", "command", LOG, run(TEMPURA, "inbox", bench.file(both), home=bench.folder()))
