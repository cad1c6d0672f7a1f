"""What a model of words would learn from a source: the words that tell each label, and the queries that are hard."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Floats, Ints, pair_counts, row_of, runs
from ls_tempura.diagnostics.seeds import SeedQueries
from ls_tempura.language.words import Words


class Cues:
    """Counts of distinct, unflagged texts. A label is given by its place in `names`, and a word by its number."""

    def __init__(self, seeds: SeedQueries) -> None:
        self.words = words = seeds.index.words
        each = seeds.labels.map(seeds.corpus.split).explode().dropna()
        codes, self.names = pd.factorize(each, sort=True)
        self._labels = pair_counts(each.index, codes, (len(words.texts), len(self.names)))
        self._texts = self._labels.T.tocsr()
        self.sizes = np.bincount(codes)
        at = np.flatnonzero(words.rows["text"])
        holds = pair_counts(words.text_of[at], words.rows["text"][at], (len(words.texts), len(words.strings))).sign()
        self._counts = self._texts @ holds
        self.uses = self._counts.sum(axis=0)
        """For each word, the labelled texts that hold it."""
        self.counts = cache(lambda label: self._counts[[label]].toarray()[0])
        """For each word, a label's texts that hold it."""
        self.margin, self.rival = _margins(holds, self._labels)

    def texts(self, label: int) -> Ints:
        return np.sort(row_of(self._texts, label))

    def places(self, text: int) -> range:
        """The rows of `words` that a text has."""
        return range(self.words.offsets[text], self.words.offsets[text + 1] - 1)

    def precision(self, label: int, word: int) -> float:
        """The smoothed share of the texts with this word that have this label."""
        return float(self.counts(label)[word] / (self.uses[word] + 1))

    def telling(self, text: int, label: int) -> list[int]:
        """A text's places, from that of the word that best tells its label: one that is both precise and common."""

        def weight(at: int) -> float:
            word = self.words.rows["text"][at]
            return self.precision(label, word) * np.log1p(self.counts(label)[word])

        return sorted(self.places(text), key=weight, reverse=True)

    def string(self, at: int, field: str = "text") -> str:
        return self.words.strings[self.words.rows[field][at]]


def replaced(words: Words, changes: Mapping[int, str]) -> str:
    """A text with other words at these places of it, in the capitals of the old ones."""
    written = words.texts[words.text_of[min(changes)]]
    is_shouted = written.isupper()
    for at, word in sorted(changes.items(), reverse=True):
        start, end = words.rows[at][["start", "end"]].tolist()
        cased = word.upper() if is_shouted else word[0].upper() + word[1:] if written[start].isupper() else word
        written = written[:start] + cased + written[end:]
    return written


def _margins(holds: sparse.csr_array, labels: sparse.csr_array) -> tuple[Floats, Ints]:
    """Each text's leave-one-out margin in a nearest-centroid classifier on TF-IDF, and the nearest other label."""
    weighted = holds * np.log((1 + holds.shape[0]) / (1 + holds.sum(axis=0)))
    tfidf = sparse.csr_array(weighted / np.sqrt(weighted.power(2).sum(axis=1))[:, None].clip(1e-9))
    sums = (tfidf.T @ labels).tocsr()
    squares = sums.power(2).sum(axis=0)
    margin, rival = np.zeros(holds.shape[0]), np.zeros(holds.shape[0], int)
    for run in runs(holds.shape[0], labels.shape[1], 2**21):
        dots, own = (tfidf[run] @ sums).toarray(), labels[run].toarray()
        cosines = (dots - own) / np.sqrt((squares - own * (2 * dots - 1)).clip(1e-6))
        others = np.where(own, -1, cosines)
        margin[run], rival[run] = np.where(own, cosines, 1).min(axis=1) - others.max(axis=1), others.argmax(axis=1)
    return margin.round(6), rival
