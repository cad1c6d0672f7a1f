"""Counts of labels, predictions and errors over any rows of a corpus."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, pair_counts
from ls_tempura.corpus.search import spellings
from ls_tempura.corpus.table import Corpus


class Cells:
    """A column of label cells as numbers. The empty cell is 0."""

    def __init__(self, corpus: Corpus, cells: NDArray[Any]) -> None:
        self.corpus = corpus
        codes, names = pd.factorize(np.concatenate([np.array([""], object), cells]), sort=True)
        self.codes: Ints = codes[1:]
        self.names: list[str] = names.tolist()

    @cached_property
    def known(self) -> set[str]:
        """Every label in the cells."""
        return {label for cell in self.names for label in self.corpus.split(cell)}

    def count(self, rows: Ints) -> dict[str, int]:
        """How many of the rows have each label, commonest first."""
        counts: Counter[str] = Counter()
        cells = np.bincount(self.codes[rows])
        for code in np.flatnonzero(cells):
            counts.update(dict.fromkeys(self.corpus.split(self.names[code]), int(cells[code])))
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def having(self, label: str) -> Bools:
        """Whether each row has this label, alone or among others, in any case."""
        wanted = set(spellings(label, self.known))
        return np.array([not wanted.isdisjoint(self.corpus.split(cell)) for cell in self.names])[self.codes]

    def equal(self, cell: str) -> Bools:
        wanted = spellings(cell, self.names)
        return np.array([name in wanted for name in self.names])[self.codes]

    def by_text(self) -> sparse.csr_array:
        """A matrix of how many rows of each distinct text have each label cell. Empty cells are not counted."""
        rows = np.flatnonzero(self.codes)
        pairs = self.corpus.distinct.of_row[rows], self.codes[rows]
        shape = len(self.corpus.distinct.keys), len(self.names)
        return pair_counts(*pairs, shape)


class Tally:
    def __init__(self, corpus: Corpus, predictions: NDArray[Any], flagged: Bools) -> None:
        labels = corpus.table["label"].to_numpy(object)
        self.labels, self.predictions = Cells(corpus, labels), Cells(corpus, predictions)
        self.judged: Bools = (labels != "") & (predictions != "")
        self.wrong: Bools = self.judged & (labels != predictions)
        self.flagged = flagged
        self.frequency: Ints = corpus.table["frequency"].to_numpy()

    def of(self, rows: Ints) -> dict[str, Any]:
        """A group's statistics. A share is None when its denominator is 0."""
        labels, predictions = self.labels.count(rows), self.predictions.count(rows)
        majority, predicted = next(iter(labels), ""), next(iter(predictions), "")
        labelled, answered = (np.count_nonzero(cells.codes[rows]) for cells in (self.labels, self.predictions))
        judged = int(self.judged[rows].sum())
        return {
            "coverage": len(rows),
            "majority": majority,
            "purity": float(labels[majority] / labelled) if labelled else None,
            "predicted": predicted,
            "agreement": float(predictions[predicted] / answered) if answered else None,
            "error_rate": int(self.wrong[rows].sum()) / judged if judged else None,
            "flags": int(self.flagged[rows].sum()),
            "traffic": int(self.frequency[rows].sum()),
            "labels": labels,
            "predictions": predictions,
        }
