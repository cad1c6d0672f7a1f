"""Changing cells of a workbook.

The sheet's XML is edited inside the archive, because openpyxl would drop formulas' results, charts and pictures.
"""

import io
import json
import re
from typing import Any
from zipfile import ZipFile

import pandas as pd
from lxml import etree

from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes

_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_CALCULATION_CHAIN = re.compile(rb"<[^<>]*calcChain\.xml[^<>]*/>")
_CALCULATION = re.compile(rb"<(?:\w+:)?calcPr\b(?![^>]*fullCalcOnLoad)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def edit(content: bytes, table: pd.DataFrame, changes: Changes) -> bytes:
    archive, written = ZipFile(io.BytesIO(content)), io.BytesIO()
    parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = etree.fromstring(parts[table.attrs["part"]], etree.XMLParser(resolve_entities=False))
    rows, formulas = _numbered(sheet.findall("{*}sheetData/{*}row")), len(sheet.findall(".//{*}f"))
    for (row, column), value in changes.items():
        _set(_cell(rows[table.index[row]], table.index[row], column + 1), value)
    parts[table.attrs["part"]] = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
    if len(sheet.findall(".//{*}f")) < formulas:
        _drop_calculation_chain(parts)
    if "xl/workbook.xml" in parts and has_formulas(content):  # their results may depend on the changed cells
        parts["xl/workbook.xml"] = _CALCULATION.sub(rb'\g<0> fullCalcOnLoad="1"', parts["xl/workbook.xml"])
    with ZipFile(written, "w") as copy:
        for member in archive.infolist():
            if member.filename in parts:
                copy.writestr(member, parts[member.filename])
    return written.getvalue()


def has_formulas(content: bytes) -> bool:
    archive = ZipFile(io.BytesIO(content))
    return any(_FORMULA.search(archive.read(name)) for name in archive.namelist() if "worksheets/" in name)


def escaped(text: str) -> str:
    """A text as a cell stores it, with `_x000D_` and the like for what XML cannot hold."""
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _numbered(elements: list[Any]) -> dict[int, Any]:
    """Rows, or a row's cells, by their numbers from 1. One with no address follows the one before it."""
    from openpyxl.utils import coordinate_to_tuple

    numbered, number = {}, 0
    for element in elements:
        address = element.get("r") or str(number + 1)
        number = int(address) if address.isdecimal() else coordinate_to_tuple(address)[1]
        numbered[number] = element
    return numbered


def _cell(row: Any, line: int, column: int) -> Any:
    """The element of a cell. An empty cell may have none yet."""
    from openpyxl.utils import get_column_letter

    cells = _numbered(row.findall("{*}c"))
    if column not in cells:
        cells[column] = row.makeelement(_tag(row, "c"), r=f"{get_column_letter(column)}{line}")
        row.insert(sum(number < column for number in cells), cells[column])
    return cells[column]


def _set(cell: Any, value: Any) -> None:
    """Give a cell a value, in place of any formula. It keeps its style, and text never becomes a formula."""
    if (formula := cell.find("{*}f")) is not None and formula.get("ref"):
        _hand_over(formula)
    cell[:] = []
    if isinstance(value, bool | int | float):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, _tag(cell, "v")).text = str(value + 0)
    elif value is None:
        cell.attrib.pop("t", None)
    else:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, _tag(cell, "is")), _tag(cell, "t"))
        text.text = escaped(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _hand_over(formula: Any) -> None:
    """Give each cell that shares this formula a copy of its own."""
    from openpyxl.formula.translate import Translator

    address = formula.getparent().get("r")
    if formula.get("t") == "array" and ":" in formula.get("ref"):
        raise TempuraError(f"Cell {address} holds a formula that fills other cells. Paste them as values first.")
    for other in formula.getroottree().iterfind(".//{*}f[@t='shared']"):
        if other is not formula and other.get("si") == formula.get("si"):
            other.text = Translator(f"={formula.text}", address).translate_formula(other.getparent().get("r"))[1:]
            other.attrib.clear()


def _drop_calculation_chain(parts: dict[str, bytes]) -> None:
    """Excel takes a chain that lists a cell with no formula for damage, but it rebuilds a missing one."""
    parts.pop("xl/calcChain.xml", None)
    for name in parts.keys() & {"[Content_Types].xml", "xl/_rels/workbook.xml.rels"}:
        parts[name] = _CALCULATION_CHAIN.sub(b"", parts[name])


def _tag(beside: Any, name: str) -> str:
    return etree.QName(etree.QName(beside).namespace, name).text
