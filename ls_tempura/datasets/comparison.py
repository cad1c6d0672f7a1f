"""How two corpora differ: in templates, in labels, and in the queries that both hold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, reanalysed, results_of
from ls_tempura.arrays import Bools, Ints
from ls_tempura.corpus.frames import label_key
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import quoted
from ls_tempura.diagnostics.seeds import nearest
from ls_tempura.errors import TempuraError
from ls_tempura.templates.tables import illustrated

FALSE_DISCOVERY_RATE = 0.05  # the conventional level, for the Benjamini-Hochberg procedure
# The other constants are judgements.
COVER = 0.9
ABSENCE_ALPHA = 0.02
"""A group that one side lacks is reported below this p-value, with no correction for the number of tests."""
MIN_LABELLED, LEADING = 3, 0.75
"""A template has a label on a side when this many of its queries there, and this share of them, do."""
NEARLY_SAME = 0.97  # the cosine between the sentence vectors of near-duplicates


class Difference(NamedTuple):
    kind: str
    summary: str
    template: str = ""
    label: str = ""
    first: int = 0
    second: int = 0
    """How many queries of each side it is about."""
    id: str = ""
    text: str = ""


def default_filters(has_two_sources: bool, first: str, second: str) -> tuple[str, str]:
    """The filter of each side. A single source with no filters is compared by its `split` column."""
    if has_two_sources or (first and second):
        return first, second
    if first or second:
        raise TempuraError("One source is compared in two parts. Give both --first and --second.")
    return "split=train", "split=test"


def compare(first: Analysis, second: Analysis) -> pd.DataFrame:
    """The differences, by kind. Templates are mined from both sides together, so that they favour neither."""
    both = _joined(first.corpus, second.corpus)
    analysis, table = reanalysed(first, both, replace(results_of(first).text_index.language, detected=None)), both.table
    in_second = np.arange(len(table)) >= len(first.corpus)
    index = results_of(analysis).text_index
    picks = {str(pick): pick for pick in index.overview(COVER, False)}
    templates = {name: analysis.corpus.rows_of(pick.texts) for name, pick in picks.items()}
    cells = table["label"].map(analysis.corpus.split).explode().dropna()
    labels = {str(label): rows.to_numpy() for label, rows in cells.groupby(cells).groups.items()}
    labelled = np.bincount(in_second[table["label"] != ""], minlength=2)
    found = [
        *_shares("template", templates, in_second, np.bincount(in_second)),
        *(_shares("label", labels, in_second, labelled) if labelled.all() else ()),
        *_relabelled(templates, table["label"], in_second),
        *_leaks(analysis, in_second),
    ]
    columns = ["kind", "template", "label", "first", "second", "id", "text", "summary"]
    differences = pd.DataFrame(found, columns=list(Difference._fields))[columns]
    named = differences[differences["template"] != ""]
    shown = illustrated(
        named, [index.grouping.illustration(*picks[name]) for name in named["template"]], analysis.corpus
    )
    return differences.join(shown[["example", "slot_words"]]).fillna("")


def _joined(*sides: Corpus) -> Corpus:
    """One corpus, in which labels that differ only in case or in their separator are spelled as they first were."""
    separator, spellings, tables = sides[0].label_sep or sides[1].label_sep, dict[str, str](), []
    for side in sides:
        cells = {
            cell: separator.join(sorted({spellings.setdefault(label_key(name), name) for name in side.split(cell)}))
            for cell in sorted(side.table["label"].unique())
        }
        tables.append(side.table.assign(label=side.table["label"].map(cells).astype("str")))
    return Corpus(pd.concat(tables, ignore_index=True), label_sep=separator)


def _shares(what: str, groups: dict[str, Ints], in_second: Bools, sizes: Ints) -> Iterator[Difference]:
    """The templates or labels whose shares differ by Fisher's two-sided test, the lowest p-value first."""
    from scipy.stats import false_discovery_control

    from ls_tempura.significance import fisher_test

    counts = np.array([np.bincount(in_second[rows], minlength=2) for rows in groups.values()], int).reshape(-1, 2)
    one_sided = fisher_test(counts, sizes, counts.sum(axis=1, keepdims=True), sizes.sum())
    p_values = np.minimum(2 * np.exp(one_sided.min(axis=1)), 1)
    is_significant, names = false_discovery_control(p_values) <= FALSE_DISCOVERY_RATE, list(groups)
    for at in np.argsort(p_values, kind="stable"):
        (one, two), name = counts[at].tolist(), names[at]
        subject = f"The template `{name}`" if what == "template" else f"The label {name}"
        about = {what: name, "first": one, "second": two}
        if not (one and two) and (is_significant[at] or p_values[at] <= ABSENCE_ALPHA):
            side = "first" if one else "second"
            yield Difference(f"only_{side}", f"{subject} is only in the {side}, {one + two:,} times.", **about)
        elif is_significant[at]:
            summary = f"{subject} is {one / sizes[0]:.1%} of the first and {two / sizes[1]:.1%} of the second."
            yield Difference("share", summary, **about)


def _relabelled(templates: dict[str, Ints], labels: pd.Series, in_second: Bools) -> Iterator[Difference]:
    cells = labels.replace("", None)
    for template, rows in templates.items():
        one, two = (cells.iloc[rows[in_second[rows] == side]].value_counts() for side in (False, True))
        has_labels = all(side.max() >= max(MIN_LABELLED, LEADING * side.sum()) for side in (one, two))
        if has_labels and one.index[0] != two.index[0]:
            said = [f"{side.index[0]} ({side.max()} of {side.sum()})" for side in (one, two)]
            summary = f"`{template}` is {said[0]} in the first, but {said[1]} in the second."
            yield Difference("label", summary, template, two.index[0], one.sum(), two.sum())


def _leaks(analysis: Analysis, in_second: Bools) -> Iterator[Difference]:
    """The second side's duplicates and near-duplicates of the first's queries, and duplicates with another label."""
    table = analysis.corpus.table[["id", "text", "label"]].assign(key=analysis.corpus.distinct.of_row)
    first, second = table[~in_second], table[in_second]
    known, rows_by_key = np.unique(first["key"]), first.groupby("key").indices
    closest, cosines = nearest(
        results_of(analysis).text_index.vectors[second["key"]], results_of(analysis).text_index.vectors[known]
    )
    for (id_, text, label, key), twin, cosine in zip(second.to_numpy(), known[closest], cosines, strict=True):
        if key not in rows_by_key and cosine < NEARLY_SAME:
            continue
        twins = first.iloc[rows_by_key.get(key, rows_by_key[twin])]
        about = {"label": label, "first": len(twins), "second": 1, "id": id_, "text": text}
        twin_text, where = twins["text"].iloc[0], f"in the first (id {twins['id'].iloc[0]})"
        if key not in rows_by_key:
            yield Difference("near_leak", f"{quoted(text)} is nearly {quoted(twin_text)} {where}.", **about)
            continue
        spelling = f", as {quoted(twin_text)}" * (twin_text != text)
        yield Difference("leak", f"{quoted(text)} is also {where}{spelling}.", **about)
        if label and (others := set(twins["label"]) - {""}) and label not in others:
            yield Difference(
                "label", f"{quoted(text)} is {min(others)} in the first, but {label} in the second.", **about
            )
