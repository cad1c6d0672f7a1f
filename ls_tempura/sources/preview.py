"""A first look at a file, for choosing its columns: its first rows, and what the chosen options make of it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import OUR_PREFIX, ReadOptions
from ls_tempura.corpus.guessing import locate
from ls_tempura.corpus.readers import read_table
from ls_tempura.errors import TempuraError
from ls_tempura.sources.reader import read_file
from ls_tempura.studio.export import choices_in, is_export

ROWS = 5
_CELL_LENGTH = 200


@dataclass
class Preview:
    options: dict[str, str]
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    """The controls that were answered, in an export of Label Studio."""
    found: dict[str, str] = field(default_factory=dict)
    """The column or control that has each role."""
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""
    """Why it cannot be read with these options."""


def preview(path: Path, options: ReadOptions) -> Preview:
    shown = Preview(asdict(options))
    try:
        table = _table(path, options)
        cells, shown.controls = choices_in(table) if (is_tasks := is_export(table)) else (table, [])
        cells = cells.loc[:, [bool(name) and not str(name).startswith(OUR_PREFIX) for name in cells]]
        shown.columns = list(map(str, cells.columns))
        shown.rows = [[as_text(cell)[:_CELL_LENGTH] for cell in row] for row in cells.head(ROWS).to_numpy(object)]
        content = read_file(path, options)
    except TempuraError as error:
        shown.error = str(error).replace(str(path), path.name)
        return shown
    places = {} if is_tasks else locate(table, options)
    shown.found = {role: str(table.columns[place]) for role, place in places.items()} | {"label": content.label_column}
    labels = content.corpus.table["label"]
    shown.counts = {"queries": len(labels), "labelled": int((labels != "").sum()), "labels": len(content.labels)}
    shown.notes = list(content.corpus.notes)
    return shown


def _table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """If a chosen column keeps the file from being read, its columns are still offered."""
    try:
        return read_table(path, options)
    except TempuraError:
        return read_table(path, ReadOptions())
