"""The table of English words and names, with traits of how each is written. `benchmarks/train_casing.py` makes it."""

import functools
from itertools import compress
from pathlib import Path

import numpy as np

DATA = Path(__file__).with_name("casing.npz")

_ROLES = ("common_noun", "other_common", "proper", "name_part")  # that WordNet gives a word
TRAITS = ("known", "capital_odds", "acronym_odds", "frequency", *_ROLES)
TRAIT_STEP = 0.25
"""The table holds traits as integer multiples of this step."""


@functools.cache
def english_words() -> frozenset[str]:
    """The lower-case words that are usual in English: those in WordNet, the frequent ones, and names."""
    with np.load(DATA) as data:
        signs = data["traits"][:, [TRAITS.index(trait) for trait in ("capital_odds", "frequency", *_ROLES)]]
        return frozenset(compress(data["words"].tobytes().decode().split("\n"), (signs > 0).any(axis=1).tolist()))
