"""From a grid to named columns of data, without blank rows, comments, repeated headers or closing notes."""

import re
from itertools import pairwise
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool

from evomine.base.errors import InputError, notify
from evomine.data.cells import usgs
from evomine.data.cells.dialect import SPACES, Dialect
from evomine.data.cells.header import TOP_ROWS, are_baskets, second_table
from evomine.data.cells.spelling import PLACEHOLDER, Words, is_missing, kind_of
from evomine.data.formats.files import check_cells
from evomine.data.options import Decisions, Reading

TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std\.? ?dev)\.?:?", re.I)
_STATISTICS = ("min", "max", "minimum", "maximum", "count", "n", "std", "sd", "stdev")
_MOST_NOTES = 100
_RAGGED_WIDTH = 20  # under no header, rows this wide are series, which may differ in length


def named_columns(
    columns: list[Words], dialect: Dialect, reading: Reading, decisions: Decisions, *, ragged: bool
) -> dict[str, Words]:
    """With `ragged`, even a few short rows may differ in length."""
    heading = dialect.heading
    header = heading.header.cells if heading.header else []
    if not len(columns[0]):
        raise InputError("the file has a header but no rows of data")
    kept = ~_is_idle(columns, header)
    lines = heading.first_line + np.flatnonzero(kept)
    if not kept.all():
        _check_one_table(columns, kept, heading.first_line)
        columns = [column.filter(pa.array(kept)) for column in columns]
    if not kept.any():
        raise InputError("the file has a header but no rows of data")
    has_names = len({re.sub(r"[^a-z]|s\b", "", name.lower()) for name in header if name}) > 1
    may_be_baskets = len(columns) > 2 and not has_names and not reading.header_line
    if may_be_baskets and not any(map(kind_of, _row(columns[:3], 0))) and are_baskets(_top_rows(columns)):
        decisions.add("rows", "baskets, with a column for each item", "--header 1")
        return _items_as_columns(columns)
    end = _end_of_data(columns, reading.kept_words)
    if end < len(columns[0]):
        note = next(filter(None, _row(columns, end)), "")
        notify(f"skipped {len(columns[0]) - end} line(s) below the data, from {note[:60]!r}")
        columns = [column[:end] for column in columns]
    if header:
        names = _names(header, columns, dialect)
        _check_short_rows(names, columns, dialect.delimiter)
    else:
        names = [""] * (len(columns) if ragged or heading.width > _RAGGED_WIDTH else heading.width)
    _check_long_rows(columns, len(names), lines, dialect)
    named: dict[str, Words] = {}
    for number, (name, column) in enumerate(zip(names, columns, strict=False), 1):
        if name or not _is_empty(column):
            name = usgs.description(name, dialect.comments) or _tidy_name(name)
            name = name or f"column {number}"
            copies = (name if copy == 1 else f"{name} ({copy})" for copy in range(1, len(names) + 2))
            named[next(copy for copy in copies if copy not in named)] = column
    if not named:
        raise InputError("the file holds no data")
    return usgs.with_zones_joined(named)


def _tidy_name(name: str) -> str:
    return " ".join(normalize("NFC", name).split())


def _trimmed(column: Words) -> Words:
    return pc.ascii_trim_whitespace(column.fill_null("") if column.null_count else column)


def _flags(mask: Words) -> Bool[np.ndarray, " rows"]:
    return np.array(mask.to_numpy(zero_copy_only=False), bool)


def _is_filled(column: Words) -> Bool[np.ndarray, " rows"]:
    return _flags(pc.not_equal(_trimmed(column), ""))


def _is_empty(column: Words) -> bool:
    return not (column[0].as_py() or "").strip() and not _is_filled(column).any()


def _row(columns: list[Words], row: int | np.integer) -> list[str]:
    return [(column[row].as_py() or "").strip() for column in columns]


def _top_rows(columns: list[Words]) -> list[list[str]]:
    return list(map(list, zip(*(_trimmed(column[:TOP_ROWS]).to_pylist() for column in columns), strict=True)))


def _is_idle(columns: list[Words], header: list[str]) -> Bool[np.ndarray, " rows"]:
    """Blank rows, comments, and the repeats of the header that files joined end to end have."""
    first = _trimmed(columns[0])
    idle = _is_comment(columns, first)
    rows = np.flatnonzero(_flags(pc.is_in(first, pa.array(["", *header]))))
    if not len(rows):
        return idle
    cells = [_trimmed(column.take(rows)) for column in columns]
    is_blank = ~np.any(list(map(_is_filled, cells)), axis=0)
    # In a lone column a blank is a missing value, and in a table of ticks it is a row with none.
    is_ticks = is_blank.any() and len({cell for row in _top_rows(columns[:_MOST_NOTES]) for cell in row if cell}) == 1
    idle[rows[is_blank]] = len(columns) > 1 and not is_ticks
    if header and not all(map(kind_of, filter(None, header))):
        is_header = np.all([_flags(pc.is_in(column, pa.array(["", *header]))) for column in cells], axis=0) & ~is_blank
        for row in rows[is_header][:_MOST_NOTES]:
            names = _row(columns, row)[: len(header)]
            if names != header and sorted(names) == sorted(header):
                raise InputError(f"the header comes again with its columns in another order: {', '.join(names[:6])}")
        idle[rows[np.all([_flags(pc.equal(c, name)) for c, name in zip(cells, header, strict=False)], axis=0)]] = True
    return idle


def _is_comment(columns: list[Words], first: Words) -> Bool[np.ndarray, " rows"]:
    """A line that opens with "# ", unless it could be a row, as "# of nuts,2" could among other labels and counts."""
    marked = _flags(pc.starts_with(first, "# "))
    if not marked.any() or marked.all():
        return np.zeros_like(marked)
    usual = _row(columns, np.flatnonzero(~marked)[(~marked).sum() // 2])
    for row in np.flatnonzero(marked) if not kind_of(usual[0]) and any(usual[1:]) else ():
        pairs = [pair for pair in zip(_row(columns[1:], row), usual[1:], strict=True) if pair[0]]
        marked[row] = not pairs or any(kind_of(cell) != kind_of(other) for cell, other in pairs if not is_missing(cell))
    if marked.any():
        notify(f"skipped {marked.sum():,} comment(s) among the data, from {first[marked.argmax()].as_py()[:60]!r}")
    return marked


def _check_one_table(columns: list[Words], kept: np.ndarray, first_line: int) -> None:
    """After a blank row, a row of names with values below it would be read as part of the table above."""
    for row in np.flatnonzero(~kept[:-2] & kept[1:-1] & kept[2:])[:_MOST_NOTES] + 1:
        pairs = zip(_row(columns[:_MOST_NOTES], row), _row(columns[:_MOST_NOTES], row + 1), strict=True)
        names = [name for name, below in pairs if kind_of(below)]
        is_data = any(kind_of(name) or is_missing(name) or PLACEHOLDER.fullmatch(name) for name in names)
        if len(set(names)) > 1 and not is_data and kept[:row].any():
            raise second_table(first_line + row)


def _end_of_data(columns: list[Words], kept: list[str]) -> int:
    """Where closing notes start: last rows with words where no word can be data, or with nothing but a sentence."""
    rows = len(columns[0])

    def is_note(row: int) -> bool:
        first = _row(columns[:1], row)[0]
        if (first and is_missing(first)) or kind_of(first) or first in kept:
            return False
        cells = _row(columns, row)
        usual = _row(columns, min(row - 1, rows // 2))
        label = next(filter(None, cells), "")
        is_alone = not any(cells[1:]) and any(usual[1:])
        if first.startswith("```") or (TOTAL.fullmatch(label) and kind_of(usual[cells.index(label)])):
            return True
        if kind_of(usual[0]):
            is_prose = (" " in first or not columns[-1][row].is_valid) and not any(map(kind_of, cells))
            return bool(first) and (is_alone or is_prose or first.lower().rstrip(".:") in _STATISTICS)
        return (
            is_alone and " " in first and (not columns[1][row].is_valid or bool(re.search(r"[:*©]|( \S+){3}", first)))
        )

    end = rows
    while end > max(1, rows - _MOST_NOTES) and is_note(end - 1):
        end -= 1
    return end


def _names(header: list[str], columns: list[Words], dialect: Dialect) -> list[str]:
    """With a name for one more field, if most rows have it and it is a time of day or R's name for the row."""
    if len(columns) == len(header) or _is_filled(columns[len(header)]).mean() <= 0.5:
        return header
    first = _row(columns, 0)
    if dialect.delimiter == SPACES and re.fullmatch(r"\d\d?:\d\d.*", first[1]):
        return [header[0], "time of day", *header[1:]]
    if len(columns[0].unique()) < len(columns[0]) or not all(map(_is_empty, columns[len(header) + 1 :])):
        return header
    counts_rows = first[0] == "1" and len(columns) > 2 and not _may_be_split(first[1:], dialect.delimiter)
    is_sure = dialect.quotes_first_cell or dialect.delimiter not in (",", SPACES)
    return ["row", *header] if is_sure or counts_rows else header


def _may_be_split(cells: list[str], delimiter: str) -> bool:
    """Whether two cells could be one number, cut at its own comma."""
    return delimiter == "," and any(a.lstrip("-").isdecimal() and b.isdecimal() for a, b in pairwise(cells))


def _check_short_rows(names: list[str], columns: list[Words], delimiter: str) -> None:
    last = columns[max(number for number, name in enumerate(names) if name)]
    if last.null_count:
        start = _row(columns[:1], _flags(last.is_null()).argmax())[0][:40]
        problem = f"{last.null_count:,} row(s) have fewer fields than the header, from the one that starts {start!r}"
        if delimiter == SPACES:
            raise InputError(f"{problem}; with spaces between fields, write NaN for a missing one, and quote names")
        notify(f"{problem}; their last columns are taken as missing")


def _check_long_rows(columns: list[Words], width: int, lines: np.ndarray, dialect: Dialect) -> None:
    """Words after a row's last value are a remark. Any other extra field may have pushed values out of place."""
    if len(columns) <= width:
        return
    rows = np.flatnonzero(np.any(list(map(_is_filled, columns[width:])), axis=0))
    for row in rows[:_MOST_NOTES]:
        cells = _row(columns, row)
        is_remark = kind_of(cells[width - 1]) and not kind_of(cells[width]) and not is_missing(cells[width])
        if not is_remark or _may_be_split(cells, dialect.delimiter):
            fields = max(number for number, cell in enumerate(cells, 1) if cell)
            advice = "if a value holds the delimiter, such as a decimal comma, put quotes around it"
            advice += "; if each line is a series, pass --layout rows" * (dialect.heading.header is None)
            raise InputError(f"line {lines[row]} has {fields} fields, where the table has {width}; {advice}")
    if len(rows):
        remark = " ".join(_row(columns[width:], rows[0])).strip()[:60]
        notify(f"left out the remark at the end of {len(rows):,} line(s), such as {remark!r}")


def _items_as_columns(columns: list[Words]) -> dict[str, Words]:
    """A column for each item of the baskets, true where a row holds it."""
    cells = np.array([_trimmed(column).to_numpy(zero_copy_only=False) for column in columns]).T
    cells = cells[cells[:, 0] != "```"]
    rows, places = np.nonzero(cells != "")
    numbers, written = pd.factorize(cells[rows, places])
    items, same = np.unique(list(map(_tidy_name, written)), return_inverse=True)
    numbers = same[numbers]
    check_cells(len(cells), len(items))
    holds = np.zeros((len(items), len(cells)), bool)
    holds[numbers, rows] = True
    notify(f"each line is read as a basket, which gives a true or false column for each of {len(items):,} items")
    return dict(zip(items.tolist(), map(pa.array, holds), strict=True))
