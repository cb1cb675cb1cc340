"""Finds a table's time axis, and the column that tells its series apart."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import is_date, is_number, typed
from evomine.data.dates import CLOCK, DATE, in_timezone, parse_dates
from evomine.data.options import SeriesOptions, as_list
from evomine.data.tables import as_table, find_column, listed

_TIME_NAME = re.compile(
    r"(t|time|timestamp|ts|date|datetime|epoch|unix|year|elapsed|seconds)([ _](\(\w+\)|\[\w+\]|m?s|sec))?", re.I
)
_CALENDAR, _CLOCK = ("year", "month", "day"), ("hour", "minute", "second")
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
    if isinstance(index, pd.MultiIndex) or DATE.fullmatch(str(index[0])):
        levels = index.to_frame(index=False).rename(columns=str)
        levels = typed(levels.drop(columns=list(frame.columns), errors="ignore"), options)
        frame = pd.concat([levels, frame.reset_index(drop=True)], axis=1)
    if options.time is None:
        frame = _with_parts_joined(frame, options.timezone)
    name = _guess_time_column(frame) if options.time is None else find_column(frame, options.time)
    if name is None:
        return frame, None
    column, rest = frame[name], frame.drop(columns=[name])
    if is_date(column):
        return _with_time_of_day(rest, pd.DatetimeIndex(column), options)
    if not is_number(column):
        raise InputError(f"column {name!r} holds no times that can be read; set --date-format")
    return rest, _from_numbers(column, options.timezone)


def _with_parts_joined(frame: pd.DataFrame, timezone: str | None) -> pd.DataFrame:
    """Columns such as year, month and day, or a date and an hour, as one column of times."""
    numeric = {str(name).lower(): name for name, column in frame.items() if is_number(column)}
    parts = {part: numeric[part] for part in _CALENDAR + _CLOCK if part in numeric}
    dated = [name for name, column in frame.items() if is_date(column)]
    if dated and "hour" in parts and (days := frame[dated[0]]).dt.normalize().equals(days):
        used, times = [dated[0]], days.dt.tz_localize(None)
    elif not dated and {"year", "month"} <= parts.keys():
        calendar = {part: frame[parts[part]] if part in parts else 1 for part in _CALENDAR}
        used, times = (
            [],
            pd.to_datetime(pd.DataFrame(calendar).reset_index(drop=True), errors="coerce").set_axis(frame.index),
        )
    else:
        return frame
    if times.isna().mean() > 0.5:
        return frame
    for part in _CLOCK:
        times = times + pd.to_timedelta(frame[parts[part]], unit=part) if part in parts else times
    notify(f"the time axis is put together from {listed([*used, *parts.values()])}")
    joined = in_timezone(pd.DatetimeIndex(times), timezone)
    return frame.drop(columns=[*used, *parts.values()]).assign(**{"time axis": joined})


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
    """Unix times and dates such as 202401 or 2024013123 become timestamps. Other numbers stay as they are."""
    low, high = column.min(), column.max()
    digits = len(f"{high:.0f}")
    years = low / 10 ** (digits - 4), high / 10 ** (digits - 4)
    if digits in range(6, 15, 2) and years[0] >= (1500 if digits == 8 else 1900) and years[1] < 2200:
        layout = "%Y%m%d%H%M%S"[: digits - 2]
        dates = pd.DatetimeIndex(pd.to_datetime(column.map("{:.0f}".format), format=layout, errors="coerce"))
        if dates.notna().sum() == column.count():
            return in_timezone(dates, timezone)
    for per_second in _TICKS_PER_SECOND:
        if 3e8 < low / per_second <= high / per_second < 4e9:
            times = pd.to_datetime((column * (1e6 / per_second)).round(), unit="us", utc=True)
            return in_timezone(pd.DatetimeIndex(times), timezone)
    return pd.Index(column)


def find_id_columns(frame: pd.DataFrame, times: pd.Index | None, options: SeriesOptions) -> list[Hashable]:
    """Where times repeat, the columns that account for the repeats, those with the fewest values first."""
    if options.id is not None:
        return [find_column(frame, name) for name in as_list(options.id)]
    if times is None:
        return []

    def repeats(names: list[Hashable]) -> int:
        return int(
            frame[names].set_axis(range(len(names)), axis=1).assign(time=times)[times.notna()].duplicated().sum()
        )

    found: list[Hashable] = []
    numeric = [name for name, column in frame.items() if is_number(column)]
    for name in sorted(frame.columns, key=lambda name: frame[name].nunique()) if times.has_duplicates else ():
        if (before := repeats(found)) < max(2, 0.01 * len(frame)):
            break
        few = frame[name].nunique() <= min(len(frame) / 2, 2 * times.value_counts().max())
        is_label = name not in numeric or (set(numeric) - {name, *found} and (frame[name].dropna() % 1 == 0).all())
        if few and is_label:
            after = repeats([*found, name])
            found += [name] * (after <= 0.7 * before or len(frame) - after >= 1.5 * (len(frame) - before))
    # Whole numbers may be readings, which part some repeats by chance, so with them few may be left.
    if found and repeats(found) > 0.3 * repeats([]):
        found = [name for name in found if name not in numeric]
    if found:
        notify(f"times repeat, so each value of {listed(found)} is a separate series")
    return found
