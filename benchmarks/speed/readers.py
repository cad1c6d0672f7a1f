"""Reading each kind of file, and exporting it with fixes, in CPU time, beside a library that only parses it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd
import yaml

import ls_tempura
from benchmarks.speed.measure import Bench, Cost, Row
from benchmarks.speed.recombining import labelled_queries

SIZES = (500, 100_000)
FIXES = 100


def rows(bench: Bench) -> Iterator[Row]:
    queries = labelled_queries(bench.data, bench.labelled_set, max(SIZES))[["text", "label"]]
    queries = queries.assign(text=queries["text"].str.split().str.join(" "))
    with mock.patch.dict(os.environ, TEMPURA_HOME=str(bench.folder())):
        ls_tempura.open(bench.file(queries.head(10))).export(in_place=True)  # so that no import is timed
        for size in SIZES:
            for kind, path, peer, parse in inputs(queries.head(size), bench.folder()):
                reading = cpu_time(partial(ls_tempura.open, path))
                yield Row(f"reading {kind}", "Python", size, reading, peer, cpu_time(partial(parse, path)))
                source = ls_tempura.open(path)
                source.label("new", ids=[str(n) for n in range(1, size, size // FIXES)], new=True)
                yield Row(f"{FIXES} fixes into {kind}", "Python", size, cpu_time(partial(source.export, in_place=True)))


def inputs(queries: pd.DataFrame, folder: Path) -> Iterator[tuple[str, Path, str, Callable[[Path], object]]]:
    intents = {label: texts.tolist() for label, texts in queries.groupby("label")["text"]}
    queries.to_csv(table := folder / "queries.tsv", sep="\t", index=False)
    yield "a TSV file", table, "pandas", partial(pd.read_csv, sep="\t")

    listed = [{"tag": label, "patterns": texts, "responses": ["Done."]} for label, texts in intents.items()]
    (bot := folder / "intents.json").write_text(json.dumps({"intents": listed}, indent=2))
    yield "`intents.json`", bot, "json", lambda path: json.loads(path.read_bytes())

    (rasa := folder / "data").mkdir()
    for number, (label, texts) in enumerate(intents.items()):
        examples = "".join(f"    - {text}\n" for text in texts)
        (rasa / f"{number}.yml").write_text(f"nlu:\n- intent: {label}\n  examples: |\n{examples}", "utf-8")
    yield "a Rasa folder", rasa, "PyYAML", lambda path: [yaml.safe_load(file.read_bytes()) for file in path.iterdir()]


def cpu_time(work: Callable[[], object]) -> Cost:
    start = time.process_time()
    work()
    return Cost(time.process_time() - start)
