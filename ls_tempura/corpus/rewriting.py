"""A user's delimited file with some labels changed, and everything else as it was."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ls_tempura.corpus.columns import ReadOptions, find_columns
from ls_tempura.corpus.readers import read_table, read_text


class Rewritten:
    def __init__(self, path: Path, options: ReadOptions, fixes: Mapping[str, str]) -> None:
        """`fixes` holds the new label of each id."""
        self._path, self.table = path, read_table(path, options)
        self.places = find_columns(self.table.columns, options)
        numbers = pd.Series(range(1, len(self.table) + 1), self.table.index).astype(str)
        self.ids = self.table.iloc[:, self.places["id"]].str.strip() if "id" in self.places else numbers
        self._changes = self.ids.map(fixes).dropna()
        if len(self._changes):
            column = self.places["label"]
            if "annotator" in self.places:  # a row with no label is a skip, and stays one
                self._changes = self._changes[self.table.iloc[:, column].str.strip() != ""]
            self.table.iloc[self.table.index.get_indexer(self._changes.index), column] = self._changes.to_numpy()

    def content(self) -> bytes:
        """Only the rows that change are written anew. It is UTF-8, with Excel's mark unless the file was plain."""
        text, separator = read_text(self._path), self.table.attrs["separator"]
        lines, written, done = io.StringIO(text, newline="").readlines(), io.StringIO(newline=""), 0
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            as_it_was, done = "".join(lines[done : reader.line_num]), reader.line_num
            if done in self._changes.index:
                row[self.places["label"] : self.places["label"] + 1] = [self._changes[done]]
                anew = io.StringIO(newline="")
                csv.writer(anew, delimiter=separator).writerow(row)
                as_it_was = anew.getvalue().removesuffix("\r\n") + as_it_was[len(as_it_was.rstrip("\r\n")) :]
            written.write(as_it_was)
        return written.getvalue().encode("utf-8" if self._path.read_bytes() == text.encode() else "utf-8-sig")
