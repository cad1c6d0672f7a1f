"""A user's file with some cells changed, and everything else as it was."""

import io
from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from ls_tempura.corpus.encoding import decode, encode_like
from ls_tempura.corpus.readers import naming, reader_of
from ls_tempura.corpus.splitting import NO_SEPARATOR
from ls_tempura.exports.editors import Changes, delimited, intents, json_text, parquet, rasa, workbook

_TEXT_EDITORS: dict[str, Callable[[str, pd.DataFrame, Changes], str]] = {
    ".csv": delimited.edit,
    ".txt": delimited.edit,
    ".json": intents.edit,
    ".jsonl": intents.edit,
    ".yml": rasa.edit,
}
_BINARY_EDITORS: dict[str, Callable[[bytes, pd.DataFrame, Changes], bytes]] = {
    ".xlsx": workbook.edit,
    ".parquet": parquet.edit,
}


def with_label_column(path: Path, content: bytes, table: pd.DataFrame) -> bytes | None:
    """The content of a file with an empty column named label, or None if no editor can add one to it."""
    if table.attrs.get("separator", NO_SEPARATOR) != NO_SEPARATOR and table.attrs["header_line"]:
        return encode_like(delimited.with_column(decode(content), table, "label"), content)
    if "lists" in table.attrs and (text := json_text.with_key(decode(content), table, "label")):
        return encode_like(text, content)
    return None


def rewrite(path: Path, content: bytes, table: pd.DataFrame, changes: Changes) -> bytes:
    """The content of a file, which reads as `table`, with new values in some cells."""
    if not changes:
        return content
    with naming(path):
        if (reader := reader_of(path)) in _BINARY_EDITORS:
            return _BINARY_EDITORS[reader](content, table, changes)
        return encode_like(_TEXT_EDITORS[reader](decode(content), table, changes), content)


def rewrite_folder(
    folder: Path, contents: dict[Path, bytes], table: pd.DataFrame, changes: Changes
) -> list[tuple[Path, bytes]]:
    """The writes that move examples between Rasa files. In this order, each example is always in at least one."""
    if not changes:
        return []
    files, before = list(contents), list(map(decode, contents.values()))
    with naming(folder):
        copied, moved = rasa.move(before, table, changes)
        changed = [at for at in range(len(files)) if before[at] != moved[at]]
        # The last file to gain examples can lose its own in the same write.
        last = max((at for at in changed if before[at] != copied[at]), default=0)
        steps = [(at, copied[at]) for at in changed if at < last and before[at] != copied[at]]
        steps += [(at, moved[at]) for at in sorted(changed, key=lambda at: at != last) if (at, moved[at]) not in steps]
        return [(files[at], encode_like(text, contents[files[at]])) for at, text in steps]


def zipped(folder: Path, contents: dict[Path, bytes]) -> bytes:
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for file, content in contents.items():
            archive.writestr(file.relative_to(folder).as_posix(), content)
    return packed.getvalue()
