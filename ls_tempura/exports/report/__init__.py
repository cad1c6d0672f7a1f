"""One HTML page on the state of a source and on what its review changed, for people who do not use ls-tempura."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.audit import health
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.text import quoted
from ls_tempura.exports.report.before_after import LEAST_TEST, before_after
from ls_tempura.exports.report.error_rate import error_rate
from ls_tempura.inbox.batches import overview
from ls_tempura.intervals import percent

LISTED = 10
"""The rows of each short table. This and the next are judgements of what a reader takes in."""
MOST_LABELS = 200
_COVERED = ["weak_label", "grab_bag", "thin_labels", "slot_decides"]  # by the section on labels, or no fault


def report(analysis: Analysis, title: str, changes: pd.DataFrame, notes: list[str]) -> str:
    """`changes` has a row for each verdict on each query, oldest first."""
    corpus, results, review = analysis.corpus, results_of(analysis), analysis.status()
    labels, findings, batches = analysis.label_health(), analysis.findings(), overview(analysis.inbox())
    state, present = _state(analysis), corpus.table["label"].to_numpy(object)
    former, firsts = present.copy(), changes.drop_duplicates("row")
    former[firsts["row"]] = firsts["label"]
    earlier = {name for cell in set(former) for name in corpus.split(cell)}
    pages = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"n": "{:,}".format, "share": percent, "points": _points, "quoted": quoted, "rows": _rows}
    return pages.get_template("page.html").render(
        title=title,
        today=date.today().isoformat(),
        notes=[*notes, *skip_notes(corpus.skipped), *analysis.notes],
        state=state,
        on_errors=error_rate(review, state["labelled_texts"]),
        has_sets=bool(corpus.label_sep),
        review=review,
        work=_work(changes),
        labels=labels,
        added=labels[~labels["label"].isin(earlier)],
        findings=findings[~findings["kind"].isin(_COVERED)],
        batches=batches,
        templates=None if len(labels) else analysis.templates(),
        trial=before_after(corpus, former, results.text_index.space) if review.is_estimated else None,
        limits={"listed": LISTED, "labels": MOST_LABELS, "test": LEAST_TEST, "weak": health.WEAK, "thin": health.THIN},
    )


def _state(analysis: Analysis) -> dict[str, int]:
    corpus, results = analysis.corpus, results_of(analysis)
    labelled, votes = (corpus.table["label"] != "").to_numpy(), corpus.table["votes"]
    return {
        "queries": len(corpus),
        "texts": len(corpus.distinct.keys),
        "labelled": int(labelled.sum()),
        "labelled_texts": int((labelled & results.mistakes.counted).sum()),
        "annotators": len({vote.annotator for cast in votes for vote in cast} - {""}),
        "disputed": sum(len({vote.label for vote in cast}) > 1 for cast in votes),
        "flagged": int((results.judgement.kind != "").sum()),
    }


def _work(changes: pd.DataFrame) -> dict[str, Any]:
    """Who did what, and the commonest changes. A query counts once for each person and kind of work."""
    old, new = changes["label"], changes["new_label"]
    kinds = {"confirmed": old == new, "labelled": old == "", "regrouped": changes["kind"] == "label"}
    names = ["corrected", *reversed(kinds)]
    changes = changes.assign(work=np.select(list(kinds.values()), list(kinds), "corrected"))
    people = changes.groupby(["reviewer", "work"])["row"].nunique().unstack(fill_value=0)
    days = changes["at"].astype("str").str[:10].groupby(changes["reviewer"]).agg(first="min", last="max")
    net = changes.groupby("row").agg(label=("label", "first"), new_label=("new_label", "last"))
    moves = net[(net["label"] != "") & (net["label"] != net["new_label"])].value_counts().reset_index(name="queries")
    return {
        "people": people.reindex(columns=names, fill_value=0).join(days),
        "totals": changes.groupby("work")["row"].nunique().reindex(names, fill_value=0).to_dict(),
        "moves": moves,
    }


def _rows(table: pd.DataFrame, limit: int | None = LISTED) -> list[Any]:
    return list(table.iloc[:limit].itertuples())


def _points(change: float, digits: int = 1) -> str:
    return f"{100 * change:+z.{digits}f}".replace("-", "−")
