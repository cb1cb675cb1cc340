"""Finds a text table's delimiter, and splits its top lines with it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from evomine.base.errors import InputError
from evomine.data.dates import CLOCK, DATE
from evomine.data.header import Row, find_header, kind_of
from evomine.data.options import Reading

SPACES = " "
NO_DELIMITER = "\x1f"
TOP_ROWS = 200
_TOP_CHARACTERS, _FEWEST_ROWS = 60_000, 12
_SETTLED_ROWS = 40  # after so many lines of data in a row, more would tell nothing new
_OPENS_WITH_A_VALUE = re.compile(r"\s*\"?-?\d")
_HASHED_DATA = re.compile(r"#([,;\t]\w|N/A|DIV/0|VALUE|REF|NUM)")  # a header such as "#,name", or a spreadsheet's error


class Layout(NamedTuple):
    delimiter: str
    header: list[str] | None
    start: int  # of the data, in characters
    first_line: int  # of the data, from 1
    width: int
    skipped: list[Row]  # titles above the header and units below it
    comments: list[str]


def find_layout(text: str, reading: Reading) -> Layout:
    asked = reading.header_line
    lines, starts, comments = _top(text, asked or 0)
    if not any(lines):
        raise InputError("the file holds no data")
    delimiter = reading.delimiter_character or _find_delimiter(lines)
    rows = _split(lines, delimiter)
    if not rows:
        raise InputError("the file holds no data")
    header, first = find_header(rows, asked)
    width = max(len(row.cells) for row in rows[first:])
    if header is not None:
        names: list[str] | None = rows[header].cells
    else:
        names = _names_in_comment(comments[-1], delimiter, width) if comments and asked is None else None
    skipped = [row for number, row in enumerate(rows[:first]) if number != header]
    return Layout(delimiter, names, starts[rows[first].line - 1], rows[first].line, width, skipped, comments)


def _top(text: str, header_line: int) -> tuple[list[str], list[int], list[str]]:
    """The first lines, with comments blanked; where each starts; and the opening comments."""
    lines, starts, comments = [], [], []
    count = size = settled = 0
    for number, (start, line) in enumerate(_lines(text), 1):
        is_opening_comment = not size and line.startswith("#") and not _HASHED_DATA.match(line)
        if number == header_line:
            line = line.removeprefix("#") if is_opening_comment else line
            count = size = settled = 0
        elif is_opening_comment or line.startswith(("# ", "```", "sep=")):
            comments += [line] * is_opening_comment
            line = ""
        lines.append(line if line.strip() else "")
        starts.append(start)
        count, size = count + bool(lines[-1]), size + len(lines[-1])
        settled = settled + 1 if _OPENS_WITH_A_VALUE.match(line) else 0
        is_enough = count >= TOP_ROWS or settled >= max(_SETTLED_ROWS, 0.75 * count)
        if number > header_line + 1 and (is_enough or (size > _TOP_CHARACTERS and count >= 2 * _preamble(lines))):
            break
    return lines, starts, comments


def _preamble(lines: list[str]) -> int:
    """A generous count of the lines above the data of a very wide table."""
    return _FEWEST_ROWS // 2 + sum(0 < len(line) < len(lines[-1]) / 20 for line in lines)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        yield start, text[start:end]
        start = end + 1


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """The rows that hold anything. One may take several lines, if a quoted cell does."""
    if delimiter == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cells := list(map(str.strip, cells))):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:  # a cell of over 128 KiB: this is not the delimiter, or a quote is open and the body will say so
        rows.append(Row(line, [lines[line - 1]]))
    return rows


def _find_delimiter(lines: list[str]) -> str:
    present = [line for line in lines if line]
    body, everything = present[len(present) // 2 :], "".join(present)
    candidates = [mark for mark in "\t;|," if mark in everything]
    if candidates and '"' not in everything:
        widths = {mark: [line.count(mark) + 1 for line in present] for mark in candidates}
    else:
        widths = {mark: [len(row.cells) for row in _split(lines, mark)] for mark in candidates}
    # The true one splits most rows alike, the header too. Of equals, the rarer character is no accident.
    fits = {mark: counts.count(usual) for mark, counts in widths.items() if (usual := _usual_width(counts)) > 1}
    if fits:
        best = max(fits, key=fits.__getitem__)
        if best != ",":
            return best
        is_prose = (
            fits[","] < 0.6 * len(present)
            and sum(bool(re.search(r"[a-z], [a-z]", line)) for line in body) > len(body) / 3
        )
        if is_prose or _is_one_column_with_commas(present):
            return NO_DELIMITER
        return SPACES if _is_spaced(body, share=1) and not re.search(r", | ,", "".join(body)) else ","
    is_grouped = " " not in present[0].strip() and all(kind_of(line.strip()) for line in body)  # such as 1 234
    return SPACES if _is_spaced(body, share=0.5) and not is_grouped else NO_DELIMITER


def _usual_width(widths: list[int]) -> int:
    """In the later rows, which are surely data; 1 unless most of them are split at all."""
    later = widths[len(widths) // 2 :]
    split = [width for width in later if width > 1]
    return Counter(split).most_common(1)[0][0] if len(split) > len(later) / 2 else 1


def _is_spaced(body: list[str], share: float) -> bool:
    """Whether spaces part the lines into cells of which this share are values."""
    lines = [line.strip() for line in body[:_FEWEST_ROWS]]
    rows = [line.split(maxsplit=50)[:50] for line in lines]
    cells = [cell.strip('"') for row in rows for cell in row]
    if len(cells) <= 1.5 * len(rows) or all(DATE.fullmatch(line) for line in lines):
        return False
    is_even = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 2
    if is_even and share < 1 and all(kind_of(row[-1]) for row in rows):  # words, and a value to end each line
        return True
    return sum(bool(kind_of(cell) or re.fullmatch(CLOCK, cell)) for cell in cells) >= share * len(cells)


def _is_one_column_with_commas(lines: list[str]) -> bool:
    """Numbers such as 1,25 under a single name, or with a telltale such as -0,5 or 1,05."""
    number = re.compile(r"\s*[-+−]?\d+(,\d+([eE][-+]?\d+)?)?\s*")
    if not number.fullmatch(lines[len(lines) // 2]) and not number.fullmatch(lines[-1]):
        return False
    numeric = [bool(number.fullmatch(line)) for line in lines]
    if sum(numeric[(first := numeric.index(True)) :]) < 0.9 * (len(lines) - first):
        return False
    if first:
        return all(len(row.cells) == 1 for row in _split([lines[first - 1]], ","))
    return any(re.search(r"-0,|,0\d", line) for line in lines)


def _names_in_comment(comment: str, delimiter: str, width: int) -> list[str] | None:
    """NumPy writes its header as a comment."""
    rows = _split([comment.lstrip("#")], delimiter)
    is_names = rows and rows[0].filled == width and not any(map(kind_of, rows[0].cells))
    return rows[0].cells if is_names and (width > 1 or " " not in rows[0].cells[0]) else None
