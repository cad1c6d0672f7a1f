"""A draft labelling guideline, from the labels and templates that people confuse."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.corpus.text import printable

PAIRS, TEMPLATES, EXAMPLES = 30, 5, 3
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$!]")


def guideline(analysis: Analysis, fixes: Iterable[tuple[str, str, str]] = ()) -> str:
    """Markdown, with a section for each pair of confused labels. `fixes` holds each fix's id, old and new label."""
    pairs = sorted(_confusions(analysis, fixes).items(), key=lambda item: (-len(item[1]), item[0]))[:PAIRS]
    lines = ["# Labelling guideline", "", "A draft, made from flags, fixes and disagreements. Edit it before use."]
    for pair, confused in pairs:
        lines += _section(analysis, pair, confused)
    return "\n".join(lines if pairs else [*lines, "", "No two labels are confused."]) + "\n"


def _confusions(analysis: Analysis, fixes: Iterable[tuple[str, str, str]]) -> dict[tuple[str, ...], dict[int, str]]:
    """For each pair of labels, the rows at which it was confused, with their templates."""
    table = analysis.corpus.table
    row_of = dict(zip(table["id"], table.index, strict=True))
    flags = results_of(analysis).flags(False)
    flags = flags.set_axis(flags["id"].map(row_of))
    templates = flags["template"].replace("", None).reindex(table.index).fillna(analysis.own_templates())
    mixed = [
        *zip(flags.index, flags["label"], flags["suggestion"], strict=True),
        *((row_of[id_], old, new) for id_, old, new in fixes if id_ in row_of),
        *((row, a.label, b.label) for row, votes in enumerate(table["votes"]) for a, b in combinations(votes, 2)),
    ]
    confusions: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for row, *labels in mixed:
        if all(labels) and labels[0] != labels[1]:
            confusions[tuple(sorted(labels))][row] = templates[row]
    return confusions


def _section(analysis: Analysis, pair: tuple[str, ...], confused: dict[int, str]) -> Iterator[str]:
    table = analysis.corpus.table
    settled = table[results_of(analysis).judgement.kind == ""]
    yield from ["", f"## {_plain(pair[0])} or {_plain(pair[1])}", "", f"Queries confused: {len(confused)}.", ""]
    for template in pd.Series(list(filter(None, confused.values()))).value_counts().index[:TEMPLATES]:
        members = settled[settled.index.isin(analysis.rows(template))]
        yield f"- Queries of the form {_code(template)}:"
        for label, count in members["label"][members["label"].isin(pair)].value_counts().items():
            examples = _examples(members["text"][members["label"] == label])
            yield f"  - **{_plain(str(label))}** in {count} of {len(members)} unflagged, such as {examples}."
        yield f"  - Confused: {_examples(table['text'][[row for row in confused if confused[row] == template]])}."
    if others := [row for row in confused if not confused[row]]:
        yield f"- Confused, with no template: {_examples(table['text'][others])}."


def _examples(texts: Iterable[str]) -> str:
    shortest = sorted(set(texts), key=lambda text: (len(text), text))[:EXAMPLES]
    return ", ".join(f"“{_plain(text)}”" for text in shortest)


def _plain(text: str) -> str:
    """A text on one line, with nothing that Markdown or a terminal would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _code(text: str) -> str:
    """A code span, fenced by more backticks than the text has in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable(text)} {fence}"
