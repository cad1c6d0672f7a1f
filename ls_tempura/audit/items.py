"""The review queue. Flags that one answer settles form one item: a text's repeats, or a consistent minority."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints, pair_counts, row_of
from ls_tempura.audit.evidence import EvidenceFinder
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.templates.grouping import Members

# These constants are judgements.
LEAST_GROUP, LEAST_FLAGGED = 4, 0.6
"""A template whose texts all have one label is asked about once if this many of them, and this share, are flagged."""
SUREST_GROUP = 0.75
"""Such a group may well be deliberate, so its scores are compressed to end here."""


class Minority(NamedTuple):
    templates: list[Members]
    """Those that its texts have, the largest first."""
    rows: Ints


def consistent_minorities(finder: EvidenceFinder) -> list[Minority]:
    """The groups of flags, largest first. No flag is in two."""
    corpus, grouping, code = finder.corpus, finder.grouping, finder.code
    flagged = np.isin(finder.judgement.kind, ["conflict", "misfit"])
    free = np.bincount(corpus.distinct.of_row, flagged) > 0
    hits = grouping.proposals.summed(free.astype(np.int32))
    numbers = np.flatnonzero((hits >= LEAST_GROUP) & grouping.readability.is_plain)
    members, known = grouping.proposals.members[numbers], np.flatnonzero(code)
    counts = members @ pair_counts(known, code[known], (len(code), code.max() + 1))
    likely = np.flatnonzero((np.diff(counts.indptr) == 1) & (hits[numbers] >= LEAST_FLAGGED * counts.sum(axis=1)))
    groups: list[Minority] = []
    group_of = np.full(len(code), -1)
    for place in likely[np.lexsort((-grouping.readability.legibility[numbers[likely]], -hits[numbers[likely]]))]:
        if free[row_of(members, place)].sum() < LEAST_GROUP:
            continue
        template = grouping.recount(int(numbers[place]))
        texts = template.texts[code[template.texts] > 0]
        if len(set(code[texts])) > 1 or free[texts].sum() < max(LEAST_GROUP, LEAST_FLAGGED * len(texts)):
            continue
        texts = texts[free[texts]]
        rows, near = corpus.rows_of(texts), finder.judgement.nearest[texts]
        # It joins an earlier group with the same label if most of its texts have a neighbour there.
        beside = np.where(code[near] == code[texts[0]], group_of[near], -1).max(axis=1)
        if (number := np.sort(beside)[(len(texts) - 1) // 2]) < 0:
            number, groups = len(groups), [*groups, Minority([], rows[:0])]
        templates, earlier = groups[number]
        groups[number] = Minority([*templates, template], np.union1d(earlier, rows[flagged[rows]]))
        group_of[texts], free[texts] = number, False
    return groups


def ranked(corpus: Corpus, judgement: Judgement, groups: list[Minority]) -> pd.DataFrame:
    """Every judged row, the likeliest to be wrong first. `item` is the id of the first row of its item."""
    queries, score, kind = corpus.table, judgement.score.copy(), judgement.kind
    text, label = corpus.distinct.of_row.astype(np.int64), pd.factorize(queries["label"], sort=True)[0]
    # Repeats share an item. All of a duplicate's labels do, except those that a person has settled.
    is_duplicate = (np.bincount(text, kind == "duplicate") > 0)[text]
    item = np.where(is_duplicate, text * len(text), text * len(text) + label)
    item = np.where(queries["trusted"], -1 - np.arange(len(text)), item)
    for group in groups:
        item[group.rows], own = item[group.rows].min(), score[group.rows]
        score[group.rows] = np.minimum(own, 0.5 + (own - 0.5) * (2 * SUREST_GROUP - 1))
    # In an item, flags come before the rows that only share their text.
    unflagged = kind == ""
    order = np.lexsort((label, text, unflagged, -score))[: np.count_nonzero(~np.isnan(score))]
    table = queries[["id", "text", "label"]].assign(
        kind=pd.array(kind, "str"),
        score=score,
        suggestion=pd.array(judgement.suggestion, "str"),
        deferred=queries["deferred"],
    )
    leads = order[np.argsort(unflagged[order], kind="stable")]
    _, first, number, sizes = np.unique(item[leads], return_index=True, return_inverse=True, return_counts=True)
    table = table.iloc[leads].assign(item=queries["id"].array[leads[first[number]]], queries=sizes[number])
    return table.loc[order]


def one_per_item(flags: pd.DataFrame, queue: pd.DataFrame) -> pd.DataFrame:
    """The first of these rows in each item, with the `ids` of all the item's queries in the queue."""
    leads = flags.drop_duplicates("item")
    shared = queue[queue["item"].isin(leads["item"][leads["queries"] > 1])]
    ids = shared.groupby("item")["id"].agg(list).to_dict()
    listed = [ids.get(item, [id]) for item, id in zip(leads["item"], leads["id"], strict=True)]
    return leads.assign(ids=pd.Series(listed, leads.index, object))
