"""How long parsing and embedding take, with and without the cache, beside a plain `nlp.pipe`.

python benchmarks/language_speed.py QUERIES.csv [--rows 10000]
"""

import os
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import pandas as pd

from ls_tempura.language.models import Language
from ls_tempura.language.pipelines import find_pipeline
from ls_tempura.progress import silent


def processor_seconds() -> float:
    """Of this process and its finished workers."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def plain_pipe(texts: list[str]) -> None:
    import spacy

    for _ in spacy.load(find_pipeline(Language.model, silent).folder).pipe(texts):
        pass


@click.command(help=__doc__)
@click.argument("file", type=Path)
@click.option("--rows", default=10_000)
def main(file: Path, rows: int) -> None:
    texts = pd.read_csv(file).text.dropna().drop_duplicates().sample(frac=1, random_state=0).head(rows).tolist()
    runs: dict[str, Callable[[list[str]], object]] = {
        "parse": Language().parse,
        "parse, cached": Language().parse,
        "embed": Language().embed,
        "embed, cached": Language().embed,
        "plain nlp.pipe": plain_pipe,
    }
    print(f"{len(texts):,} texts, loading of models included")
    with tempfile.TemporaryDirectory() as os.environ["TEMPURA_HOME"]:
        for name, run in runs.items():
            clock, processor = time.perf_counter(), processor_seconds()
            run(texts)
            print(f"{name:15}{time.perf_counter() - clock:7.2f} s{processor_seconds() - processor:7.2f} CPU s")


if __name__ == "__main__":
    main()
