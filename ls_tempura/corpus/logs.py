"""A raw log, too long to load. It is read a part at a time, and rows that repeat become one query."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints
from ls_tempura.cache.keys import fingerprint
from ls_tempura.cache.records import RecordCache
from ls_tempura.corpus.cells import as_labels, as_text, why_no_query
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.frames import date_readings, from_frame, without_missing
from ls_tempura.corpus.guessing import locate
from ls_tempura.corpus.limits import LOG_LINES
from ls_tempura.corpus.readers import has_more_lines, read_parts
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError
from ls_tempura.progress import Progress

_PARTS_AT_ONCE = 20
_OWN_TO_A_ROW = {"id", "label", "annotator"}
_OF_ANNOTATIONS = {"data", "annotation_id", "spans"}


def is_log(path: Path, options: ReadOptions) -> bool:
    """Whether a file is very long, and has no column that tells its rows apart or that a fix could change."""
    if not has_more_lines(path, LOG_LINES):
        return False
    first = next(read_parts(path, options))
    return _OF_ANNOTATIONS.isdisjoint(first) and _OWN_TO_A_ROW.isdisjoint(_names(first, options))


def read_log(path: Path, options: ReadOptions, progress: Progress) -> Corpus:
    """A query for each text, prediction and day, with the number of its first row and the sum of the frequencies."""
    of_file = RecordCache.of(LOG_LINES, lambda: [str(path), fingerprint([path]), asdict(options)])
    log = of_file.get(_Log, lambda: _Log.of(read_parts(path, options), options, progress))
    corpus = from_frame(pd.DataFrame(log.cells, dtype="str"), options, pd.Series(log.first_rows).astype("str"))
    table = corpus.table.assign(
        frequency=corpus.table["frequency"] * log.repeats[corpus.places], date=corpus.table["date"].dt.normalize()
    )
    # Rows that differ only in their counts, or in the space around a cell, are still apart.
    alike = table.groupby(["text", "prediction", "date"], sort=False, dropna=False)
    table = table.assign(frequency=alike["frequency"].transform("sum"))[alike.cumcount() == 0]
    return replace(corpus, table=table.reset_index(drop=True), places=None)


@dataclass(frozen=True, eq=False)
class _Log:
    """The distinct rows of the columns that are read."""

    cells: dict[str, list[str]]
    first_rows: Ints
    repeats: Ints

    @classmethod
    def of(cls, parts: Iterator[pd.DataFrame], options: ReadOptions, progress: Progress) -> Self:
        progress("Reading the log", 0, 0)
        first = next(parts)
        names = _names(first, options)
        numbered = _numbered(chain([first], parts), names, options)
        folded: list[pd.DataFrame] = []
        while some := list(islice(numbered, _PARTS_AT_ONCE)):
            alike = pd.concat([*folded, *some]).groupby(list(names), sort=False, as_index=False)
            folded = [alike.agg({"row": "min", "repeats": "sum"})]
        (table,) = folded
        cells = {str(name): table[role].tolist() for role, name in names.items()}
        return cls(cells, table["row"].to_numpy(), table["repeats"].to_numpy())


def _names(part: pd.DataFrame, options: ReadOptions) -> dict[str, str]:
    """The file's own columns, by role."""
    places = locate(part, options).items()
    return {role: part.columns[place] for role, place in places if role != "id" or "ids_are_ours" not in part.attrs}


def _numbered(parts: Iterator[pd.DataFrame], names: dict[str, str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """Each part's cells as text, by role, with the rows' numbers. Times of day and confidences are dropped."""
    count, days = 0, pd.Series(dtype="str")
    for part in parts:
        if late := [name for role, name in _names(part, options).items() if role not in names]:
            raise TempuraError(f"Only later rows have the column {late[0]!r}. Give it to the first row too.")
        columns = {role: part.get(name, "") for role, name in names.items()}
        cells = _as_strings(pd.DataFrame(columns, part.index, dtype=object))
        if "date" in names:
            firsts = _first_of_its_day(pd.concat([days, cells["date"]], ignore_index=True))
            cells["date"], days = firsts.array[len(days) :], firsts.drop_duplicates()
        if "prediction" in names:
            cells["prediction"] = cells["prediction"].map({cell: _bare(cell) for cell in cells["prediction"].unique()})
        yield cells.assign(row=count + 1 + np.arange(len(part)), repeats=1)
        count += len(part)


def _as_strings(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells as strings. A text that is no query, such as a JSON object, becomes empty."""
    if pd.api.types.infer_dtype(texts := cells["text"]) != "string":
        reasons = texts.map(lambda cell: why_no_query(cell, as_text(cell)))
        cells = cells.assign(text=texts.mask(reasons != ""))
    return cells.astype("str").fillna("")


def _first_of_its_day(times: pd.Series) -> pd.Series:
    """Replace each time by the first one of the same day.

    The date format is known only once the whole column is read, so the day must be the same in every format.
    """
    of_row, written = pd.factorize(times)
    cells = without_missing(pd.Series(written).str.strip())
    days = [dates.dt.normalize() for dates in date_readings(cells)]
    return cells.groupby([cells != "", *days], sort=False, dropna=False).transform("first").iloc[of_row]


def _bare(prediction: str) -> str:
    """A prediction's labels alone, without such things as the model's confidence."""
    labels = as_labels(prediction)
    return labels[0] if len(labels) == 1 else json.dumps(labels)
