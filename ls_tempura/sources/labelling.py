"""Choosing the queries that one `label` action relabels."""

from collections.abc import Callable

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.review.verdicts import Choice


def select(
    corpus: Corpus,
    analysis: Callable[[], Analysis],
    label: str,
    ids: list[str],
    pattern: str,
    from_label: str,
    batch: str,
) -> list[Choice]:
    """The queries that pass every filter that is given, each with its new label cell.

    With `from_label`, a query that has several labels keeps its others.
    """
    if not (ids or pattern or from_label or batch):
        raise TempuraError("No query was chosen. Give ids, --pattern, --from or --batch.")
    table = corpus.table[corpus.table["id"].isin(ids)] if ids else corpus.table
    if pattern:
        table = table[table["id"].isin(analysis().corpus.table["id"].iloc[analysis().rows(pattern)])]
    if batch:
        inbox = analysis().inbox()  # type: ignore[attr-defined]
        table = table[table["id"].isin(_batch(inbox, batch)) & (table["label"] == "")]
    new_cells = dict.fromkeys(table["label"].unique(), label)
    if from_label:
        if from_label not in (
            known := {name for cell in corpus.table["label"].unique() for name in corpus.split(cell)}
        ):
            raise unknown_label(from_label, known)
        parts = {cell: corpus.split(cell) for cell in new_cells if from_label in corpus.split(cell)}
        new_cells = {
            cell: corpus.label_sep.join(label if name == from_label else name for name in parts[cell]) for cell in parts
        }
    rows = table.loc[table["label"].isin(list(new_cells)), ["id", "text", "label"]].itertuples(index=False)
    if not (choices := [Choice(id, text, cell, new_cells[cell]) for id, text, cell in rows]):
        raise TempuraError("No query passes those filters, so none was labelled. `ls-tempura match` lists a pattern's.")
    return choices


def _batch(inbox: pd.DataFrame, name: str) -> pd.Series:
    if name not in (names := set(inbox["batch"])):
        raise unknown_label(name, names, "batch")
    return inbox.loc[inbox["batch"] == name, "id"]
