"""Texts as sparse vectors of their words, which keep the form that sentence vectors blur."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from ls_tempura.arrays import Floats

_WORD = re.compile(r"\w+|[^\w\s]")
_CHARACTERS = 500  # read from each text, so that a pasted document costs no more than a long query
_PIECE = 4  # characters in a piece of a word: these match across inflections, compounds and typos
_COMMON = 30  # texts from which a term's column is cheaper dense
_RECURS = 3  # texts that must share a keyword
_COLUMNS = 2**18  # for words, and again for pieces


def terms(keys: list[str]) -> sparse.csr_array:
    """Which words, pairs of words and pieces of words each text has, hashed into columns."""
    words = [_WORD.findall(key[:_CHARACTERS]) for key in keys]
    hasher = FeatureHasher(_COLUMNS, input_type="string", alternate_sign=False, dtype=np.float32)
    halves = [hasher.transform(map(analyse, words)) for analyse in (_words_and_pairs, _pieces)]
    return sparse.csr_array(sparse.hstack([normalize(half.sign()) for half in halves]))


def rarity(found: sparse.csr_array) -> Floats:
    """A weight for each column of `terms`. The root of the usual one, since common words carry a query's form."""
    texts = np.bincount(found.indices, minlength=found.shape[1])
    return np.sqrt(1 + np.log((1 + found.shape[0]) / (1 + texts))).astype(np.float32)


def weigh(found: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """Unit-length rows, whose products are cosines."""
    return sparse.csr_array(normalize(found @ sparse.diags_array(weights)))


def cosines(words: sparse.csr_array, count: int) -> Floats:
    """Each row's cosine with the first `count` rows. Common terms go through a dense product, which is faster."""
    _, columns, uses = np.unique(words.indices, return_inverse=True, return_counts=True)
    words = sparse.csr_array((words.data, columns, words.indptr))
    common, rare = words[:, uses > _COMMON].toarray(), words[:, uses <= _COMMON]
    return common @ common[:count].T + (rare @ rare[:count].T).toarray()


def keywords(found: sparse.csr_array) -> sparse.csr_array:
    """Ones for the words and pairs of words that recur, in columns of their own."""
    words = found[:, :_COLUMNS].sign()
    return words[:, words.sum(axis=0) >= _RECURS]


def _words_and_pairs(words: list[str]) -> Iterable[str]:
    return [*words, *map(" ".join, pairwise(["", *words, ""]))]


def _pieces(words: list[str]) -> Iterable[str]:
    padded = [f" {word} " for word in words]
    return [word[start : start + _PIECE] for word in padded for start in range(max(1, len(word) - _PIECE + 1))]
