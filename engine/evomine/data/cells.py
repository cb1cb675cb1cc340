"""From the cells under a header to named columns of data, without blank rows, repeated headers or closing notes."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evomine.base.errors import InputError, notify
from evomine.data.formats import usgs
from evomine.data.header import Row, kind_of
from evomine.data.layout import SPACES
from evomine.data.missing import MISSING_WORDS, PLACEHOLDER
from evomine.data.numbers import Words

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std\.? ?dev)\.?:?", re.I)
_STATISTICS = ("min", "max", "minimum", "maximum", "count", "n", "std", "sd", "stdev")
_MOST_NOTES = 100


class Cells(NamedTuple):
    columns: dict[str, Words]
    delimiter: str | None
    has_header: bool


class Heading(NamedTuple):
    """What stands above the data, and how the data is written."""

    names: list[str] | None
    skipped: list[Row]  # titles above the header and units below it
    delimiter: str | None = None
    comments: Sequence[str] = ()
    opens_with_quote: bool = False


def tidied(columns: list[Words], heading: Heading) -> Cells:
    header = heading.names
    if skipped := [row for row in heading.skipped if not usgs.is_widths(row.cells)]:
        text = " ".join(filter(None, skipped[0].cells))[:60]
        notify(f"skipped {len(skipped)} line(s) above the data, from {text!r}; --header names the header's line")
    kept = ~_is_idle(columns, header or [])
    if not kept.all():
        _check_one_table(columns, kept)
        columns = [column.filter(pa.array(kept)) for column in columns]
    if not len(columns[0]):
        raise InputError("the file has a header but no rows of data")
    if (end := _end_of_data(columns)) < len(columns[0]):
        note = " ".join(filter(None, _row(columns, end)))[:60]
        notify(f"skipped {len(columns[0]) - end} line(s) below the data, from {note!r}")
        columns = [column[:end] for column in columns]
    names = [""] * len(columns) if header is None else _names(header, columns, heading)
    named: dict[str, Words] = {}
    for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        if name or not _is_empty(column):
            name = (
                usgs.description(name, heading.comments)
                or " ".join(normalize("NFC", name).split())
                or f"column {number}"
            )
            copies = (name if copy == 1 else f"{name} ({copy})" for copy in range(1, len(names) + 2))
            named[next(copy for copy in copies if copy not in named)] = column
    if not named:
        raise InputError("the file holds no data")
    return Cells(usgs.with_zones_joined(named), heading.delimiter, header is not None)


def _trimmed(column: Words) -> Words:
    return pc.ascii_trim_whitespace(column.fill_null("") if column.null_count else column)


def _flags(mask: Words) -> np.ndarray:
    return np.array(mask.to_numpy(zero_copy_only=False), bool)


def _is_empty(column: Words) -> bool:
    return not (column[0].as_py() or "").strip() and not pc.max(pc.binary_length(_trimmed(column))).as_py()


def _row(columns: list[Words], row: int | np.integer) -> list[str]:
    return [(column[row].as_py() or "").strip() for column in columns]


def _is_idle(columns: list[Words], header: list[str]) -> np.ndarray:
    """Blank rows, comments, and the repeats of the header that files joined end to end have."""
    first = _trimmed(columns[0])
    idle = _flags(pc.starts_with(first, "# "))
    if idle.any():
        notify(f"skipped {idle.sum():,} comment(s) among the data, from {first[idle.argmax()].as_py()[:60]!r}")
    rows = np.flatnonzero(_flags(pc.is_in(first, pa.array(["", *header]))))
    if not len(rows):
        return idle
    cells = [_trimmed(column.take(rows)) for column in columns]
    is_blank = np.all([_flags(pc.equal(column, "")) for column in cells], axis=0)
    idle[rows[is_blank]] = len(columns) > 1  # in a lone column, a blank is a missing value
    if header and not all(map(kind_of, filter(None, header))):
        is_header = np.all([_flags(pc.is_in(column, pa.array(["", *header]))) for column in cells], axis=0) & ~is_blank
        for row in rows[is_header][:_MOST_NOTES]:
            names = _row(columns, row)[: len(header)]
            if names != header and sorted(names) == sorted(header):
                raise InputError(f"the header comes again with its columns in another order: {', '.join(names[:6])}")
        idle[rows[np.all([_flags(pc.equal(c, name)) for c, name in zip(cells, header, strict=False)], axis=0)]] = True
    return idle


def _check_one_table(columns: list[Words], kept: np.ndarray) -> None:
    """After a blank row, a row of names with values below it would be read as part of the table above."""
    for row in np.flatnonzero(~kept[:-2] & kept[1:-1] & kept[2:])[:_MOST_NOTES] + 1:
        names, below = (_row(columns[:_MOST_NOTES], row + step) for step in (0, 1))
        over_values = [name for name, cell in zip(names, below, strict=True) if kind_of(cell)]
        is_data = any(
            kind_of(name) or name.lower() in MISSING_WORDS or PLACEHOLDER.fullmatch(name) for name in over_values
        )
        if len(set(over_values)) > 1 and not is_data:
            raise InputError(f"a second table starts at {', '.join(names[:4])!r}; keep one table in the file")


def _end_of_data(columns: list[Words]) -> int:
    """Where closing notes and totals start: last rows that open with words and stand alone, or sum up the rest."""
    rows = len(columns[0])

    def is_note(row: int) -> bool:
        first = _row(columns[:1], row)[0]
        if (first and first.lower() in MISSING_WORDS) or kind_of(first):
            return False
        cells, usual = _row(columns, row), _row(columns, min(row - 1, rows // 2))
        if first.startswith("```"):
            return True
        label = next(filter(None, cells), "")
        if _TOTAL.fullmatch(label):
            return pc.sum(pc.equal(_trimmed(columns[cells.index(label)]), label)).as_py() == 1
        is_alone, is_prose = not any(cells[1:]) and any(usual[1:]), " " in first and not any(map(kind_of, cells))
        if kind_of(usual[0]):
            return bool(first) and (is_alone or is_prose or first.lower().rstrip(".:") in _STATISTICS)
        return is_alone and " " in first

    end = rows
    while end > max(1, rows - _MOST_NOTES) and is_note(end - 1):
        end -= 1
    return end


def _names(header: list[str], columns: list[Words], heading: Heading) -> list[str]:
    unnamed = [column for column in columns[len(header) :] if not _is_empty(column)]
    if not unnamed:
        _check_short_rows(header, columns, heading.delimiter)
        return (header + [""] * len(columns))[: len(columns)]
    filled = _flags(pc.not_equal(_trimmed(unnamed[0]), ""))
    if len(columns) == len(header) + 1 and filled.mean() > 0.5:
        if heading.delimiter == SPACES and re.fullmatch(r"\d\d?:\d\d.*", _row(columns[:2], 0)[1]):
            return [header[0], "time of day", *header[1:]]
        if _are_row_names(columns, heading):
            return ["row", *header]
    raise InputError(
        f"the header has {len(header)} names, but the row that starts {_row(columns[:1], filled.argmax())[0]!r} has "
        "more fields; a value that holds the delimiter, such as a decimal comma, must be in quotes"
    )


def _are_row_names(columns: list[Words], heading: Heading) -> bool:
    """R writes them with no name above them, and usually in quotes. The extra field might be a split value instead."""
    first = _row(columns, 0)
    if len(columns[0].unique()) < len(columns[0]):
        return False
    if heading.opens_with_quote or heading.delimiter not in (",", SPACES):
        return True
    may_be_split = any(a.lstrip("-").isdecimal() and b.isdecimal() for a, b in pairwise(first[1:]))
    return first[0] == "1" and not (may_be_split and heading.delimiter == ",") and len(columns) > 2


def _check_short_rows(header: list[str], columns: list[Words], delimiter: str | None) -> None:
    last = columns[max(number for number, name in enumerate(header) if name)]
    if last.null_count:
        start = _row(columns[:1], _flags(last.is_null()).argmax())[0][:40]
        problem = f"{last.null_count:,} row(s) have fewer fields than the header, from the one that starts {start!r}"
        if delimiter == SPACES:
            raise InputError(f"{problem}; with spaces between fields, write NaN for a missing one, and quote names")
        notify(f"{problem}; their last columns are taken as missing")
