"""Corrected data in other programs' formats, with a note on whatever a format cannot hold."""

import io
import json
import re
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

import pandas as pd
import yaml

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.rasa import with_markup
from ls_tempura.corpus.records import loads
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.writers import FORMULA, to_csv, to_json_lines

LISTED = 10
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPED_IN_XLSX = re.compile(r"\r|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL, _LARGEST_EXACT = 32_767, 10**15
_RASA_ENTITY = r"\[[^\]]+\](?:\(|\{|\[)"
_LINE_BREAK = r"\s*[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]\s*"


class Export(NamedTuple):
    content: bytes
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, *notes: str) -> "Export":
        return cls(text.encode(errors="replace"), tuple(filter(None, notes)))


def exact_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A user's rows as JSON values, with every digit, which pandas' own JSON does not keep."""

    def plain(value: Any) -> str | None:
        return None if pd.isna(value) else value.isoformat() if isinstance(value, date) else as_text(value)

    rows = [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy(object).tolist()]
    return list(loads(json.dumps(rows, default=plain)))


def as_json_lines(table: pd.DataFrame) -> Export:
    return Export.of(to_json_lines(exact_records(table)))


def as_csv(table: pd.DataFrame, separator: str = ",") -> Export:
    """Safe to open in a spreadsheet."""
    safe = to_csv(table, separator)
    changed = table.map(lambda cell: isinstance(cell, str) and bool(FORMULA.match(cell))).any(axis=1)
    return Export.of(safe, note_on("An apostrophe keeps a cell from running as a formula in rows", _numbers(changed)))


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
        escaped = _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        made = WriteOnlyCell(sheet, NOT_XML.sub(" ", escaped)[:_LONGEST_CELL])
        made.data_type = "s"
        if made.value != escaped:
            changed.add(number)
        return made

    for number, row in enumerate([list(table), *(record.values() for record in exact_records(table))]):
        sheet.append([cell(value, number) for value in row])
    book.save(file)
    cause = f"Control characters became spaces, or a cell was cut at {_LONGEST_CELL:,} characters, in rows"
    return Export(file.getvalue(), tuple(filter(None, [note_on(cause, sorted(changed))])))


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


def _where(ids: pd.Series, texts: pd.Series, pattern: str) -> list[str]:
    return [id for id, text in zip(ids[texts.index], texts, strict=True) if re.search(pattern, text)]


def _numbers(chosen: pd.Series) -> list[int]:
    return [number for number, is_chosen in enumerate(chosen, 1) if is_chosen]


def note_on(cause: str, which: Iterable[object]) -> str:
    names = [str(name) for name in which]
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return f"{cause} {', '.join(names[:LISTED])}{more}." if names else ""
