"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods. A sheet is read by the same rules as a text table."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evomine.base.errors import InputError, notify
from evomine.data.cells import Cells, Heading, tidied
from evomine.data.delimited import split_cells
from evomine.data.files import check_bytes, check_cells
from evomine.data.header import Row, find_header
from evomine.data.layout import TOP_ROWS
from evomine.data.numbers import NUMBER
from evomine.data.options import Reading, listed

MAX_CELLS = 10_000_000
MAX_BYTES = 2**29
_DAMAGE = (CalamineError, OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(data: bytes, reading: Reading) -> Cells:
    try:
        _check_size(data)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), reading.sheet)
        check_cells(sheet.total_height + 1, sheet.total_width + 1, MAX_CELLS)
        rows = _merged_cells_filled(sheet)
    except BaseException as error:
        # A Rust panic is no Exception, and its class cannot be imported.
        is_damage = isinstance(error, _DAMAGE) and not isinstance(error, InputError)
        if not is_damage and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"the file cannot be read as a workbook: {error}") from None
    spelled = (Row(line, [_spelled(cell).strip() for cell in row]) for line, row in enumerate(rows, 1))
    present = (row for row in spelled if row.filled and not row.cells[0].startswith("# "))
    top = list(islice(present, TOP_ROWS + (reading.header_line or 0)))
    if not top:
        raise InputError(f"sheet {sheet.name!r} is empty")
    if len(rows[0]) == 1 and any(all(mark in row.cells[0] for row in top) for mark in ";,\t|"):
        return split_cells("\n".join(_spelled(row[0]) for row in rows), reading)  # a CSV that was opened unsplit
    header, first = find_header(top, reading.header_line)
    body = rows[top[first].line - 1 :]
    has_commas = reading.decimal == "," or any(
        isinstance(cell, str) and "," in cell and NUMBER.fullmatch(cell.strip()) for row in body for cell in row
    )
    spell = _spelled_with_no_mark if has_commas else _spelled
    columns = [pa.array(list(map(spell, column)), pa.string()) for column in zip(*body, strict=True)]
    skipped = [row for number, row in enumerate(top[:first]) if number != header]
    return tidied(columns, Heading(None if header is None else top[header].cells, skipped))


def _check_size(data: bytes) -> None:
    """The library fills in the whole rectangle around a sheet's cells, and ends the process if that does not fit."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), MAX_BYTES)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                widest, last_row = b"", 0
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    if len(letters := cell[1]) > len(widest) or (len(letters) == len(widest) and letters > widest):
                        widest = letters
                    last_row = max(last_row, int(cell[2]))
                width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(widest)))
                check_cells(last_row, width, MAX_CELLS)


def _choose_sheet(book: CalamineWorkbook, asked: str | int | None) -> CalamineSheet:
    names = book.sheet_names
    if asked is not None:
        matches = [name for name in names if name == asked] or [n for n in names if n.lower() == str(asked).lower()]
        matches += [name for position, name in enumerate(names) if str(position) == str(asked)]
        if not matches:
            raise InputError(f"there is no sheet {asked!r}; the sheets are {listed(names)}")
        return _sheet(book, matches[0])
    sheets = [
        _sheet(book, about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise InputError("the workbook has no visible sheet with anything in it")
    # A cover or a page of notes often comes first.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    chosen = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 4)
    if others := [sheet.name for sheet in sheets if sheet is not chosen]:
        notify(f"sheet {chosen.name!r} is read; --sheet chooses another: {listed(others)}")
    return chosen


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_cells_filled(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down a column, such as a site's name, holds for each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    with suppress(CalamineError):  # .ods files do not tell
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0] if rows else ()) else ():
                row[left] = rows[top][left] if any(cell != "" for cell in row) else ""
    margin = sheet.start[1] if sheet.start else 0
    return [row[margin:] for row in rows] if margin else rows


def _spelled(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    return repr(cell.total_seconds()) if type(cell) is timedelta else str(cell)


def _spelled_with_no_mark(cell: Any) -> str:
    """1.234 as 1234e-3, which means the same whatever decimal mark the numbers typed as text have."""
    text = _spelled(cell)
    if type(cell) not in (float, timedelta) or "." not in text:
        return text
    sign, digits, exponent = Decimal(text).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
