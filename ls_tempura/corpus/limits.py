"""How large a file may be, and which queries are skipped."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from ls_tempura.errors import TempuraError

MAX_FILE_BYTES = 2**30
LOG_LINES = 2**20
"""A file with more lines, which is more than a spreadsheet holds, may be read as a log. Then it can have any size."""
MAX_TEXT_LENGTH = 50_000
PART_ROWS = 50_000
ONLY_A_LINK = "its text is only a link or a path"

_FILE_ENDING = r"\.(?:txt|html?|json|csv|pdf|docx?|wav|mp[34]|flac|ogg|m4a|webm|jpe?g|png|gif|tiff?)"
_LINK = re.compile(
    rf"""[a-z][a-z\d+-]*://\S+ | data:\w+/\S+             # an address
       | (?:\.{{0,2}}|~)/[\w.~-]+/\S* | [a-z]:\\\S+         # a path; but "/start" is a bot's command
       | (?:/data/|s3://|gs://|[a-z]:\\).*{_FILE_ENDING}    # one with spaces
       | (?=\S*[/\\_\d])\S+{_FILE_ENDING}                   # a file's name; but people do search for "robots.txt"
    """,
    re.IGNORECASE | re.VERBOSE,
)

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
    if not (text := text.strip()):
        return "it has no text"
    return ONLY_A_LINK if ("/" in text or "\\" in text or "." in text[-5:-1]) and _LINK.fullmatch(text) else ""


def skip_notes(skipped: Iterable[tuple[str, str]]) -> list[str]:
    """A sentence for each reason, with every id."""
    ids: dict[str, list[str]] = {}
    for id, reason in skipped:
        ids.setdefault(reason, []).append(id)
    return [f"Skipped ({reason}): {', '.join(ids[reason])}." for reason in ids]
