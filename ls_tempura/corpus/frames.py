"""A user's table into a corpus."""

import warnings
from collections import Counter
from typing import Any

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ls_tempura.corpus.columns import ReadOptions, find_columns
from ls_tempura.corpus.table import Corpus, Vote, majority
from ls_tempura.errors import TempuraError

_THOUSANDS = r"\d{1,3}(?:[,.'’\s]\d{3})+"
_LIST_SEPARATOR = "|"


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> Corpus:
    """Read a table with a row for each query, or for each annotation if it names the annotators."""
    places = find_columns(frame.columns, options)
    raw = {role: frame.iloc[:, place].reset_index(drop=True) for role, place in places.items()}
    has_lists = "label" in raw and raw["label"].dtype == object and raw["label"].map(pd.api.types.is_list_like).any()
    label_sep = options.label_sep or (_LIST_SEPARATOR if has_lists else "")
    table = pd.DataFrame({role: _strings(column, label_sep) for role, column in raw.items()})
    if "id" not in table:
        table["id"] = (table.index + 1).astype(str)
    _spell_labels_alike(table, label_sep)
    if "frequency" in table:
        table["frequency"] = _frequencies(table)
    if "date" in table:
        table["date"] = _dates(table["date"], required=bool(options.date_column))

    empty = table["text"] == ""
    skipped = tuple((id_, "it has no text") for id_ in table["id"][empty])
    table = table[~empty]
    if table.empty:
        raise TempuraError(f"Column {str(raw['text'].name)!r} holds no text. Name another with --text-column.")
    if "annotator" in table:
        table = _one_row_a_query(table)
    _check_ids(table["id"])
    model = str(raw["prediction"].name) if "prediction" in table and (table["prediction"] != "").any() else ""
    return Corpus.of({str(name): table[name] for name in table}, model=model, label_sep=label_sep, skipped=skipped)


def _strings(column: pd.Series, label_sep: str) -> pd.Series:
    """Cells as trimmed text: nothing for a missing value, and 7 rather than 7.0."""
    if column.dtype == object:
        column = column.map(lambda cell: label_sep.join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell)
    return column.convert_dtypes().astype("str").fillna("").str.strip()


def _spell_labels_alike(table: pd.DataFrame, label_sep: str) -> None:
    """Give labels that differ only in case their commonest spelling, and put sets of labels in order."""

    def split(cell: str) -> list[str]:
        return [part.strip() for part in (cell.split(label_sep) if label_sep else [cell]) if part.strip()]

    spelling: dict[str, str] = {}
    for role in (role for role in ("label", "prediction") if role in table):
        cells = Counter(table[role].tolist())
        uses: Counter[str] = Counter()
        for cell, count in cells.items():
            uses.update(dict.fromkeys(split(cell), count))
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            spelling.setdefault(label.casefold(), label)
        respelled = {cell: sorted({spelling[label.casefold()] for label in split(cell)}) for cell in cells}
        table[role] = table[role].map({cell: label_sep.join(labels) for cell, labels in respelled.items()})


def _frequencies(table: pd.DataFrame) -> pd.Series:
    cells = table["frequency"].replace("", "1")
    counts = pd.to_numeric(
        cells.mask(cells.str.fullmatch(_THOUSANDS), cells.str.replace(r"\D", "", regex=True)), "coerce"
    )
    wrong = table[~(counts.between(0, 1e15) & (counts % 1 == 0))]
    if len(wrong):
        raise TempuraError(
            f"Query {wrong['id'].iloc[0]!r} has the frequency {wrong['frequency'].iloc[0]!r}, which is not a count. "
            "Correct it, or name another column with --frequency-column."
        )
    return counts.astype("int64")


def _dates(cells: pd.Series, required: bool) -> Any:
    """The column's dates, if it reads in just one way. A column that was not asked for is otherwise left unused."""
    filled = cells != ""
    first = cells[filled].iloc[0] if filled.any() else ""
    with warnings.catch_warnings(action="ignore"):  # pandas warns when the order that we try cannot be right
        guesses = {guess_datetime_format(first, dayfirst) for dayfirst in (False, True)}
    formats = ["ISO8601"] if first[:4].isdigit() else filter(None, guesses)
    readings = [pd.to_datetime(cells, format=format, errors="coerce", utc=True) for format in formats]
    readings = [dates for dates in readings if dates[filled].notna().all()]
    if readings and all(dates.equals(readings[0]) for dates in readings):
        return readings[0].dt.tz_localize(None)
    if required:
        raise TempuraError(f"Dates such as {first!r} cannot all be read in one way. Write them year first: 2026-12-31.")
    return pd.NaT


def _one_row_a_query(table: pd.DataFrame) -> pd.DataFrame:
    """Join the rows of one id and text, taking each annotator's last label."""
    latest: dict[tuple[str, str], dict[str, str]] = {}
    labels = table["label"] if "label" in table else [""] * len(table)
    for id_, text, annotator, label in zip(table["id"], table["text"], table["annotator"], labels, strict=True):
        latest.setdefault((id_, text), {}).update({annotator: label} if label else {})
    votes = [tuple(Vote(*vote) for vote in sorted(cast.items())) for cast in latest.values()]
    queries = table.drop_duplicates(["id", "text"]).drop(columns="annotator")
    return queries.assign(votes=pd.Series(votes, queries.index, object), label=[majority(cast) for cast in votes])


def _check_ids(ids: pd.Series) -> None:
    wrong = ids[ids.duplicated() | (ids == "")]
    if len(wrong):
        cause = f"The id {wrong.iloc[0]!r} is on several queries" if wrong.iloc[0] else "A query has no id"
        raise TempuraError(f"{cause}. Give each its own, or name another column with --id-column.")
