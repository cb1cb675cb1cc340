"""Finds the header and the first row of data among the top rows of a table, from text or from a spreadsheet."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from evomine.base.errors import InputError, notify
from evomine.data.dates import DATE
from evomine.data.missing import MISSING_WORDS, PLACEHOLDER
from evomine.data.numbers import NUMBER, PLAIN

_BODY_ROWS, _FIRST_COLUMNS, _LAST_COLUMNS = 12, 16, 4
_PREAMBLE_ROWS, _SMALL_TABLE = 30, 5
_MARKED_UNIT = re.compile(r"[\[(].*[\])]|\d+[sdn]|:?-+:?|")  # "(mm)", a rule, or the field widths under a USGS header
_BARE_UNIT = re.compile(
    r"[^\s_]{0,5}[/%°^²³µ$€£][^\s_]{0,6}|[kMGmcnuh]?(?:m|g|s|l|L|V|A|W|Wh|VA|Hz|Pa|N|J|bar|mol)[23]?|[CFKht]|dBm?|"
    r"(?i:deg(?:rees)? ?[CF]?|celsius|secs?|seconds|min|hours|days|years|ft|feet|in|lbs?|cfs|mph|rpm|psi|pp[mb]|pct|"
    r"percent|volts|meters|metres|units?|usd|eur|gbp|smp|avg|tot|float\d*|int\d*|integer|double|numeric|number)"
)
_CORNER = re.compile(r"label|class|target|id|name|country|site|station|sample|series|sensor", re.I)


class Row(NamedTuple):
    line: int  # in the file, from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def find_header(rows: list[Row], asked: int | None) -> tuple[int | None, int]:
    """Which of the rows is the header, if any is, and which starts the data. `asked` is a line, or 0 for none."""
    if asked == 0:
        return None, 0
    top = _Top(rows)
    if asked is None:
        header, first = top.header_over_values() if top.kinds else top.header_over_text()
    elif (header := next((n for n, row in enumerate(rows) if row.line == asked), None)) is None:
        raise InputError(f"line {asked} is blank, a comment or past the end, so it cannot be the header")
    else:
        first = header + 1
    while header is not None and first < len(rows) and top.is_units(first, header):
        first += 1
    if first == len(rows):
        raise InputError("the file has a header but no rows of data; if that line is data, pass --header none")
    return header, first


def kind_of(cell: str) -> str | None:
    if PLAIN.match(cell):
        return "number"
    cell = normalize("NFKC", cell)
    return "date" if DATE.fullmatch(cell) else "number" if NUMBER.fullmatch(cell) else None


class _Top:
    """The later rows are surely data. They show what kind of value each column holds, and the rest are held to that."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        later = rows[len(rows) // 2 :]
        self.body = later[:: -(-len(later) // _BODY_ROWS)]
        self.width = _commonest([len(row.cells) for row in self.body])
        self.filled = _commonest([row.filled for row in self.body])
        self.spacing = _commonest([below.line - above.line for above, below in pairwise(later)] or [1])
        self.columns = [c for c in range(self.width) if c < _FIRST_COLUMNS or c >= self.width - _LAST_COLUMNS]
        self.kinds = {column: kind for column in self.columns if (kind := self._usual_kind(column))}

    def header_over_values(self) -> tuple[int | None, int]:
        first = self._first_data_row()
        if candidates := [row for row in range(first) if self._is_names(row)]:
            # The names are nearest to the data, with titles above them, unless that row is something else.
            header = candidates[-1]
            while header - 1 in candidates and (self.is_units(header, header - 1) or self._is_failed_reading(header)):
                header -= 1
            if len(candidates) > 1 or not self._is_failed_reading(header) or self.width == 1:
                return header, header + 1
        for row in range(first):
            if self._is_names_and_numbers(row) and not any(map(self._is_names_and_numbers, range(row + 1, first))):
                return row, row + 1
        if first + 1 < len(self.rows) and self._is_numbering(first):
            if self.rows[first].cells[0].isdecimal():
                notify(f"the numbers on line {self.rows[first].line} are taken as names; if not, pass --header none")
            return first, first + 1
        if self.rows[first].cells in (["0"], ["0", "1"]) and self._over_fractions(first):
            notify(f"line {(line := self.rows[first].line)} is taken as data; if it is names, pass --header {line}")
        while first and self._is_damaged_data(first - 1):
            first -= 1
        return None, first

    def header_over_text(self) -> tuple[int | None, int]:
        wide = [row for row in range(len(self.rows)) if self.rows[row].filled >= self.filled]
        header = next((row for row in wide[:_SMALL_TABLE] if not self._is_title(row)), wide[0])
        if all(self._recurs(header, column) for column in self.columns):
            return None, header
        return header, header + 1

    def is_units(self, row: int, header: int) -> bool:
        cells, names = self.rows[row].cells, self.rows[header].cells
        if all(map(_MARKED_UNIT.fullmatch, cells)) and not any(map(kind_of, cells)):
            return bool(self.kinds) or self.width > 1
        if self.rows[row].filled == 1 < self.filled and 0 in self._values(row) and not kind_of(cells[0]):
            return True  # the name of the index, which pandas puts on a line of its own under two rows of names
        numeric = [cell for column, cell in self._values(row).items() if self.kinds[column] == "number"]
        if self.width == 1 or not numeric or any(map(kind_of, self._values(row).values())):
            return False
        if (
            all(map(PLACEHOLDER.fullmatch, numeric))
            or self._stands_apart(header)
            or self.rows[header].filled < self.rows[row].filled
        ):
            return False
        units = sum(bool(_BARE_UNIT.fullmatch(cell) or _MARKED_UNIT.fullmatch(cell)) for cell in numeric)
        leaves_first_blank = bool(names[0]) and not cells[0]
        return units > len(numeric) / 2 or leaves_first_blank or (len(numeric) > 1 and len(set(numeric)) == 1)

    def _first_data_row(self) -> int:
        """Not counting facts about the file, such as "Latitude,52.5", that stand above the real header."""
        first = self._next_data_row(0) or 0
        for row in range(first + 1, min(first + _PREAMBLE_ROWS, len(self.rows) - 1)):
            if self._opens_a_table(row, first) and (real := self._next_data_row(row)) is not None:
                if sum(self._is_data(above) for above in range(first, row)) > _SMALL_TABLE:
                    line = self.rows[row].line
                    raise InputError(f"a second table starts on line {line}; keep one, or pass --header {line}")
                return real
        return first

    def _next_data_row(self, start: int) -> int | None:
        return next(filter(self._is_data, range(start, len(self.rows))), None)

    def _is_data(self, row: int) -> bool:
        values = self._values(row)
        return bool(values) and all(kind_of(cell) == self.kinds[column] for column, cell in values.items())

    def _opens_a_table(self, row: int, first: int) -> bool:
        above = self.rows[:row]
        if (
            not self._is_names(row)
            or self._is_failed_reading(row)
            or any(r.cells == self.rows[row].cells for r in above)
        ):
            return False
        if self.rows[row].filled < self.filled:
            return False
        if not any(map(self._is_names, range(first))):
            return row - first <= (_SMALL_TABLE if self.width > 1 else 1) or self._stands_apart(row - 1)
        is_narrower = all(r.filled < self.filled for r in above[first:])
        return self.width > 1 and (self._stands_apart(row - 1) or is_narrower)

    def _is_names(self, row: int) -> bool:
        values = self._values(row).values()
        return bool(values) and not any(map(kind_of, values)) and self._is_wide(row)

    def _is_names_and_numbers(self, row: int) -> bool:
        """Such as: date, 101, 102."""
        cells = self.rows[row].cells
        opens_with_a_name = kind_of(cells[0]) is None and cells[0].lower() not in MISSING_WORDS - {""}
        has_failed = any(map(PLACEHOLDER.fullmatch, cells)) or self._recurs(row, 0)
        return opens_with_a_name and not has_failed and bool(self._values(row)) and self._is_wide(row)

    def _is_numbering(self, row: int) -> bool:
        """Names such as 0, 1, 2 or 2019, 2020, 2021, over values that do not count like that."""
        corner, *rest = self.rows[row].cells
        names = [cell for cell in (corner, *rest) if PLAIN.match(cell)]
        if len(names) < max(1, self.width - 2):
            return False
        if corner == "":  # pandas writes nothing above its index
            return names[:3] == ["0", "1", "2"][: len(names)] or (_counts(names) and self._over_fractions(row))
        if _CORNER.fullmatch(corner) and not self._recurs(row, 0):
            return True
        if not _counts(names) or _counts(self.rows[row + 1].cells[-len(names) :]):
            return False
        return names[:4] == ["0", "1", "2", "3"] or 1800 < int(names[0]) < 2200 or self._over_fractions(row)

    def _over_fractions(self, row: int) -> bool:
        below = [cell for other in self.rows[row + 1 : row + 4] for cell in other.cells[:_FIRST_COLUMNS]]
        return any(kind_of(cell) == "number" and not cell.lstrip("-").isdecimal() for cell in below)

    def _is_failed_reading(self, row: int) -> bool:
        """Data with a word where its value belongs."""
        if all(map(PLACEHOLDER.fullmatch, self._values(row).values())):
            return not (row == 0 and any(self.kinds.get(c) is None and not self._recurs(0, c) for c in self.columns))
        return not self._is_repeated(row) and any(self._recurs(row, column) for column in self.columns)

    def _is_damaged_data(self, row: int) -> bool:
        cells = self.rows[row].cells
        if len(cells) != self.width:
            return False
        is_all_missing = not self._values(row) and (self.width == 1 or " " not in cells[0])
        return is_all_missing or kind_of(cells[0]) is not None or (self._is_wide(row) and self._recurs(row, 0))

    def _is_title(self, row: int) -> bool:
        cells = self.rows[row].cells
        is_fact = cells[0].endswith(":") or (self.width > 1 and any(map(kind_of, cells)))
        return row + 2 < len(self.rows) and (self._stands_apart(row) or is_fact)

    def _is_wide(self, row: int) -> bool:
        return self.rows[row].filled >= max(self.filled - 1, 1) or self.rows[row].filled > max(self.filled / 2, 1)

    def _stands_apart(self, row: int) -> bool:
        """Whether a blank line follows, where the data has none."""
        return self.rows[row + 1].line - self.rows[row].line > self.spacing

    def _is_repeated(self, row: int) -> bool:
        return any(other.cells == self.rows[row].cells for other in self.rows[row + 1 :])

    def _recurs(self, row: int, column: int) -> bool:
        """Whether the cell comes again further down its column, as a label does and a name does not."""
        cells = self.rows[row].cells
        word = cells[column : column + 1]
        others = (other.cells for other in self.rows[row + 1 :] if other.cells != cells or not self.kinds)
        return any(word) and any(other[column : column + 1] == word for other in others)

    def _values(self, row: int) -> dict[int, str]:
        """What a row has in the columns of numbers and dates, missing values apart."""
        cells = self.rows[row].cells
        return {c: cells[c] for c in self.kinds if c < len(cells) and cells[c].lower() not in MISSING_WORDS}

    def _usual_kind(self, column: int) -> str | None:
        cells = [row.cells[column] for row in self.body if column < len(row.cells)]
        kinds = [kind_of(cell) for cell in cells if cell.lower() not in MISSING_WORDS]
        return next((kind for kind in ("number", "date") if kinds.count(kind) > len(kinds) / 2), None)


def _commonest(counts: list[int]) -> int:
    return Counter(counts).most_common(1)[0][0]


def _counts(cells: list[str]) -> bool:
    """Three or more whole numbers at even steps."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(cells)}
    return len(steps) == 1 and 0 not in steps
