"""How every list is filtered, sorted, paged and downloaded."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from flask import Response, abort, jsonify, request, send_file

from ls_tempura.analysis import browsing
from ls_tempura.arrays import Ints
from ls_tempura.corpus.search import holding, spellings
from ls_tempura.corpus.writers import to_csv, to_records
from ls_tempura.live.snapshot import Snapshot
from ls_tempura.web.requests import optional

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000
_SAMPLE_STEP = 100
_LABELS = ("label", "prediction", "suggestion", "majority", "predicted")

Completion = Callable[[pd.DataFrame], pd.DataFrame]


def listing(
    table: pd.DataFrame,
    *filters: str,
    beside: dict[Any, Any] | None = None,
    complete: Completion = pd.DataFrame,
    searched: pd.Series | None = None,
) -> Response:
    """A page of rows as JSON, or all of them as CSV.

    `filters` are the columns that a parameter may select by. `complete` adds costly columns to the rows that are sent.
    `searched` is each row's text for the parameter `q`, if not its main column.
    """
    if words := optional("q", ""):
        main = next(column for column in ("text", "summary", "template", *table.columns) if column in table)
        table = table[holding(words, table[main] if searched is None else searched)]
    return _sent(selected(table, filters), beside or {}, complete)


def page(table: pd.DataFrame, complete: Completion = pd.DataFrame) -> dict[str, Any]:
    offset, limit = _window()
    offset = min(offset, len(table))
    return {"total": len(table), "offset": offset, "rows": to_records(complete(table.iloc[offset : offset + limit]))}


def query_listing(
    snapshot: Snapshot,
    rows: Ints,
    complete: Completion = pd.DataFrame,
    own: dict[str, Ints] | None = None,
    repeats: Callable[[Ints], pd.Series] | None = None,
    **beside: Any,
) -> Response:
    """A list of queries, with any columns of its `own`. Those that are sent have the labels of the latest fixes.

    If one row stands for several queries, `repeats` gives the ids of the others. `format=ids` lists every row's ids.
    """

    def with_repeats(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(repeats=repeats(table.index.to_numpy())) if repeats else table

    def described(table: pd.DataFrame) -> pd.DataFrame:
        queries = browsing.queries(snapshot.analysis, table.index.to_numpy())
        return queries.assign(**{name: table[name] for name in own or {}})

    # A million texts are slow to gather, so that is left for the rows that are sent, where it can be.
    table = pd.DataFrame(own, rows)
    if words := optional("q", ""):
        texts, found = snapshot.analysis.corpus.table["text"], np.zeros(len(snapshot.analysis.corpus), bool)
        in_order = np.sort(rows)
        found[in_order] = holding(words, texts.iloc[in_order])
        table = table[found[rows]]
    table = selected(described(table) if {"id", "sort"} & {*request.args} else table, ("id",))
    if optional("format", "") == "ids":
        ids = snapshot.analysis.corpus.table[["id"]].iloc[table.index]
        return jsonify(total=len(ids), rows=to_records(with_repeats(ids)))
    beside |= {"model": snapshot.analysis.model}

    def completed(shown: pd.DataFrame) -> pd.DataFrame:
        queries = with_repeats(complete(snapshot.amend(described(shown))))
        # A page sends each row's label back with a verdict, so JSON has it even where there is none.
        return snapshot.analysis.corpus.without_unused(queries) if optional("format", "") == "csv" else queries

    return _sent(table, beside, completed)


def download(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def marks_as_json(marks: list[tuple[int, int, str]]) -> list[dict[str, Any]]:
    return [{"start": int(start), "end": int(end), "slot": slot} for start, end, slot in marks]


def _sent(table: pd.DataFrame, beside: dict[Any, Any], complete: Completion) -> Response:
    format = optional("format", "json")
    if format == "csv":
        name = request.path.rpartition("/")[2]
        return download(f"{name}.csv", to_csv(complete(_sorted(table, len(table)))).encode("utf-8-sig", "replace"))
    if format != "json":
        abort(400, "The parameter `format` must be json or csv.")
    return jsonify(page(_sorted(table, sum(_window())), complete) | {"total": len(table)} | beside)


def _window() -> tuple[int, int]:
    offset, limit = optional("offset", 0), optional("limit", DEFAULT_LIMIT)
    if offset < 0 or not 0 <= limit <= MAX_LIMIT:
        abort(400, f"`offset` must be 0 or more, and `limit` from 0 to {MAX_LIMIT}. `format=csv` gives every row.")
    return offset, limit


def selected(table: pd.DataFrame, filters: tuple[str, ...]) -> pd.DataFrame:
    for column in filters:
        if column in request.args and column in table:
            cells, wanted = table[column].astype("str"), request.args.getlist(column)
            if column in _LABELS:
                wanted = [name for label in wanted for name in spellings(label, set(cells.unique()))]
            table = table[cells.isin(wanted)]
    for column in table.select_dtypes("number").columns:
        if request.args.get(f"min_{column}"):
            table = table[table[column] >= optional(f"min_{column}", 0.0)]
        if request.args.get(f"max_{column}"):
            table = table[table[column] <= optional(f"max_{column}", 0.0)]
    return table


def _sorted(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows in the order asked for. Those after the first `count` may be left out."""
    order = optional("sort", "")
    if not order or table.empty:
        return table
    column, descending = order.removeprefix("-"), order.startswith("-")
    sortable = [str(name) for name, cell in table.iloc[0].items() if pd.api.types.is_scalar(cell)]
    if column not in sortable:
        abort(400, f"The parameter `sort` must be one of {', '.join(sortable)}, with - in front for descending.")
    sample = table[column].iloc[::_SAMPLE_STEP].dropna().sort_values(ascending=not descending)
    if len(sample) > count:  # a row beyond the sample's first `count` is beyond the table's too
        table = table[table[column] >= sample.iloc[count] if descending else table[column] <= sample.iloc[count]]
    return table.sort_values(column, ascending=not descending, kind="stable")
