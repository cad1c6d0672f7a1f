"""The overview's size, readability and purity.

    python benchmarks/templates.py DATA_FOLDER

The folder holds a CSV file for each of NAMES.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from spacy.lang.en import English

from ls_tempura.analysis.analysis import analysis_of, results_of
from ls_tempura.corpus.table import Corpus
from ls_tempura.templates.notation import Literal, Pattern, Slot

NAMES = ("nq", "wellformedness", "simplequestions", "clinc150", "banking77", "snips")
SEED = 1
ROWS = 10_000
TOP = 30
tokenise = English()


def purity(groups: Iterable[np.ndarray], labels: pd.Series) -> float:
    """The share of all memberships that have their group's commonest label."""
    codes = pd.factorize(labels)[0]
    counts = [np.bincount(codes[rows]) for rows in groups]
    return sum(count.max() for count in counts) / sum(count.sum() for count in counts)


def is_bare(template: Pattern) -> bool:
    """Whether it holds only slots and spaCy's stop words. A lemma, such as `$play`, counts as its word."""
    words = [word for term in template if isinstance(term, Literal) for word in term.words]
    words += [term.name for term in template if isinstance(term, Slot) and term.form == "lemma"]
    return all(token.is_stop or token.is_punct for token in tokenise(" ".join(words)))


def overview(data: pd.DataFrame) -> dict[str, float]:
    analysis = analysis_of(Corpus.of({"text": data["text"]}))  # it never sees a label
    table = analysis.templates()
    bare = table["template"].map(lambda template: is_bare(results_of(analysis).parse(template)))
    figures = {"templates": len(table), **table.attrs, "bare": bare.sum(), f"of the first {TOP}": bare.head(TOP).sum()}
    figures[f"of the {TOP} largest"] = bare[table.nlargest(TOP, "coverage").index].sum()
    if "label" in data:
        first_two = data["text"].str.lower().str.split().str[:2].str.join(" ")
        figures["purity"] = purity(map(analysis.rows, table["template"]), data["label"])
        figures["first two words"] = purity(data.groupby(first_two).indices.values(), data["label"])
    return figures


def main(folder: Path) -> None:
    data = {name: pd.read_csv(folder / f"{name}.csv", keep_default_na=False) for name in NAMES}
    samples = {name: table.sample(ROWS, random_state=SEED, ignore_index=True) for name, table in data.items()}
    print(pd.DataFrame({name: overview(sample) for name, sample in samples.items()}).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
