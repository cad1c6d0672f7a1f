"""The few classes that each text might belong to, so that time and memory hardly grow with the number of classes."""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Floats, Ints

FAINT = 0.005  # a smaller share of a label teaches nothing


class Candidates:
    """An array about candidates has the axes (candidate, text), and a sparse matrix has (text, class)."""

    def __init__(self, classes: Ints, count: int) -> None:
        self.classes, self.count, self.texts = np.ascontiguousarray(classes), count, np.arange(classes.shape[1])
        self._ranks = np.full((len(self.texts), count), len(classes), np.min_scalar_type(len(classes)))
        self._ranks[self.texts, classes] = np.arange(len(classes))[:, None]

    def best(self, values: Floats) -> Ints:
        """Each text's class with the greatest value."""
        return self.classes[values.argmax(axis=0), self.texts]

    def places(self, texts: Ints, classes: Ints) -> Ints:
        """Where these pairs are in a flattened array; beyond its end for a class that is no candidate."""
        return self._ranks.take(texts * self.count + classes).astype(np.intp) * len(self.texts) + texts

    def pick(self, matrix: sparse.csr_array) -> Floats:
        """A matrix's value for each candidate."""
        values = self._zeros()
        values.ravel()[self.places(np.repeat(self.texts, np.diff(matrix.indptr)), matrix.indices)] = matrix.data
        return values[:-1]

    def greatest(self, places: Ints, values: Floats) -> Floats:
        """For each candidate, the greatest of the values at its place, and at least zero."""
        found = self._zeros()
        np.maximum.at(found.ravel(), places.ravel(), values.ravel())
        return found[:-1]

    def matrix(self, shares: Floats) -> sparse.csr_array:
        """The shares that are not faint."""
        texts, ranks = np.divmod(np.flatnonzero(shares.T > FAINT), len(self.classes))
        pairs = texts.astype(np.int32), self.classes[ranks, texts].astype(np.int32)
        return sparse.csr_array((shares[ranks, texts], pairs), (len(self.texts), self.count))

    def confusions(self, chances: Floats, labels: Ints) -> Floats:
        """Classes by labels: the total chance of the class over the texts that have the label."""
        totals = np.bincount((self.classes * self.count + labels).ravel(), chances.ravel(), self.count**2)
        return totals.reshape(self.count, self.count).astype(np.float32)

    def _zeros(self) -> Floats:
        return np.zeros((len(self.classes) + 1, len(self.texts)), np.float32)
