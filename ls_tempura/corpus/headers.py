"""Finding a table's header among its first rows: below any title, and never in a row of data."""

from collections.abc import Sequence
from statistics import multimode
from typing import Any, NamedTuple

from ls_tempura.corpus.cells import as_text, is_number
from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions
from ls_tempura.corpus.guessing import is_categorical, word_count, wordiness

ROWS_ABOVE_HEADER = 30
OPENING_ROWS = 200
"""Enough to hold those rows, and to show what each column holds."""

Row = tuple[int, list[Any]]
"""The line on which a row ends, and its cells."""


class Header(NamedTuple):
    names: list[Any]
    line: int = 0
    """0 if the table has no header, and its columns are named by what they hold."""
    title_rows: int = 0
    roles: int = 0
    """How many roles it names, if the text is one of them."""
    share_split: float = 0
    """The share of rows that have several cells."""


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    if not rows:
        return Header([])
    cells = [list(map(as_text, row)) for _, row in rows]
    widths = [max((place for place, cell in enumerate(row, 1) if cell), default=0) for row in cells]
    # A title lies above the table, and is much narrower.
    width = max(multimode(widths[len(widths) // 2 :]))
    top = cells[: ROWS_ABOVE_HEADER + 1]
    first = next((at for at, row in enumerate(top) if 2 * widths[at] > width and not _is_comment(row)), 0)
    usual = max(multimode(len(row) for row in cells[first:]))

    def share_split(start: int) -> float:
        """The narrow rows above `start` are excused, unless they are most of the file."""
        counted = cells[start:] if 2 * start < len(cells) else cells
        return sum(len(row) > 1 for row in counted) / len(counted) if max(widths) > 1 else 0

    def can_head(number: int, roles: int) -> bool:
        """A usual name, such as "question", may as well be a label or a query. So the fewer, the more it takes."""
        above = [row for row, own in zip(cells[:number], widths, strict=False) if own >= widths[number]]
        is_set_off = number > 0 and rows[number][0] - rows[number - 1][0] > 1
        if roles != 1:
            return roles > 2 or (roles == 2 and (is_set_off or len(above) < 3))
        is_clear = (is_set_off and number <= 5) or all(row[0].startswith("#") for row in above)
        is_title = _is_comment(cells[number]) and number > 0
        return is_clear and not is_title and not _is_a_label(cells[number], cells[number + 1 :], options)

    ranked = [(roles, -number) for number, row in enumerate(top) if can_head(number, roles := _roles(row, options))]
    roles, number = (max(ranked)[0], -max(ranked)[1]) if ranked else (0, first)
    if ranked or not _is_data(cells[first], cells[first + 1 :], options):
        return Header(rows[number][1], rows[number][0], number, roles, share_split(number))
    # With no header, a narrow row may be a query that has no label. Only a comment or an empty line marks a title.
    ends = (n + 1 for n in range(first) if rows[n + 1][0] - rows[n][0] > 1 or cells[n][0].startswith(("#", "sep=")))
    titles = max(ends, default=0)
    return Header(_names_for(cells[titles:], usual), title_rows=titles, share_split=share_split(first))


def _is_comment(row: list[str]) -> bool:
    """Whether a row is one of the comments that open an export of Google Analytics."""
    return row[0].startswith("# ") or row == ["#"]


def _roles(row: list[str], options: ReadOptions) -> int:
    roles = {role for role in USUAL_NAMES for cell in row if cell and options.fits(role, cell)}
    return len(roles) * ("text" in roles)


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[row[place] for row in rows if place < len(row) and row[place]] for place in range(width)]


def _is_a_label(row: list[str], below: list[list[str]], options: ReadOptions) -> bool:
    """Whether the cell that seems to name the text is a label, with its query beside it."""
    columns = list(zip(row, _columns([other for other in below if other != row], len(row)), strict=True))
    name, values = next((cell, values) for cell, values in columns if options.fits("text", cell))
    query, queries = max(columns, key=lambda column: wordiness(column[1]))
    is_one_word_each = all(word_count(value) <= 1 for value in values)
    is_like_them = name in values or (word_count(query) > 2 and is_one_word_each and not options.text_column)
    return queries is not values and is_like_them


def _is_data(row: list[str], others: list[list[str]], options: ReadOptions) -> bool:
    """Whether a row is like the others: it repeats one of their values, or has a number or a sentence as they do."""
    columns = list(zip(row, _columns([other for other in others if other != row], len(row)), strict=True))
    text = max(columns, key=lambda column: wordiness(column[1]))[0]
    if not word_count(text):  # such as the numbers with which pandas heads unnamed columns
        return False
    if any(cell in values for cell, values in columns) or (_roles(row, options) and _is_a_label(row, others, options)):
        return True
    if any(options.fits(role, cell) for role in USUAL_NAMES if role != "text" for cell in row):
        return False
    if sum(bool(word_count(cell) and values) and all(map(is_number, values)) for cell, values in columns) > 1:
        return False  # words above columns of figures
    has_number = any(is_number(cell) and all(map(is_number, values)) for cell, values in columns)
    return has_number or word_count(text) > (2 if len(row) == 1 else 3) or text.endswith(("?", ".", "!"))


def _names_for(rows: list[list[str]], width: int) -> list[str]:
    """The names "column1" and so on, but "text" and "label" where only one column can be that."""
    columns, names = _columns(rows, width), [f"column{number}" for number in range(1, width + 1)]
    words = [wordiness(values) for values in columns]
    if len(texts := [place for place in range(width) if 2 * words[place] > max(words)]) == 1:
        names[texts[0]] = "text"
        labels = [place for place in range(width) if place != texts[0] and is_categorical(columns[place])]
        if len(labels) == 1 and not any(map(is_number, columns[labels[0]])):
            names[labels[0]] = "label"
    return names
