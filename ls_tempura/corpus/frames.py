"""Turning a user's table into a corpus."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from ls_tempura.corpus.cells import (
    TOTAL,
    are_lists,
    as_labels,
    as_spans,
    as_text,
    is_number,
    joins_labels,
    label_separator,
    why_no_query,
)
from ls_tempura.corpus.columns import COUNT_NAMES, ReadOptions, plain_name
from ls_tempura.corpus.guessing import advice, doubts, locate
from ls_tempura.corpus.table import Corpus, Vote, majority
from ls_tempura.corpus.unsupported import check_labels
from ls_tempura.errors import TempuraError

_THOUSANDS = r"\d{1,3}(?:[,.'’ ]\d{3})+"
_MISSING = r"--?|n/?a|na[nt]|null|none|\\N|inf(?:inity)?|#.+"
"""How programs and spreadsheets write a missing count or date. In a text or a label, these are words."""


def from_frame(frame: pd.DataFrame, options: ReadOptions, ids: pd.Series | None = None, respell: bool = True) -> Corpus:
    """Read a table with a row for each query, or for each annotation if it names the annotators.

    Without `respell`, each label keeps the spelling and the order that it has in its cell.
    """
    columns = {role: frame.iloc[:, place] for role, place in locate(frame, options).items()}
    raw = {role: column.tolist() for role, column in columns.items() if role != "id"}
    labels = {role: list(map(as_labels, raw[role])) for role in ("label", "prediction") if role in raw}
    if "label" in labels:
        check_labels(frame, str(columns["label"].name), raw["label"], labels["label"])
    label_sep = options.label_sep or label_separator(cell for cells in labels.values() for cell in cells)
    cells = {
        role: list(map(label_sep.join, labels[role]) if role in labels else map(as_text, raw[role])) for role in raw
    }
    table = pd.DataFrame(cells, dtype="str").assign(id=row_ids(frame, options) if ids is None else ids)
    if "spans" in frame:
        table["spans"] = pd.Series(map(as_spans, frame["spans"], raw["text"]), dtype=object)

    reasons = pd.Series(map(why_no_query, raw["text"], cells["text"]), dtype="str")
    reasons[_totals(frame, table)] = "it is a report's total"
    reasons[_footer(table)] = "it is a report's footer"
    skipped = tuple(dict(zip(table["id"][reasons != ""], reasons[reasons != ""], strict=True)).items())
    table = table[reasons == ""]
    if table.empty or are_lists(raw["text"]):
        raise _no_queries(frame, options, columns["text"], reasons)
    _spell_labels(table, label_sep, respell)
    notes = [*_reading_notes(frame), *(_settle_labels(table, label_sep, options) if "label" in table else ())]
    notes += doubts(frame, str(columns["text"].name), options)
    if "frequency" in table:
        name = str(columns["frequency"].name)
        try:
            table["frequency"] = _frequencies(table, required=bool(options.frequency_column))
        except TempuraError:
            if options.frequency_column or plain_name(name) in COUNT_NAMES:
                raise
            table["frequency"] = 1
            notes.append(f"Column {name!r} holds more than counts, so each query counts once.")
    if "date" in table:
        table["date"] = read_dates(table["date"], options)
    if "annotator" in table:
        table = _one_row_a_query(table)
    if "id" in columns:
        check_ids(table["id"], "or name another column with --id-column")
    model = str(columns["prediction"].name) if "prediction" in table and (table["prediction"] != "").any() else ""
    has_labels = "label" in table and (table["label"] != "").any()
    return Corpus.of(
        {str(name): table[name] for name in table},
        model=model,
        label_sep=label_sep,
        skipped=skipped,
        notes=tuple(notes),
        label_advice="" if has_labels else advice(frame, options, "label"),
    )


def row_ids(frame: pd.DataFrame, options: ReadOptions) -> pd.Series:
    """Each row's id: its number from 1 if there is no such column, and "row-7" if its cell is empty."""
    numbers = pd.Series(pa.array(np.arange(1, len(frame) + 1)).cast(pa.string()), dtype="str")
    if (place := locate(frame, options).get("id")) is None:
        return numbers
    ids = pd.Series(map(as_text, frame.iloc[:, place].tolist()), dtype="str")
    return ids.mask(ids == "", "row-" + numbers)


def check_ids(ids: pd.Series, otherwise: str) -> None:
    if len(repeated := ids[ids.duplicated()]):
        raise TempuraError(f"The id {repeated.iloc[0]!r} is on several queries. Give each its own, {otherwise}.")


def _totals(frame: pd.DataFrame, table: pd.DataFrame) -> list[int]:
    """The rows of a report that sum up others. Each says so in its text or its first cell, and has a figure."""
    firsts = frame.iloc[:, 0].astype("str").array
    marked = table["text"].str.fullmatch(TOTAL.pattern) | pd.Series(firsts).str.fullmatch(TOTAL.pattern, na=False)
    rows = np.flatnonzero(marked & (table["label"] == "" if "label" in table else True)).tolist()
    figures = frame.loc[:, [not any(ReadOptions().fits(role, name) for role in ("id", "date")) for name in frame]]
    return [row for row in rows if any(map(is_number, figures.iloc[row]))]


def _footer(table: pd.DataFrame) -> list[int]:
    """The row of copyright with which a report of Microsoft Advertising ends."""
    return [row for row in table.index[-1:] if "frequency" in table and table["text"][row].startswith("©")]


def _no_queries(frame: pd.DataFrame, options: ReadOptions, texts: pd.Series, reasons: pd.Series) -> TempuraError:
    cause = f"Column {str(texts.name)!r} holds no text"
    if are_lists(texts):
        remedy = advice(frame, options, "text")
        return TempuraError(f"{cause}, but lists. If they are a query's words, join them. Otherwise: {remedy}")
    why = f" (in most rows, {reasons.mode()[0]})" if len(reasons) else ""
    return TempuraError(f"{cause}{why}. {advice(frame, options, 'text')}")


def _reading_notes(frame: pd.DataFrame) -> list[str]:
    is_headerless = frame.attrs.get("header_line") == 0 and "ids_are_ours" not in frame.attrs
    note = f"The first row is data, so the columns are named {', '.join(map(str, frame.columns))}."
    return [*frame.attrs.get("notes", ()), *[note] * is_headerless]


def _settle_labels(table: pd.DataFrame, label_sep: str, options: ReadOptions) -> Iterator[str]:
    """Empty the labels that mean none, and say how the labels that can be read in two ways were read."""
    labels = set(table["label"].unique()) - {""}
    numbers = {label_key(label) for label in labels}
    if "-1" in numbers and all(number.isdecimal() for number in numbers - {"-1"}):
        if numbers == {"-1"} or not numbers <= {"-1", "0", "1"}:
            table["label"] = table["label"].mask(table["label"].isin(["-1", "-1.0"]), "")
            yield "The label -1 is read as no label."
        else:  # as in sentiment
            yield "The label -1 is read as a class. If it means no label, empty those cells."
    if label_sep == "#" and not options.label_sep:
        yield "A # is read as joining several labels. If it is part of their names, give --label-sep '|'."
    for mark in (mark for mark in ",;" if not label_sep and joins_labels(mark, labels)):
        yield f"Some labels look like several, joined by {mark!r}. If they are, give --label-sep '{mark}'."


def _spell_labels(table: pd.DataFrame, label_sep: str, alike: bool) -> None:
    """Trim each label. To make them `alike`, give each its commonest spelling, and put sets of labels in order."""

    def split(cell: str) -> list[str]:
        return [part.strip() for part in (cell.split(label_sep) if label_sep else [cell]) if part.strip()]

    spelling: dict[str, str] = {}
    for role in (role for role in ("label", "prediction") if role in table):
        cells = Counter(table[role].tolist())
        uses: Counter[str] = Counter()
        for cell, count in cells.items():
            uses.update(dict.fromkeys(split(cell), count))
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            spelling.setdefault(label_key(label), label)
        respelled = {cell: sorted({spelling[label_key(label)] for label in split(cell)}) for cell in cells}
        table[role] = table[role].map(
            {cell: label_sep.join(respelled[cell] if alike else split(cell)) for cell in cells}
        )


def label_key(label: str) -> str:
    """A label without its case and its Unicode form. pandas writes 7 as 7.0 in a column that has a gap."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", unicodedata.normalize("NFKC", label).casefold())


def without_missing(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.fullmatch(_MISSING, case=False), "")


def _frequencies(table: pd.DataFrame, required: bool) -> Any:
    """The column's counts. A column with no number in it is ignored, unless the user named it."""
    of_row, written = pd.factorize(table["frequency"])
    cells = without_missing(pd.Series(written)).str.normalize("NFKC")  # which makes all spaces plain
    counts = pd.to_numeric(
        cells.mask(cells.str.fullmatch(_THOUSANDS), cells.str.replace(r"\D", "", regex=True)), "coerce"
    )
    if counts.isna().all() and not required:
        return 1
    counts = counts.mask(cells == "", 1).iloc[of_row].set_axis(table.index)
    wrong = table[~(counts.between(0, 1e15) & (counts % 1 == 0))]
    if len(wrong):
        raise TempuraError(
            f"Query {wrong['id'].iloc[0]!r} has the frequency {wrong['frequency'].iloc[0]!r}, which is not a count. "
            "Correct it, or name another column with --frequency-column."
        )
    return counts.astype("int64")


def read_dates(written: pd.Series, options: ReadOptions) -> Any:
    """The column's dates. An ambiguous column is ignored, or refused if the user named it."""
    cells = without_missing(written)
    filled = cells != ""
    readings = [dates for dates in date_readings(cells) if dates[filled].notna().all()]
    if readings and all(dates.equals(readings[0]) for dates in readings):
        return readings[0]
    if options.date_column:
        raise TempuraError(
            f"Dates such as {_first_filled(cells)!r} cannot all be read in one way. Write them year first: 2026-12-31."
        )
    return pd.NaT


def date_readings(cells: pd.Series) -> list[pd.Series]:
    """The cells as times in UTC, once for each format that fits the first cell. A misfit is NaT."""
    first = _first_filled(cells)
    with warnings.catch_warnings(action="ignore"):  # pandas warns when the order that we try cannot be right
        guesses = {guess_datetime_format(first, dayfirst) for dayfirst in (False, True)}
    formats = ["ISO8601"] if first[:4].isdigit() else filter(None, guesses)
    return [pd.to_datetime(cells, format=format, errors="coerce", utc=True).dt.tz_localize(None) for format in formats]


def _first_filled(cells: pd.Series) -> str:
    return next(iter(cells[cells != ""].head(1)), "")


def _one_row_a_query(table: pd.DataFrame) -> pd.DataFrame:
    """Join the rows of one id and text, taking each annotator's last label."""
    latest: dict[tuple[str, str], dict[str, str]] = {}
    labels = table["label"] if "label" in table else [""] * len(table)
    for id_, text, annotator, label in zip(table["id"], table["text"], table["annotator"], labels, strict=True):
        latest.setdefault((id_, text), {}).update({annotator: label} if label else {})
    votes = [tuple(Vote(*vote) for vote in sorted(cast.items())) for cast in latest.values()]
    queries = table.drop_duplicates(["id", "text"]).drop(columns="annotator")
    return queries.assign(votes=pd.Series(votes, queries.index, object), label=[majority(cast) for cast in votes])
