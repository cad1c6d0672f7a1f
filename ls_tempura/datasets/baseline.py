"""A baseline lists the flags that a team has accepted, so that a check in CI fails only on new ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ls_tempura.corpus.text import text_key

FIELDS = ["text", "label"]
"""A flag is identified by these, since ids and the order of rows change."""

Baseline = Sequence[Mapping[str, Any]]


def is_baseline(lines: Baseline) -> bool:
    return all(set(line) == set(FIELDS) for line in lines)


def baseline_of(flags: pd.DataFrame) -> pd.DataFrame:
    """The baseline that accepts these flags. It is sorted, so that its diffs are small."""
    return flags[FIELDS].drop_duplicates().sort_values(FIELDS)


def new_flags(flags: pd.DataFrame, baseline: Baseline) -> pd.DataFrame:
    """The flags that are not in the baseline, apart from case, spacing and final punctuation."""
    known = {(text_key(str(line["text"])), str(line["label"])) for line in baseline}
    return flags.loc[[(text_key(text), label) not in known for text, label in flags[FIELDS].to_numpy()]]
