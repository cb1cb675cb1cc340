"""Finds the header and the first row of data among the top rows of a table, from text or from a spreadsheet.

The later rows are surely data. They show what kind of value each column holds, and the rows above are held to that.
"""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from evomine.base.errors import InputError, notify
from evomine.data.cells.spelling import PLACEHOLDER, UNIT, is_missing, kind_of
from evomine.data.formats.tagged import PLAIN_NUMBER

TOP_ROWS = 200
_PROFILED_ROWS = 12
_FIRST_COLUMNS = 16
_LAST_COLUMNS = 4
_SMALL_TABLE = 5  # rows: so few above a header are facts about the file
_MARKED_UNIT = re.compile(r"[\[(].*[\])]|\d+[sdn]|:?-+:?|")  # "(mm)", a rule, or the field widths under a USGS header
_CORNER = re.compile(r"label|class|target|id|name|country|site|station|sample|series|sensor", re.I)


class Row(NamedTuple):
    line: int  # in the file, from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Heading(NamedTuple):
    """What stands above the data."""

    header: Row | None
    skipped: list[Row]  # titles above the header and units below it
    first_line: int  # of the data
    width: int  # of most rows of data


def find_heading(rows: list[Row], asked: int | None) -> Heading:
    """`rows` are those that hold anything. `asked` is the header's line, or 0 for none."""
    if asked:
        rows = [row for row in rows if row.line >= asked]
        if not rows or rows[0].line != asked:
            raise InputError(f"line {asked} is blank, a comment or past the end, so it cannot be the header")
    top = _Top(rows)
    if asked is not None:
        header = 0 if asked else None
        first = 0
    elif top.kinds:
        header, first = top.header_over_values()
    else:
        header, first = top.header_over_text()
    if header is None:
        return Heading(None, rows[:first], rows[first].line, top.width)
    first = header + 1
    while first < len(rows) and top.is_units(first, header):
        first += 1
    if first == len(rows):
        raise InputError("the file has a header but no rows of data; if that line is data, pass --header none")
    # A row such as "# of nuts" is judged with the body, so the data starts on the very next line.
    start = rows[first].line if any("\n" in cell for cell in rows[first - 1].cells) else rows[first - 1].line + 1
    return Heading(rows[header], rows[:header] + rows[header + 1 : first], start, top.width)


def are_baskets(rows: list[list[str]]) -> bool:
    """Whether the rows are lists of any length, whose words may stand in any place."""
    lists = [[cell for cell in row if cell] for row in rows]
    if len(lists) < _PROFILED_ROWS or any(row[: len(own)] != own for row, own in zip(rows, lists, strict=True)):
        return False
    words = [cell for own in lists for cell in own]
    firsts = {own[0] for own in lists if own}
    seconds = [own[1] for own in lists if len(own) > 1]
    return (
        len(set(map(len, lists))) > 2
        and sum(word in firsts for word in seconds) > len(seconds) / 4
        and sum(len(set(own)) < len(own) for own in lists) < len(lists) / 4
        and sum(bool(kind_of(word)) for word in words) < len(words) / 10
    )


def are_units(cells: list[str]) -> bool:
    return sum(bool(UNIT.fullmatch(cell) or _MARKED_UNIT.fullmatch(cell)) for cell in cells) > len(cells) / 2


def second_table(line: int) -> InputError:
    return InputError(f"a second table starts on line {line}; keep one table in the file, or pass --header {line}")


class _Top:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        later = rows[len(rows) // 2 :]
        self.body = later[:: -(-len(later) // _PROFILED_ROWS)]
        self.width = _commonest([len(row.cells) for row in self.body])
        self.filled = _commonest([row.filled for row in self.body])
        self.spacing = _commonest([below.line - above.line for above, below in pairwise(later)] or [1])
        self.columns = [c for c in range(self.width) if c < _FIRST_COLUMNS or c >= self.width - _LAST_COLUMNS]
        kinds = {column: self._usual_kind(column) for column in self.columns}
        self.kinds = {column: kind for column, kind in kinds.items() if kind}

    def header_over_values(self) -> tuple[int | None, int]:
        """The header's place among the rows, if there is one, and that of the first row of values."""
        first = self._first_data_row()
        above = [row for row in range(first) if self._is_names(row)]
        names = [row for row in above if not self._is_failed_reading(row)] or above[: self.width == 1]
        if names:
            header = names[-1]
            while header - 1 in above and self.is_units(header, header - 1):
                header -= 1
            return header, first
        for row in range(max(first - 2, 0), first)[::-1]:
            if self._is_names_and_numbers(row):
                return row, first
        line = self.rows[first].line
        if first + 1 < len(self.rows) and self._is_numbering(first):
            if self.rows[first].cells[0].isdecimal():
                notify(f"the numbers on line {line} are taken as names; if not, pass --header none")
            return first, first + 1
        if self.rows[first].cells in (["0"], ["0", "1"]) and self._is_over_fractions(first):
            notify(f"line {line} is taken as data; if it is names, pass --header {line}")
        while first and self._is_damaged_data(first - 1):
            first -= 1
        return None, first

    def header_over_text(self) -> tuple[int | None, int]:
        if are_baskets([row.cells for row in self.rows[1:]]):
            words = {cell for row in self.rows[1:] for cell in row.cells if cell}
            is_names = self.rows[0].filled >= max(row.filled for row in self.rows) or self._stands_apart(0)
            return (0 if is_names and words.isdisjoint(self.rows[0].cells) else None), 0
        wide = [row for row in range(len(self.rows)) if self.rows[row].filled >= self.filled]
        first = next((row for row in wide[:_SMALL_TABLE] if not self._is_title(row)), wide[0])
        return (None if all(self._recurs(first, column) for column in self.columns) else first), first

    def is_units(self, row: int, header: int) -> bool:
        cells = self.rows[row].cells
        if all(map(_MARKED_UNIT.fullmatch, cells)) and not any(map(kind_of, cells)):
            return bool(self.kinds) or self.width > 1
        values = self._values(row)
        if self.width == 1 or any(map(kind_of, values.values())):
            return False
        if self.rows[row].filled == 1 < self.filled and 0 in values:
            return True  # the name of the index, which pandas puts on a line of its own under two rows of names
        words = {column: cell for column, cell in values.items() if self.kinds[column] == "number"}
        is_named = words.keys() <= self._values(header).keys() and not self._stands_apart(header)
        if not is_named or all(map(PLACEHOLDER.fullmatch, words.values())):
            return False
        leaves_first_blank = bool(self.rows[header].cells[0]) and not cells[0]
        return are_units(list(words.values())) or leaves_first_blank or len(words) > len(set(words.values())) == 1

    def _first_data_row(self) -> int:
        """Not counting a few facts of the same shape, such as "Latitude,52.5", that stand above the real header."""
        first = next(filter(self._is_data, range(len(self.rows))), 0)
        for row in range(first + 1, len(self.rows) - 1):
            real = self._opens_a_table(row, first) and next(filter(self._is_data, range(row, len(self.rows))), None)
            if real and sum(map(self._is_data, range(first, row))) > _SMALL_TABLE:
                raise second_table(self.rows[row].line)
            if real:
                return real
        return first

    def _opens_a_table(self, row: int, first: int) -> bool:
        if not self._is_names(row) or self._is_failed_reading(row) or self.rows[row].filled < self.filled:
            return False
        if any(sorted(above.cells) == sorted(self.rows[row].cells) for above in self.rows[:row]):
            return False
        is_set_off = self._stands_apart(row - 1)
        if not any(map(self._is_names, range(first))):
            return is_set_off or row - first <= (_SMALL_TABLE if self.width > 1 else 1)
        return self.width > 1 and (is_set_off or len(set(self._values(row).values())) > 1)

    def _is_data(self, row: int) -> bool:
        values = self._values(row)
        fits = all(kind_of(cell) == self.kinds[column] for column, cell in values.items())
        return bool(values) and fits and self._is_wide(row)

    def _is_names(self, row: int) -> bool:
        values = self._values(row)
        has_value = any(kind_of(cell) == self.kinds[column] for column, cell in values.items())
        return bool(values) and not has_value and self._is_wide(row)

    def _is_names_and_numbers(self, row: int) -> bool:
        """Such as: date, 101, 102."""
        cells = self.rows[row].cells
        opens_with_a_name = kind_of(cells[0]) is None and not (cells[0] and is_missing(cells[0]))
        has_failed = any(map(PLACEHOLDER.fullmatch, cells)) or self._recurs(row, 0)
        return opens_with_a_name and not has_failed and self._is_wide(row) and len(cells) <= self.width + 1

    def _is_numbering(self, row: int) -> bool:
        """Names such as 0, 1, 2 or 2019, 2020, 2021, over values that do not count like that."""
        cells = self.rows[row].cells
        names = [cell for cell in cells if PLAIN_NUMBER.match(cell)]
        if not names or len(names) < self.width / 2:
            return False
        if cells[0] == "":  # pandas writes nothing above its index
            return names[:3] == ["0", "1", "2"][: len(names)] or (_counts(names) and self._is_over_fractions(row))
        if _CORNER.fullmatch(cells[0]) and not self._recurs(row, 0):
            return True
        below = [cell for cell in self.rows[row + 1].cells if cell]
        if not _counts(names) or _counts(below[-len(names) :]):
            return False
        return names[:4] == ["0", "1", "2", "3"] or 1800 < int(names[0]) < 2200 or self._is_over_fractions(row)

    def _is_over_fractions(self, row: int) -> bool:
        below = [cell for other in self.rows[row + 1 : row + 4] for cell in other.cells[:_FIRST_COLUMNS]]
        return any(kind_of(cell) == "number" and not cell.lstrip("-").isdecimal() for cell in below)

    def _is_failed_reading(self, row: int) -> bool:
        """Data with a word where its value belongs."""
        if all(map(PLACEHOLDER.fullmatch, self._values(row).values())):
            return not (row == 0 and any(c not in self.kinds and not self._recurs(0, c) for c in self.columns))
        return any(self._recurs(row, column, among_data=True) for column in self.columns)

    def _is_damaged_data(self, row: int) -> bool:
        """Or data that is only shorter than the rest."""
        cells = self.rows[row].cells
        if kind_of(cells[0]) is not None or self._recurs(row, 0):
            return len(cells) == self.width or all(map(kind_of, self._values(row).values()))
        return len(cells) == self.width and not self._values(row) and (self.width == 1 or " " not in cells[0])

    def _is_title(self, row: int) -> bool:
        cells = self.rows[row].cells
        is_fact = cells[0].endswith(":") or (self.width > 1 and any(map(kind_of, cells)))
        return row + 2 < len(self.rows) and (self._stands_apart(row) or is_fact)

    def _is_wide(self, row: int) -> bool:
        return self.rows[row].filled >= max(self.filled - 1, 1) or self.rows[row].filled > max(self.filled / 2, 1)

    def _stands_apart(self, row: int) -> bool:
        """Whether a blank line follows, where the data has none."""
        return self.rows[row + 1].line - self.rows[row].line > self.spacing

    def _recurs(self, row: int, column: int, *, among_data: bool = False) -> bool:
        """Whether the cell comes again further down its column, as a label does and a name does not."""
        cells = self.rows[row].cells
        word = cells[column : column + 1]
        same = (n for n in range(row + 1, len(self.rows)) if self.rows[n].cells[column : column + 1] == word)
        others = (n for n in same if self.rows[n].cells != cells or not self.kinds)
        return any(word) and any(not among_data or self._is_data(n) for n in others)

    def _values(self, row: int) -> dict[int, str]:
        """What a row has in the columns of numbers and times, missing values apart."""
        cells = self.rows[row].cells
        return {c: cells[c] for c in self.kinds if c < len(cells) and not is_missing(cells[c])}

    def _usual_kind(self, column: int) -> str | None:
        cells = [row.cells[column] for row in self.body if column < len(row.cells)]
        kinds = [kind_of(cell) for cell in cells if not is_missing(cell)]
        return next((kind for kind in ("number", "time") if kinds.count(kind) > len(kinds) / 2), None)


def _commonest(counts: list[int]) -> int:
    return Counter(counts).most_common(1)[0][0]


def _counts(cells: list[str]) -> bool:
    """Three or more whole numbers at even steps."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    return len(steps) == 1 and 0 not in steps
