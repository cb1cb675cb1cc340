"""Builds each row's time from the columns that hold its parts: a day, however it is given, and a time of day."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.errors import InputError
from evomine.data.cells.spelling import MONTHS, is_missing
from evomine.data.options import listed
from evomine.data.typed.dates import NO_YEARS, Dates, as_timedeltas, clock_seconds, from_serial, parse_dates
from evomine.data.typed.table import as_words, is_date, is_number
from evomine.data.typed.zones import Offsets, at_offsets, in_timezone, offsets_of, wall_clock

WHOLE_DATES = ("date", "digits", "serial", "unix")
TIMES_OF_DAY = ("clock", "hhmmss", "hhmm", "hh.mm", "half hour", "quarter hour", "hour", "minute", "second")
_DAY = 86400
_SECONDS = {"hour": 3600, "half hour": 1800, "quarter hour": 900, "minute": 60, "second": 1}
_DIGITS_SHORT = {"hhmmss": 1, "hhmm": 100, "hh.mm": 10_000}
_LARGEST = 1e300


@dataclass(frozen=True)
class TimeColumns:
    """Which column holds each part of the time. The same value reads any rows of its table alike.

    The parts are a whole date, as "date", "digits" (20240131), "serial" or "unix"; or "year", "quarter", "month",
    "week", "day" and "day of year"; then those of TIMES_OF_DAY, and "zone". A "number" stands alone.
    """

    parts: Mapping[str, Hashable] = field(default_factory=dict)
    others: Mapping[Hashable, str] = field(default_factory=dict)  # columns that tell a part too, such as an end
    date_format: str | None = None

    @property
    def columns(self) -> list[Hashable]:
        return list(self.parts.values())

    @property
    def is_dated(self) -> bool:
        return bool(self.parts.keys() - {"number", *TIMES_OF_DAY})


class Times(NamedTuple):
    """Timestamps or plain numbers."""

    index: pd.Index  # type: ignore[assignment]
    offsets: Offsets | None = None  # only if no one zone shows each row's own clock
    date_format: str | None = None  # that text proved to have

    def take(self, rows: np.ndarray | slice) -> "Times":
        return Times(self.index[rows], None if self.offsets is None else self.offsets[rows])


def build_times(frame: pd.DataFrame, axis: TimeColumns, timezone: str | None = None) -> Times | None:
    parts = {part: frame[name] for part, name in axis.parts.items()}
    if not parts:
        return None
    if "number" in parts:
        return Times(_plain(parts["number"]))
    of_day = [seconds_of(part, parts[part]) for part in TIMES_OF_DAY if part in parts]
    if not axis.is_dated:
        return Times(_without_days(np.sum(of_day, axis=0), next(iter(parts.values()))))
    finest = [part for part in (*WHOLE_DATES, "year", "month", "day") if part in parts][-1:]
    has_finer = bool(of_day or parts.keys() & {"day of year", "week", "quarter"})
    for part in parts.keys() & {*WHOLE_DATES, "year", "month", "day"} - set(() if has_finer else finest):
        parts[part] = _filled_down(parts[part])
    times, offsets, date_format = _days(parts, axis.date_format)
    if of_day:
        clocks = wall_clock(times) + as_timedeltas(np.sum(of_day, axis=0))
        times = in_timezone(pd.DatetimeIndex(clocks), times.tz)
    if times.tz is None and times.min().year in NO_YEARS:
        times = _turning_the_year(times)
    if "zone" in parts:
        times, offsets = _in_zones(times, parts["zone"])
    name = next((axis.parts[part] for part in WHOLE_DATES if part in parts), "time axis")
    return Times(in_timezone(times, timezone).rename(name), None if timezone else offsets, date_format)


def time_unit(times: Times | None) -> str:
    if times is None:
        return "rows"
    return "seconds" if isinstance(times.index, pd.DatetimeIndex) else str(times.index.name or "seconds")


def restates(column: pd.Series, part: str, times: Times) -> bool:
    """Whether a column that is named as a part of the time, such as "month", only says again what the times say."""
    if part in (*WHOLE_DATES, "clock", "zone"):  # unless it tells rows of one time apart, as a contract's date does
        pairs = pd.DataFrame({"time": times.index, "other": column.to_numpy()})
        return times.index.is_unique or pairs.duplicated().sum() > 0.9 * times.index.duplicated().sum()
    head = times.take(slice(1000))
    wall = pd.DatetimeIndex(wall_clock(head.index, head.offsets))
    own = wall.isocalendar().week if part == "week" else getattr(wall, part.replace(" ", "_"), None)
    slack = part in ("hour", "week")  # which may be counted from 0 or from 1
    return own is not None and (np.abs(_part_numbers(column[:1000]) - np.asarray(own, float)) <= slack).mean() > 0.9


def month_numbers(names: pd.Index) -> Float64[np.ndarray, " names"]:
    numbers = pd.Index(MONTHS).get_indexer(names.astype(str).str.lower().str[:3])
    return np.where(numbers < 0, np.nan, numbers + 1)


def unix_ticks(low: float, high: float) -> float | None:
    """How many make a second, if these can be Unix times from 1979 to 2096."""
    return next((ticks for ticks in (1, 1e3, 1e6, 1e9) if 3e8 < low / ticks <= high / ticks < 4e9), None)


def from_digits(column: pd.Series) -> pd.DatetimeIndex:
    """Of numbers such as 202401 or 2024013123. The hour may be 24."""
    digits = len(f"{column.max():.0f}")
    numbers = column.to_numpy(float)
    numbers = (numbers * 100 + 1 if digits == 6 else numbers) * 10.0 ** (14 - max(digits, 8))
    year, month, day, hour, minute, second = (numbers // 10.0**place for place in range(10, -1, -2))
    seconds = np.where(hour % 100 <= 24, 3600 * (hour % 100) + 60 * (minute % 100) + second % 100, np.nan)
    return _calendar_days(year, month % 100, day % 100) + as_timedeltas(seconds)


def _filled_down(column: pd.Series) -> pd.Series:
    """A spreadsheet often has a year or a date on the first of its rows alone."""
    return column.ffill() if column.isna().mean() > 0.3 else column


def _numbers(column: pd.Series) -> pd.Series:
    return column if column.dtype == float else pd.to_numeric(column, errors="coerce").astype(float)


def _plain(column: pd.Series) -> pd.Index:
    numbers = _numbers(column)
    if numbers.abs().max() > _LARGEST:
        raise InputError(f"column {column.name!r} has times beyond ±{_LARGEST:g}; name another with --time")
    return pd.Index(numbers, name="time" if column.name == "column 1" else column.name)


def _days(parts: dict[str, pd.Series], date_format: str | None) -> Dates:
    if "date" in parts:
        return _dates(parts["date"], date_format)
    if "digits" in parts:
        return Dates(from_digits(_numbers(parts["digits"])))
    if "serial" in parts:
        return Dates(from_serial(_numbers(parts["serial"]).to_numpy()))
    if "unix" in parts:
        ticks = _numbers(parts["unix"]).to_numpy()
        middle = np.nanmedian(ticks[:1000])
        micros = (ticks * (1e6 / (unix_ticks(middle, middle) or 1))).round()
        return Dates(pd.DatetimeIndex(micros.astype("datetime64[us]")).tz_localize("UTC"))
    numbers = {part: _part_numbers(column) for part, column in parts.items() if part not in ("zone", "clock")}
    rows = len(next(iter(parts.values())))
    month = numbers.get("month", 3 * numbers.get("quarter", np.ones(rows)) - 2)
    day = numbers.get("day", np.ones(rows))
    is_leap = ((month == 2) & (day == 29)).any()
    year = numbers.get("year", np.full(rows, NO_YEARS[-1 if is_leap else 0]))
    year = np.where(year < 100, (year + 60) % 100 + 1940, year)
    days = _calendar_days(year, month, day)
    if "week" in numbers:  # as ISO counts them, from the Monday of the week that holds 4 January
        return Dates(days + as_timedeltas(_DAY * (7 * numbers["week"] - 4 - (days.day_of_week.to_numpy() + 3) % 7)))
    return Dates(days + as_timedeltas(_DAY * (numbers.get("day of year", np.ones(rows)) - 1)))


def _dates(column: pd.Series, date_format: str | None) -> Dates:
    if is_date(column):
        return Dates(pd.DatetimeIndex(column))
    dates = parse_dates(as_words(column), date_format, str(column.name))
    unread = column[dates.times.isna()].dropna().astype(str)
    unread = unread[~unread.isin([word for word in unread.unique() if is_missing(word.strip())])]
    if len(unread) > max(1, 0.05 * len(column)) or dates.times.isna().all():
        raise InputError(
            f"column {column.name!r} holds no times that can be read, but text such as {listed(unread[:1])}; "
            "set --date-format, or --time none to take the rows as they come"
        )
    return dates


def _part_numbers(column: pd.Series) -> Float64[np.ndarray, " rows"]:
    if is_number(column):
        return column.where(column.abs() < 1e9).to_numpy(float)
    codes, words = pd.factorize(column.astype("string"), use_na_sentinel=False)
    digits = pd.to_numeric(words.str.upper().str.lstrip("QMW"), errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.abs(digits) < 1e9, digits, month_numbers(words))[codes]


def _calendar_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> pd.DatetimeIndex:
    """NaT for a day that its month does not have."""
    fits = (year > 0) & (year < 10_000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(fits, (year - 1970) * 12 + month - 1, np.nan).astype("datetime64[M]")
    days = months + np.where(fits, day - 1, np.nan).astype("timedelta64[D]")
    return pd.DatetimeIndex(np.where(days < months + 1, days, np.datetime64("NaT", "D")).astype("datetime64[us]"))


def seconds_of(part: str, column: pd.Series) -> Float64[np.ndarray, " rows"]:
    """A blank time of day is midnight, so that the row keeps its date."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().fillna(0).to_numpy()
    if part == "clock":
        return clock_seconds(as_words(column))
    numbers = np.where(column.isna(), 0, _part_numbers(column))
    if part in _SECONDS:
        # The 25th hour of a long day would fall on the first of the next.
        seconds = _SECONDS[part] * numbers
        return np.where((seconds >= 0) & (seconds <= (3600 if part == "minute" else _DAY)), seconds, np.nan)
    numbers = (numbers * _DIGITS_SHORT[part]).round()
    return 3600 * (numbers // 10_000) + 60 * (numbers // 100 % 100) + numbers % 100


def _without_days(seconds: np.ndarray, column: pd.Series) -> pd.Index:
    """Seconds from the first midnight. A clock that falls by over twelve hours is taken to cross the next."""
    passed = pd.Series(seconds).mask(column.isna().to_numpy())
    is_clock = column.dtype.kind != "m" and passed.max() <= _DAY
    return pd.Index(passed + is_clock * _DAY * (passed.ffill().diff() < -_DAY / 2).cumsum(), name="seconds")


def _turning_the_year(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Days with no year that run from December into January start after their longest break, or with the rows."""
    known = times.dropna()
    if not ((known.month[:-1] == 12) & (known.month[1:] == 1)).any():
        return times
    days = known.normalize().unique().sort_values()
    breaks = days[1:] - days[:-1]
    start = days[breaks.argmax() + 1] if breaks.max().days > 31 else known[0].normalize()
    is_first_year = times >= start
    if start == days[0]:
        return times
    if days[0].year == NO_YEARS[-1]:
        return times.where(~is_first_year, times - pd.DateOffset(years=1))
    return times.where(is_first_year, times + pd.DateOffset(years=1))


def _in_zones(times: pd.DatetimeIndex, zones: pd.Series) -> tuple[pd.DatetimeIndex, Offsets | None]:
    codes, names = pd.factorize(zones.astype("string").fillna(""))
    offsets = offsets_of(list(names), str(zones.name))
    if offsets is None:
        return times, None
    return at_offsets(
        times if times.tz is None else pd.DatetimeIndex(wall_clock(times, offsets[codes])), offsets[codes]
    )
