"""Truecasing: restores the capitals of names in lower-case English, since the pipeline finds names by them.

A small network scores each word from the pipeline's vector for it, and from how it and its neighbours are usually
written. `benchmarks/train_casing.py` makes the network and the table.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_TYPE, IS_ALPHA, IS_STOP, IS_TITLE, LOWER, TAG
from spacy.tokens import Doc

from ls_tempura.arrays import Bools, Floats, run_starts
from ls_tempura.language.tokens import by_doc, read, spaced
from ls_tempura.language.vocabulary import DATA, TRAIT_STEP, TRAITS

PIPELINE = "en_core_web_md-3.8.0"
"""The network reads this pipeline's token vectors, so it works with no other."""

SURE, LIKELY = 0.8, 0.5
"""A run of words with a probability over `LIKELY` is a name if one is over `SURE`. Both were tuned on 1,200 queries
of each data set of `benchmarks/names.py`."""


@dataclass(frozen=True)
class CasingTable:
    """How words are usually written."""

    rows: dict[str, int]
    """A lower-case word's row in `traits`. Row 0 stands for any other word."""
    traits: NDArray[np.int8]
    pairs: frozenset[str]
    """Two words that follow each other in a well-known name."""

    def features(self, docs: list[Doc]) -> Floats:
        """A row for each token of parsed docs: its vector, and the traits of it and of its four neighbours."""
        lower, is_alpha, is_stop, tag, entity = read(docs, [LOWER, IS_ALPHA, IS_STOP, TAG, ENT_TYPE]).T
        strings = docs[0].vocab.strings
        spelling = {word: strings[word].rstrip(".") for word in set(lower.tolist())}
        words = [spelling[word] for word in lower.tolist()]
        is_proper = np.isin(tag, np.array([strings["NNP"], strings["NNPS"]], np.uint64))
        at = spaced(docs, 2)
        paired = np.array([*(f"{left} {right}" in self.pairs for left, right in pairwise(words)), False])
        paired[:-1] &= np.diff(at) == 1
        traits = self.traits[[self.rows.get(word, 0) for word in words]] * TRAIT_STEP
        own = np.zeros((at[-1] + 3, len(TRAITS) + 7), np.float32)
        own[at] = np.column_stack(
            [traits, np.ones(len(at)), is_alpha, is_stop, is_proper, entity != 0, np.roll(paired, 1), paired]
        )
        return np.hstack([np.vstack([doc.tensor for doc in docs]), *(own[at + shift] for shift in range(-2, 3))])

    def capitalised(self, word: str) -> str:
        """The word as a name: Paris, NASA, U.S."""
        is_acronym = "." in word[:2] or self.traits[self.rows.get(word, 0), TRAITS.index("acronym_odds")] > 0
        name = word.upper() if is_acronym else word[0].upper() + word[1:]
        return name if len(name) == len(word) else word


@dataclass(frozen=True)
class Recaser:
    table: CasingTable
    layers: list[tuple[Floats, Floats]]
    """The weights and biases of the hidden layer, and of the output."""

    @classmethod
    def load(cls) -> Self:
        with np.load(DATA) as data:
            words, pairs = (data[name].tobytes().decode().split("\n") for name in ("words", "pairs"))
            table = CasingTable({word: row for row, word in enumerate(words)}, data["traits"], frozenset(pairs))
            return cls(table, [(data[f"weights{layer}"], data[f"biases{layer}"]) for layer in range(2)])

    def recase(self, docs: list[Doc]) -> dict[int, str]:
        """The recased texts, by index. A text is left out unless a new capital falls outside its known entities."""
        unmarked = {place: doc for place, doc in enumerate(docs) if len(doc) and not _writer_marks_names(doc)}
        recased = {}
        for (place, doc), is_name in zip(unmarked.items(), self._name_words([*unmarked.values()]), strict=True):
            names = [token for at in is_name.nonzero()[0].tolist() if (token := doc[at]).is_lower]
            if not all(token.ent_type for token in names):
                letters = list(doc.text)
                for token in names:
                    letters[token.idx : token.idx + len(token)] = self.table.capitalised(token.text)
                recased[place] = "".join(letters)
        return recased

    def _name_words(self, docs: list[Doc]) -> list[Bools]:
        if not docs:
            return []
        (hidden_weights, hidden_biases), (weights, biases) = self.layers
        hidden = np.maximum(self.table.features(docs) @ hidden_weights + hidden_biases, 0)
        probability = (1 + np.tanh((hidden @ weights + biases)[:, 0] / 2)) / 2
        run = np.cumsum(run_starts(probability > LIKELY) | (np.diff(spaced(docs, 1), prepend=0) > 1))
        return by_doc(np.bincount(run, probability > SURE)[run] > 0, docs)


def _writer_marks_names(doc: Doc) -> bool:
    """Whether the text has a capitalised word, other than "I", an acronym or the first word of a sentence."""
    titled = doc.to_array(IS_TITLE).nonzero()[0].tolist()
    return any(at and len(doc[at]) > 1 and doc[at - 1].text not in ".?!" for at in titled)
