"""Calls from Python, as in a notebook: one process, whose imports are paid for once."""

import os
from collections.abc import Iterator
from unittest import mock

import ls_tempura
from benchmarks.speed import peers
from benchmarks.speed.measure import SIZES, TEMPLATE, Bench, Row, timed, watching, with_wrong_labels


def rows(bench: Bench) -> Iterator[Row]:
    for size in SIZES:
        with mock.patch.dict(os.environ, TEMPURA_HOME=str(bench.folder())):
            yield from calls(bench, size)


def calls(bench: Bench, size: int) -> Iterator[Row]:
    queries = bench.labelled(size)
    with watching(os.getpid()) as cost:
        ls_tempura.analyze(queries).flags()
    peer = "cleanlab", timed(lambda: peers.cleanlab(queries))
    yield Row("`flags()`, empty cache", "Python", size, cost, *peer)

    changed = with_wrong_labels(queries, bench.seed + 1)
    cost = timed(lambda: ls_tempura.analyze(changed).flags())
    yield Row("`flags()`, 5% of labels replaced", "Python", size, cost, *peer)

    analysis = ls_tempura.analyze(changed)
    first = analysis.flags()["id"].iloc[0]
    cases = ls_tempura.build_set(ls_tempura.analyze(queries))
    for name, call in {
        "templates": analysis.templates,
        "match": lambda: analysis.match(TEMPLATE),
        "traverse": lambda: analysis.traverse(TEMPLATE),
        "clusters": analysis.clusters,
        "evidence": lambda: analysis.evidence(first),
        "findings": analysis.findings,
        "build_set": lambda: ls_tempura.build_set(analysis),
        "run_set": lambda: ls_tempura.run_set(cases, lambda texts: ["any"] * len(texts)),
        "split": lambda: ls_tempura.split(analysis),
        "augment": lambda: ls_tempura.augment(analysis),
    }.items():
        yield Row(f"`{name}()`, then", "Python", size, timed(call))
