"""Gives the names in lower-case English their capitals back, since the pipeline relies on those to find them.

A small network scores each word from the pipeline's own view of it, and from how it and its neighbours are usually
written. `benchmarks/train_casing.py` makes the network and the table.
"""

from dataclasses import dataclass
from itertools import compress, pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ls_tempura.arrays import Bools, Floats, run_starts

PIPELINE = "en_core_web_md-3.8.0"
"""The network reads this pipeline's word states, and no other's."""
DATA = Path(__file__).with_name("casing.npz")

TRAITS = ("known", "capital_odds", "acronym_odds", "frequency", "common_noun", "other_common", "proper", "name_part")
TRAIT_STEP = 0.25
"""The table holds traits as whole numbers of this."""

SURE, LIKELY = 0.8, 0.5
"""A run of likely words is a name if one of them is sure."""


@dataclass(frozen=True)
class Lexicon:
    """How words are usually written."""

    rows: dict[str, int]
    """A lower-case word's row in `traits`. Row 0 stands for any other word."""
    traits: NDArray[np.int8]
    pairs: frozenset[str]
    """Two words that follow each other in a well-known name."""

    def features(self, doc: Doc) -> Floats:
        """A row for each token of a doc that has been through the pipeline."""
        words = [token.lower_.rstrip(".") for token in doc]
        paired = [False, *(f"{left} {right}" in self.pairs for left, right in pairwise(words)), False]
        seen = [
            (True, token.is_alpha, token.is_stop, token.tag_.startswith("NNP"), token.ent_type != 0) for token in doc
        ]
        own = np.zeros((len(doc) + 4, len(TRAITS) + 7), np.float32)
        own[2:-2, : len(TRAITS)] = self.traits[[self.rows.get(word, 0) for word in words]] * TRAIT_STEP
        own[2:-2, len(TRAITS) : -2] = seen
        own[2:-2, -2], own[2:-2, -1] = paired[:-1], paired[1:]
        return np.hstack([doc.tensor, *(own[shift : shift + len(doc)] for shift in range(5))])

    def capitalised(self, word: str) -> str:
        """The word as a name: Paris, NASA, U.S."""
        is_acronym = "." in word[:2] or self.traits[self.rows.get(word, 0), TRAITS.index("acronym_odds")] > 0
        name = word.upper() if is_acronym else word[0].upper() + word[1:]
        return name if len(name) == len(word) else word


@dataclass(frozen=True)
class Recaser:
    lexicon: Lexicon
    layers: list[tuple[Floats, Floats]]
    """The weights and biases of the hidden layer, and of the output."""

    @classmethod
    def load(cls) -> Self:
        with np.load(DATA) as data:
            words, pairs = (data[name].tobytes().decode().split("\n") for name in ("words", "pairs"))
            lexicon = Lexicon({word: row for row, word in enumerate(words)}, data["traits"], frozenset(pairs))
            return cls(lexicon, [(data[f"weights{layer}"], data[f"biases{layer}"]) for layer in range(2)])

    def recase(self, doc: Doc) -> str | None:
        """The doc's text with capitals on its names, if that marks any word that is not yet part of an entity."""
        if not len(doc) or _writer_marks_names(doc):
            return None
        names = [token for token in compress(doc, self._name_words(doc)) if token.is_lower]
        if all(token.ent_type for token in names):
            return None
        letters = list(doc.text)
        for token in names:
            letters[token.idx : token.idx + len(token)] = self.lexicon.capitalised(token.text)
        return "".join(letters)

    def _name_words(self, doc: Doc) -> Bools:
        (hidden_weights, hidden_biases), (weights, biases) = self.layers
        hidden = np.maximum(self.lexicon.features(doc) @ hidden_weights + hidden_biases, 0)
        chance = (1 + np.tanh((hidden @ weights + biases)[:, 0] / 2)) / 2
        run = np.cumsum(run_starts(chance > LIKELY))
        return np.bincount(run, chance > SURE)[run] > 0


def _writer_marks_names(doc: Doc) -> bool:
    """Whether a capital shows that. Those of "I", of acronyms and of a sentence's first word do not."""
    return any(token.is_title and len(token) > 1 and doc[token.i - 1].text not in ".?!" for token in doc[1:])
