"""Searching texts and labels. No regular expression can make a search take more than linear time."""

import re
from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ls_tempura.arrays import Bools
from ls_tempura.errors import TempuraError

_DOLLAR_BEFORE_WORD = re.compile(r"(?<!\\)\$(?=\w)")


def search(expression: str, texts: pd.Series) -> Bools:
    """Whether each text holds a match, in any case. The syntax is RE2's, but `$` before a word is itself."""
    try:  # not `texts.str.contains`, which falls back on backtracking for what RE2 refuses
        found = pc.match_substring_regex(pa.array(texts), _DOLLAR_BEFORE_WORD.sub(r"\\$", expression), ignore_case=True)
    except pa.ArrowInvalid:
        raise TempuraError(
            f"{expression[:80]!r} is not a regular expression. Put \\ before a bracket or sign that is meant as it is."
        ) from None
    return found.to_pandas().to_numpy(bool)


def holding(words: str, cells: pd.Series) -> Bools:
    """Whether each cell contains these words, in any case."""
    return cells.astype("str").str.contains(words, case=False, regex=False).to_numpy(bool)


def spellings(label: str, known: Collection[str]) -> list[str]:
    """The known labels that a filter names, in any case. A project may have both "Card" and "card", so exact wins."""
    return [label] if label in known else [name for name in known if name.casefold() == label.casefold()]
