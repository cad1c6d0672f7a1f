"""spaCy's entity recogniser. A move marks a word as Beginning an entity, Inside it, its Last, a Unit, or Outside."""

from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, IS_SPACE, SENT_START
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc

from ls_tempura.language.shortcuts.moves import NO_WORD, Moves, is_greedy, unless_annotated
from ls_tempura.language.tokens import Component, annotate, bounds, read

_IOB = {"B": 3, "U": 3, "I": 1, "L": 1, "O": 2, "M": 0}


def component(part: Any) -> Component | None:
    """The faster version of a pipeline's component, or None if this shortcut does not apply to it."""
    return unless_annotated(part, "ENT_IOB", _recognise) if is_greedy(part, EntityRecognizer, words_seen=3) else None


def _recognise(part: EntityRecognizer, docs: list[Doc]) -> None:
    is_space, starts_sentence = read(docs, [IS_SPACE, SENT_START]).T
    moves, (word, end) = Moves(part, docs), bounds(docs)
    opens = np.isin(moves.kinds, ["B", "U"]) & (moves.labels > 0)
    continues, stays_open = np.isin(moves.kinds, ["I", "L"]), np.isin(moves.kinds, ["B", "I"])
    ends_sentence = np.append(starts_sentence[1:] == 1, True)
    ends_sentence[end - 1] = True

    made, begun = np.zeros(end[-1], int), np.full(len(docs), NO_WORD)  # the first word of each doc's open entity
    while len(word):
        is_open = begun != NO_WORD
        within = continues & (moves.labels == moves.labels[made[begun], None])
        outside = (moves.kinds == "O") | (opens & (is_space[word, None] == 0))
        allowed = np.where(is_open[:, None], within, outside) & ~(stays_open & ends_sentence[word, None])
        made[word] = moves.best([word, begun, np.where(is_open, word - 1, NO_WORD)], allowed)
        begun = np.where(stays_open[made[word]], np.where(is_open, begun, word), NO_WORD)
        word, begun, end = np.array([word + 1, begun, end])[:, word + 1 < end]

    marks = np.array([_IOB[kind] for kind in moves.kinds], np.uint64)
    annotate(docs, [ENT_IOB, ENT_TYPE], np.column_stack([marks, moves.labels])[made])
