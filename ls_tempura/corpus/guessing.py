"""Telling from its cells what a column holds, for a table with no header and for the advice in an error."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.corpus.cells import LABEL_SEP, are_lists, as_labels, as_text, is_number, is_scores, tags_words
from ls_tempura.corpus.columns import OUR_PREFIX, USUAL_NAMES, MissingColumnError, ReadOptions, find_columns, plain_name
from ls_tempura.corpus.limits import why_skipped
from ls_tempura.errors import TempuraError

_SAMPLE_ROWS = 1000
_LISTED_COLUMNS = 20
RESPONSES = re.compile(r"r[eé]s?p(?:ons|uest|ost)|answer|antwort|repl(?:y|ies)|output|\bbot\b", re.IGNORECASE)
_OF_LABELS = re.compile(r"label|intent|categor|class|topic|tag|type|sentiment|target|accept", re.IGNORECASE)
_ABOUT_LABELS = re.compile(r"suggest|predict|user|status|score|match", re.IGNORECASE)
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{2}")
"""About a word of Thai, Japanese or Chinese."""


def word_count(text: str) -> int:
    return sum(any(map(str.isalpha, word)) for word in text.split()) + len(_UNSPACED.findall(text))


def wordiness(cells: Sequence[Any]) -> float:
    """The words that a column adds with each row, which is most for its queries. A list counts as its items."""
    items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
    texts = {item for item in items if isinstance(item, str) and not why_skipped(item)}
    return sum(map(word_count, texts)) / max(len(cells), 1)


def is_categorical(cells: Sequence[Any]) -> bool:
    """Whether a column has several short values, which repeat."""
    values = [value for cell in cells for label in as_labels(cell) for value in label.split(LABEL_SEP) if value]
    return 1 < len(set(values)) <= 0.8 * len(values) and max(map(len, values)) <= 100


def locate(table: pd.DataFrame, options: ReadOptions) -> dict[str, int]:
    """Like `find_columns`, but slots' tags give way to another label column, and an error shows how to name one."""
    try:
        found = find_columns(table.columns, options)
        if "label" in found and tags_words(table.iloc[:, found["label"]]) and not options.label_column:
            others = ["" if place == found["label"] else name for place, name in enumerate(table.columns)]
            return found | find_columns(others, options)
        return found
    except MissingColumnError as error:
        raise TempuraError(f"{error} {advice(table, options, error.role)}") from error


def advice(table: pd.DataFrame, options: ReadOptions, role: str) -> str:
    """Each column with a sample value, and the options that would read the likeliest one for a role."""
    columns = _sampled(table)
    shown = ", ".join([f"{name[:40]!r} ({_sample(columns[name])})" for name in columns][:_LISTED_COLUMNS])
    return f"The columns are {shown or 'unnamed'}. {_remedy(table, columns, options, role)}"


def doubts(table: pd.DataFrame, name: str, options: ReadOptions) -> list[str]:
    """A note if the texts may be the prompts to which people wrote their queries, as in HWU64, or a bot's replies."""
    if options.text_column or plain_name(name) not in ("question", "message"):
        return []
    columns = _sampled(table)
    distinct = {other: len(set(map(as_text, cells))) for other, cells in columns.items() if wordiness(cells) > 1}
    asked = len(set(map(as_text, columns[name])))
    others = ", ".join(repr(other) for other, count in distinct.items() if count > 2 * asked)
    note = f"The texts in {name!r} repeat, like prompts or replies. If the queries are in {others}, give --text-column."
    return [note] * bool(others)


def _sampled(table: pd.DataFrame) -> dict[str, list[Any]]:
    """The cells of each of the user's columns, in rows from all over the table."""
    rows = table.iloc[np.unique(np.linspace(0, len(table) - 1, min(len(table), _SAMPLE_ROWS)).astype(int))]
    named = ((str(name), rows.iloc[:, place].tolist()) for place, name in enumerate(table.columns))
    return {name: cells for name, cells in named if name.strip() and not name.startswith(OUR_PREFIX)}


def _remedy(table: pd.DataFrame, columns: dict[str, list[Any]], options: ReadOptions, role: str) -> str:
    if role == "text":
        if not (text := _likely_text(columns)):
            return "None holds queries. Save them as a table, with the columns text and label."
        is_written = isinstance(columns[text][0], str)
        if are_lists(columns[text]) and (is_written or RESPONSES.search(text) or not _first_of_strings(columns)):
            return f"{text!r} holds lists. Save the queries as a table, with a row for each in the column text."
        has_label = any(options.fits("label", name) for name in columns)
        label = "" if has_label else _likely_label(columns, [text])
        if not has_label and isinstance(columns[text][0], list):  # an intent with its examples, whose name is its own
            label = _first_of_strings(columns)
        named = shlex.join(["--text-column", text, *["--label-column", label] * bool(label)])
        may_be_data = table.attrs.get("header_line") == 1 and not any(map(_has_other_role, columns))
        return f"Name the right one, as in `{named}`." + " If those names are data, add a header." * may_be_data
    if role != "label":
        return f"Name one with --{role}-column."
    taken, unnamed = [], replace(options, label_column="")
    with suppress(TempuraError):
        taken = [str(table.columns[place]) for place in find_columns(table.columns, unnamed).values()]
    usual = [name for name in taken if ReadOptions().fits("label", name) and is_categorical(columns[name])]
    if label := next(iter(usual), "") or _likely_label(columns, taken):
        return f"If one holds the labels, name it, as in `{shlex.join(['--label-column', label])}`."
    if scores := next((name for name, cells in columns.items() if any(map(is_scores, cells))), ""):
        return f"{scores!r} has a score for each label. Put the name of the right one in a column named label."
    return "Name the labels' column with --label-column, or give labels with `ls-tempura inbox` and `ls-tempura label`."


def _first_of_strings(columns: dict[str, list[Any]]) -> str:
    return next((name for name, cells in columns.items() if isinstance(cells[0], str)), "")


def _has_other_role(name: str) -> bool:
    return any(ReadOptions().fits(role, name) for role in USUAL_NAMES if role != "text")


def _likely_text(columns: dict[str, list[Any]]) -> str:
    """The wordiest column that the bot did not write. Among lists it is the first, since responses follow examples."""
    free = (name for name in columns if not _has_other_role(name))
    words = {name: count for name in free if (count := wordiness(columns[name]))}
    prose = [name for name in words if words[name] > 1 and not RESPONSES.search(name)]
    lists = (name for name in prose if isinstance(columns[name][0], list))
    return next(lists, "") or max(prose or words, key=words.__getitem__, default="")


def _likely_label(columns: dict[str, list[Any]], taken: Collection[str]) -> str:
    def rank(name: str) -> tuple[bool, bool, bool]:
        return not _ABOUT_LABELS.search(name), bool(_OF_LABELS.search(name)), not any(map(is_number, columns[name]))

    free = (name for name, cells in columns.items() if name not in taken and not any(map(is_scores, cells)))
    is_report = any(ReadOptions().fits("frequency", name) for name in columns)  # whose other columns are figures too
    likely = (name for name in free if is_categorical(columns[name]) and (any(rank(name)[1:]) or not is_report))
    return max(likely, key=rank, default="")


def _sample(cells: list[Any]) -> str:
    text = " ".join(next(filter(None, map(as_text, cells)), "empty").split())
    return text if len(text) <= 30 else f"{text[:29]}…"
