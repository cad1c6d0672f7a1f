"""A trigram check that a generated query reads like the real ones."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

import numpy as np

from ls_tempura.language.words import Words

TOLERATED = 2
"""This many rare trigrams are always accepted. It is a judgement."""


class Fluency:
    """A query's oddness is its number of rare trigrams: those of at most one real query, which may be a typo."""

    def __init__(self, real: Words) -> None:
        self._uses = Counter(trigram for words in _plain(real) for trigram in set(_trigrams(words)))
        self._usual = max(TOLERATED, median(map(self._oddness, _plain(real))))

    def accepts(self, new: Words) -> list[bool]:
        """Whether each text has the right articles, and is no odder than the median real query."""
        texts = enumerate(_plain(new))
        return [self._oddness(words) <= self._usual and not _has_wrong_article(new, text) for text, words in texts]

    def _oddness(self, words: list[str]) -> int:
        return sum(self._uses[trigram] < 2 for trigram in _trigrams(words))


def _plain(words: Words) -> Iterator[list[str]]:
    """Each text's words, with one placeholder for all names and another for all numbers."""
    rows, strings = words.rows, np.array(words.strings, object)
    parts = strings[rows["pos"]]
    spelled = np.where(np.isin(parts, ["PROPN", "NUM"]), parts, strings[rows["text"]]).tolist()
    return ([word for word, _ in groupby(spelled[start:end])] for start, end in pairwise(words.offsets))


def _trigrams(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(["", *words], words, words[1:], strict=False)


def _has_wrong_article(words: Words, text: int) -> bool:
    """Only English has the tag DT. Letters that take either article are skipped: "an hour", "a unit", "an mp3"."""
    rows = words.rows[words.offsets[text] : words.offsets[text + 1]]
    spelled = [(words.strings[word], words.strings[tag]) for word, tag in rows[["text", "tag"]].tolist()]
    wrong = {("a", "DT"): tuple("aeio"), ("an", "DT"): tuple("bcdgjkpqtvwyz")}
    return any(following.startswith(wrong.get(word, ())) for word, (following, _) in pairwise(spelled))
