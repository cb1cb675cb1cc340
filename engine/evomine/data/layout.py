"""Finds the delimiter, the header and the first row of data in the top lines of a text table."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from evomine.base.errors import InputError
from evomine.data.dates import DATE
from evomine.data.numbers import MISSING_WORDS, NUMBER

SPACES = " "
NO_DELIMITER = "\x1f"
_UNITS = re.compile(r"[\[(].*[\])]|\d+[sdn]|")  # "(mm)", or the field widths under a USGS header


class Layout(NamedTuple):
    delimiter: str
    header: list[str] | None
    first_data_line: int
    width: int
    skipped: list[str]  # titles above the header and units below it


def split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(
            csv.reader([line.strip() if delimiter == SPACES else line], delimiter=delimiter, skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"the file is not a table of text: {error}") from None
    return [cell.strip() for cell in cells]


def find_layout(top: list[str]) -> Layout:
    numbered = [
        (number, line) for number, line in enumerate(top) if line.strip(" \t,;|") and not _is_comment(top, number)
    ]
    if not numbered:
        raise InputError("the file holds no data")
    numbers, lines = zip(*numbered, strict=True)
    delimiter = _find_delimiter(list(lines))
    rows = [split(line, delimiter) for line in lines]
    body = rows[len(rows) // 2 :]
    width = _usual_width(body)
    header, first = _find_header(rows, body, width)
    if first == len(rows):
        raise InputError("the file has a header but no rows of data")
    skipped = [lines[row].strip() for row in range(first) if row != header]
    names = None if header is None else rows[header]
    return Layout(delimiter, names, numbers[first], max(map(len, rows[first:])), skipped)


def _is_comment(top: list[str], number: int) -> bool:
    """A line that starts with '#', unless it is a header such as '#,name' or a spreadsheet's '#N/A'."""
    return top[number].startswith("#") and not re.match(r"#([,;\t]\w|N/A|DIV/0|VALUE|REF|NUM)", top[number])


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _find_delimiter(lines: list[str]) -> str:
    body = lines[len(lines) // 2 :]
    for delimiter in "\t;|,":
        if sum(len(split(line, delimiter)) > 1 for line in body) > len(body) / 2:
            return NO_DELIMITER if delimiter == "," and _is_one_column_with_commas(lines) else delimiter
    cells = [cell for line in body for cell in split(line, SPACES)]
    spaced = len(cells) > 1.5 * len(body) and sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= len(cells) / 2
    return SPACES if spaced and not all(DATE.fullmatch(line.strip()) for line in body) else NO_DELIMITER


def _is_one_column_with_commas(lines: list[str]) -> bool:
    """Numbers such as 1,25 under a single name, or with a telltale such as -0,5 or 1,05."""
    numeric = [bool(re.fullmatch(r"\s*[-+−]?\d+(,\d+([eE][-+]?\d+)?)?\s*", line)) for line in lines]
    if True not in numeric or sum(numeric[(first := numeric.index(True)) :]) < 0.9 * (len(lines) - first):
        return False
    if first:
        return len(split(lines[first - 1], ",")) == 1
    return any(re.search(r"-0,|,0\d", line) for line in lines)


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def _find_header(rows: list[list[str]], body: list[list[str]], width: int) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""

    def holds_values(column: int) -> bool:
        cells = [row[column] for row in body if column < len(row) and row[column].lower() not in MISSING_WORDS]
        return sum(map(_is_value, cells)) > len(cells) / 2

    typed = [column for column in range(width) if holds_values(column)]
    filled = Counter(sum(map(bool, row)) for row in body).most_common(1)[0][0]

    def typed_cells(row: list[str]) -> list[str]:
        return [row[column] for column in typed if column < len(row) and row[column].lower() not in MISSING_WORDS]

    def is_wide(row: list[str]) -> bool:
        return sum(map(bool, row)) >= max(filled - 1, 1) or sum(map(bool, row)) > max(filled / 2, 1)

    if not typed:
        names = next((number for number, row in enumerate(rows) if sum(map(bool, row)) >= filled), 0)
        return names, names + 1
    first = next((n for n, row in enumerate(rows) if (cells := typed_cells(row)) and all(map(_is_value, cells))), 0)
    above = [number for number in range(first) if is_wide(rows[number]) and typed_cells(rows[number])]
    worded = [number for number in above if not any(map(_is_value, typed_cells(rows[number])))]
    named = [number for number in worded if not all(map(_UNITS.fullmatch, rows[number]))] or worded
    if named:
        return named[-1], worded[-1] + 1
    if above and not _is_value(rows[above[-1]][0]):
        return above[-1], above[-1] + 1
    if first + 1 < len(rows) and _counts_up(typed_cells(rows[first]), typed_cells(rows[first + 1])):
        return first, first + 1
    while (
        first
        and len(rows[first - 1]) == width > 1
        and ((is_wide(rows[first - 1]) and not above) or _is_value(rows[first - 1][0]))
    ):
        first -= 1
    return None, first


def _counts_up(cells: list[str], below: list[str]) -> bool:
    """Names such as 0, 1, 2 or 2019, 2020, 2021, over values that could not be mistaken for them."""
    if len(cells) < 3 or not all(cell.isdecimal() for cell in cells):
        return False
    first = int(cells[0])
    consecutive = [int(cell) for cell in cells] == list(range(first, first + len(cells)))
    return consecutive and (1800 < first < 2200 or not all(cell.isdecimal() for cell in below))
