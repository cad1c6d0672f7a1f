"""A user's table with some labels changed, and everything else as it was."""

import csv
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ls_tempura.corpus.cells import LABEL_SEP, as_labels, nested
from ls_tempura.corpus.columns import ReadOptions, find_columns
from ls_tempura.corpus.frames import row_ids
from ls_tempura.corpus.readers import read_table, read_text


class Rewritten:
    def __init__(self, path: Path, options: ReadOptions, fixes: Mapping[str, str]) -> None:
        """`fixes` holds the new label of each id."""
        self._path, self.table = path, read_table(path, options)
        self.places = find_columns(self.table.columns, options)
        self.ids = row_ids(self.table, options).set_axis(self.table.index)
        self._changes: dict[int, Any] = {}
        for row, (line, id) in enumerate(zip(self.table.index, self.ids, strict=True)):
            if id in fixes:
                cell = self.table.iat[row, self.places["label"]]
                if any(as_labels(cell)) or "annotator" not in self.places:  # an annotator's skip stays one
                    self._changes[line] = _written_like(cell, fixes[id], options.label_sep or LABEL_SEP)
                    self.table.iat[row, self.places["label"]] = self._changes[line]

    def content(self) -> bytes:
        """A delimited file, with only the changed rows written anew: UTF-8, with Excel's mark unless it was plain."""
        text, separator = read_text(self._path), self.table.attrs["separator"]
        lines, written, done = io.StringIO(text, newline="").readlines(), io.StringIO(newline=""), 0
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            as_it_was, done = "".join(lines[done : reader.line_num]), reader.line_num
            if done in self._changes:
                row[self.places["label"] : self.places["label"] + 1] = [self._changes[done]]
                anew = io.StringIO(newline="")
                csv.writer(anew, delimiter=separator).writerow(row)
                as_it_was = anew.getvalue().removesuffix("\r\n") + as_it_was[len(as_it_was.rstrip("\r\n")) :]
            written.write(as_it_was)
        return written.getvalue().encode("utf-8" if self._path.read_bytes() == text.encode() else "utf-8-sig")


def _written_like(cell: Any, label: str, label_sep: str) -> Any:
    """A label in the form of the cell that it replaces: a list, a number or text."""
    if isinstance(listed := nested(cell), list):
        labels = [_written_like(next(iter(listed), ""), one, label_sep) for one in label.split(label_sep)]
        return labels if listed is cell else json.dumps(labels, ensure_ascii=False)
    return int(label) if type(cell) is int and label.removeprefix("-").isdecimal() else label
