"""Ids and labels as Python hands them over, which may be numbers, arrays or columns."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from ls_tempura.corpus.cells import as_text
from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice

Ids = str | int | Iterable[str | int] | Iterable[Choice]


def as_ids(ids: Any) -> list[Any]:
    """One id or several, each as text. The choices that a page sends stay as they are."""
    if isinstance(ids, pd.DataFrame):
        raise TempuraError('A table is not a list of ids. Give its column, as in flags["id"].')
    listed = list(ids) if is_list_like(ids) else [ids]
    return [one if isinstance(one, Choice | str) else as_text(one) for one in listed]


def as_label(label: object) -> str:
    """A label as text. A number is spelled as it is when a file is read."""
    if is_list_like(label) or not (isinstance(label, str) or as_text(label)):
        raise TempuraError(f"{label!r} is not a label. Give its name, or several names joined by their separator.")
    return label if isinstance(label, str) else as_text(label)
