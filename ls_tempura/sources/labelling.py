"""Choosing the queries that one `label` action relabels."""

from collections.abc import Callable, Iterable

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.corpus.frames import label_key
from ls_tempura.corpus.table import Corpus, Vote, majority
from ls_tempura.corpus.text import text_key
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.inbox.batches import one_batch
from ls_tempura.review.verdicts import Choice, Move
from ls_tempura.studio.tabs import MOST_NEXT


def check_filters(**filters: object) -> None:
    """An empty filter is refused rather than dropped, since dropping it would label more than was meant."""
    if all(value is None for value in filters.values()):
        raise TempuraError("No query was chosen. Give ids, --pattern, --from or --batch.")
    if empty := [name for name, value in filters.items() if value in ("", [])]:
        raise TempuraError(f"No query was chosen, since `{empty[0]}` is empty. Fill it in, or leave it out.")


def select(
    corpus: Corpus, analysis: Callable[[], Analysis], ids: list[str] | None, pattern: str | None, batch: str | None
) -> pd.DataFrame:
    """The queries that pass every filter that is not None."""
    table = corpus.table if ids is None else corpus.table[corpus.table["id"].isin(ids)]
    if pattern is not None:
        table = table[table["id"].isin(analysis().corpus.table["id"].iloc[analysis().rows(pattern)])]
    if batch is not None:
        table = table[table["id"].isin(one_batch(analysis().inbox(), batch)["id"]) & (table["label"] == "")]
    return table


def giving(queries: pd.DataFrame, label: str) -> list[Choice]:
    return [Choice(id, text, old, label) for id, text, old in queries[["id", "text", "label"]].to_numpy()]


def moving(corpus: Corpus, queries: pd.DataFrame, move: Move, each_vote: bool) -> list[Choice]:
    """A choice for each of these queries to which anyone gave the old label, with its majority's label afterwards.

    Without `each_vote`, a query's annotators all get its new label. So it is chosen only if most of them gave the old
    one, or if the move makes them agree.
    """
    cells = {*corpus.table["label"].unique(), *(vote.label for votes in corpus.table["votes"] for vote in votes)}
    if move.old not in (known := {name for cell in cells for name in corpus.split(cell)}):
        raise unknown_label(move.old, known)
    if move.old == move.new:
        raise TempuraError("Those queries have that label already, so nothing was changed.")
    moved, choices = {cell: move.of(cell) for cell in cells if move.old in corpus.split(cell)}, []
    for id, text, label, votes in queries[["id", "text", "label", "votes"]].itertuples(index=False):
        before = votes or [Vote("", label)]
        after = [vote._replace(label=moved.get(vote.label, vote.label)) for vote in before]
        is_agreed = len({vote.label for vote in after}) == 1
        if any(vote.label in moved for vote in before) and (each_vote or is_agreed or label in moved):
            choices.append(
                Choice(id, text, label, majority(after) if each_vote else moved.get(label) or after[0].label)
            )
    return choices


def new_labels(cells: Iterable[str], known: list[str], corpus: Corpus) -> list[str]:
    """The labels that these cells would add. One that differs from a known label only in case is refused."""
    spellings = {label_key(name): name for name in known}
    names = sorted({name for cell in cells for name in corpus.split(cell)} - set(known))
    for name in names:
        if name != name.strip() or not name.isprintable():
            raise TempuraError(f"{name!r} cannot be a label. Leave out line breaks, and spaces at its ends.")
        if (twin := spellings.setdefault(label_key(name), name)) != name:
            raise TempuraError(f"There is a label {twin!r} already. Use that spelling.")
    return names


def next_ids(analysis: Analysis, count: int) -> list[str]:
    """The queries for the tab "Label next", in order, with one for each text."""
    chosen = analysis.inbox(next=count)
    if count > MOST_NEXT:
        raise TempuraError(f"The tab holds at most {MOST_NEXT} queries. Ask for fewer, and again when they are done.")
    if chosen.empty:
        raise TempuraError("Every query has a label, so the tab would be empty. Import new tasks first.")
    return chosen["id"][~chosen["text"].map(text_key).duplicated()].tolist()
