"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evomine.base.errors import InputError, notify
from evomine.data.formats.contents import Sheet, Text, spelled, without_drift
from evomine.data.formats.files import check_bytes, check_cells
from evomine.data.options import Decisions, Reading, listed

MAX_CELLS = 10_000_000
MAX_BYTES = 2**29
# A time of day of 24:00 or more comes back as a date this long after the day from which a spreadsheet counts.
_DAY_ZERO = datetime(1899, 12, 31)
_LONGEST_CLOCK = timedelta(days=59)
_DAMAGE = (CalamineError, OverflowError, OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(data: bytes, reading: Reading, decisions: Decisions) -> Sheet | Text:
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
    decisions.add("sheet", sheet.name, "--sheet")
    if not rows:
        raise InputError(f"sheet {sheet.name!r} is empty")
    columns = [_with_times_mended(list(column)) for column in zip(*rows, strict=True)]
    lines = [cell for cell in columns[0] if cell != ""]
    if len(columns) == 1 and any(all(type(line) is str and mark in line for line in lines) for mark in ";,\t|"):
        return Text("\n".join(columns[0]))  # a CSV that was opened unsplit
    # A number typed as text in one column shows the decimal mark for all of them.
    has_commas = any(type(cell) is str and re.search(r"\d,\d", cell) for row in rows for cell in row)
    return Sheet([spelled(column, "," if has_commas else reading.decimal) for column in columns])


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
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError("the workbook has no visible sheet with anything in it")
    # A cover or a page of notes often comes first.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    chosen = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 4)
    others = [sheet.name for sheet in sheets if sheet is not chosen]
    if others:
        notify(f"sheet {chosen.name!r} is read; --sheet chooses another: {listed(others)}")
    return chosen


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_cells_filled(sheet: CalamineSheet) -> list[list[Any]]:
    """A merged block, such as a site's name, holds for each of its rows. Its first column stands for the others."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    with suppress(CalamineError):  # .ods files do not tell
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if rows and left < len(rows[0]) else ():
                row[left] = rows[top][left] if any(cell != "" for cell in row) else ""
    margin = sheet.start[1] if sheet.start else 0
    return [row[margin:] for row in rows] if margin else rows


def _with_times_mended(column: list[Any]) -> list[Any]:
    """A spreadsheet keeps a time as a fraction of a day, which runs on past midnight and drifts when it is summed."""
    rows = [row for row, cell in enumerate(column) if isinstance(cell, date | time | timedelta)]
    if not rows:
        return column
    times = [column[row] for row in rows]
    is_clock = any(isinstance(cell, time | timedelta) for cell in times)
    seconds = without_drift(np.array([_since_day_zero(cell).total_seconds() for cell in times]))
    for row, cell, second in zip(rows, times, seconds.tolist(), strict=True):
        span = timedelta(seconds=second)
        is_span = isinstance(cell, timedelta) or (is_clock and span <= _LONGEST_CLOCK)
        column[row] = span if is_span else _DAY_ZERO + span
    return column


def _since_day_zero(cell: date | time | timedelta) -> timedelta:
    if isinstance(cell, timedelta):
        return cell
    if isinstance(cell, time):
        return datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO
    return (cell if isinstance(cell, datetime) else datetime.combine(cell, time())) - _DAY_ZERO
