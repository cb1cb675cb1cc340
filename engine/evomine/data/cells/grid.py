"""The stage as a whole: text or a sheet in, named columns of cells out."""

from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from evomine.base.errors import InputError, notify
from evomine.data.cells import usgs
from evomine.data.cells.body import named_columns
from evomine.data.cells.delimited import split_columns
from evomine.data.cells.dialect import NO_DELIMITER, SPACES, Dialect, find_dialect
from evomine.data.cells.header import TOP_ROWS, Row, find_heading
from evomine.data.cells.spelling import Words
from evomine.data.formats.contents import Sheet, Text
from evomine.data.options import Decisions, Reading

_DELIMITER_NAMES = {"\t": "tab", SPACES: "space", NO_DELIMITER: "none"}


class Cells(NamedTuple):
    columns: dict[str, Words]
    delimiter: str
    has_header: bool


def cells_of(contents: Text | Sheet, reading: Reading, decisions: Decisions, *, ragged: bool = False) -> Cells:
    """With `ragged`, even a few short rows may differ in length."""
    tables = []
    for part in [contents] if isinstance(contents, Sheet) else usgs.sections(contents.text):
        if isinstance(part, Sheet):
            dialect = _dialect_of_sheet(part, reading)
            columns = [pa.array(column[dialect.heading.first_line - 1 :], pa.string()) for column in part.columns]
        else:
            dialect = find_dialect(part, reading)
            columns = split_columns(part, dialect)
            decisions.add("delimiter", _DELIMITER_NAMES.get(dialect.delimiter, dialect.delimiter), "--delimiter")
        header = dialect.heading.header
        skipped = [row for row in dialect.heading.skipped if not usgs.is_widths(row.cells)]
        if skipped:
            text = " ".join(filter(None, skipped[0].cells))[:60]
            notify(f"skipped {len(skipped)} line(s) above the data, from {text!r}; --header names the header's line")
        tables.append(named_columns(columns, dialect, reading, decisions, ragged=ragged))
    decisions.add("header", f"line {header.line}" if header else "none", "--header")
    return Cells(tables[0] if len(tables) == 1 else _stacked(tables), dialect.delimiter, header is not None)


def _dialect_of_sheet(sheet: Sheet, reading: Reading) -> Dialect:
    lines = enumerate(zip(*sheet.columns, strict=True), 1)
    rows = (Row(line, [cell.strip().replace("\n", " ") for cell in cells]) for line, cells in lines)
    present = (row for row in rows if row.filled and (row.line == reading.header_line or row.cells[0][:2] != "# "))
    top = list(islice(present, TOP_ROWS + (reading.header_line or 0)))
    if not top:
        raise InputError("the sheet is empty")
    return Dialect(NO_DELIMITER, "", find_heading(top, reading.header_line), [], quotes_first_cell=False)


def _stacked(tables: list[dict[str, Words]]) -> dict[str, Words]:
    whole = pa.concat_tables(map(pa.table, tables), promote_options="default")
    return dict(zip(whole.column_names, whole.columns, strict=True))
