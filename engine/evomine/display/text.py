"""Readable text, in which the user's words stay words."""

import io
import shutil
from typing import Any

import numpy as np
import pandas as pd

from evomine.display.escaping import printable


def cell_text(value: Any) -> str:
    if not isinstance(value, float):
        return printable(str(value))
    return f"{value:.3f}" if 0.01 <= abs(value) < 1e9 or not value else f"{value:.3g}"


def with_short_times(frame: pd.DataFrame) -> pd.DataFrame:
    """As pandas spells a whole column, which leaves out the time of day if it is always midnight."""
    return frame.astype({name: str for name, kind in frame.dtypes.items() if kind.kind == "M"})


def text_table(frame: pd.DataFrame) -> str:
    # Importing rich draws from Python's global random numbers, which importing evomine must not do.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, column in frame.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        table.add_column(
            Text(printable(str(name))), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(cell_text(value)) for value in row))
    page = io.StringIO()
    width = max(80, shutil.get_terminal_size((120, 24)).columns)
    Console(file=page, width=width, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration_text(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{number_text(seconds / size)} {unit}"
    return f"{number_text(seconds)} s"


def number_text(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def sparkline(values: np.ndarray, width: int = 24) -> str:
    """A shape in one line. Each character shows its stretch's most extreme value, so that spikes survive."""
    parts = np.array_split(values, min(width, len(values)))
    points = np.array([part[np.abs(part - np.median(values)).argmax()] for part in parts])
    return "".join("▁▂▃▄▅▆▇█"[round(7 * height)] for height in (points - points.min()) / (np.ptp(points) or 1))
