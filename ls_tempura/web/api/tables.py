"""How every list is filtered, sorted, paged and downloaded."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from flask import Response, abort, jsonify, request

from ls_tempura.corpus.writers import to_csv, to_records
from ls_tempura.web.requests import optional

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000


Completion = Callable[[pd.DataFrame], pd.DataFrame]


def listing(
    table: pd.DataFrame, *filters: str, beside: dict[Any, Any] | None = None, complete: Completion = pd.DataFrame
) -> Response:
    """A page of rows as JSON, or all of them as CSV.

    `filters` are the columns that a parameter may select by. `complete` adds costly columns to the rows that are sent.
    """
    table = _sorted(_selected(table, filters))
    format = optional("format", "json")
    if format == "csv":
        name = request.path.rpartition("/")[2]
        headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
        return Response(to_csv(complete(table)).encode("utf-8-sig", "replace"), mimetype="text/csv", headers=headers)
    if format != "json":
        abort(400, "The parameter `format` must be json or csv.")
    return jsonify(page(table, complete) | (beside or {}))


def page(table: pd.DataFrame, complete: Completion = pd.DataFrame) -> dict[str, Any]:
    offset, limit = optional("offset", 0), optional("limit", DEFAULT_LIMIT)
    if offset < 0 or not 0 <= limit <= MAX_LIMIT:
        abort(400, f"`offset` must be 0 or more, and `limit` from 0 to {MAX_LIMIT}. `format=csv` gives every row.")
    offset = min(offset, len(table))
    return {"total": len(table), "offset": offset, "rows": to_records(complete(table.iloc[offset : offset + limit]))}


def marks_as_json(marks: list[tuple[int, int, str]]) -> list[dict[str, Any]]:
    return [{"start": int(start), "end": int(end), "slot": slot} for start, end, slot in marks]


def _selected(table: pd.DataFrame, filters: tuple[str, ...]) -> pd.DataFrame:
    for column in filters:
        if column in request.args:
            table = table[table[column].astype("str").isin(request.args.getlist(column))]
    if words := optional("q", ""):
        searched = next(column for column in ("text", "summary", "template", *table.columns) if column in table)
        table = table[table[searched].astype("str").str.contains(words, case=False, regex=False)]
    return table


def _sorted(table: pd.DataFrame) -> pd.DataFrame:
    order = optional("sort", "")
    if not order or table.empty:
        return table
    sortable = [str(name) for name, cell in table.iloc[0].items() if pd.api.types.is_scalar(cell)]
    if order.removeprefix("-") not in sortable:
        abort(400, f"The parameter `sort` must be one of {', '.join(sortable)}, with - in front for descending.")
    return table.sort_values(order.removeprefix("-"), ascending=not order.startswith("-"), kind="stable")
