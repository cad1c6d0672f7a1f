"""Whole commands on a file, each a fresh process."""

import shlex
import sys
from collections.abc import Iterator

import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.measure import SIZES, TEMPLATE, TEMPURA, Bench, Row, run, with_wrong_labels
from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

CACHED = [
    *("flags {file}", "templates {file}", "match {file} {template}", "traverse {file} {template}", "clusters {file}"),
    *("families {file}", "findings {file}", "dismiss {file} 1", "undo {file}", "export {file} -o {folder}/fixed.csv"),
    *("diagnose build {file} -o {folder}/set.jsonl", "split {file}", "compare {file} {file}", "augment {file}"),
    "check {file} --update",
]


def rows(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", "command", 0, run(TEMPURA, "--help", home=bench.folder()))
    for size in SIZES:
        yield from unlabelled(bench, size)
        yield from labelled(bench, size)


def unlabelled(bench: Bench, size: int) -> Iterator[Row]:
    file, home = bench.file(bench.labelled(size)[["text"]]), bench.folder()
    pipeline = find_pipeline(Language().pipeline, silent).folder
    peer = "`nlp.pipe`", run(sys.executable, peers.__file__, "spacy", file, pipeline, home=home)
    yield Row("`templates`, no labels, empty cache", "command", size, run(TEMPURA, "templates", file, home=home), *peer)


def labelled(bench: Bench, size: int) -> Iterator[Row]:
    queries, home = bench.labelled(size)[["id", "text", "label"]], bench.folder()
    file = bench.file(queries)
    peer = "cleanlab", run(sys.executable, peers.__file__, "cleanlab", file, home=home)
    yield Row("`flags`, empty cache", "command", size, run(TEMPURA, "flags", file, home=home), *peer)

    changed = with_wrong_labels(queries, bench.seed + 1)[queries.columns]
    fewer = changed.assign(label=changed["label"].mask(np.arange(size) < size // 100, ""))
    for change, table in ("5% of labels replaced", changed), ("1% of labels removed", fewer):
        table.to_csv(file, index=False)
        yield Row(f"`flags`, {change}", "command", size, run(TEMPURA, "flags", file, home=home), *peer)

    for line in CACHED:
        words = [word.format(file=file, folder=file.parent, template=TEMPLATE) for word in shlex.split(line)]
        yield Row(f"`{line.partition(' {')[0]}`, cached", "command", size, run(TEMPURA, *words, home=home))
