"""The unlabelled queries, and their batches."""

import pandas as pd
from flask import Blueprint, Response, abort

from ls_tempura.analysis.analysis import results_of
from ls_tempura.inbox import batches
from ls_tempura.web.api.tables import listing, selected
from ls_tempura.web.context import source_named, sources
from ls_tempura.web.requests import optional

bp = Blueprint("inbox", __name__)

_FILTERS = ("id", "batch", "status", "suggestion")
_REPEATS = 40  # listed for one text, so that a page of them stays a small request


@bp.get("/inbox")
def queries(slug: str) -> Response:
    live, like, count = source_named(slug), optional("like", ""), optional("next", 0)
    if count < 0:
        abort(400, "The parameter `next` is a number of queries, so it cannot be negative.")
    analysis = (snapshot := live.ready()).analysis
    table, current = live.inbox.queries(snapshot)
    if like:
        row = analysis.corpus.row(like)
        sources().jobs.prepare(analysis, "vectors")
        table = batches.by_likeness(table, analysis.corpus, results_of(analysis).text_index.vectors, row)
    elif count:
        live.inbox.prepare(analysis)
        table, current = snapshot.amend(results_of(analysis).label_next.assign(label="")), not snapshot.pending
        table = table[table["label"] == ""]
    table = selected(table.iloc[: count or None], _FILTERS)
    if not optional("distinct", False):
        return listing(table, beside={"current": current})
    is_first = ~table["text"].duplicated()
    later = table[~is_first].groupby("text").head(_REPEATS)

    def with_repeats(shown: pd.DataFrame) -> pd.DataFrame:
        of_text = [later.loc[later["text"] == text, ["id", "action"]] for text in shown["text"]]
        return shown.assign(repeats=[rows.to_dict("records") for rows in of_text])

    return listing(table[is_first], beside={"current": current}, complete=with_repeats)


@bp.get("/inbox/batches")
def overview(slug: str) -> Response:
    table, current = (live := source_named(slug)).inbox.queries(live.ready())
    beside = {"current": current, "statuses": table["status"].value_counts().to_dict()}
    listed = batches.overview(table)
    return listing(listed, "batch", "status", "suggestion", beside=beside, searched=listed["batch"])
