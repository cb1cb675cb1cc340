"""Gives each column its type: numbers, dates or text, with one notice for all that is missing."""

from collections import Counter
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from evomine.base.errors import InputError, notify
from evomine.base.machine import core_count
from evomine.base.threads import in_threads
from evomine.data.cells import Cells
from evomine.data.contents import Table
from evomine.data.dates import SERIAL, are_serial_dates, from_serial
from evomine.data.missing import blanked, is_sentinel, report
from evomine.data.numbers import Words
from evomine.data.options import Reading
from evomine.data.words import Column, WordReader
from evomine.data.zones import in_timezone

_WIDE = 64
_LARGE = 500_000


def typed(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    return by_columns(typed_frame(frame, reading))


def by_columns(table: Table) -> pd.DataFrame:
    """The table with its columns as the variables, so that a sentinel is judged against its column."""
    frame, missing = table.frame, table.missing.copy()
    for name, column in table.frame.items():
        if column.dtype == float and (coded := is_sentinel(column.to_numpy())).any():
            frame = frame.copy(deep=False)
            frame[name] = blanked(column.to_numpy(), coded, missing)
    report(missing)
    return frame


def typed_frame(frame: pd.DataFrame, reading: Reading, has_header: bool = True) -> Table:
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    columns = {name: _own_type(str(name), column) for name, column in frame.items()}
    return _typed(columns, frame.index, reading, None, has_header)


def typed_cells(cells: Cells, reading: Reading) -> Table:
    """Takes the cells over, so that each column's text is freed once it is read."""
    return _typed(cells.columns, None, reading, cells.delimiter, cells.has_header)


def is_number(column_or_dtype: Any) -> bool:
    return types.is_numeric_dtype(column_or_dtype) and not types.is_bool_dtype(column_or_dtype)


def is_date(column_or_dtype: Any) -> bool:
    return types.is_datetime64_any_dtype(column_or_dtype)


def number_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name, kind in zip(frame.columns, frame.dtypes, strict=True) if is_number(kind)]


def date_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name, kind in zip(frame.columns, frame.dtypes, strict=True) if kind.kind == "M"]


def _typed(
    columns: dict[Any, Any], index: pd.Index | None, reading: Reading, delimiter: str | None, has_header: bool
) -> Table:
    missing: Counter[str] = Counter()
    sizes = [len(column) for column in columns.values() if isinstance(column, Words)]
    reader = WordReader([cells for cells in columns.values() if isinstance(cells, Words)], reading, delimiter, missing)

    def attempt(name: Hashable) -> tuple[Hashable, Column | None]:
        return name, reader.read_if_clean(str(name), columns[name]) if isinstance(columns[name], Words) else columns[
            name
        ]

    na_numbers = reading.na_numbers
    attempts = in_threads([partial(attempt, name) for name in columns], core_count() if sum(sizes) > _LARGE else 1)
    for position, (name, clean) in enumerate(attempts):
        column = reader.read(str(name), columns[name]) if clean is None else clean
        if isinstance(column, np.ndarray):
            coded = np.isinf(column) | np.isin(column, na_numbers) if na_numbers else np.isinf(column)
            column = _dates_if_serial(str(name), position, blanked(column, coded, missing), reading)
        if isinstance(column, pd.DatetimeIndex):
            column = in_timezone(column, reading.timezone).array
        columns[name] = np.require(column, requirements="W") if isinstance(column, np.ndarray) else column
    if sum(sizes) > _LARGE:
        pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow holds on to
    # pandas is slow with many columns unless it copies them into one block.
    return Table(pd.DataFrame(columns, index, copy=len(columns) > _WIDE), has_header, missing)


def _dates_if_serial(name: str, position: int, numbers: np.ndarray, reading: Reading) -> Column:
    if reading.date_format == SERIAL:
        time = getattr(reading, "time", None)
        is_time = name == str(time) if time is not None else position == 0 or are_serial_dates(numbers, name)
        return from_serial(numbers) if is_time else numbers
    if not are_serial_dates(numbers, name):
        return numbers
    dates = from_serial(numbers)
    notify(f"column {name!r} is read as a spreadsheet's day numbers, from {dates.min()} to {dates.max()}")
    return dates


def _own_type(name: str, column: pd.Series) -> Column | Words:
    """A column of a DataFrame keeps its type, unless that is text or a mixture."""
    if types.is_complex_dtype(column):
        raise InputError(f"column {name!r} holds complex numbers")
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(column.dt.to_timestamp())
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float)
    if is_number(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind not in "iu" or not (np.abs(numbers) >= 2**53).any():
            return numbers
    elif isinstance(column.dtype, pd.CategoricalDtype) or types.infer_dtype(column) == "boolean":
        return column.array
    elif column.dtype == object and len(present := column.dropna()) and types.is_list_like(present.iloc[0]):
        raise InputError(f"column {name!r} holds lists; give each value a row of its own, beside a series id")
    return pa.array(column.astype(str).where(column.notna(), ""), pa.large_string())
