"""Whole commands, each a fresh process."""

import sys
from collections.abc import Iterator

from benchmarks.speed import peers
from benchmarks.speed.measure import TEMPURA, Bench, Row, run, with_wrong_labels
from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent

SIZES = (500, 10_000)
PATTERN = "how do i $VERB my $NOUN"


def rows(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", "command", 0, run(TEMPURA, "--help", home=bench.folder()))
    for size in SIZES:
        yield from flags(bench, size)
        yield from templates(bench, size)


def flags(bench: Bench, size: int) -> Iterator[Row]:
    queries, home = bench.labelled(size), bench.folder()
    file = bench.file(queries)
    peer = "cleanlab", run(sys.executable, peers.__file__, "cleanlab", file, home=home)
    yield Row("`flags`, empty cache", "command", size, run(TEMPURA, "flags", file, home=home), *peer)
    with_wrong_labels(queries, bench.seed + 1).to_csv(file, index=False)
    yield Row("`flags`, 5% of labels changed", "command", size, run(TEMPURA, "flags", file, home=home), *peer)


def templates(bench: Bench, size: int) -> Iterator[Row]:
    file, home = bench.file(bench.labelled(size)[["text"]]), bench.folder()
    pipeline = find_pipeline(Language.model, silent).folder
    peer = "`nlp.pipe`", run(sys.executable, peers.__file__, "spacy", file, pipeline, home=home)
    yield Row("`templates`, no labels, empty cache", "command", size, run(TEMPURA, "templates", file, home=home), *peer)
    yield Row("`match`, cached", "command", size, run(TEMPURA, "match", file, PATTERN, home=home))
