"""Finds a table's time axis."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import date_columns, is_date, is_number, number_columns, typed
from evomine.data.dates import CLOCK, DATE, parse_dates
from evomine.data.lookup import find_column
from evomine.data.options import SeriesOptions, listed
from evomine.data.zones import in_timezone

_TIME_NAME = re.compile(
    r"(t|time|timestamp|ts|ds|date|datetime|epoch|unix|year|day|week|elapsed|seconds|step)"
    r"( ?\(\w+\)| ?\[\w+\]|[ _](m?s|sec|idx|index|step|stamp)|(?<=time)step)?",
    re.I,
)
_SURE_NAME = re.compile(r"date|time.?stamp|epoch|unix", re.I)
_HINTS_AT_TIME = re.compile(r"time|date|epoch|unix|utc|_at$", re.I)
_SHORT_NAMES = {"yr": "year", "mo": "month", "mon": "month", "dy": "day", "hr": "hour"}
_DURATION = re.compile(r"(?:(\d{1,5}) days?,? )?(?:(\d{1,5}):|(?=\d\d:\d\d\.))(\d\d):(\d\d(?:\.\d+)?)")
_CALENDAR, _CLOCK = ("year", "month", "day"), ("hour", "minute", "second")
_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)
_DAY = 86400
_LARGEST = 1e300


def split_time(frame: pd.DataFrame, options: SeriesOptions) -> tuple[pd.DataFrame, pd.Index | None]:
    """The table without its time column, and each row's time: timestamps, plain numbers, or None."""
    if options.time == "none" and "none" not in frame.columns:
        return frame, None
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
    rest = frame.copy(deep=False)
    column = rest.pop(name)
    if is_date(column):
        return _with_time_of_day(rest, pd.DatetimeIndex(column), options)
    if is_number(column):
        times = _from_numbers(column, options.timezone)
        return _with_time_of_day(rest, times, options) if isinstance(times, pd.DatetimeIndex) else (rest, times)
    if _holds_clock_times(column):
        return rest, _from_clock_times(column)
    raise InputError(
        f"column {name!r} holds no times that can be read, but text such as {listed(column.dropna()[:1])}; "
        "set --date-format, or --time none to take the rows as they come"
    )


def _with_parts_joined(frame: pd.DataFrame, timezone: str | None) -> pd.DataFrame:
    """Columns such as year, month and day, or a date and an hour, as one column of times."""
    spelled = {name: _SHORT_NAMES.get(str(name).lower(), str(name).lower()) for name in frame.columns}
    if not {"hour", "month"} & set(spelled.values()):
        return frame
    numeric = {spelled[name]: name for name in number_columns(frame)}
    parts = {part: numeric[part] for part in _CALENDAR + _CLOCK if part in numeric}
    dated = date_columns(frame)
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
    if dated := date_columns(frame):
        return dated[0] if len(dated) == 1 else max(dated, key=lambda name: frame[name].nunique())
    for name in frame.columns if frame.shape[1] > 1 else ():
        if _is_plainly_time(frame, name):
            return name
        if not _TIME_NAME.fullmatch(str(name)) or not len(column := frame[name].dropna()):
            continue
        if is_number(column):
            # "t" may as well be a temperature, so a column with a vague name must also behave like time.
            if _SURE_NAME.match(str(name)) or _behaves_like_time(frame, name):
                return name
        elif _holds_clock_times(column) or (_SURE_NAME.match(str(name)) and re.search(r"\d", str(column.iloc[0]))):
            return name
    return None


def _is_plainly_time(frame: pd.DataFrame, name: Hashable) -> bool:
    """Unix times under a name such as time_utc or none, or an unnamed first column that rises in even steps."""
    is_unnamed = name == "column 1"
    if not (is_unnamed or _HINTS_AT_TIME.search(str(name))) or not is_number(frame[name]):
        return False
    values = frame[name].to_numpy(float)[:1000]
    if len(values) < 3 or not np.abs(values).max() < _LARGEST or (steps := np.diff(values)).min() <= 0:
        return False
    if _ticks_per_second(values[0], values[-1]):
        return True
    is_row_number = values[0] in (0, 1) and steps[0] == 1
    return is_unnamed and len(values) > 4 and not is_row_number and np.ptp(steps) < 0.05 * steps[0]


def _ticks_per_second(low: float, high: float) -> float | None:
    """If these can be Unix times, from 1979 to 2096."""
    return next((ticks for ticks in _TICKS_PER_SECOND if 3e8 < low / ticks <= high / ticks < 4e9), None)


def _behaves_like_time(frame: pd.DataFrame, name: Hashable) -> bool:
    """It runs one way, or starts again only where another column changes, or is an even grid in any order."""
    frame = frame[frame[name].notna()].head(100_000)
    values = frame[name].to_numpy(float)
    steps = np.sign(np.diff(values))
    if abs(steps.sum()) > 0.9 * np.abs(steps).sum():
        return True
    for _, other in frame.items() if steps.any() else ():
        is_same = np.diff(pd.factorize(other)[0]) == 0
        if is_same.mean() > 0.5 and abs(steps[is_same].sum()) == is_same.sum():
            return True
    grid, counts = np.unique(values, return_counts=True)
    is_cycle = str(name).lower() in ("day", "week")
    return (
        len(grid) > 4 and not is_cycle and np.ptp(counts) == 0 and np.allclose(np.diff(grid), grid[1] - grid[0], atol=0)
    )


def _holds_clock_times(column: pd.Series) -> bool:
    words = column.head(50).dropna()
    return (
        sum(bool(_DURATION.fullmatch(str(word)) or re.fullmatch(CLOCK, str(word), re.I)) for word in words)
        > len(words) / 2
    )


def _holds_hhmm(column: pd.Series) -> bool:
    """Clock times as numbers, such as 930 and 1000."""
    if str(column.name).lower() not in ("time", "hhmm"):
        return False
    return 100 <= column.max() <= 2400 and column.min() >= 0 and (column.dropna() % 100).isin(range(60)).all()


def _since_midnight(column: pd.Series) -> pd.TimedeltaIndex:
    """Of clock times, and of durations such as 25:00:00 or 01:30.5."""
    codes, clocks = pd.factorize(column, use_na_sentinel=False)
    if is_number(column):
        clocks = [f"{number // 100:.0f}:{number % 100:02.0f}:00" for number in clocks]
    day, parts = "2000-01-01", [_DURATION.fullmatch(str(clock)) for clock in clocks]
    times = parse_dates(
        ["" if found else f"{day} {clock}" for clock, found in zip(clocks, parts, strict=True)], None, ""
    )
    seconds = (times.tz_localize(None) - pd.Timestamp(day)).total_seconds().to_numpy(copy=True)
    for index, found in enumerate(parts):
        if found:
            seconds[index] = sum(
                float(part) * unit for part, unit in zip(found.groups("0"), (_DAY, 3600, 60, 1), strict=True)
            )
    return pd.TimedeltaIndex((seconds * 1e6).round().astype("timedelta64[us]"))[codes]


def _with_time_of_day(
    rest: pd.DataFrame, days: pd.DatetimeIndex, options: SeriesOptions
) -> tuple[pd.DataFrame, pd.Index]:
    """Join a column of dates to a column of clock times beside it."""
    for name, kind in zip(rest.columns, rest.dtypes, strict=True):
        is_clock = (
            _holds_hhmm(rest[name]) and days.has_duplicates if is_number(kind) else _holds_clock_times(rest[name])
        )
        if is_clock and days.dropna().is_normalized:
            times = in_timezone(days.tz_localize(None) + _since_midnight(rest[name]), options.timezone or days.tz)
            return rest.drop(columns=[name]), times.rename(days.name)
    return rest, days


def _from_clock_times(column: pd.Series) -> pd.Index:
    """Seconds from the first midnight. A fall of over twelve hours is taken to cross the next."""
    seconds = pd.Series(_since_midnight(column).total_seconds())
    return pd.Index(seconds + _DAY * (seconds.ffill().diff() < -_DAY / 2).cumsum(), name="seconds")


def _from_numbers(column: pd.Series, timezone: str | None) -> pd.Index:
    """Unix times and dates such as 202401 or 2024013123 become timestamps. Other numbers stay as they are."""
    low, high = column.min(), column.max()
    if max(-low, high) > _LARGEST:
        raise InputError(f"column {column.name!r} has times beyond ±{_LARGEST:g}; name another with --time")
    digits = len(f"{high:.0f}")
    year = 10 ** (digits - 4)
    if digits in range(6, 15, 2) and low >= (1500 if digits == 8 else 1900) * year and high < 2200 * year:
        codes, numbers = pd.factorize(column)
        layout = "%Y%m%d%H%M%S"[: digits - 2]
        dates = pd.to_datetime([f"{number:.15g}" for number in numbers], format=layout, errors="coerce")
        if not dates.hasnans:
            return in_timezone(dates.take(codes, fill_value=pd.NaT).rename(column.name), timezone)
    if ticks := _ticks_per_second(low, high):
        times = (column.to_numpy(float) * (1e6 / ticks)).round().astype("datetime64[us]")
        return in_timezone(pd.DatetimeIndex(times, name=column.name).tz_localize("UTC"), timezone)
    return pd.Index(column, name="time" if column.name == "column 1" else column.name)
