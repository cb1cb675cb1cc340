"""Finds how a text table is written: its delimiter, its quotes and its heading."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from evomine.base.errors import InputError
from evomine.data.cells.header import TOP_ROWS, Heading, Row, are_baskets, are_units, find_heading
from evomine.data.cells.spelling import DATE, kind_of
from evomine.data.options import Reading

SPACES = " "
NO_DELIMITER = "\x1f"
_TOP_CHARACTERS = 60_000
_FEWEST_ROWS = 12
_SETTLED_ROWS = 40  # after so many lines of data in a row, more would tell nothing new
_OPENS_WITH_A_VALUE = re.compile(r'\s*"?-?\d')
_HASHED_DATA = re.compile(r"#([,;\t]\w|N/A|DIV/0|VALUE|REF|NUM)")  # a header such as "#,name", or a spreadsheet's error


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    heading: Heading
    comments: list[str]  # that open the file
    quotes_first_cell: bool  # of the data


def find_dialect(text: str, reading: Reading) -> Dialect:
    asked = reading.header_line
    lines, comments = _top(text, asked or 0)
    table = lines[(asked or 1) - 1 :]
    delimiter = reading.delimiter_character or (_find_delimiter(table) if any(table) else ",")
    quote = _find_quote(table, delimiter)
    rows = _split(lines, delimiter, quote)
    if not rows:
        raise InputError("the file holds no data")
    heading = find_heading(rows, asked)
    if heading.header is None and asked is None:
        heading = heading._replace(header=_header_in_comments(comments, delimiter, heading.width))
    first = next(filter(None, lines[heading.first_line - 1 :]), "")
    return Dialect(delimiter, quote, heading, comments, first.startswith(quote))


def lines_of(text: str) -> Iterator[str]:
    """One at a time, so that the top of a large file costs little."""
    return (found[1] for found in re.finditer(r"(?!\Z)(.*)\n?", text))


def _top(text: str, header_line: int) -> tuple[list[str], list[str]]:
    """The first lines, with comments blanked; and the opening comments."""
    lines: list[str] = []
    comments = []
    count = size = settled = 0
    for number, line in enumerate(lines_of(text), 1):
        is_opening_comment = not size and line.startswith("#") and not _HASHED_DATA.match(line)
        if number == header_line:
            line = line.removeprefix("#") if is_opening_comment else line
            count = size = settled = 0
        elif is_opening_comment or line.startswith(("# ", "```", "sep=")):
            comments += [line] * is_opening_comment
            line = ""
        lines.append(line if line.strip() else "")
        count += bool(lines[-1])
        size += len(lines[-1])
        settled = settled + 1 if _OPENS_WITH_A_VALUE.match(line) else 0
        # In a very wide table a few rows are enough, as long as they outnumber any short titles.
        titles = sum(0 < len(above) < len(line) / 20 for above in lines) if size > _TOP_CHARACTERS else TOP_ROWS
        is_enough = count >= min(TOP_ROWS, _FEWEST_ROWS + 2 * titles) or settled >= max(_SETTLED_ROWS, 0.9 * count)
        if number > header_line + 1 and is_enough:
            break
    return lines, comments


def _split(lines: list[str], delimiter: str, quote: str = '"') -> list[Row]:
    """The rows that hold anything. One may take several lines, if a quoted cell does."""
    if delimiter == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append(Row(line, [cell.strip(" \t\xa0") if "\n" in cell else cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:  # a cell of over 128 KiB: this is not the delimiter, or a quote is open and the body will say so
        rows.append(Row(line, [lines[line - 1]]))
    return rows


def _find_quote(lines: list[str], delimiter: str) -> str:
    """Single quotes, if they enclose whole cells and nothing else does."""
    text = "\n".join(lines)
    if "'" not in text or '"' in text or delimiter == "'":
        return '"'
    edge = re.escape(delimiter)
    unquoted = re.sub(rf"(?m)(^|{edge}) *'(?:[^'\n]|'')*' *(?={edge}|$)", "", text)
    return '"' if "'" in unquoted else "'"


def _find_delimiter(lines: list[str]) -> str:
    present = [line for line in lines if line]
    body = present[len(present) // 2 :]
    everything = "".join(present)
    candidates = [mark for mark in "\t;|," if mark in everything]
    if candidates and '"' not in everything:
        widths = {mark: [line.count(mark) + 1 for line in present] for mark in candidates}
    else:
        widths = {mark: [len(row.cells) for row in _split(lines, mark)] for mark in candidates}
    # The true one splits most rows alike, the header too. Of equals, the rarer character is no accident.
    fits = {mark: counts.count(_usual_width(counts)) for mark, counts in widths.items() if _usual_width(counts) > 1}
    if fits:
        best = max(fits, key=fits.__getitem__)
        if best != "," or (fits[best] < len(present) and are_baskets([row.cells for row in _split(present, ",")])):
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
    return sum(bool(kind_of(cell)) for cell in cells) >= share * len(cells)


def _is_one_column_with_commas(lines: list[str]) -> bool:
    """Numbers such as 1,25 under a single name, or with a telltale such as -0,5 or 1,05."""
    number = re.compile(r"\s*[-+−]?\d+(,\d+([eE][-+]?\d+)?)?\s*")
    if not number.fullmatch(lines[len(lines) // 2]) and not number.fullmatch(lines[-1]):
        return False
    numeric = [bool(number.fullmatch(line)) for line in lines]
    first = numeric.index(True)
    if sum(numeric[first:]) < 0.9 * (len(lines) - first):
        return False
    if first:
        return all(len(row.cells) == 1 for row in _split([lines[first - 1]], ","))
    return any(re.search(r"-0,|,0\d", line) for line in lines)


def _header_in_comments(comments: list[str], delimiter: str, width: int) -> Row | None:
    """NumPy writes its header as a comment, and others add a line of units."""
    last = _split([comment.lstrip("#") for comment in comments], delimiter)[-2:]
    fitting = [row for row in last if row.filled == width and not any(map(kind_of, row.cells))]
    if not fitting or fitting[-1] != last[-1] or (width == 1 and " " in last[-1].cells[0]):
        return None
    return fitting[0] if are_units(last[-1].cells) else last[-1]
