"""Templates as the tables that people read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.arrays import Ints
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells, Tally
from ls_tempura.corpus.text import carry_span
from ls_tempura.language.units import Form
from ls_tempura.templates.examples import Illustration, illustrate
from ls_tempura.templates.families import Family
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.matcher import Capture
from ls_tempura.templates.notation import GAP, Literal, Pattern, Slot, Template, show
from ls_tempura.templates.overview import newly_covered
from ls_tempura.templates.traversal import traverse

SLOT_WORDS = 10  # the words that are listed for each slot
NEIGHBOURS_SHOWN = 4
"""Of each move. Only these get their slots' words, which takes a pass of the matcher for each of thousands."""
_OVERVIEW = ["template", "coverage", "new", "majority", "purity", "error_rate", "flags"]


def overview_table(picks: list[Members], grouping: TemplateIndex, corpus: Corpus, tally: Tally) -> pd.DataFrame:
    """A row for each pick. `attrs` holds the share covered: in all, by whole templates, and by partial ones alone."""
    rows = [
        {"template": str(pick), "new": grouping.coverage(new), "partial": pick.is_partial}
        | tally.of(corpus.rows_of(pick.texts))
        for pick, new in zip(picks, newly_covered(picks, len(grouping.units)), strict=True)
    ]
    columns = [*_OVERVIEW, "partial", "traffic", "predicted", "agreement", "labels", "predictions"]
    table = pd.DataFrame(rows, columns=columns).astype({"purity": float, "agreement": float, "error_rate": float})
    table = corpus.without_unused(illustrated(table, [grouping.illustration(*pick) for pick in picks], corpus))
    whole = sum(map(grouping.coverage, newly_covered((p for p in picks if not p.is_partial), len(grouping.units))))
    covered = int(table["new"].sum())
    table.attrs = {
        "cover": covered / len(corpus),
        "whole_cover": whole / len(corpus),
        "partial_cover": (covered - whole) / len(corpus),
    }
    return table


def illustrated(table: pd.DataFrame, illustrations: Sequence[Illustration], corpus: Corpus) -> pd.DataFrame:
    """A table of patterns, with an `example` and the `slot_words` of each."""
    examples = corpus.written(np.array([one.example for one in illustrations], int))
    words = [one.slot_words for one in illustrations]
    return table.assign(example=pd.array(examples, "str"), slot_words=pd.array(words, "str"))


def illustration_of(pattern: Pattern, grouping: TemplateIndex) -> Illustration:
    """That of any pattern that has members."""
    return illustrate(pattern, grouping.matcher.members(pattern), grouping.matcher, grouping.repeats)


def match_table(pattern: Pattern, rows: Ints, grouping: TemplateIndex, corpus: Corpus) -> pd.DataFrame:
    """These rows, which match the pattern, each with the words that its slots captured, in order."""
    texts = corpus.distinct.of_row[rows]
    taken = _taken(pattern, np.unique(texts), grouping)
    slots = {text: [grouping.units.quote(start, end) for start, end, _ in spans] for text, spans in taken.items()}
    table = corpus.without_unused(corpus.table[["id", "text", "label", "prediction"]].iloc[rows])
    return table.assign(slots=pd.Series([slots.get(text, []) for text in texts.tolist()], table.index, object))


def keywords(pattern: Pattern, grouping: TemplateIndex) -> list[str]:
    """The pattern's literal words and lemmas that are content words in most of their uses."""
    units, words = grouping.units, []
    for term in pattern:
        if isinstance(term, Literal | Slot) and term.form in (Form.TEXT, Form.LEMMA):
            for word in term.words if isinstance(term, Literal) else [term.name]:
                places = units.places(term.form, units.numbers.get(word, -1))
                uses = units.is_content[places if term.form == Form.TEXT else units.head[places]]
                words += [word] * bool(2 * uses.sum() > len(uses))
    return words


def why_none(pattern: Pattern, grouping: TemplateIndex) -> str:
    """A remedy for a pattern that matches nothing."""
    opened = (*[GAP] * (pattern[0] != GAP), *pattern, *[GAP] * (pattern[-1] != GAP))
    if inside := grouping.coverage(grouping.matcher.members(opened)):
        return f"A pattern describes a whole query. `{show(opened)}` matches {inside:,}."
    for term in pattern:
        if not len(grouping.matcher.members((GAP, term, GAP))):
            operators = " `|` works only inside ( ), and `?`, `*` and `+` only after them."
            return f"No query has `{term}`." + operators * (str(term) in ("\\|", "+"))
    return "No query has these words and slots in this order."


def marks(pattern: Pattern, rows: Ints, grouping: TemplateIndex, corpus: Corpus) -> list[list[tuple[int, int, str]]]:
    """For each row, the characters of its text that each slot captured."""
    units, texts = grouping.units, corpus.distinct.of_row[rows]
    taken = _taken(pattern, np.unique(texts), grouping)
    return [
        [
            (*carry_span(*units.characters(start, end), units.words.texts[text], written), str(slot))
            for start, end, slot in taken.get(text, [])
        ]
        for text, written in zip(texts.tolist(), corpus.table["text"].iloc[rows], strict=True)
    ]


def slot_words(
    pattern: Pattern, texts: Ints, grouping: TemplateIndex, corpus: Corpus, labels: Cells
) -> list[dict[str, Any]]:
    """Each slot's commonest head words, with the labels of the queries that have them there."""
    units, slots = grouping.units, []
    for capture in _slot_captures(pattern, texts, grouping):
        pairs = pd.DataFrame({"word": units.forms[Form.TEXT][units.head[capture.starts]], "text": capture.texts})
        pairs = pairs.drop_duplicates()
        sizes = np.bincount(pairs["word"], grouping.repeats[pairs["text"]])
        words = []
        for word in np.argsort(-sizes, kind="stable")[: min(SLOT_WORDS, np.count_nonzero(sizes))]:
            rows = corpus.rows_of(pairs["text"].to_numpy()[pairs["word"] == word])
            words.append({"word": units.strings[word], "coverage": len(rows), "labels": labels.count(rows)})
        slots.append({"slot": str(capture.term), "words": words})
    return slots


def traversal_table(
    template: Template, grouping: TemplateIndex, corpus: Corpus, positions: Collection[int]
) -> pd.DataFrame:
    rows, illustrations = [], []
    for moved in traverse(template, grouping, positions):
        before, after = show(moved.before), show(moved.after)
        for middle, coverage in zip(map(show, moved.middles), moved.coverages.tolist(), strict=True):
            neighbour = " ".join(filter(None, (before, middle, after)))
            rows.append((moved.position, moved.direction, moved.score, neighbour, coverage, str(moved.move), middle))
        largest = islice(moved.middles, NEIGHBOURS_SHOWN)
        illustrations += [illustration_of(moved.before + middle + moved.after, grouping) for middle in largest]
        illustrations += [Illustration(text, "") for text in moved.examples[NEIGHBOURS_SHOWN:].tolist()]
    table = pd.DataFrame(rows, columns=["position", "direction", "score", "template", "coverage", "move", "term"])
    return illustrated(table, illustrations, corpus)


def families_table(families: list[Family], grouping: TemplateIndex, corpus: Corpus) -> pd.DataFrame:
    rows, illustrations = [], []
    for pattern, templates in families:
        texts = grouping.matcher.members(pattern)
        rows.append((show(pattern), grouping.coverage(texts), [str(one) for one in templates]))
        illustrations.append(grouping.illustration(pattern, texts))
    return illustrated(pd.DataFrame(rows, columns=["pattern", "coverage", "templates"]), illustrations, corpus)


def forms_table(text: int, grouping: TemplateIndex) -> pd.DataFrame:
    """A row for each unit of a text, with the term that names it in each form that it has."""
    units, lexicon = grouping.units, grouping.matcher.lexicon
    starts = units.first[text] + np.flatnonzero(units.begins[units.first[text] : units.last[text]])
    rows = [
        [position, units.quote(start, units.end[start])]
        + [str(lexicon.position(form, start, units.end[start])) if units.forms[form][start] else "" for form in Form]
        for position, start in enumerate(starts.tolist(), 1)
    ]
    return pd.DataFrame(rows, columns=["position", "unit", *map(str, Form)])


def _slot_captures(pattern: Pattern, texts: Ints, grouping: TemplateIndex) -> list[Capture]:
    return [capture for capture in grouping.matcher.captures(pattern, texts) if isinstance(capture.term, Slot)]


def _taken(pattern: Pattern, texts: Ints, grouping: TemplateIndex) -> dict[int, list[tuple[int, int, Slot]]]:
    """For each text, the places that each slot captured, from left to right."""
    taken: dict[int, list[Any]] = defaultdict(list)
    for term, *arrays in _slot_captures(pattern, texts, grouping):
        for text, start, end in zip(*(array.tolist() for array in arrays), strict=True):
            taken[text].append((start, end, term))
    return {text: sorted(spans) for text, spans in taken.items()}
