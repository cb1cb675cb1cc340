"""Splits delimited text into columns of untouched cells, a piece at a time."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

import pyarrow as pa
from pyarrow import csv as arrow_csv

from evomine.base.errors import InputError, notify
from evomine.base.machine import core_count
from evomine.base.threads import in_threads
from evomine.data.cells import Cells, Heading, tidied
from evomine.data.files import MAX_CELLS, check_cells
from evomine.data.layout import NO_DELIMITER, SPACES, Layout, find_layout
from evomine.data.numbers import Words
from evomine.data.options import Reading

_PIECE = 2**20
_BLOCK_CELLS = 2**20
_RAGGED_WIDTH = 20
_END = "\0"  # no text holds this, so as a last line it shows whether a quote is still open

Block = list[Words]  # some rows, as columns; a field that its row lacks is null


def split_cells(text: str, reading: Reading, *, ragged: bool = False) -> Cells:
    """Rows under no header may be of any length if they are wide, or with `ragged`."""
    layout = find_layout(text, reading)
    width = max(layout.width, len(layout.header or ()))
    check_cells(1, width)
    is_ragged = layout.header is None and (ragged or width > _RAGGED_WIDTH)
    start, end = layout.start, len(text)
    while end > start and text[end - 1] in "\n\x1a":
        end -= 1
    if layout.delimiter == NO_DELIMITER and re.compile(r"\n[ \t]*\n").search(text, start, end):
        text = _lone_blanks_skipped(text[start:end])
        start, end = 0, len(text)
    if end - start > MAX_CELLS:  # worth a count, to refuse before any work
        check_cells(text.count("\n", start, end) + 1, width)
    blocks = _split(text, start, end, layout, None if is_ragged else width)
    heading = Heading(layout.header, layout.skipped, layout.delimiter, layout.comments, text.startswith('"', start))
    return tidied(_joined(blocks, width), heading)


def _split(text: str, start: int, end: int, layout: Layout, most: int | None) -> list[Block]:
    def attempt(span: slice) -> tuple[slice, Block | None]:
        return span, _split_if_regular(cut(span), layout.delimiter, layout.width)

    def cut(span: slice) -> str:
        if layout.delimiter == SPACES:
            return "\n".join([" ".join(row.split()) for row in text[span].split("\n")])
        return text[span]

    size = min(max(_PIECE, layout.width * _PIECE // 256), 16 * _PIECE)
    blocks, line = [], layout.first_line
    attempts = (partial(attempt, span) for span in _spans(text, start, end, size))
    for span, block in in_threads(attempts, core_count()):
        if block is not None:
            blocks.append(block)
        elif layout.delimiter == NO_DELIMITER:  # prose has quotes that are not a CSV's
            blocks.append([pa.array([re.sub(r'^\s*"([^"]*)"\s*$', r"\1", row) for row in cut(span).split("\n")])])
        else:
            blocks += _split_any(cut(span), line, layout.delimiter, most)
        line += text.count("\n", span.start, span.stop) + 1 if block is None else len(block[0])
        check_cells(line - layout.first_line, max(map(len, blocks)))
    return blocks


def _spans(text: str, start: int, end: int, size: int) -> Iterator[slice]:
    """Whole lines, with every quoted cell kept in one piece."""
    while start < end:
        cut = text.find("\n", start + size, end)
        is_open = cut >= 0 and text.find('"', start, cut) >= 0 and text.count('"', start, cut) % 2
        while is_open and (quote := text.find('"', cut, end)) >= 0 and (cut := text.find("\n", quote, end)) >= 0:
            is_open = not text.count('"', quote, cut) % 2
        cut = end if cut < 0 else cut
        yield slice(start, cut)
        start = cut + 1


def _split_if_regular(piece: str, delimiter: str, width: int) -> Block | None:
    """Arrow is quick, but needs a full row on each line, and is lenient about quotes."""
    if '"' in piece and (piece.count('"') % 2 or (delimiter != SPACES and ' "' in piece)):
        return None
    names, data = list(map(str, range(width))), piece.encode() + b"\n"
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if '"' not in piece or table.num_rows == piece.count("\n") + 1 else None


def _split_any(piece: str, first_line: int, delimiter: str, most: int | None) -> Iterator[Block]:
    lines = [line + "\n" for line in piece.split("\n")] + [_END]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    width, done = 1, 0
    try:
        for row in reader:
            if reader.line_num > done + 1:  # two stray quotes would swallow the rows between them
                list(csv.reader(lines[done : reader.line_num], delimiter=delimiter, skipinitialspace=True, strict=True))
            if most is not None and len(row) > most:
                if "".join(row[most:]).strip() and not row[0].startswith("# "):
                    raise InputError(f"line {first_line + done} has {len(row)} fields, where the table has {most}")
                row = row[:most]
            done, width = reader.line_num, max(width, len(row))
            if rows and (done == len(lines) or len(rows) * width > _BLOCK_CELLS):
                check_cells(len(rows), width)
                yield [pa.array(column, pa.string()) for column in zip_longest(*rows)]
                rows = []
            rows.append(row or [""])
    except csv.Error:
        raise InputError(f"line {first_line + done} has a quote that is left open, or a cell over 128 KiB") from None


def _joined(blocks: list[Block], width: int) -> list[Words]:
    if len(blocks) == 1 and len(blocks[0]) >= width:
        return blocks[0]
    columns = []
    for column in range(max(width, *map(len, blocks))):
        parts = [block[column] if column < len(block) else pa.nulls(len(block[0]), pa.string()) for block in blocks]
        columns.append(pa.chunked_array([chunk for part in parts for chunk in getattr(part, "chunks", [part])]))
    return columns


def _lone_blanks_skipped(body: str) -> str:
    """A spreadsheet saves one column's empty cells as blank lines, so three or more in a row are kept as a gap."""
    body, skipped = re.subn(r"(?<=\S)[ \t]*(\n[ \t]*){2,3}(?=\S)", "\n", body.rstrip())
    if skipped:
        notify(f"skipped blank lines in {skipped:,} place(s); write NaN where a value is missing")
    return body
