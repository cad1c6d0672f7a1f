"""Corrected data in other programs' formats, with a note on whatever a format cannot hold."""

import io
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
import yaml

from ls_tempura.corpus.rasa import with_markup
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.writers import FORMULA, to_csv, to_records

LISTED = 10
_NOT_IN_XLSX = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONGEST_CELL = 32_767
_RASA_ENTITY = r"\[[^\]]+\](?:\(|\{|\[)"
_LINE_BREAK = r"\s*[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]\s*"


class Export(NamedTuple):
    content: bytes
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, *notes: str) -> "Export":
        return cls(text.encode(errors="replace"), tuple(filter(None, notes)))


def as_csv(table: pd.DataFrame, separator: str = ",") -> Export:
    """Safe to open in a spreadsheet."""
    safe = to_csv(table, separator)
    changed = table.map(lambda cell: isinstance(cell, str) and bool(FORMULA.match(cell))).any(axis=1)
    return Export.of(safe, _note("An apostrophe keeps a cell from running as a formula in rows", _numbers(changed)))


def as_xlsx(table: pd.DataFrame) -> Export:
    """Text stays text: no cell becomes a formula, a number or a date."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, file, changed = Workbook(write_only=True), io.BytesIO(), dict[int, None]()
    sheet = book.create_sheet("queries")

    def cell(value: Any, number: int) -> Any:
        if not isinstance(value, str | dict | list):
            return value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        made = WriteOnlyCell(sheet, _NOT_IN_XLSX.sub(" ", text)[:_LONGEST_CELL])
        made.data_type = "s"
        changed.update({number: None} if made.value != text else {})
        return made

    for number, row in enumerate([list(table), *(record.values() for record in to_records(table))]):
        sheet.append([cell(value, number) for value in row])
    book.save(file)
    cause = f"Control characters became spaces, or a cell was cut at {_LONGEST_CELL:,} characters, in rows"
    return Export(file.getvalue(), tuple(filter(None, [_note(cause, changed)])))


def as_rasa(corpus: Corpus) -> Export:
    """Rasa's NLU training data, in which "+" joins a query's intents."""
    ids, labelled = corpus.table["id"], corpus.table["label"] != ""
    texts, labels = corpus.table["text"][labelled], corpus.table["label"][labelled]
    marked = pd.Series(map(with_markup, texts, corpus.table["spans"][labelled]), texts.index, "str")
    examples = "- " + marked.map(lambda text: re.sub(_LINE_BREAK, " ", text).strip()) + "\n"
    intents = examples.groupby(labels.map(lambda cell: "+".join(corpus.split(cell)))).agg("".join)
    nlu = [{"intent": intent, "examples": _Block(block)} for intent, block in intents.items()]
    return Export.of(
        yaml.dump({"version": "3.1", "nlu": nlu}, Dumper=_RasaDumper, allow_unicode=True, sort_keys=False),
        _note("Left out for having no label or no text: ids", [*ids[~labelled], *dict(corpus.skipped)]),
        _note("Line breaks became spaces in ids", _where(ids, texts, _LINE_BREAK)),
        _note("Rasa will read [brackets](like these) as an entity in ids", _where(ids, texts, _RASA_ENTITY)),
        _note("Rasa will read a / as a retrieval intent in", sorted({label for label in labels if "/" in label})),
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


def _note(cause: str, which: Iterable[object]) -> str:
    names = [str(name) for name in which]
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return f"{cause} {', '.join(names[:LISTED])}{more}." if names else ""
