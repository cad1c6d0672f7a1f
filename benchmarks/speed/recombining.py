"""A query log of any size, recombined from the development data."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ls_tempura.corpus.text import text_key

NAMES = ("nq", "simplequestions", "wellformedness", "clinc150", "banking77", "snips")
JOINTS = 60
"""Queries are cut at this many of a data set's commonest words."""
TRIES = 50
SEED = 1


def query_log(folder: Path, distinct: int) -> pd.DataFrame:
    """Distinct queries in a random order, with Zipf frequencies: a million of them stand for about 32 million."""
    ranks = np.random.default_rng(SEED).permutation(distinct) + 1
    queries = _distinct([folder / f"{name}.csv" for name in NAMES], distinct)
    return queries[["text"]].assign(frequency=np.ceil(2.2 * distinct / ranks).astype(int))


def labelled_queries(folder: Path, file_name: str, distinct: int) -> pd.DataFrame:
    """The `text` and `label` of distinct queries, in a random order, from one labelled file."""
    return _distinct([folder / file_name], distinct)


def _distinct(files: list[Path], count: int) -> pd.DataFrame:
    queries: dict[str, tuple[str, str]] = {}
    for text, label in islice(_recombined(files), TRIES * count):
        queries.setdefault(text_key(text), (text, label))
        if len(queries) == count:
            return pd.DataFrame(queries.values(), columns=["text", "label"])
    raise ValueError(f"The data gives only about {len(queries):,} distinct queries.")


def _recombined(files: list[Path]) -> Iterator[tuple[str, str]]:
    """The start of one query with the end of another that has the same data set and label, joined at a common word.

    "who produced the film X" and "what is the genre of the film Y" give "who produced the film Y".
    """
    cuts: dict[tuple[Path, str, str], list[tuple[list[str], int]]] = defaultdict(list)
    queries = []
    for file in files:
        table = pd.read_csv(file, keep_default_na=False)
        texts = [text.split() for text in table["text"]]
        joints = dict(Counter(word for words in texts for word in words[1:-1]).most_common(JOINTS))
        for words, label in zip(texts, table.get("label", [""] * len(table)), strict=True):
            own = [(at, cuts[file, label, word]) for at, word in enumerate(words[1:-1], 1) if word in joints]
            for at, alike in own:
                alike.append((words, at))
            queries.append((words, label, own or [(0, [(words, 0)])]))
    pick = random.Random(SEED).choice
    while True:
        words, label, own = pick(queries)
        at, alike = pick(own)
        other, other_at = pick(alike)
        yield " ".join(words[:at] + other[other_at:]), label
