"""Cheap and different measures of how well each text fits each class, none of which sees the text's own label."""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, ranges, runs
from ls_tempura.audit.scorer.candidates import Candidates
from ls_tempura.audit.scorer.neighbours import weighted_sums
from ls_tempura.audit.scorer.similarities import Similarities

_TELLING = 0.15  # a keyword speaks for the classes that have this share of its texts
_DOUBT = 3  # imagined texts of no class that have each keyword, so that rare ones say little
_SHRINKAGE = 0.2  # of the spread within classes toward a sphere, in a large project
_FEW_TEXTS = 2000  # with fewer labelled texts than this, that spread is mostly not trusted
_RANKING_SIBLINGS = 3  # held out when classes are ranked


def rank_classes(
    similarities: Similarities, labels: sparse.csr_array, former: sparse.csr_array, ranks: Ints
) -> Candidates:
    """The classes at these ranks for each text: its labels and former ones, then by votes and by closeness."""
    neighbours, sums = similarities.neighbours(labels.sum(axis=1) > 0), labels.T @ similarities.sketch
    votes = sum(neighbours.votes(labels, _RANKING_SIBLINGS), 100 * (2 * labels.sign() + labels + former.sign()))
    centres = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)
    merits = (votes[run].toarray() + similarities.sketch[run] @ centres.T for run in runs(*labels.shape))
    return Candidates(np.vstack([np.argsort(-merit)[:, ranks] for merit in merits]).T, labels.shape[1])


class Signals:
    """Each method gives an array of (candidate, text). `labels` is zero for an unlabelled text.

    `siblings` is how many of each text's nearest neighbours are held out along with it.
    """

    def __init__(self, similarities: Similarities, labelled: Bools, candidates: Candidates) -> None:
        self._similarities, self._labelled, self._candidates = similarities, labelled, candidates
        self._neighbours = similarities.neighbours(labelled)
        self._uses = similarities.keywords @ labelled.astype(np.float32)

    def ridges(self, labels: sparse.csr_array, siblings: int) -> list[Floats]:
        """Kernel ridge on sentence vectors, and on words."""
        return [self._candidates.pick(votes) for votes in self._neighbours.votes(labels, siblings)]

    def keyword(self, labels: sparse.csr_array, siblings: int) -> Floats:
        """The largest share that the class has among the other texts with one of this text's keywords."""
        having, candidates = self._similarities.keywords, self._candidates
        pairs = (having @ labels).tocoo()
        telling = pairs.data > _TELLING * self._uses[pairs.row]
        words, classes, counts = pairs.row[telling], pairs.col[telling], pairs.data[telling]
        entries, pair = ranges(having.indptr[words], having.indptr[words + 1])
        texts = having.indices[entries].astype(np.intp)
        places = candidates.places(texts, classes[pair])
        group = np.column_stack([candidates.texts.astype(np.int32), self._neighbours.nearest[:, :siblings]])
        hidden = candidates.pick(weighted_sums(np.ones(group.shape, np.float32), group, labels))
        others = (self._uses[words][pair] - self._labelled[texts] - siblings).clip(0)
        return candidates.greatest(places, (counts[pair] - hidden.take(places, mode="clip")) / (others + _DOUBT))

    def nearest(self, likeliest: Ints, siblings: int) -> Floats:
        """How much nearer the class's nearest text is than the last of the listed neighbours."""
        similarity, classes = self._neighbours.similarity, likeliest[self._neighbours.nearest[:, siblings:]]
        places = self._candidates.places(self._candidates.texts[:, None], classes)
        return self._candidates.greatest(places, similarity[:, siblings:] - similarity[:, -1:])

    def centre(self, labels: sparse.csr_array) -> Floats:
        """The cosine to the mean of the class's other texts."""
        return self._cosine_to_others(self._similarities.vectors, labels, slice(None))

    def discriminant(self, labels: sparse.csr_array) -> Floats:
        """`centre`, after shrinking the directions in which texts of one class differ.

        Those directions are learnt on the other half of the texts, or each text would vouch for its own label.
        """
        points, cosines = self._similarities.sketch, []
        means = labels.T @ points / labels.sum(axis=0)[:, None].clip(1)
        middle, whitened = points.mean(axis=0), np.empty_like(points)
        # Texts are in alphabetical order, so a template's members tend to share a half.
        halves = slice(len(points) // 2), slice(len(points) // 2, None)
        for half, rest in halves, halves[::-1]:
            spread = _scatter(points[rest], labels[rest] @ means, self._labelled[rest])
            shrinkage = _SHRINKAGE * spread.diagonal().mean() * (1 + _FEW_TEXTS / self._labelled.sum()) + 1e-3
            factor = np.linalg.cholesky(spread + shrinkage * np.eye(len(spread)), upper=True)
            whitening = np.linalg.inv(factor).astype(np.float32)
            np.matmul(points, whitening, out=whitened)
            whitened -= middle @ whitening
            whitened /= np.sqrt(np.vecdot(whitened, whitened)).clip(1e-9)[:, None]
            cosines.append(self._cosine_to_others(whitened, labels, half))
        return np.hstack(cosines)

    def _cosine_to_others(self, points: Floats, labels: sparse.csr_array, texts: slice) -> Floats:
        sums, points = labels.T @ points, points[texts]
        classes, own = self._candidates.classes[:, texts], self._candidates.pick(labels)[:, texts]
        parts = [np.take_along_axis(sums @ points[run].T, classes[:, run], 0) for run in runs(len(points), len(sums))]
        products = np.hstack(parts)
        squares = np.vecdot(sums, sums)[classes] - 2 * own * products + own**2
        return (products - own) / np.sqrt(squares.clip(0.1))  # a class with no other text has no direction


def _scatter(points: Floats, means: Floats, labelled: Bools) -> Floats:
    """How the labelled texts spread around the means of their classes. This overwrites the means."""
    residuals = np.subtract(means, points, out=means, where=labelled[:, None])
    return residuals.T @ residuals
