"""A delimited text file as a table of untouched text cells."""

import io
import re
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.dates import DATE
from evomine.data.layout import NO_DELIMITER, SPACES, Layout, find_layout
from evomine.data.numbers import MISSING_WORDS, NUMBER

_TOP_LINES = 200


class Cells(NamedTuple):
    frame: pd.DataFrame
    delimiter: str
    has_header: bool


def split_cells(text: str, *, ragged: bool = False) -> Cells:
    """With `ragged`, rows of a file with no header may be of any length."""
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).rstrip("\n\x1a")
    lines = (line.rstrip("\n") for line in io.StringIO(text))
    top = [*islice(lines, _TOP_LINES)]
    while top and top[-_TOP_LINES // 2 :][0].startswith("#") and (more := [*islice(lines, _TOP_LINES)]):
        top += more
    layout = find_layout(top)
    if layout.skipped:
        notify(f"skipped {len(layout.skipped)} line(s) above the data, from {layout.skipped[0][:60]!r}")
    body = text[sum(len(line) + 1 for line in top[: layout.first_data_line]) :]
    if layout.delimiter == NO_DELIMITER:
        body = _lone_blanks_skipped(body)
    grid = _parse(body, layout, ragged and layout.header is None)
    grid = _without_footer(grid if layout.delimiter == NO_DELIMITER else _without_blank_rows(grid, layout.header or []))
    names = _names(layout, grid, top)
    kept = [column for column, name in enumerate(names) if name or any(map(str.strip, grid[:, column]))]
    frame = pd.DataFrame(grid[:, kept], columns=_distinct([names[c] or f"column {c + 1}" for c in kept]), dtype=object)
    return Cells(frame, layout.delimiter, layout.header is not None)


def _parse(body: str, layout: Layout, ragged: bool) -> np.ndarray:
    width = max(layout.width, len(layout.header or ()))
    if ragged:
        delimiter = None if layout.delimiter == SPACES else layout.delimiter
        width = max(len(line.split(delimiter)) for line in io.StringIO(body))
    try:
        return pd.read_csv(
            io.StringIO(body),
            sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=layout.delimiter != NO_DELIMITER,
        ).to_numpy()
    except pd.errors.ParserError as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            line = int(found[2]) + layout.first_data_line
            raise InputError(f"line {line} has {found[3]} fields, where the table has {found[1]}") from None
        raise InputError(f"the table cannot be parsed; is a quote left open? ({str(error).strip()})") from None


def _lone_blanks_skipped(body: str) -> str:
    """A spreadsheet saves one column's empty cells as blank lines, so three or more in a row are kept as a gap."""
    body, skipped = re.subn(r"(?<=\S)[ \t]*(\n[ \t]*){2,3}(?=\S)", "\n", body.rstrip())
    if skipped:
        notify(f"skipped blank lines in {skipped:,} place(s); write NaN where a value is missing")
    return body


def _without_blank_rows(grid: np.ndarray, header: list[str]) -> np.ndarray:
    """Also without the repeats of the header that files joined end to end have."""
    idle = np.array([cell.strip() in ("", *header[:1]) for cell in grid[:, 0]])
    idle[idle] = [
        not "".join(row).strip() or (bool(header) and list(row[: len(header)]) == header) for row in grid[idle]
    ]
    return grid[~idle]


def _without_footer(grid: np.ndarray) -> np.ndarray:
    """Drop closing notes and totals: last rows that start with words where the table has none, or stand alone."""

    def is_note(row: np.ndarray) -> bool:
        first = row[0].strip()
        if first.lower() in MISSING_WORDS or NUMBER.fullmatch(first) or DATE.fullmatch(first):
            return False
        alone = not "".join(row[1:]).strip() and "".join(grid[len(grid) // 2, 1:]).strip()
        is_total = re.fullmatch(r"(grand )?(totals?|sum):?", first, re.IGNORECASE) and (grid[:, 0] == row[0]).sum() == 1
        return bool(is_total or (alone and " " in first) or first.startswith(("# ", "```")))

    end = len(grid)
    while end > 1 and is_note(grid[end - 1]):
        end -= 1
    if end < len(grid):
        notify(f"skipped {len(grid) - end} line(s) below the data, from {grid[end, 0][:60]!r}")
    return grid[:end]


def _names(layout: Layout, grid: np.ndarray, top: list[str]) -> list[str]:
    width = grid.shape[1]
    if layout.header is None:
        return [""] * width
    names = [_usgs_description(name, top) or name for name in layout.header]
    filled = np.array([bool("".join(row).strip()) for row in grid[:, len(names) :]] if width > len(names) else [False])
    if not filled.any():
        return names + [""] * (width - len(names))
    # R writes its row names with no name above them.
    if width == len(names) + 1 and filled.mean() > 0.5 and len(set(grid[:, 0])) == len(grid):
        return ["row", *names]
    row = grid[filled.argmax()]
    raise InputError(
        f"the header has {len(names)} names, but the row that starts {row[0]!r} has more fields; "
        "a value that holds the delimiter must be in quotes"
    )


def _usgs_description(name: str, top: list[str]) -> str | None:
    if not re.fullmatch(r"\d+_\d{5}(_\d{5})?", name):
        return None
    entry = re.compile(r"#\s+" + r"\s+".join(name.split("_")) + r"\s+(\S.*)")
    return next((found[1].strip() for line in top if (found := entry.match(line))), None)


def _distinct(names: list[str]) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        candidates = (name if copy == 1 else f"{name} ({copy})" for copy in range(1, len(names) + 2))
        seen[next(candidate for candidate in candidates if candidate not in seen)] = None
    return list(seen)
