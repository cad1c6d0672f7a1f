"""What spaCy's parser and entity recogniser share: a transition system, whose network picks each next move.

spaCy's own loop takes the GIL many times for each word. Here each iteration makes one move in every doc of a batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ls_tempura.arrays import Bools, Ints
from ls_tempura.language.tokens import Component

NO_WORD = -1


def is_greedy(part: Any, kind: Any, words_seen: int) -> bool:
    """Whether the component is of this class, has the standard network, and does no beam search."""
    if type(part) is not kind or part.cfg["beam_width"] != 1 or not part.model.attrs.get("has_upper"):
        return False
    lower = part.model.get_ref("lower")
    return lower.get_dim("nF") == words_seen and lower.get_dim("nP") > 1


def unless_annotated(part: Any, attribute: str, fast: Callable[[Any, list[Doc]], None]) -> Component:
    """Run `fast`, but leave docs that already have the attribute to spaCy, which respects earlier annotations."""

    def step(docs: list[Doc]) -> list[Doc]:
        marked = {doc: None for doc in docs if doc.has_annotation(attribute)}
        list(part.pipe(marked))
        if blank := [doc for doc in docs if doc not in marked]:
            fast(part, blank)
        return docs

    return step


class Moves:
    """Scores a component's moves for a batch of docs, whose tokens are numbered consecutively."""

    def __init__(self, part: Any, docs: list[Doc]) -> None:
        names = [part.moves.get_class_name(move).partition("-") for move in range(part.moves.n_moves)]
        self.kinds = np.array([kind for kind, _, _ in names])
        self.labels = np.array([part.vocab.strings.add(label) for _, _, label in names], np.uint64)
        self._model = model = part.model
        self._features = model.get_ref("lower").predict(model.get_ref("tok2vec").predict(docs))  # row 0 is for NO_WORD

    def best(self, words: list[Ints], allowed: Bools) -> Ints:
        """For each doc, the best of its allowed moves, given the words that the network looks at."""
        pieces = self._features[words[0] + 1, 0]
        for role, word in enumerate(words[1:], 1):
            pieces += self._features[word + 1, role]
        pieces += self._model.get_ref("lower").get_param("b")
        scores = self._model.get_ref("upper").predict(self._model.ops.maxout(pieces)[0])
        scores[:, list(self._model.attrs["unseen_classes"])] = scores.min()
        return np.where(allowed, scores, -np.inf).argmax(axis=1)
