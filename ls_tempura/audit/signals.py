"""Cheap and different measures of how well each text fits each class, none of which sees the text's own label."""

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky
from sklearn.preprocessing import normalize

from ls_tempura.arrays import Bools, Floats, ranges
from ls_tempura.audit import wording
from ls_tempura.audit.neighbours import find_neighbours

_TELLING = 0.15  # a keyword speaks for the classes that have this share of its texts
_DOUBT = 3  # imagined texts of no class that have each keyword, so that rare ones say little
_FEW_TEXTS = 2000  # with fewer labelled texts than this, the spread within classes is mostly not trusted


class Signals:
    """Each method takes and returns an array of (text, class). `labels` is zero for an unlabelled text.

    `siblings` is how many of each text's nearest neighbours are held out along with it.
    """

    def __init__(self, keys: list[str], vectors: Floats, labelled: Bools, siblings: set[int]) -> None:
        found = wording.terms(keys)
        self._vectors, self._labelled, self._keywords = vectors, labelled, wording.keywords(found)
        self._neighbours = find_neighbours(vectors, wording.weigh(found, wording.rarity(found)), labelled, siblings)

    def meaning(self, labels: Floats, siblings: int) -> Floats:
        """Kernel ridge on sentence vectors."""
        return self._neighbours.meaning[siblings] @ labels

    def wording(self, labels: Floats, siblings: int) -> Floats:
        """Kernel ridge on words."""
        return self._neighbours.wording[siblings] @ labels

    def keyword(self, labels: Floats, siblings: int) -> Floats:
        """The largest share that the class has among the other texts with one of this text's keywords."""
        counts, totals = self._keywords.T @ labels, self._keywords.T @ self._labelled.astype(np.float32)
        telling = sparse.csr_array(counts > _TELLING * totals[:, None])
        texts, words = self._keywords.tocoo().coords
        entries, source = ranges(telling.indptr[words], telling.indptr[words + 1])
        texts, words, classes = texts[source], words[source], telling.indices[entries]
        hidden = labels + sum(labels[sibling] for sibling in self._neighbours.nearest.T[:siblings])
        others = (totals[words] - self._labelled[texts] - siblings).clip(0)
        best = np.zeros_like(labels)
        np.maximum.at(best, (texts, classes), (counts[words, classes] - hidden[texts, classes]) / (others + _DOUBT))
        return best

    def nearest(self, labels: Floats, siblings: int) -> Floats:
        """How much nearer the class's nearest text is than the last of the listed neighbours."""
        similarity, likeliest = self._neighbours.similarity, labels.argmax(axis=1)
        classes = likeliest[self._neighbours.nearest[:, siblings:]]
        best = np.zeros_like(labels)
        np.maximum.at(best, (np.arange(len(labels))[:, None], classes), similarity[:, siblings:] - similarity[:, -1:])
        return best

    def centre(self, labels: Floats) -> Floats:
        """The cosine to the mean of the class's other texts."""
        return _cosine_to_others(self._vectors, labels, self._vectors.T @ labels)

    def discriminant(self, labels: Floats) -> Floats:
        """`centre`, after shrinking the directions in which texts of one class differ.

        Those directions are learnt on the other half of the texts, or each text would vouch for its own label.
        """
        means = labels.T @ self._vectors / labels.sum(axis=0)[:, None].clip(1)
        middle, cosines = self._vectors.mean(axis=0), np.empty_like(labels)
        # Texts are in alphabetical order, so a template's members tend to share a half.
        halves, whitened = (slice(len(labels) // 2), slice(len(labels) // 2, None)), np.empty_like(self._vectors)
        for half, rest in halves, halves[::-1]:
            spread = _scatter(self._vectors[rest], labels[rest], means)
            shrinkage = spread.diagonal().mean() * (1 + _FEW_TEXTS / self._labelled.sum()) + 1e-3
            whitening = np.linalg.inv(cholesky(spread + shrinkage * np.eye(len(spread)))).astype(np.float32)
            np.matmul(self._vectors, whitening, out=whitened)
            whitened -= middle @ whitening
            normalize(whitened, copy=False)
            cosines[half] = _cosine_to_others(whitened[half], labels[half], whitened.T @ labels)
        return cosines


def _scatter(vectors: Floats, labels: Floats, means: Floats) -> Floats:
    """How the labelled texts spread around the means of their classes."""
    residuals = labels @ means
    np.subtract(residuals, vectors, out=residuals, where=labels.any(axis=1, keepdims=True))
    return residuals.T @ residuals


def _cosine_to_others(vectors: Floats, labels: Floats, sums: Floats) -> Floats:
    products = vectors @ sums
    squares = (sums**2).sum(axis=0) - 2 * labels * products + labels**2
    return (products - labels) / np.sqrt(squares.clip(0.1))  # a class with no other text has no direction
