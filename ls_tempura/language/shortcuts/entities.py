"""spaCy's entity recogniser, taking the same word of all docs in one stride. Its own loop is ten times slower."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, IS_SPACE, SENT_START
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc
from thinc.api import Model

from ls_tempura.arrays import Floats, Ints
from ls_tempura.language.tokens import annotate, read

_IOB = {"B": 3, "U": 3, "I": 1, "L": 1}
"""A move begins an entity, is a unit-long one, is inside one or its last word. spaCy marks any other word 2."""


def step(part: Any) -> Callable[[list[Doc]], list[Doc]] | None:
    if type(part) is not EntityRecognizer or part.cfg["beam_width"] != 1 or not part.model.attrs.get("has_upper"):
        return None
    lower = part.model.get_ref("lower")
    return partial(_recognise, part) if lower.get_dim("nF") == 3 and lower.get_dim("nP") > 1 else None


def _recognise(part: EntityRecognizer, docs: list[Doc]) -> list[Doc]:
    is_space, starts_sentence, marked = read(docs, [IS_SPACE, SENT_START, ENT_IOB]).T
    if marked.any():  # by an earlier part, which has rules of its own
        return list(part.pipe(docs))
    names = [part.moves.get_class_name(move).partition("-") for move in range(part.moves.n_moves)]
    kind = np.array([kind for kind, _, _ in names])
    label = np.array([part.vocab.strings[label] for _, _, label in names], np.uint64)
    opens, goes_on, closes = (
        np.isin(kind, ["B", "U"]) & (label > 0),
        np.isin(kind, ["B", "I"]),
        np.isin(kind, ["I", "L"]),
    )

    lengths = np.array([len(doc) for doc in docs])
    ends = np.cumsum(lengths)
    is_last = np.append(starts_sentence[1:] == 1, True)
    is_last[ends - 1] = True
    scores = _scorer(part.model, docs)
    moves = np.zeros(ends[-1], int)
    word, begun = ends - lengths, np.full(len(docs), -1)  # of each unfinished doc: its next word, and open entity
    while len(word):
        is_open = begun[:, None] >= 0
        allowed = np.where(
            is_open, closes & (label == label[moves[begun], None]), (kind == "O") | opens & (is_space[word, None] == 0)
        )
        allowed &= ~(goes_on & is_last[word, None])
        moves[word] = move = np.where(allowed, scores(word, begun), -np.inf).argmax(axis=1)
        begun = np.where(goes_on[move], np.where(begun < 0, word, begun), -1)
        word += 1
        unfinished = word < ends
        word, begun, ends = word[unfinished], begun[unfinished], ends[unfinished]

    marks = np.column_stack([np.array([_IOB.get(one, 2) for one in kind], np.uint64), label])[moves]
    return annotate(docs, [ENT_IOB, ENT_TYPE], marks)


def _scorer(model: Model, docs: list[Doc]) -> Callable[[Ints, Ints], Floats]:
    """Scores each move from a word, and from the first and latest words of the entity that is open, if any."""
    lower, upper = model.get_ref("lower"), model.get_ref("upper")
    seen = lower.predict(model.get_ref("tok2vec").predict(docs))  # row 0 stands for no word

    def scores(word: Ints, begun: Ints) -> Floats:
        pieces = seen[word + 1, 0] + seen[begun + 1, 1] + seen[word * (begun >= 0), 2] + lower.get_param("b")
        found = upper.predict(model.ops.maxout(pieces)[0])
        found[:, list(model.attrs["unseen_classes"])] = found.min()
        return found

    return scores
