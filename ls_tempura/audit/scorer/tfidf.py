"""TF-IDF vectors of words, word pairs and character 4-grams. They keep the form that sentence vectors blur."""

import re
from collections.abc import Iterable
from itertools import chain
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Floats, Ints, pair_counts, scramble
from ls_tempura.corpus.segmenting import spaced

_WORD = re.compile(r"\w+|[^\w\s]")
_CHARACTERS = 20_000  # read from each text, about seven pages, which bounds what a pasted document costs
_PIECE = 4  # characters in a piece of a word: these match across inflections, compounds and typos
_COMMON = 20  # texts from which a term's column is cheaper dense
_RECURS = 3  # texts that must share a keyword
_COLUMNS = 2**18  # for words, and again for pieces
_AT_ONCE = 20_000  # texts, whose words then take about 50 MB


def vectors(keys: list[str]) -> sparse.csr_array:
    found = terms(keys)
    return weigh(found, idf(found))


def terms(keys: list[str]) -> sparse.csr_array:
    """Which words, pairs of words and pieces of words each text has, hashed into columns."""
    if len(keys) > _AT_ONCE:
        return sparse.vstack([terms(keys[start : start + _AT_ONCE]) for start in range(0, len(keys), _AT_ONCE)], "csr")
    # An empty word at each end makes pairs of their own for the first word and the last.
    text, word, words = _numbered([["", *_WORD.findall(spaced(key[:_CHARACTERS])), ""] for key in keys])
    whole, piece, pieces = _numbered([_pieces(word) for word in words])
    hashes, is_word, is_pair = _hashes(words)[word], (words != "")[word], text[1:] == text[:-1]
    pairs = (hashes[:-1] << 32 | hashes[1:])[is_pair]
    by_word = _hashed(np.append(text[is_word], text[1:][is_pair]), np.append(hashes[is_word], pairs), len(keys))
    by_piece = pair_counts(text, word, (len(keys), len(words))) @ _hashed(whole, _hashes(pieces)[piece], len(words))
    return sparse.hstack([_unit_rows(half.sign().astype(np.float32)) for half in (by_word, by_piece)], format="csr")


def idf(found: sparse.csr_array) -> Floats:
    """The square root of each term's inverse document frequency, since common words carry a query's form."""
    texts = np.bincount(found.indices, minlength=found.shape[1])
    return np.sqrt(1 + np.log((1 + found.shape[0]) / (1 + texts))).astype(np.float32)


def weigh(found: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """Unit-length rows, whose products are cosines."""
    return _unit_rows(_with_values(found, found.data * weights[found.indices]))


def cosines(words: sparse.csr_array, count: int) -> Floats:
    """Each row's cosine with the first `count` rows. Common terms go through a dense product, which is faster."""
    columns, _ = pd.factorize(words.indices)
    words, uses = sparse.csr_array((words.data, columns.astype(np.int32), words.indptr)), np.bincount(columns)
    common, rare = words[:, uses > _COMMON].toarray(), words[:, uses <= _COMMON]
    products = (rare @ rare[:count].T).toarray()
    products += common @ common[:count].T
    return products


def keywords(found: sparse.csr_array) -> sparse.csr_array:
    """Ones for the words and pairs of words that recur, in columns of their own."""
    return found[:, np.flatnonzero(np.bincount(found.indices)[:_COLUMNS] >= _RECURS)].sign()


def _numbered(lists: list[list[str]]) -> tuple[Ints, Ints, np.ndarray]:
    """For the strings of all the lists end to end: each one's list, its number, and the strings by number."""
    strings = list(chain.from_iterable(lists))
    numbers = {string: number for number, string in enumerate(dict.fromkeys(strings))}
    owners = np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))
    return owners, np.fromiter(map(numbers.get, strings), np.int32), np.array(list(numbers), object)


def _pieces(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + _PIECE] for start in range(max(1, len(padded) - _PIECE + 1))] if word else []


def _hashes(strings: Iterable[str]) -> Ints:
    return np.fromiter((crc32(string.encode(errors="surrogatepass"), 1) for string in strings), np.uint64)


def _hashed(rows: Ints, hashes: Ints, count: int) -> sparse.csr_array:
    return pair_counts(rows, (scramble(hashes) % _COLUMNS).astype(np.int32), (count, _COLUMNS))


def _unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(_with_values(rows, rows.data**2).sum(axis=1))
    return _with_values(rows, rows.data / np.repeat(lengths, np.diff(rows.indptr)))


def _with_values(rows: sparse.csr_array, values: Floats) -> sparse.csr_array:
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
