"""A user's file with some cells changed, and everything else as it was."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.encoding import decode, encode_like
from ls_tempura.corpus.grids import NO_SEPARATOR
from ls_tempura.corpus.readers import naming, reader_of
from ls_tempura.exports.editors import Changes, delimited, json_text, parquet, rasa, workbook

_TEXT_EDITORS: dict[str, Callable[[str, pd.DataFrame, Changes], str]] = {
    ".csv": delimited.edit,
    ".txt": delimited.edit,
    ".json": json_text.edit,
    ".jsonl": json_text.edit,
    ".yml": rasa.edit,
}
_BINARY_EDITORS: dict[str, Callable[[bytes, pd.DataFrame, Changes], bytes]] = {
    ".xlsx": workbook.edit,
    ".parquet": parquet.edit,
}


def with_label_column(path: Path, content: bytes, table: pd.DataFrame) -> bytes | None:
    """The content of a file with an empty column named label, or None if no editor can add one to it."""
    if table.attrs.get("separator", NO_SEPARATOR) != NO_SEPARATOR:
        return encode_like(delimited.with_column(decode(content), table, "label"), content)
    if reader_of(path) in (".json", ".jsonl") and (text := json_text.with_key(decode(content), table, "label")):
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
