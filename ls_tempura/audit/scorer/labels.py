"""A corpus's labels as numbers, both as they are now and as they were before any fix."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts
from ls_tempura.corpus.table import Corpus

Strings = NDArray[Any]

LEAST_TEXTS = 5
"""A label is judged, and suggested, only if this many different texts have it."""

_MOST_CLASSES = 1000  # with more labels than this, the rare ones are left out, as cost grows with their number squared


class LabelMatrices:
    """The scorer judges each label as it was first given, so that a fix does not hide the mistake that it corrected."""

    def __init__(self, corpus: Corpus) -> None:
        table, self.text, self._separator = corpus.table, corpus.distinct.of_row, corpus.label_sep
        codes, cells = pd.factorize(pd.concat([table["label"], table["former_label"]]))
        current, former = codes.reshape(2, -1)
        sets = [set(corpus.split(cell)) for cell in cells]
        names, numbers = np.unique(np.array([name for one in sets for name in one], object), return_inverse=True)
        owners = np.repeat(np.arange(len(sets), dtype=np.int32), list(map(len, sets)))
        of_cell = pair_counts(owners, numbers.astype(np.int32), (len(sets), len(names)))
        sizes = np.bincount(self._by_text(of_cell[current], np.ones(len(table), bool)).indices, minlength=len(names))
        kept = np.flatnonzero(sizes >= (LEAST_TEXTS if len(names) > _MOST_CLASSES else 1))
        self.names: Strings = names[kept]
        self.judged: Bools = sizes[kept] >= LEAST_TEXTS
        self.too_rare: Strings = names[(sizes > 0) & (sizes < LEAST_TEXTS)]

        # A former label that is no longer in use was renamed or merged, and so was no mistake.
        was_in_use = (of_cell @ (sizes >= LEAST_TEXTS) > 0)[former]
        self.fixed: Bools = was_in_use & (former != current)
        self.current, self.first = (of_cell[:, kept][one] for one in (current, np.where(self.fixed, former, current)))
        """Rows by the labels that they have."""
        self.first_cell: Ints = np.where(self.fixed, former, current)
        labelled = np.diff(self.current.indptr) > 0
        self.reviewed: Bools = labelled & corpus.reviewed & (self.fixed | table["trusted"].to_numpy(bool))
        """The rows that a reviewer fixed or kept, but for those that a bulk fix only renamed."""
        self.settled = self.texts_with(self.reviewed)
        self.given = self._by_text(self.first, labelled)
        """Each label's share of a text's rows, as first given."""
        self.known = self._by_text(self.current, labelled & (self.reviewed | ~self.settled[self.text]))
        """The same for the present labels, where a reviewed row speaks for all its repeats."""

    def texts_with(self, rows: Bools) -> Bools:
        return np.bincount(self.text, rows) > 0

    def spell(self, chosen: Bools) -> Strings:
        """The label cell for each column of (label, column)."""
        sets, of_column = np.unique(np.packbits(chosen, axis=0).T, axis=0, return_inverse=True)
        unpacked = np.unpackbits(sets, axis=1, count=len(self.names)).astype(bool)
        return np.array([self._separator.join(self.names[one]) for one in unpacked], object)[of_column.ravel()]

    def _by_text(self, of_row: sparse.csr_array, counted: Bools) -> sparse.csr_array:
        rows = np.flatnonzero(counted).astype(np.int32)
        voters = pair_counts(self.text[rows].astype(np.int32), rows, (self.text.max(initial=-1) + 1, len(counted)))
        return divided(voters @ of_row, voters.sum(axis=1))


def divided(matrix: sparse.csr_array, totals: Floats | Ints) -> sparse.csr_array:
    """Each row over its total, if that is above one."""
    shares = (matrix.data / np.repeat(totals.clip(1), np.diff(matrix.indptr))).astype(np.float32)
    return sparse.csr_array((shares, matrix.indices, matrix.indptr), matrix.shape).sorted_indices()
