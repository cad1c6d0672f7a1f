"""Reads and writes the token attributes of a batch of docs as one array."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc

from ls_tempura.arrays import Ints, offsets_of, scramble

Component = Callable[[list[Doc]], list[Doc]]
"""One or more components of a pipeline, which annotate a batch of docs."""


def distinct_tokens(docs: list[Doc], attributes: Sequence[int]) -> tuple[Doc, Ints]:
    """A doc with one token for each distinct text and attributes, and the index in it of each token of `docs`."""
    table = read(docs, [ORTH, *attributes])
    keys: Ints = np.zeros(len(table), np.uint64)
    for column in table.T:
        keys = scramble(keys ^ column)
    _, first, place = np.unique(keys, return_index=True, return_inverse=True)
    vocab = docs[0].vocab
    distinct = Doc(vocab, [vocab.strings[word] for word in table[first, 0].tolist()])
    annotate([distinct], attributes, table[first, 1:])
    return distinct, place


def read(docs: list[Doc], attributes: Sequence[int]) -> Ints:
    """The attributes of the docs, with a row for each token."""
    return np.concatenate([doc.to_array(list(attributes)) for doc in docs])


def annotate(docs: list[Doc], attributes: Sequence[int], table: Ints) -> list[Doc]:
    """Set the attributes of the docs from an array like that of `read`."""
    return [doc.from_array(list(attributes), rows) for doc, rows in zip(docs, by_doc(table, docs), strict=True)]


def spaced(docs: list[Doc], gap: int) -> Ints:
    """Each token's index when the docs are concatenated, with `gap` rows of padding before each."""
    gaps = gap * np.repeat(np.arange(1, len(docs) + 1), [len(doc) for doc in docs])
    return gaps + np.arange(len(gaps))


def bounds(docs: list[Doc]) -> tuple[Ints, Ints]:
    """The row of each doc's first token, and the row after its last."""
    edges = offsets_of([len(doc) for doc in docs])
    return edges[:-1], edges[1:]


def by_doc(rows: np.ndarray, docs: list[Doc]) -> list[Any]:
    """Split an array with a row for each token into one array for each doc."""
    return [rows[start:end] for start, end in np.column_stack(bounds(docs)).tolist()]
