"""How large a file may be, and which queries are skipped."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from ls_tempura.errors import TempuraError

MAX_FILE_BYTES = 2**30
LOG_LINES = 2**20
"""A file with more lines, which is more than a spreadsheet holds, may be read as a log. Then it can have any size."""
MAX_TEXT_LENGTH = 50_000
PART_ROWS = 50_000

T = TypeVar("T")


def in_parts(rows: Iterator[T]) -> Iterator[Iterator[T]]:
    """Split rows into parts. Each must be used up before the next, and there is always at least one."""
    yield islice(rows, PART_ROWS)
    for row in rows:
        yield chain([row], islice(rows, PART_ROWS - 1))


def check_size(size: int, what: str) -> None:
    if size > MAX_FILE_BYTES:
        raise TempuraError(
            f"{what} has {size / 2**20:,.0f} MiB, over the limit of {MAX_FILE_BYTES // 2**20:,}. "
            "Split it, or leave out the columns that are not needed. A log with no ids or labels can have any size."
        )


def why_skipped(text: str) -> str:
    """The reason that a text is not a query. It is empty if the text is one."""
    if len(text) > MAX_TEXT_LENGTH:
        return f"its text is over {MAX_TEXT_LENGTH:,} characters"
    return "" if text.strip() else "it has no text"


def skip_notes(skipped: Iterable[tuple[str, str]]) -> list[str]:
    """A sentence for each reason, with every id."""
    ids: dict[str, list[str]] = {}
    for id, reason in skipped:
        ids.setdefault(reason, []).append(id)
    return [f"Skipped ({reason}): {', '.join(ids[reason])}." for reason in ids]
