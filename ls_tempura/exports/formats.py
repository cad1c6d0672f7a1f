"""Corrected data in other programs' formats, with a note on whatever a format cannot hold."""

import io
import json
import re
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd
import yaml

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.limits import skip_notes
from ls_tempura.corpus.rasa import with_markup
from ls_tempura.corpus.records import loads
from ls_tempura.corpus.table import Corpus, Span
from ls_tempura.corpus.writers import FORMULA, to_csv, to_json_lines
from ls_tempura.exports.editors.workbook import escaped

LISTED = 10
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_JSON_TYPES = str | int | float | list | dict
_CHOICES = {"from_name": "label", "to_name": "text", "type": "choices"}
_LONGEST_CELL, _LARGEST_EXACT = 32_767, 10**15
_RASA_ENTITY = r"\[[^\]]+\](?:\(|\{|\[)"
_LINE_BREAK = r"\s*[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]\s*"


class Export(NamedTuple):
    """The content of a file, and the sentences that tell its user what it does and does not hold."""

    content: bytes
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, *notes: str) -> "Export":
        return cls(text.encode(errors="replace"), tuple(filter(None, notes)))

    def after(self, *notes: str) -> "Export":
        """The same, with those of these notes that are not empty in front of its own."""
        return Export(self.content, (*filter(None, notes), *self.notes))


def exact_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A user's rows as JSON values, with every digit, which pandas' own JSON does not keep."""

    def plain(value: Any) -> str | None:
        return None if pd.isna(value) else value.isoformat() if isinstance(value, date) else as_text(value)

    rows = [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy(object).tolist()]
    return list(loads(json.dumps(rows, default=plain)))


def as_json_lines(table: pd.DataFrame) -> Export:
    return Export.of(to_json_lines(exact_records(table)), _note_on_types(table, _JSON_TYPES))


def as_json(tasks: list[dict[str, Any]], *notes: str) -> Export:
    return Export.of(json.dumps(tasks, ensure_ascii=False, indent=1) + "\n", *notes)


def as_tasks(corpus: Corpus, data: pd.DataFrame) -> Export:
    """Label Studio's tasks. `data` has the table's other columns, indexed by id, with a row for each annotator."""
    rows = data.groupby(level=0, sort=False)
    varying = [name for name in data if data.index.has_duplicates and rows[str(name)].agg(_differ).any()]
    data = data.drop(columns=varying).rename(columns={"text": "text_data"})
    others = dict(zip(data.index, exact_records(data), strict=True))
    tasks = [
        {
            "data": others[id] | {"text": text},
            "annotations": [{"result": [_CHOICES | {"value": {"choices": corpus.split(label)}}]}] if label else [],
        }
        for id, text, label in corpus.table[["id", "text", "label"]].to_numpy()
    ]
    dropped = note_on("Left out the columns that differ between a query's rows:", varying)
    return as_json(
        tasks, note_on_votes(corpus), dropped, _note_on_types(data, _JSON_TYPES), *skip_notes(corpus.skipped)
    )


def as_csv(table: pd.DataFrame, separator: str = ",") -> Export:
    """CSV that is safe to open in a spreadsheet."""
    safe = to_csv(table, separator)
    changed = table.map(lambda cell: isinstance(cell, str) and bool(FORMULA.match(cell))).any(axis=1)
    guarded = note_on("An apostrophe keeps a cell from running as a formula in rows", _numbers(changed))
    return Export.of(safe, guarded, _note_on_types(table, str | int | float | date))


def as_xlsx(table: pd.DataFrame) -> Export:
    """Text stays text: no cell becomes a formula, a number or a date."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, file, changed = Workbook(write_only=True), io.BytesIO(), set[int]()
    sheet = book.create_sheet("queries")

    def cell(value: Any, number: int) -> Any:
        if not (isinstance(value, str | dict | list) or (isinstance(value, int) and abs(value) >= _LARGEST_EXACT)):
            return value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        made = WriteOnlyCell(sheet, (stored := escaped(text))[:_LONGEST_CELL])
        made.data_type = "s"
        if made.value != stored:
            changed.add(number)
        return made

    for number, row in enumerate([list(table), *(record.values() for record in exact_records(table))]):
        sheet.append([cell(value, number) for value in row])
    book.save(file)
    cut = note_on(f"A cell was cut at {_LONGEST_CELL:,} characters in rows", sorted(changed))
    return Export(file.getvalue()).after(cut, _note_on_types(table, str | int | float))


def as_rasa(corpus: Corpus) -> Export:
    """Rasa's NLU training data, in which "+" joins a query's intents."""
    ids, labelled = corpus.table["id"], corpus.table["label"] != ""
    texts, labels = corpus.table["text"][labelled], corpus.table["label"][labelled]
    marked = pd.Series(map(with_markup, texts, corpus.table["spans"][labelled]), texts.index, "str")
    examples = "- " + marked.map(lambda text: re.sub(_LINE_BREAK, " ", text).strip()) + "\n"
    intents = examples.groupby(labels.map(lambda cell: "+".join(corpus.split(cell)))).agg("".join)
    nlu = [{"intent": intent, "examples": _Block(block)} for intent, block in intents.items()]
    names = sorted({name for cell in labels for name in corpus.split(cell)})
    return Export.of(
        yaml.dump({"version": "3.1", "nlu": nlu}, Dumper=_RasaDumper, allow_unicode=True, sort_keys=False),
        note_on("Left out for having no label or no text: ids", [*ids[~labelled], *dict(corpus.skipped)]),
        note_on_votes(corpus),
        note_on("Left out spans that overlap another in ids", ids[corpus.table["spans"].map(_overlap)]),
        note_on("Line breaks became spaces in ids", _where(ids, texts, _LINE_BREAK)),
        note_on("Rasa will read [brackets](like these) as an entity in ids", _where(ids, texts, _RASA_ENTITY)),
        note_on("Rasa will read a / as a retrieval intent in", [name for name in names if "/" in name]),
        note_on("Rasa will read a + as joining two intents in", [name for name in names if "+" in name]),
    )


class _Block(str):
    """Written as a literal block, as Rasa's own files are."""


class _RasaDumper(yaml.SafeDumper):
    pass


_RasaDumper.add_representer(_Block, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|"))


def note_on_votes(corpus: Corpus) -> str:
    """Names the queries whose annotators' labels become one, and those that a tie leaves with none."""
    table = corpus.table[corpus.table["votes"].map(len) > 1]
    tied = note_on("A tie between annotators left no label in ids", table["id"][table["label"] == ""])
    merged = note_on("Several annotators' labels became their majority's in ids", table["id"][table["label"] != ""])
    return f"{tied} {merged}".strip()


def _note_on_types(table: pd.DataFrame, held: Any) -> str:
    """Names the columns that have a value of a type that the format does not have."""
    types = {name: set(map(type, table[name].dropna().tolist())) for name in table}
    changed = (name for name in types if not all(issubclass(one, held) for one in types[name]))
    return note_on("Values that this format has no type for became text in the columns", changed)


def _differ(cells: pd.Series) -> bool:
    return len(set(map(repr, cells))) > 1


def _overlap(spans: Iterable[Span]) -> bool:
    return any(one.end > other.start for one, other in pairwise(sorted(spans)))


def _where(ids: pd.Series, texts: pd.Series, pattern: str) -> list[str]:
    return [id for id, text in zip(ids[texts.index], texts, strict=True) if re.search(pattern, text)]


def _numbers(chosen: pd.Series) -> list[int]:
    return [number for number, is_chosen in enumerate(chosen, 1) if is_chosen]


def note_on(cause: str, which: Iterable[object]) -> str:
    """A sentence that ends in the first few of some names. It is empty if there are none."""
    names = [str(name) for name in which]
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return f"{cause} {', '.join(names[:LISTED])}{more}." if names else ""
