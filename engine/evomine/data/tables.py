"""Tables from files and from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import by_columns, typed
from evomine.data.contents import Table
from evomine.data.lookup import find_column, matching_columns, why_uninformative
from evomine.data.options import Reading, SeriesOptions, as_list, listed
from evomine.data.rows import ARCHIVE_NAME, find_label, rows_as_series, seems_to_hold_rows
from evomine.data.sources import naming, read_file

__all__ = ["as_table", "find_column", "listed", "read_table", "why_uninformative"]


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A file as columns of numbers, dates and text. A set of series, such as a .ts file, has a row for each sample.

    Options: na, decimal, date_format, timezone, encoding, sheet, header and delimiter.
    """
    return as_table(Path(path), Reading(**options))


def as_table(data: Any, reading: Reading) -> pd.DataFrame:
    """With the options of a long series, a file's series come out in columns even if it has them in rows."""
    if isinstance(data, str | os.PathLike):
        with naming(path := Path(data)):
            return _from_file(path, reading)
    if isinstance(data, pd.Series):
        data = data.to_frame("series" if data.name is None else data.name)
    try:
        if not isinstance(data, pd.DataFrame | Mapping | np.ndarray | list):
            data = np.asarray(data)
        frame = pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"the data must be a table or a series, with one or two dimensions: {error}") from None
    if frame.empty:
        raise InputError("the data is empty")
    return typed(frame, reading)


def _from_file(path: Path, reading: Reading) -> pd.DataFrame:
    found = read_file(path, reading)
    if isinstance(found, Table):
        if (
            not isinstance(reading, SeriesOptions)
            or _names_columns(reading, found)
            or not seems_to_hold_rows(found, path)
        ):
            return by_columns(found)
        notify("each row is taken as a series; --time none takes each column instead")
        found = rows_as_series(
            found, find_label(found, None, is_expected=bool(ARCHIVE_NAME.match(path.name))), reading.date_format
        )
    return found.cleaned(reading).long_table(with_attributes=not isinstance(reading, SeriesOptions))


def _names_columns(options: SeriesOptions, table: Table) -> bool:
    names = [name for name in as_list(options.columns) + as_list(options.id) if not str(name).isdecimal()]
    return options.time is not None or any(matching_columns(table.frame, name) for name in names)
