"""Whole commands on a file, each a fresh process."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import peers
from benchmarks.speed.measure import PROJECT, SIZES, TEMPLATE, TEMPURA, Bench, Cost, Row, run, with_wrong_labels
from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

CACHED = [
    *("flags {file}", "templates {file}", "match {file} {template}", "traverse {file} {template}", "clusters {file}"),
    *("families {file}", "findings {file}", "dismiss {file} 1", "undo {file}", "export {file} -o {folder}/fixed.csv"),
    *("diagnose build {file} -o {folder}/set.jsonl", "split {file}", "compare {file} {file}", "augment {file}"),
    *("check {file} --update", "report {file} -o {folder}/report.html"),
]
WRITERS = {
    ".json": partial(pd.DataFrame.to_json, orient="records"),
    ".jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    ".parquet": partial(pd.DataFrame.to_parquet, index=False),
    ".xlsx": partial(pd.DataFrame.to_excel, index=False),
}


def rows(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", "command", 0, run(TEMPURA, "--help", home=bench.folder()))
    for size in SIZES:
        queries, home = bench.labelled(size)[["id", "text", "label"]], bench.folder()
        peer = nlp_pipe(bench, file := bench.file(queries))
        for work, *arguments in (
            ("no labels", bench.file(queries[["text"]])),
            ("with labels", file),
            ("with labels and `--scores`", file, "--scores"),
        ):
            cost = run(TEMPURA, "templates", *arguments, home=bench.folder())
            yield Row(f"`templates`, {work}, empty cache", "command", size, cost, *peer)
        yield from flags(bench, queries, home)
        for line in CACHED:
            words = [word.format(file=file, folder=file.parent, template=TEMPLATE) for word in shlex.split(line)]
            yield Row(f"`{line.partition(' {')[0]}`, cached", "command", size, run(TEMPURA, *words, home=home))
        for ending, write in WRITERS.items():
            write(queries, other := file.with_suffix(ending))
            yield Row(
                f"`match` in a {ending} file, cached",
                "command",
                size,
                run(TEMPURA, "match", other, TEMPLATE, home=home),
            )


def nlp_pipe(bench: Bench, file: Path) -> tuple[str, Cost]:
    pipeline = find_pipeline(Language().pipeline, silent).folder
    return "`nlp.pipe`", run(sys.executable, peers.__file__, "spacy", file, pipeline, home=bench.folder())


def flags(bench: Bench, queries: pd.DataFrame, home: Path) -> Iterator[Row]:
    """The first run, and one after each change to the labels. cleanlab starts afresh, so it is run once."""
    file, size = bench.file(queries), len(queries)
    peer = "cleanlab", run(sys.executable, peers.__file__, "cleanlab", file, home=home)
    changed = with_wrong_labels(queries, bench.seed + 1)[queries.columns]
    fewer = changed.assign(label=changed["label"].mask(np.arange(size) < size // 100, ""))
    for change, table, required in (
        ("empty cache", queries, "1.6x"),
        ("5% of labels replaced", changed, ""),
        ("1% of labels removed", fewer, "8x"),
        ("1% of labels added", changed, "8x"),
    ):
        table.to_csv(file, index=False)
        cost = run(TEMPURA, "flags", file, home=home)
        yield Row(f"`flags`, {change}", "command", size, cost, *peer, required * (size == PROJECT))
