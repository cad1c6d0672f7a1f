"""What a file holds beside its table, which no export in another format keeps."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import yaml

from ls_tempura.corpus.encoding import decode
from ls_tempura.corpus.readers import reader_of
from ls_tempura.exports.editors.workbook import has_formulas
from ls_tempura.exports.formats import note_on

_ENTITY_DETAIL = re.compile(r'\]\([^:()]+:|\]\[?\{[^\]\n]*"(?:role|group|value)"\s*:')


def unread(path: Path, contents: Sequence[bytes], table: pd.DataFrame) -> list[str]:
    """A note for each kind of thing that reading a file, or those of a folder, left out of its table."""
    reader, attrs = reader_of(path), table.attrs
    is_workbook = reader == ".xlsx"
    return [
        "Left out the rows above the header." * bool(attrs.get("title_rows")),
        note_on("Left out the sheets", attrs.get("other_sheets", ())),
        "Left out the workbook's formatting, and any comments, charts and macros." * is_workbook,
        "Formulas became their last results." * (is_workbook and any(map(has_formulas, contents))),
        note_on("Left out the keys beside the list of rows:", attrs.get("other_keys", ())),
        "Left out the schema and its metadata." * (reader == ".parquet"),
        note_on(
            "Left out Rasa's",
            dict.fromkeys(one for content in contents if reader == ".yml" for one in _rasa_extras(decode(content))),
        ),
    ]


def _rasa_extras(text: str) -> Iterator[str]:
    document = yaml.load(text, yaml.BaseLoader)
    yield from (f"`{key}`" for key in document if key not in ("version", "nlu"))
    for item in (item for item in document["nlu"] if isinstance(item, dict)):
        listed = [one for one in item.get("examples", ()) if isinstance(one, dict)]
        yield from (f"`{key}`" for one in (item, *listed) for key in one if key not in ("intent", "examples", "text"))
    if _ENTITY_DETAIL.search(text):
        yield "entity roles, groups and values"
    if re.search(r"(?m)^\s*#|^[ -]*\w+:[^\n]* #", text):
        yield "comments"
