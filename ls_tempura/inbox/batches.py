"""Sorts the unlabelled queries into batches that one label each can settle."""

import numpy as np
import pandas as pd

from ls_tempura.arrays import Floats, Ints
from ls_tempura.audit.linkage import means
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import unknown_label
from ls_tempura.inbox.choosing import doubts, most_informative
from ls_tempura.inbox.guesses import Guesses
from ls_tempura.inbox.names import Namer, made_unique
from ls_tempura.inbox.novelty import group
from ls_tempura.inbox.space import Space

COLUMNS = {
    **dict.fromkeys(["id", "text", "batch", "status", "suggestion"], "str"),
    **{"confidence": "float", "novelty": "float", "template": "str", "frequency": "int", "odd": "bool"},
}
_EXAMPLES = 2

# These were chosen on BANKING77 and CLINC150.
_CONFIDENT = 0.89  # the least confidence of a `confident` suggestion; they are then about 98% right
_NOVEL = 0.6  # the least novelty of a text in a `new` group
_OUTLIER = 0.9  # and of a text in no group that gets no suggestion


def waiting(corpus: Corpus) -> Ints:
    """The rows that have no label. A query with tied votes has been labelled, and is flagged instead."""
    table = corpus.table
    return np.flatnonzero((table["label"] == "") & ~table["votes"].astype(bool))


def empty_inbox() -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS), index=np.arange(0)).astype(COLUMNS)


def sort_texts(corpus: Corpus, space: Space, guesses: Guesses) -> pd.DataFrame:
    """A row for each distinct text that waits, in the order to work on them, with the `number` of its batch."""
    rows, size = waiting(corpus), len(guesses.label)
    of_row = corpus.distinct.of_row[rows]
    queries, traffic = (np.bincount(of_row, weights, size) for weights in (None, corpus.table["frequency"].iloc[rows]))
    novelty, confidence, texts = guesses.novelty, guesses.confidence, np.flatnonzero(queries)
    groups = group(space, texts[novelty[texts] >= _NOVEL], queries, np.where(guesses.labelled, guesses.label, ""))
    kinds = {"new": groups >= 0, "outlier": novelty >= _OUTLIER, "confident": confidence >= _CONFIDENT}
    has_none = kinds["new"] | kinds["outlier"]
    # The chance that a text takes the label of its batch.
    belongs = np.where(kinds["new"], novelty * _typicality(space.points, groups), np.where(has_none, 0, confidence))
    table = pd.DataFrame(
        {
            "status": np.select(list(kinds.values()), list(kinds), "uncertain"),
            "suggestion": np.where(has_none, "", guesses.label),
            "confidence": np.where(has_none, 0, confidence),
            "novelty": novelty,
            "odd": (belongs < 0.5) & (kinds["new"] | ~has_none),
            "group": groups,
            "traffic": traffic,
            "gain": traffic * belongs,
        }
    ).iloc[texts]
    table = table.sort_values(["gain", "traffic", "confidence"], ascending=False, kind="stable")
    table["number"] = table.groupby(["status", "suggestion", "group"]).ngroup()
    table["worth"] = table.groupby("number")["gain"].transform("sum")
    return table.sort_values(["worth", "number"], ascending=[False, True], kind="stable")


def inbox_table(corpus: Corpus, texts: pd.DataFrame, namer: Namer) -> pd.DataFrame:
    """A row for each query of the sorted `texts`, indexed by its row number."""
    batches = texts.groupby("number", sort=False)
    kinds, members = batches[["status", "suggestion"]].first().itertuples(), batches.indices
    names = made_unique(namer.name(texts.index.to_numpy()[members[number]], *kind) for number, *kind in kinds)
    texts = texts.assign(batch=np.array(list(names), object)[batches.ngroup()], place=range(len(texts)))
    rows = waiting(corpus)
    table = corpus.table.iloc[rows][["id", "text", "frequency"]].assign(key=corpus.distinct.of_row[rows])
    table = table.join(texts, on="key").assign(template=namer.templates[table["key"]])
    table = table.sort_values(["place", "frequency", "text", "id"], ascending=[True, False, True, True])
    return table[list(COLUMNS)].astype(COLUMNS)


def overview(inbox: pd.DataFrame) -> pd.DataFrame:
    """A row for each batch, with its size and its first different texts."""
    batches = inbox.groupby(["batch", "status", "suggestion"], sort=False)
    table = batches.agg(queries=("id", "size"), traffic=("frequency", "sum"))
    examples = inbox.drop_duplicates("text").groupby("batch").head(_EXAMPLES).groupby("batch")["text"].agg(list)
    return table.reset_index().join(examples.rename("examples"), on="batch")


def one_batch(inbox: pd.DataFrame, name: str) -> pd.DataFrame:
    if name not in (names := set(inbox["batch"])):
        raise unknown_label(name, names, "batch")
    return inbox[inbox["batch"] == name]


def by_worth(inbox: pd.DataFrame, corpus: Corpus, vectors: Floats, space: Space, guesses: Guesses) -> pd.DataFrame:
    """The inbox with the queries that teach most first. Those that repeat an earlier or a labelled text come last."""
    of_row = corpus.distinct.of_row[inbox.index]
    texts, text = np.unique(of_row, return_inverse=True)
    doubt = (
        np.bincount(text, inbox["frequency"].clip(lower=1)) * doubts(vectors, guesses, texts) * ~guesses.labelled[texts]
    )
    place = np.argsort(most_informative(space.points[texts], doubt))[text]
    return inbox.iloc[np.lexsort((place, pd.Index(of_row).duplicated() | guesses.labelled[of_row]))]


def by_likeness(inbox: pd.DataFrame, corpus: Corpus, vectors: Floats, row: int) -> pd.DataFrame:
    """The inbox with the queries nearest to this row's first."""
    of_row = corpus.distinct.of_row
    return inbox.iloc[np.argsort((vectors @ -vectors[of_row[row]])[of_row[inbox.index]], kind="stable")]


def _typicality(points: Floats, groups: Ints) -> Floats:
    """For each grouped point, 1 at the centre of its group, and a half at twice the group's mean distance from that."""
    grouped, typicality = np.flatnonzero(groups >= 0), np.zeros(len(groups))
    if len(grouped):
        own = groups[grouped]
        distance = np.square(points[grouped] - means(points[grouped], own)[own]).sum(axis=1)
        usual = np.bincount(own, distance) / np.bincount(own)
        typicality[grouped] = 1 / (1 + (distance / (2 * usual[own] + 1e-6)) ** 4)
    return typicality
