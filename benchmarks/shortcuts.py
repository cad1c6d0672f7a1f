"""What each parsing shortcut gains over stock spaCy, with the same thread and BLAS.

    python benchmarks/shortcuts.py FILE.csv... [--rows 10000]

Each file needs a `text` column. A time is the CPU time to load the pipeline and turn the texts into packed words. The
variants take turns at each batch, so that a busy machine slows them alike.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import pandas as pd

from ls_tempura.language.jobs import Parsing, in_batches
from ls_tempura.language.models import Language
from ls_tempura.language.parsing import Parser
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.language.shortcuts import NAMES
from ls_tempura.progress import silent

VARIANTS = {"all shortcuts": set(NAMES), **{f"without {name}": set(NAMES) - {name} for name in NAMES}, "stock": set()}


def measure(texts: list[str]) -> pd.DataFrame:
    pipeline, parsers = find_pipeline(Language().pipeline, silent), {}
    seconds, differing = Counter[str](), Counter[str]()
    Parser(pipeline)  # the first load also imports modules
    for name, shortcuts in VARIANTS.items():
        start = time.process_time()
        parsers[name] = Parser(pipeline, shortcuts)
        seconds[name] += time.process_time() - start
    for batch in in_batches(Parsing(Language().pipeline, pipeline.version), texts):
        words = {}
        for name, parser in parsers.items():
            start = time.process_time()
            words[name] = parser.parse(batch)
            seconds[name] += time.process_time() - start
        for name, own in words.items():
            differing[name] += sum(one != other for one, other in zip(own, words["stock"], strict=True))
    table = pd.DataFrame({"seconds": seconds, "texts unlike stock": differing})
    return table.assign(ratio=table["seconds"] / seconds["all shortcuts"]).round(2)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("files", nargs="+", type=Path)
    options.add_argument("--rows", type=int, default=10_000)
    arguments = options.parse_args()
    for file in arguments.files:
        distinct = pd.read_csv(file)["text"].dropna().drop_duplicates().sample(frac=1, random_state=0)
        print(file.name, measure(sorted(distinct.head(arguments.rows))), sep="\n", flush=True)
