"""The overview's size and purity.

    python benchmarks/templates.py DATA_FOLDER

The folder holds nq.csv, clinc150.csv and banking77.csv.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import analysis_of, results_of
from ls_tempura.corpus.table import Corpus

NAMES = ("nq", "clinc150", "banking77")
SEED = 1
ROWS = 10_000


def purity(groups: Iterable[np.ndarray], labels: pd.Series) -> float:
    """The share of all memberships that have their group's commonest label."""
    codes = pd.factorize(labels)[0]
    counts = [np.bincount(codes[rows]) for rows in groups]
    return sum(count.max() for count in counts) / sum(count.sum() for count in counts)


def overview(data: pd.DataFrame) -> dict[str, float]:
    analysis = analysis_of(Corpus.of({"text": data["text"]}))  # it never sees a label
    table = analysis.templates()
    largest = map(results_of(analysis).parse, table.nlargest(50, "coverage")["template"])
    figures = {"templates": len(table), **table.attrs}
    figures["worded of 50"] = sum(
        any(getattr(term, "form", "") in ("text", "lemma") for term in template) for template in largest
    )
    if "label" in data:
        first_two = data["text"].str.lower().str.split().str[:2].str.join(" ")
        figures["purity"] = purity(map(analysis.rows, table["template"]), data["label"])
        figures["first two words"] = purity(data.groupby(first_two).indices.values(), data["label"])
    return figures


def main(folder: Path) -> None:
    data = {name: pd.read_csv(folder / f"{name}.csv", keep_default_na=False) for name in NAMES}
    samples = {name: table.sample(ROWS, random_state=SEED, ignore_index=True) for name, table in data.items()}
    print(pd.DataFrame({name: overview(sample) for name, sample in samples.items()}).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
