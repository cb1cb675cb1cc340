"""Finds a table's time axis, and the column that tells its series apart."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import is_date, is_number
from evomine.data.dates import CLOCK, in_timezone, parse_dates
from evomine.data.options import SeriesOptions
from evomine.data.tables import as_table, find_column

_TIME_NAME = re.compile(
    r"(t|time|timestamp|ts|date|datetime|epoch|unix|year|elapsed|seconds)([ _](\(\w+\)|\[\w+\]|m?s|sec))?", re.I
)
_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)


def read_series(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A CSV or TSV file with its timestamps, if it has any, as the index. Rows stay in the file's order.

    Options: time, and those of `read_table`.
    """
    settings = SeriesOptions(**options)
    table = as_table(Path(path), settings)
    frame, times = split_time(table, settings)
    return frame.set_axis(times) if isinstance(times, pd.DatetimeIndex) else table


def split_time(frame: pd.DataFrame, options: SeriesOptions) -> tuple[pd.DataFrame, pd.Index | None]:
    """The table without its time column, and each row's time: timestamps, plain numbers, or None."""
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    if isinstance(index, pd.DatetimeIndex) and options.time in (None, index.name):
        return frame, in_timezone(index, options.timezone)
    if isinstance(index, pd.TimedeltaIndex) and options.time is None:
        return frame, index.total_seconds()
    if isinstance(index, pd.MultiIndex):
        frame = frame.reset_index()
    name = _guess_time_column(frame) if options.time is None else find_column(frame, options.time)
    if name is None:
        return frame, None
    column, rest = frame[name], frame.drop(columns=[name])
    if is_date(column):
        return _with_time_of_day(rest, pd.DatetimeIndex(column), options)
    if not is_number(column):
        raise InputError(f"column {name!r} holds no times that can be read; set --date-format")
    return rest, _from_numbers(column, options.timezone)


def _guess_time_column(frame: pd.DataFrame) -> Hashable | None:
    dated = [name for name, column in frame.items() if is_date(column)]
    if dated:
        return max(dated, key=lambda name: frame[name].nunique())
    named = [name for name, column in frame.items() if is_number(column) and _TIME_NAME.fullmatch(str(name))]
    for name in named if frame.shape[1] > 1 else ():
        steps = np.sign(frame[name].dropna().diff().iloc[1:])
        # "t" may as well be a temperature, so a column with a vague name must also run one way.
        if (
            str(name).lower().startswith(("date", "timestamp", "epoch", "unix"))
            or abs(steps.sum()) > 0.9 * steps.abs().sum()
        ):
            return name
    return None


def _with_time_of_day(
    rest: pd.DataFrame, days: pd.DatetimeIndex, options: SeriesOptions
) -> tuple[pd.DataFrame, pd.Index]:
    """Join a column of dates to a column of clock times beside it."""
    for name, column in rest.items() if (days.dropna() == days.dropna().normalize()).all() else ():
        if not is_number(column) and column.head(50).astype(str).str.fullmatch(CLOCK, case=False).mean() > 0.5:
            words = pd.Index(days.strftime("%Y-%m-%d ").fillna("") + column.fillna("?").to_numpy(object), dtype=object)
            times = in_timezone(parse_dates(words, None, str(name)), options.timezone)
            return rest.drop(columns=[name]), times.rename(days.name)
    return rest, days


def _from_numbers(column: pd.Series, timezone: str | None) -> pd.Index:
    """Dates written as 20240131 and Unix times become timestamps; other numbers are a time axis as they are."""
    low, high = column.min(), column.max()
    if 1500_00_00 < low <= high < 2200_00_00:
        dates = pd.DatetimeIndex(pd.to_datetime(column.map("{:.0f}".format), format="%Y%m%d", errors="coerce"))
        if dates.notna().sum() == column.count():
            return in_timezone(dates, timezone)
    for per_second in _TICKS_PER_SECOND:
        if 3e8 < low / per_second <= high / per_second < 4e9:
            times = pd.to_datetime((column * (1e6 / per_second)).round(), unit="us", utc=True)
            return in_timezone(pd.DatetimeIndex(times), timezone)
    return pd.Index(column)


def find_id_column(frame: pd.DataFrame, times: pd.Index | None, options: SeriesOptions) -> Hashable | None:
    """Where times repeat, the column with the fewest values that makes them distinct."""
    if options.id is not None:
        return find_column(frame, options.id)
    repeats = 0 if times is None else (times.duplicated() & times.notna()).sum()
    if repeats < max(2, 0.01 * len(frame)):
        return None
    labels = [name for name, column in frame.items() if not is_number(column) or (column.dropna() % 1 == 0).all()]
    has_other_numbers = [name for name in labels if any(is_number(c) for other, c in frame.items() if other != name)]
    for name in sorted(has_other_numbers, key=lambda name: frame[name].nunique()):
        left = pd.DataFrame({"time": times, "id": frame[name].to_numpy()}).dropna().duplicated().sum()
        if left <= 0.05 * repeats and frame[name].nunique() <= min(len(frame) / 2, 2 * times.value_counts().max()):  # type: ignore[union-attr]
            notify(f"times repeat, so each value of column {str(name)!r} is a separate series")
            return name
    return None
