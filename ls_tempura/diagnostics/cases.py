"""A diagnostic set: a table with a row for each query to test, kept as JSON Lines."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

import pandas as pd

from ls_tempura.corpus.cells import LABEL_SEP, as_text
from ls_tempura.corpus.writers import to_records
from ls_tempura.errors import TempuraError

KINDS = {
    "typo": "typing errors in the words that tell the label",
    "synonym": "another word for the one that tells the label",
    "keywords": "a query without its function words",
    "greeting": "a query with a greeting or thanks",
    "contrast": "two queries of confused labels, one word apart",
    "unseen": "a real query from the inbox, with its confident suggestion",
    "expected": "new fillers in a template",
    "invariance": "queries that must all get one prediction",
    "slice": "a real query, which the model may have seen in training",
}
"""The kinds of test, in the order of a report's columns."""
TYPO, SYNONYM, KEYWORDS, GREETING, CONTRAST, UNSEEN, EXPECTED, INVARIANCE, SLICE = KINDS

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
ABOUT = "about"
"""The key of a set's `About`: in its table's `attrs`, and on the first line of its file."""

Case = dict[str, Any]


class About(TypedDict):
    """What a set must know of its source to say what it does not test."""

    labels: dict[str, int]
    """Each label's number of queries."""
    label_sep: str
    left_out: dict[str, str]
    """The kinds of test that could not be made, each with the reason."""


def to_set(cases: Iterable[Mapping[str, Any]], about: About | None = None) -> pd.DataFrame:
    """Check each case and give it the fields that it lacks. A saved run also keeps its `prediction`."""
    given = list(cases)
    if not given:
        raise TempuraError("The set holds no queries. Make one with `ls-tempura diagnose build`.")
    table = pd.DataFrame([_checked(case, number) for number, case in enumerate(given, 1)]).fillna("")
    if about := about or next((_checked_about(case[ABOUT]) for case in given if case.get(ABOUT)), None):
        table.attrs[ABOUT] = about
    return table


def to_cases(table: pd.DataFrame) -> list[Case]:
    """The JSON values from which `to_set` makes the set again."""
    cases = to_records(table)
    if cases and ABOUT in table.attrs:
        cases[0][ABOUT] = table.attrs[ABOUT]
    return cases


def renamed(table: pd.DataFrame, new_name: Callable[[str], str]) -> pd.DataFrame:
    """The set, expecting the new names of its labels."""
    table = table.assign(expected=table["expected"].map(new_name))
    if about := table.attrs.get(ABOUT):
        labels: dict[str, int] = {}
        for label, count in about["labels"].items():
            labels[new_name(label)] = labels.get(new_name(label), 0) + count
        table.attrs[ABOUT] = about | {"labels": labels}
    return table


def labels_of(table: pd.DataFrame) -> pd.Series:
    """The expected labels, under the index of their queries. A query with several comes once for each."""
    separator = table.attrs.get(ABOUT, {}).get("label_sep")
    return table["expected"].str.split(separator, regex=False).explode() if separator else table["expected"]


def label_cell(answer: Any) -> str:
    """A label, a number, a list of labels or nothing, as one cell."""
    if pd.api.types.is_list_like(answer):
        return LABEL_SEP.join(sorted(map(as_text, answer)))
    return as_text(answer)


def _checked(given: Mapping[str, Any], number: int) -> Case:
    case = {name: type(default)(given.get(name) or default) for name, default in FIELDS.items()}
    case |= {name: label_cell(given[name]) for name in ("expected", "prediction") if name in given}
    if case["kind"] not in KINDS:
        raise TempuraError(f"Query {number} of the set has the kind {case['kind']!r}. Use {', '.join(KINDS)}.")
    for name in ("text", "group" if case["kind"] == INVARIANCE else "expected"):
        if not case[name].strip():
            raise TempuraError(f"Query {number} of the set has no `{name}`. Give it one, or remove it.")
    return case


def _checked_about(given: Any) -> About:
    try:
        labels = {label: int(count) for label, count in given["labels"].items()}
        left_out = {kind: str(reason) for kind, reason in given["left_out"].items()}
        return About(labels=labels, label_sep=str(given["label_sep"]), left_out=left_out)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise TempuraError(f"The set's `{ABOUT}` is not as `diagnose build` wrote it. Remove that field.") from None
