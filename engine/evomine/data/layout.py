"""Finds the delimiter, the header and the first row of data in the top lines of a text table."""

import csv
import re
import unicodedata
from collections import Counter
from itertools import dropwhile
from typing import NamedTuple

from evomine.base.errors import InputError
from evomine.data.dates import DATE
from evomine.data.numbers import MISSING_WORDS, NUMBER

SPACES = " "
NO_DELIMITER = "\x1f"
_UNITS = re.compile(r"[\[(].*[\])]|\d+[sdn]|-|")  # "(mm)", or the field widths under a USGS header
_UNIT_LETTERS = 5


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
        (number, line) for number, line in enumerate(top) if line.strip(" \t,;|") and not line.startswith(("# ", "```"))
    ]
    numbered = list(dropwhile(lambda entry: _is_opening_comment(entry[1]), numbered))
    if not numbered:
        raise InputError("the file holds no data")
    numbers, lines = zip(*numbered, strict=True)
    delimiter = _find_delimiter(list(lines))
    rows = [split(line, delimiter) for line in lines]
    header, first = _find_header(rows, list(numbers), _usual_width(rows[len(rows) // 2 :]))
    if first == len(rows):
        raise InputError("the file has a header but no rows of data")
    skipped = [lines[row].strip() for row in range(first) if row != header]
    names = None if header is None else rows[header]
    return Layout(delimiter, names, numbers[first], max(map(len, rows[first:])), skipped)


def _is_opening_comment(line: str) -> bool:
    """A line that starts with '#', unless it is a header such as '#,name' or a spreadsheet's '#N/A'."""
    return line.startswith("#") and not re.match(r"#([,;\t]\w|N/A|DIV/0|VALUE|REF|NUM)", line)


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _find_delimiter(lines: list[str]) -> str:
    body = lines[len(lines) // 2 :]
    widths = {delimiter: [len(split(line, delimiter)) for line in lines] for delimiter in "\t;|,"}
    usual = {delimiter: Counter(counts[-len(body) :]).most_common(1)[0][0] for delimiter, counts in widths.items()}
    splitting = [d for d, counts in widths.items() if sum(count > 1 for count in counts[-len(body) :]) > len(body) / 2]
    if splitting:  # the true one also fits the header; of equals, the rarer character is no accident
        delimiter = max(splitting, key=lambda d: widths[d].count(usual[d]))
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
    cell = unicodedata.normalize("NFKC", cell)
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def _find_header(rows: list[list[str]], lines: list[int], width: int) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data. `lines` is each row's line in the file."""
    body = rows[len(rows) // 2 :]
    typed = [column for column in range(width) if _holds_values(body, column)]
    usual = Counter(sum(map(bool, row)) for row in body).most_common(1)[0][0]
    filled = [sum(map(bool, row)) for row in rows]
    if not typed:
        header = next(number for number, count in enumerate(filled) if count >= usual)
        return header, header + 1

    cells = [[row[c] for c in typed if c < len(row) and row[c].lower() not in MISSING_WORDS] for row in rows]
    first = next((number for number, row in enumerate(cells) if row and all(map(_is_value, row))), 0)
    wide = [
        number for number in range(first) if filled[number] >= max(usual - 1, 1) or filled[number] > max(usual / 2, 1)
    ]
    worded = [number for number in wide if cells[number] and not any(map(_is_value, cells[number]))]
    if worded:
        header = next((n for n in reversed(worded) if not all(map(_UNITS.fullmatch, rows[n]))), worded[-1])
        # The line nearest the data may instead hold units, or be data with a stray word. Then names are above it.
        alike = header - 1 in worded and (lines[header - 1] + 1, filled[header - 1]) == (lines[header], filled[header])
        is_terse = max(map(len, rows[header])) <= _UNIT_LETTERS < max(map(len, rows[header - 1])) + 1
        if alike and usual > 1 and (is_terse or len(typed) == 1):
            header -= 1
        units = [
            n
            for n in range(header + 1, first)
            if all(map(_UNITS.fullmatch, rows[n])) or (n in worded and len(cells[n]) > 1)
        ]
        return header, max(units, default=header) + 1
    if wide and cells[wide[-1]] and not _is_value(rows[wide[-1]][0]):  # such as: label, 0, 1, 2
        return wide[-1], wide[-1] + 1
    if first + 1 < len(rows) and _counts_up(cells[first], cells[first + 1]):
        return first, first + 1
    while first and len(rows[first - 1]) == width > 1 and (not cells[first - 1] or _is_value(rows[first - 1][0])):
        first -= 1
    return None, first


def _holds_values(rows: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row) and row[column].lower() not in MISSING_WORDS]
    return sum(map(_is_value, cells)) > len(cells) / 2


def _counts_up(cells: list[str], below: list[str]) -> bool:
    """Names such as 0, 1, 2 or 2019, 2020, 2021, over values that could not be mistaken for them."""
    if len(cells) < 3 or not all(cell.isdecimal() for cell in cells):
        return False
    first = int(cells[0])
    consecutive = [int(cell) for cell in cells] == list(range(first, first + len(cells)))
    return consecutive and (1800 < first < 2200 or not all(cell.isdecimal() for cell in below))
