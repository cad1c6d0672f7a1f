"""The tables that the site's pages draw from an analysis."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.arrays import Bools, Ints
from ls_tempura.corpus.search import search
from ls_tempura.language.units import SLOT_FORMS
from ls_tempura.templates import overview, tables
from ls_tempura.templates.notation import Group, Slot, show
from ls_tempura.templates.traversal import Neighbours, traverse

GLYPH_BARS = 12
COMPLETIONS = 100
_STATISTICS = ["majority", "purity", "predicted", "agreement", "error_rate", "flags", "labels", "predictions"]


def queries(analysis: Analysis, rows: Ints) -> pd.DataFrame:
    """These rows, with the predictions that the error rates count."""
    predictions = results_of(analysis).tally.predictions
    table = analysis.corpus.table[["id", "text", "label"]].iloc[rows]
    return table.assign(prediction=pd.array(predictions.names, "str").take(predictions.codes[rows]))


def narrow(
    analysis: Analysis, rows: Ints, regex: str = "", label: str = "", prediction: str = "", wrong: bool = False
) -> Ints:
    """Filter rows by a regular expression, a label, a prediction, and whether the model gets them `wrong`."""
    tally = results_of(analysis).tally
    for cells, wanted in (tally.labels, label), (tally.predictions, prediction):
        rows = rows[cells.having(wanted)[rows]] if wanted else rows
    rows = rows[tally.wrong[rows]] if wrong else rows
    return rows[search(regex, analysis.corpus.table["text"].iloc[rows])] if regex else rows


def marks(analysis: Analysis, pattern: str, rows: Ints) -> list[list[tuple[int, int, str]]]:
    """For each of these rows, the start and end in its text of what each slot took, with the slot."""
    return tables.marks(
        results_of(analysis).parse(pattern), rows, results_of(analysis).text_index.grouping, analysis.corpus
    )


def labels(analysis: Analysis) -> pd.DataFrame:
    """Each label's queries, the commonest label first."""
    tally = results_of(analysis).tally
    names = tally.labels.count(np.arange(len(analysis.corpus)))
    rows = [{"label": name} | tally.of(np.flatnonzero(tally.labels.having(name))) for name in names]
    return pd.DataFrame(rows, columns=["label", "coverage", "error_rate", "flags", "predictions", "agreement"])


def holding(analysis: Analysis, rows: Ints, cover: float, objective: str) -> Ints:
    """For each template of an overview, how many of these rows it has."""
    distinct = analysis.corpus.distinct
    counts = np.bincount(distinct.of_row[rows], minlength=len(distinct.keys))
    return np.array([counts[pick.texts].sum() for pick in results_of(analysis).picks(cover, objective)], int)


def described(analysis: Analysis, table: pd.DataFrame) -> pd.DataFrame:
    """A table of templates that have members, with all that the overview says of each."""
    results, corpus, grouping = results_of(analysis), analysis.corpus, results_of(analysis).text_index.grouping
    rows = [results.tally.of(analysis.rows(template)) for template in table["template"]]
    illustrations = [tables.illustration_of(results.parse(template), grouping) for template in table["template"]]
    table = tables.illustrated(table, illustrations, corpus)
    return corpus.without_unused(table.join(pd.DataFrame(rows, table.index, _STATISTICS)))


def positions(analysis: Analysis, pattern: str) -> pd.DataFrame:
    """A pattern's terms. In a template, each has its ways to generalise or specialise, with the results' sizes."""
    terms = results_of(analysis).parse(pattern)
    template = tuple(term for term in terms if not isinstance(term, Group))
    listed: dict[tuple[int, str, str], list[Neighbours]] = defaultdict(list)
    for found in traverse(template, results_of(analysis).text_index.grouping) if template == terms else ():
        listed[found.position, "down" if found.direction == "child" else "up", found.move].append(found)
    moves: list[list[dict[str, Any]]] = [[] for _ in terms]
    for (position, way, move), parts in listed.items():
        beside = [part.coverages for part in parts if part.direction != "parent"]
        sizes = sorted(chain.from_iterable(map(np.ndarray.tolist, beside)), reverse=True)
        score, term = max(part.score for part in parts), show(next(iter(parts[0].middles)))
        glyph = {"count": len(sizes), "sizes": sizes[:GLYPH_BARS]}
        moves[position - 1].append({"way": way, "move": move, "score": score, "term": term} | glyph)
    return pd.DataFrame({"position": range(1, len(terms) + 1), "term": map(str, terms), "moves": moves})


def slots(analysis: Analysis, prefix: str) -> pd.DataFrame:
    """The slots that the queries can fill and that begin with these letters: classes first, then the commonest."""
    units, typed = results_of(analysis).text_index.grouping.units, prefix.removeprefix("$").lower()
    found = (
        (str(Slot(form, units.strings[number])), str(form), int(units.counts[form][number]))
        for form in SLOT_FORMS[::-1]
        for number in _commonest_first(units.counts[form])
        if number and units.strings[number].lower().startswith(typed)
    )
    return pd.DataFrame(islice(found, COMPLETIONS), columns=["slot", "form", "units"])


def grouped(flags: pd.DataFrame) -> pd.DataFrame:
    """Flags grouped by template, or else by kind and change of label. Groups are ordered by their top flag."""
    fallback = flags["kind"] + " " + flags["label"] + " " + flags["suggestion"]
    table = flags.assign(group=flags["template"].where(flags["template"] != "", fallback))
    return table.iloc[np.argsort(pd.factorize(table["group"])[0], kind="stable")]


def facets(analysis: Analysis, flags: pd.DataFrame) -> dict[str, dict[str, int]]:
    """For each way to filter these flags, its values with their counts."""
    votes = analysis.corpus.table["votes"].iloc[flags.index]
    annotators = (name for cast in votes for name in {vote.annotator for vote in cast})
    return {name: _counted(flags[name]) for name in ("kind", "label", "template")} | {"annotator": _counted(annotators)}


def confusions(analysis: Analysis) -> pd.DataFrame:
    """Each label paired with each prediction that it gets: the `queries`, and their `share` of the label's."""
    tally = results_of(analysis).tally
    pairs = pd.DataFrame({"label": tally.labels.codes, "prediction": tally.predictions.codes})[tally.judged]
    table = pairs.groupby(["label", "prediction"]).size().reset_index(name="queries")
    table = table.assign(
        label=pd.array(tally.labels.names, "str").take(table["label"].to_numpy()),
        prediction=pd.array(tally.predictions.names, "str").take(table["prediction"].to_numpy()),
        share=table["queries"] / table.groupby("label")["queries"].transform("sum"),
    )
    return table.sort_values("queries", ascending=False, kind="stable", ignore_index=True)


def most_confused(cells: pd.DataFrame, count: int) -> tuple[list[str], pd.DataFrame]:
    """At most `count` labels, each near those that it is mistaken for, and the confusions among them."""
    mistakes = cells[cells["label"] != cells["prediction"]]
    names = pd.unique(pd.concat([mistakes, cells])[["label", "prediction"]].to_numpy().ravel())[:count].tolist()
    return names, cells[cells["label"].isin(names) & cells["prediction"].isin(names)]


def confused(analysis: Analysis, label: str, prediction: str) -> Ints:
    """The rows of one cell of the confusions."""
    tally = results_of(analysis).tally
    return np.flatnonzero(tally.labels.equal(label) & tally.predictions.equal(prediction))


def templates_behind(analysis: Analysis, rows: Ints) -> pd.DataFrame:
    """The templates most typical of these rows, with how many of each one's queries are `among` them."""
    corpus, grouping = analysis.corpus, results_of(analysis).text_index.grouping
    chosen: Bools = np.bincount(rows, minlength=len(corpus)) > 0
    found = []
    for pick in overview.typical_of(grouping, np.unique(corpus.distinct.of_row[rows])):
        own = corpus.rows_of(pick.texts)
        found.append((str(pick), int(chosen[own].sum()), len(own)))
    table = described(analysis, pd.DataFrame(found, columns=["template", "among", "coverage"]))
    return table.sort_values("among", ascending=False, kind="stable")


def _commonest_first(counts: Ints) -> list[int]:
    present = np.flatnonzero(counts)
    return list(present[np.argsort(-counts[present], kind="stable")].tolist())


def _counted(values: Iterable[str]) -> dict[str, int]:
    return {str(name): int(count) for name, count in pd.Series(list(values)).value_counts().items() if name}
