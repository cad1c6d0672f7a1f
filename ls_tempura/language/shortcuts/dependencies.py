"""spaCy's arc-eager parser. A move Shifts a word onto the stack, reDuces it, adds a Left or Right arc, or Breaks."""

from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc

from ls_tempura.language.shortcuts.moves import NO_WORD, Moves, is_greedy, unless_annotated
from ls_tempura.language.tokens import Component, annotate, bounds


def component(part: Any) -> Component | None:
    """The faster version of a pipeline's component, or None if this shortcut does not apply to it."""
    is_usual = is_greedy(part, DependencyParser, words_seen=8) and "subtok" not in part.labels
    return unless_annotated(part, "SENT_START", _parse) if is_usual else None


def _parse(part: DependencyParser, docs: list[Doc]) -> None:
    front, end = bounds(docs)
    moves, count = Moves(part, docs), end[-1]
    kind_of = np.array(["SDLRB".index(kind) for kind in moves.kinds])

    # One entry a word, and a last one for NO_WORD. Each doc's buffer is a list linked from `front` through `after`,
    # and its stack one from `top` through `below`. `left` and `right` are a word's latest children, and `elder` is
    # the right child before it. A word `came_back` if it left the stack with no head and went back to the buffer.
    below, head, left, right, elder = np.full((5, count + 1), NO_WORD)
    starts_sentence, came_back = np.zeros((2, count + 1), bool)
    label = np.full(count, part.vocab.strings.add("ROOT"), np.uint64)
    after, top = np.append(np.arange(count) + 1, NO_WORD), np.full(len(docs), NO_WORD)
    after[end - 1] = NO_WORD

    while len(top):
        second, under = after[front], below[top]
        can_attach = (top != NO_WORD) & (front != NO_WORD) & ~starts_sentence[front]
        can_shift = (top == NO_WORD) | (can_attach & (second != NO_WORD) & ~came_back[front])
        can_break = (front != NO_WORD) & (second == front + 1) & ~starts_sentence[second]
        allowed = np.column_stack([can_shift, top != NO_WORD, can_attach, can_attach, can_break])[:, kind_of]
        move = moves.best([front, second, top, under, below[under], left[front], left[top], right[top]], allowed)
        shifts, reduces, leftward, rightward, breaks = kind_of[move] == np.arange(5)[:, None]

        starts_sentence[second[breaks]] = True
        parent, child = front[leftward], top[leftward]
        adopted = child[head[child] != NO_WORD]
        right[head[adopted]] = elder[adopted]
        head[child], label[child], left[parent], came_back[parent] = parent, moves.labels[move[leftward]], child, False
        parent, child = top[rightward], front[rightward]
        elder[child] = right[parent]
        head[child], label[child], right[parent] = parent, moves.labels[move[rightward]], child

        pushes, returns = shifts | rightward, reduces & (head[top] == NO_WORD) & (under != NO_WORD)
        below[front[pushes]] = top[pushes]
        after[top[returns]], came_back[top[returns]] = front[returns], True
        top, front = (
            np.where(pushes, front, np.where(reduces | leftward, under, top)),
            np.where(pushes, second, np.where(returns, top, front)),
        )
        top, front = np.array([top, front])[:, (top != NO_WORD) | (front != NO_WORD)]

    to_head = np.where(head[:-1] == NO_WORD, 0, head[:-1] - np.arange(count)).astype(np.uint64)
    for doc in annotate(docs, [HEAD, DEP], np.column_stack([to_head, label])):
        for finish in part.postprocesses:
            finish(doc)
