"""Splitting delimited text into rows of cells."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import mode

from ls_tempura.corpus.limits import MAX_FILE_BYTES
from ls_tempura.errors import TempuraError

SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"
"""Reads a lone column, which needs no quotes around its commas."""
OPENING_LINES = 1000
"""Enough to hold a title, a header and some rows, even with empty lines between them and line breaks in their cells."""


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, empty or not, with the number of its last line."""
    csv.field_size_limit(MAX_FILE_BYTES)  # one long cell must not stop the reading
    return (_with_stray_quotes if separator in ("\t", NO_SEPARATOR) else _strictly)(iter(lines), separator)


def _strictly(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Strictness keeps an unclosed quote from swallowing the rows after it."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for row in reader:
            yield (line := reader.line_num), row
    except csv.Error as error:
        raise TempuraError(f"The row after line {line} is broken ({error}). Check its quotes.") from error


def _with_stray_quotes(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """A spreadsheet quotes cells, but a log holds whatever was typed. Quotes that would break a row are its text."""
    ahead, number = deque(islice(lines, OPENING_LINES)), 0
    marks = mode([line.count(separator) for line in ahead if separator in line] or [-1])

    def following() -> Iterator[str]:
        """The lines after this one, up to one that is a whole row, as this one is. They stay to be read."""
        for place in chain(range(len(ahead)), iter(lambda: len(ahead), None)):
            if place == len(ahead):
                ahead.extend(islice(lines, 1))
            if place == len(ahead) or (is_whole and ahead[place].count(separator) == marks):
                return
            yield ahead[place]

    while line := ahead.popleft() if ahead else next(lines, ""):
        taken, row = 1, line.rstrip("\r\n").split(separator)
        if '"' in line:
            is_whole = len(row) == marks + 1
            with suppress(TempuraError):
                count, quoted = next(_strictly(chain([line], following()), separator))
                if len(quoted) >= len(row) or not is_whole:
                    taken, row = count, quoted
            for _ in range(taken - 1):
                ahead.popleft()
        yield (number := number + taken), row
