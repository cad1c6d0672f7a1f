"""Searching texts with a regular expression, in time that no expression can make more than linear."""

import re
from collections.abc import Sequence

import numpy as np
import re2

from ls_tempura.arrays import Bools
from ls_tempura.errors import TempuraError


def search(expression: str, texts: Sequence[str]) -> Bools:
    """Whether each text holds a match, in any case. The syntax is RE2's, but `$` before a word is itself."""
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    finder = re2.Set.SearchSet(options)  # a set of one only says whether, and is the faster for it
    try:
        finder.Add(re.sub(r"(?<!\\)\$(?=\w)", r"\\$", expression).encode(errors="replace"))
        finder.Compile()
    except re2.error:
        raise TempuraError(
            f"{expression[:80]!r} is not a regular expression. Put \\ before a bracket or sign that is meant as it is."
        ) from None
    return np.array([bool(finder.Match(text.encode(errors="replace"))) for text in texts], bool)
