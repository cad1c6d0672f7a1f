"""How large a file may be, and which queries are skipped."""

from collections.abc import Iterable

from ls_tempura.errors import TempuraError

MAX_FILE_BYTES = 2**30
MAX_TEXT_LENGTH = 50_000


def check_size(size: int, what: str) -> None:
    if size > MAX_FILE_BYTES:
        raise TempuraError(
            f"{what} has {size / 2**20:,.0f} MiB, over the limit of {MAX_FILE_BYTES // 2**20:,}. "
            "Split it, or leave out the columns that are not needed."
        )


def why_skipped(text: str) -> str:
    """What keeps a text from being a query, if anything does."""
    if len(text) > MAX_TEXT_LENGTH:
        return f"its text is over {MAX_TEXT_LENGTH:,} characters"
    return "" if text.strip() else "it has no text"


def skip_notes(skipped: Iterable[tuple[str, str]]) -> list[str]:
    """A sentence for each reason, with every id."""
    ids: dict[str, list[str]] = {}
    for id, reason in skipped:
        ids.setdefault(reason, []).append(id)
    return [f"Skipped ({reason}): {', '.join(ids[reason])}." for reason in ids]
