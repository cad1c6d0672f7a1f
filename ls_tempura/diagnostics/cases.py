"""A diagnostic set: a table with a row for each query to test, kept as JSON Lines."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ls_tempura.corpus.cells import LABEL_SEP, as_text
from ls_tempura.errors import TempuraError

KINDS = EXPECTED, INVARIANCE, SLICE = "expected", "invariance", "slice"

FIELDS: dict[str, Any] = {
    "text": "",
    "expected": "",
    "template": "",
    "kind": EXPECTED,
    "group": "",
    "generated": False,
    "seen": False,
}
"""A set's columns, each with its default."""


def to_set(cases: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Check each case and give it the fields that it lacks. A saved run also keeps its `prediction`."""
    rows = [_checked(case, number) for number, case in enumerate(cases, 1)]
    if not rows:
        raise TempuraError("The set holds no queries. Make one with `ls-tempura diagnose build`.")
    return pd.DataFrame(rows).fillna("")


def label_cell(answer: Any) -> str:
    """A label, a number, a list of labels or nothing, as one cell."""
    if pd.api.types.is_list_like(answer):
        return LABEL_SEP.join(sorted(map(as_text, answer)))
    return as_text(answer)


def _checked(given: Mapping[str, Any], number: int) -> dict[str, Any]:
    case = {name: type(default)(given.get(name) or default) for name, default in FIELDS.items()}
    case |= {name: label_cell(given[name]) for name in ("expected", "prediction") if name in given}
    if case["kind"] not in KINDS:
        raise TempuraError(f"Query {number} of the set has the kind {case['kind']!r}. Use {', '.join(KINDS)}.")
    for name in ("text", "group" if case["kind"] == INVARIANCE else "expected"):
        if not case[name].strip():
            raise TempuraError(f"Query {number} of the set has no `{name}`. Give it one, or remove it.")
    return case
