"""The overview's size and purity, and the speed of mining, matching and traversal.

    python benchmarks/templates.py DATA_FOLDER

The folder holds nq.csv, clinc150.csv, banking77.csv and simplequestions.csv. Parsing is not timed.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ls_tempura.analysis import Analysis
from ls_tempura.corpus.table import Corpus
from ls_tempura.templates.notation import Slot

SEED = 1
ROWS = 10_000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def parsed(texts: Iterable[str]) -> Analysis:
    """An analysis that has never seen a label."""
    analysis = Analysis(Corpus.of({"text": list(texts)}))
    _ = analysis.structure.words
    return analysis


def mining_seconds(texts: pd.Series) -> float:
    return min(seconds(parsed(texts).templates) for _ in range(3))


def purity(groups: Iterable[np.ndarray], labels: pd.Series) -> float:
    """The share of all memberships that have their group's commonest label."""
    codes = pd.factorize(labels)[0]
    counts = [np.bincount(codes[rows]) for rows in groups]
    return sum(count.max() for count in counts) / sum(count.sum() for count in counts)


def overview(data: pd.DataFrame) -> dict[str, float]:
    analysis = parsed(data["text"])
    table = analysis.templates()
    largest = map(analysis.parse, table.nlargest(50, "coverage")["template"])
    figures = {"templates": len(table), **table.attrs, "seconds": mining_seconds(data["text"])}
    figures["worded of 50"] = sum(
        any(getattr(term, "form", "") in ("text", "lemma") for term in template) for template in largest
    )
    if "label" in data:
        first_two = data["text"].str.lower().str.split().str[:2].str.join(" ")
        figures["purity"] = purity(map(analysis.rows, table["template"]), data["label"])
        figures["first two words"] = purity(data.groupby(first_two).indices.values(), data["label"])
    return figures


def scale(texts: pd.Series) -> dict[str, float]:
    analysis = parsed(texts)
    templates = analysis.templates()["template"].head(100)
    templates = [one for one in templates if any(isinstance(term, Slot) for term in analysis.parse(one))]
    figures = {"mining and overview, s": mining_seconds(texts)}
    for name, work in (("match", analysis.match), ("traversal", analysis.traverse)):
        times = [1000 * seconds(partial(work, template)) for template in templates]
        figures |= {f"{name}, median ms": statistics.median(times), f"{name}, worst ms": max(times)}
    return figures


def main(folder: Path) -> None:
    names = ("nq", "clinc150", "banking77", "simplequestions")
    data = {name: pd.read_csv(folder / f"{name}.csv", keep_default_na=False) for name in names}
    samples = {name: data[name].sample(ROWS, random_state=SEED, ignore_index=True) for name in names[:3]}
    print(pd.DataFrame({name: overview(sample) for name, sample in samples.items()}).round(3), "\n")

    mixed = pd.concat([table["text"] for table in data.values()]).drop_duplicates().sample(10 * ROWS, random_state=SEED)
    print(pd.DataFrame({len(texts): scale(texts) for texts in (mixed.head(ROWS), mixed)}).round(2), "\n")

    words = " ".join(samples["banking77"]["text"]).split()[: 6 * ROWS]
    for length in (10, 60):
        texts = pd.Series([" ".join(words[at : at + length]) for at in range(0, len(words), length)])
        print(f"{len(words):,} words as queries of {length}: {mining_seconds(texts):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
