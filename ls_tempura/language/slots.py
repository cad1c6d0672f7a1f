"""The user's own entity types: word lists from a file, and spans that people labelled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ls_tempura.corpus.readers import read_text
from ls_tempura.corpus.segmenting import UNSPACED
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import carry_span, tidy
from ls_tempura.errors import TempuraError

PARTS_OF_SPEECH = (
    *("NOUN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP"),
    *("NUM", "PART", "CCONJ", "SCONJ", "INTJ", "SYM", "X"),
)
FOLDED_PARTS = {"PROPN": "NOUN", "AUX": "VERB", "CONJ": "CCONJ", "PUNCT": "X", "SPACE": "X"}

Mention = tuple[int, int, int, str]
"""A distinct text's number, the start and end of some of its characters, and their entity type."""


def read_slots(path: Path) -> dict[str, list[str]]:
    """Read a YAML file such as `DRUG: [aspirin, vitamin c]`."""
    import yaml

    try:
        lists = yaml.load(read_text(path), yaml.BaseLoader)  # every value stays text: "no", "007"
    except yaml.YAMLError as error:
        raise TempuraError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return word_lists(lists, str(path))


def word_lists(lists: object, origin: str) -> dict[str, list[str]]:
    """Check that `lists` maps names to lists of words. An error names their `origin`."""
    if not isinstance(lists, Mapping) or not all(
        pd.api.types.is_list_like(words) and all(isinstance(word, str) for word in words) for words in lists.values()
    ):
        raise TempuraError(f"{origin} must give each slot a list of words, as in `DRUG: [aspirin, vitamin c]`.")
    return {name: list(words) for name, words in lists.items()}


def slot_name(name: str) -> str:
    """The slot for a word list or a span label: "drug name" is `$DRUG_NAME`, and "noun" is `$MY_NOUN`."""
    upper = re.sub(r"\W+", "_", name).strip("_").upper()
    usable = upper.isupper() and not upper[0].isdigit() and upper not in (*PARTS_OF_SPEECH, *FOLDED_PARTS)
    return upper if usable else f"MY_{upper}"


def labelled_spans(corpus: Corpus) -> list[Mention]:
    """The entities that people marked, in order."""
    table, distinct = corpus.table, corpus.distinct
    rows = np.flatnonzero(table["spans"].to_numpy())
    marked = zip(table["text"].iloc[rows], table["spans"].iloc[rows], distinct.of_row[rows].tolist(), strict=True)
    return sorted(
        {
            (number, *carry_span(start, end, text, distinct.texts[number]), slot_name(label))
            for text, spans, number in marked
            for start, end, label in spans
        }
    )


def listed_words(texts: list[str], lists: Mapping[str, Sequence[str]]) -> Iterator[Mention]:
    """Find the listed words in the texts. Within a text, the longer phrases come first."""
    pieces = re.compile(rf"[^\W{UNSPACED}]+|\S")  # with no spaces to go by, a word may start at any character
    phrases = {
        tuple(pieces.findall(tidy(word).lower())): slot_name(name) for name, words in lists.items() for word in words
    }
    lengths = sorted({len(phrase) for phrase in phrases} - {0}, reverse=True)
    for number, text in enumerate(texts if lengths else ()):
        found = list(pieces.finditer(text))
        words = tuple(piece[0].lower() for piece in found)
        for length in lengths:
            for at in range(len(words) - length + 1):
                if name := phrases.get(words[at : at + length]):
                    yield number, found[at].start(), found[at + length - 1].end(), name
