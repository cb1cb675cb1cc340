"""Splits delimited text into columns of untouched cells, a piece at a time."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, zip_longest

import pyarrow as pa
from pyarrow import csv as arrow_csv

from evomine.base.errors import InputError, notify
from evomine.base.machine import core_count
from evomine.base.threads import in_threads
from evomine.data.cells.dialect import NO_DELIMITER, SPACES, Dialect, lines_of
from evomine.data.cells.spelling import Words
from evomine.data.formats.files import MAX_CELLS, check_cells

_PIECE = 2**20
_BLOCK_CELLS = 2**20
_END = "\0"  # no text holds this, so as a last line it shows whether a quote is still open

Block = list[Words]  # some rows, as columns; a field that its row lacks is null


def split_columns(text: str, dialect: Dialect) -> list[Words]:
    """The lines under the heading. There are as many columns as the longest row has fields."""
    heading = dialect.heading
    width = max(heading.width, len(heading.header.cells) if heading.header else 0)
    check_cells(1, width)
    start = sum(len(line) + 1 for line in islice(lines_of(text), heading.first_line - 1))
    end = len(text)
    while end > start and text[end - 1] in "\n\x1a":
        end -= 1
    if dialect.delimiter == NO_DELIMITER and re.compile(r"\n[ \t]*\n").search(text, max(start - 1, 0), end):
        text = _lone_blanks_skipped(text[start:end])
        start = 0
        end = len(text)
    likely_rows = text.count("\n", start, start + _PIECE) * (end - start) / _PIECE
    if end - start > MAX_CELLS and likely_rows * width > MAX_CELLS / 2:  # worth a count, to refuse before any work
        check_cells(text.count("\n", start, end) + 1, width)
    return _joined(_split(text, start, end, dialect), width)


def _split(text: str, start: int, end: int, dialect: Dialect) -> list[Block]:
    def attempt(span: slice) -> tuple[slice, Block | None]:
        return span, _split_if_regular(cut(span), dialect)

    def cut(span: slice) -> str:
        if dialect.delimiter == SPACES:
            return "\n".join([" ".join(row.split()) for row in text[span].split("\n")])
        return text[span]

    size = min(max(_PIECE, dialect.heading.width * _PIECE // 256), 16 * _PIECE)
    blocks = []
    line = dialect.heading.first_line
    attempts = (partial(attempt, span) for span in _spans(text, start, end, size, dialect.quote))
    for span, block in in_threads(attempts, core_count()):
        if block is not None:
            blocks.append(block)
        elif dialect.delimiter == NO_DELIMITER:  # prose has quotes that are not a CSV's
            blocks.append([pa.array([re.sub(r'^\s*"([^"]*)"\s*$', r"\1", row) for row in cut(span).split("\n")])])
        else:
            blocks += _split_any(cut(span), line, dialect)
        line += text.count("\n", span.start, span.stop) + 1 if block is None else len(block[0])
        check_cells(line - dialect.heading.first_line, max(map(len, blocks)))
    return blocks


def _spans(text: str, start: int, end: int, size: int, quote: str) -> Iterator[slice]:
    """Whole lines, with every quoted cell kept in one piece."""
    while start < end:
        cut = text.find("\n", start + size, end)
        is_open = cut >= 0 and text.find(quote, start, cut) >= 0 and text.count(quote, start, cut) % 2
        while is_open and cut >= 0:
            closing = text.find(quote, cut, end)
            if closing < 0:
                break
            cut = text.find("\n", closing, end)
            is_open = not text.count(quote, closing, cut) % 2
        cut = end if cut < 0 else cut
        yield slice(start, cut)
        start = cut + 1


def _split_if_regular(piece: str, dialect: Dialect) -> Block | None:
    """Arrow is quick, but needs a full row on each line, and is lenient about quotes."""
    quote = dialect.quote
    if quote in piece and (piece.count(quote) % 2 or (dialect.delimiter != SPACES and f" {quote}" in piece)):
        return None
    names = list(map(str, range(dialect.heading.width)))
    data = piece.encode() + b"\n"
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=dialect.delimiter, quote_char=quote, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if quote not in piece or table.num_rows == piece.count("\n") + 1 else None


def _split_any(piece: str, first_line: int, dialect: Dialect) -> Iterator[Block]:
    lines = [line + "\n" for line in piece.split("\n")] + [_END]
    read = partial(csv.reader, delimiter=dialect.delimiter, quotechar=dialect.quote, skipinitialspace=True)
    reader = read(lines)
    rows: list[list[str]] = []
    width = 1
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1:  # two stray quotes would swallow the rows between them
                list(read(lines[done : reader.line_num], strict=True))
            done = reader.line_num
            width = max(width, len(row))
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
    for column in range(max([width, *map(len, blocks)])):
        parts = [block[column] if column < len(block) else pa.nulls(len(block[0]), pa.string()) for block in blocks]
        columns.append(
            pa.chunked_array([chunk for part in parts for chunk in getattr(part, "chunks", [part])], pa.string())
        )
    return columns


def _lone_blanks_skipped(body: str) -> str:
    """A spreadsheet saves one column's empty cells as blank lines, so three or more in a row are kept as a gap."""
    body, skipped = re.subn(r"(?<=\S)[ \t]*(\n[ \t]*){2,3}(?=\S)", "\n", body.strip())
    if skipped:
        notify(f"skipped blank lines in {skipped:,} place(s); write NaN where a value is missing")
    return body
