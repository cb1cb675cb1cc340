"""Chooses the columns of a table's time axis: a day and a time of day, or else a clock or a number."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.layout.columns import find_column, matching_columns
from evomine.data.layout.time_axis import TIMES_OF_DAY, WHOLE_DATES, TimeColumns, seconds_of
from evomine.data.layout.time_parts import (
    IN_ORDER,
    SURE_NAME,
    able_parts,
    behaves_like_time,
    core_name,
    fits,
    is_time_name,
    named_part,
    whole_part,
)
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.typed.table import OFFSET_COLUMN, is_date, is_number
from evomine.data.typed.words import HINTS_AT_TIME

_HEAD = 1000  # rows
_NAMES_A_CLOCK = re.compile(
    r"(?!.*(dur|elaps|lap|race|total|sun)).*(time|clock|hour|heure|hora|uhr|zeit|tm)|column\d|", re.I
)
_INSTEAD = {"month": ["day of year"], "hour": ["hhmm"]}
_VAGUE_NAMES = ("time", "period", "interval", "slot", "min", "m", "sec", "s", "h")


def find_time_columns(
    frame: pd.DataFrame, options: SeriesOptions, *, has_header: bool = True, index: Hashable | None = None
) -> TimeColumns:
    """`index` is the column that was the table's index, which is preferred."""
    asked = _asked(frame, options.time)
    if asked is None:
        return TimeColumns()
    able = able_parts(frame, has_header)
    if len(asked) > 1:
        parts = _named_parts(frame, asked)
    elif asked or (index is not None and able.get(index) in (*WHOLE_DATES, "clock")):
        name = asked[0] if asked else index
        parts = {whole_part(frame[name], is_asked=True) or "number": name}
    else:
        parts = _found_day(frame, able) or _found_axis(frame, able)
    if len(asked) < 2 and parts.keys() & {*WHOLE_DATES, "day", "day of year"}:
        parts |= _found_time_of_day(frame, able, parts, is_asked=bool(asked))
    own_zone = OFFSET_COLUMN.format(parts.get("date"))
    zones = [name for name, part in able.items() if part == "zone"]
    if own_zone in zones:
        parts["zone"] = own_zone
    elif zones and len(asked) < 2 and TimeColumns(parts).is_dated and _takes_a_zone(frame, parts, zones[0]):
        parts["zone"] = zones[0]
    others = {name: part for name, part in able.items() if name not in parts.values()}
    return TimeColumns(parts, others if TimeColumns(parts).is_dated else {}, options.date_format)


def _takes_a_zone(frame: pd.DataFrame, parts: dict[str, Hashable], zone: Hashable) -> bool:
    """Not if the times are said to be in UTC, where the zone only tells where they were taken."""
    in_utc = any(re.search("utc|gmt", str(name), re.I) for name in parts.values())
    return not (in_utc or "unix" in parts or frame[zone].hasnans or str(zone).endswith("(UTC offset)"))


def _asked(frame: pd.DataFrame, time: object) -> list[Hashable] | None:
    """None for no time axis. Several names may also come as one, with commas."""
    names = [time] if isinstance(time, tuple) and time in frame.columns else as_list(time)
    if names == ["none"] and "none" not in frame.columns:
        return None
    if len(names) == 1 and "," in str(names[0]) and not matching_columns(frame, names[0]):
        names = [name.strip() for name in str(names[0]).split(",")]
    return [find_column(frame, name) for name in names]


def _named_parts(frame: pd.DataFrame, names: list[Hashable]) -> dict[str, Hashable]:
    """Columns whose names say nothing are a year, a month, a day, an hour and so on, in the order given."""
    parts: dict[str, Hashable] = {}
    for name in names:
        expected = _next_part(parts)
        part = named_part(frame, name, expected) or whole_part(frame[name])
        possible = [expected, *_INSTEAD.get(expected, ())] if expected else []
        part = part or next((part for part in possible if fits(frame[name], part)), None)
        if part is None and not parts:
            part = whole_part(frame[name], is_asked=True)
        if part is None or part in parts:
            raise InputError(
                f"{name!r} is no further part of the time in {listed(names)}; --time takes a date or a year, a month "
                "and a day, and then a time of day or an hour, a minute and a second"
            )
        parts[part] = name
    return _with_day_of_year(parts)


def _next_part(parts: dict[str, Hashable]) -> str | None:
    given = {"day" if part in (*WHOLE_DATES, "day of year") else part for part in parts}
    last = max((place for place, part in enumerate(IN_ORDER) if part in given), default=-1)
    return IN_ORDER[last + 1] if last + 1 < len(IN_ORDER) else None


def _with_day_of_year(parts: dict[str, Hashable]) -> dict[str, Hashable]:
    """A day with no month is counted through the year."""
    return {"day of year" if part == "day" and "month" not in parts else part: name for part, name in parts.items()}


def _found_day(frame: pd.DataFrame, able: dict[Hashable, str]) -> dict[str, Hashable]:
    dated = [name for name, part in able.items() if part in WHOLE_DATES]
    dated = [name for name in dated if is_date(frame[name])] or dated
    first = {part: name for name, part in reversed(able.items())}
    # Not the date of the export, say, which is the same in every row.
    counts = {name: frame[name].nunique() if len(dated) > 1 or "year" in first else 2 for name in dated}
    if dated and (max(counts.values()) > 1 or "year" not in first or frame[first["year"]].nunique() == 1):
        name = next(name for name in dated if 2 * counts[name] >= max(counts.values()))
        return {able[name]: name}
    has_clock = bool(first.keys() & {"clock", "hhmm", "hour"})
    choices = [("year", "month", "day"), ("year", "day of year"), ("year", "month"), ("year", "day")]
    choices += [("year", "week"), ("year", "quarter"), ("month", "day")]
    choices += [("day of year",), ("day",)] if has_clock else []
    chosen = next((choice for choice in choices if first.keys() >= set(choice)), ())
    days = frame[first["day"]] if "day" in chosen and "month" not in chosen else None
    if days is not None and not is_number(days):
        return {}
    return _with_day_of_year({part: first[part] for part in chosen})


def _found_time_of_day(
    frame: pd.DataFrame, able: dict[Hashable, str], day: dict[str, Hashable], *, is_asked: bool
) -> dict[str, Hashable]:
    """Where each day has one row, only a clock under a clock's name is its time, and not, say, the hour of a peak."""
    candidates = {name: part for name, part in able.items() if part in TIMES_OF_DAY}
    if not candidates or "unix" in day or _has_own_clock(frame[next(iter(day.values()))], day):
        return {}
    days = frame.groupby(list(day.values()), dropna=False, observed=True, sort=False).ngroup().to_numpy()
    rows_a_day = np.bincount(days).max()

    def is_likely(name: Hashable, part: str) -> bool:
        """A time of day that is not named as one takes the same few values each day, as no measurement does."""
        if part == "clock" and _NAMES_A_CLOCK.fullmatch(core_name(name)) and (rows_a_day > 1 or not is_asked):
            return True
        is_named = part != "clock" and core_name(name) not in _VAGUE_NAMES
        recurs = 1 < frame[name].nunique() <= 2 * rows_a_day
        return rows_a_day > 1 and (is_named or recurs or _rises_by_day(frame[name], days))

    first = {part: name for name, part in reversed(candidates.items()) if is_likely(name, part)}
    largest = next((part for part in TIMES_OF_DAY[:-2] if part in first), None)
    found = {} if largest is None else {largest: first[largest]}
    for part in ("minute", "second") if largest == "hour" else ():
        name = next((name for name in candidates if candidates[name] == part), None)
        is_needed = name is not None and frame.duplicated([*day.values(), *found.values()]).any()
        is_minimum = core_name(name) == "min" and any(core_name(other) == "max" for other in frame.columns)
        if name is None or is_minimum or not (is_needed or frame[name].nunique() < 5 or core_name(name) == part):
            break
        found[part] = name
    return found


def _has_own_clock(column: pd.Series, day: dict[str, Hashable]) -> bool:
    head = column.head(_HEAD).dropna()
    if is_date(head):
        return bool((head.dt.normalize() != head).any())
    return ("date" in day and ":" in head.to_string()) or ("digits" in day and bool((head.astype(float) > 1e8).any()))


def _rises_by_day(column: pd.Series, days: np.ndarray) -> bool:
    """Whether it runs one way within days that differ in their rows, as in a log of events."""
    values = column.to_numpy(float) if is_number(column) else seconds_of("clock", column)
    steps = np.sign(np.diff(values)[np.diff(days) == 0])
    return bool(np.ptp(np.bincount(days)) > 1 and abs(np.nansum(steps)) > 0.9 * np.count_nonzero(steps))


def _found_axis(frame: pd.DataFrame, able: dict[Hashable, str]) -> dict[str, Hashable]:
    """With no days: a clock, or a number that is named and behaves like time."""
    clock = {part: name for name, part in able.items() if part in ("hour", "minute", "second")}
    if {"hour", "minute"} <= clock.keys() and not frame.duplicated(list(clock.values())).any():
        return clock
    for name in frame.columns if frame.shape[1] > 1 else ():
        if able.get(name) == "clock" and (is_time_name(name) or HINTS_AT_TIME.search(str(name)) or name == "column 1"):
            return {"clock": name}
        is_named = is_time_name(name) or name == "column 1" or able.get(name) == "year"
        if not is_named or not is_number(frame[name]) or frame[name].isna().all():
            continue
        # "t" may as well be a temperature, so a column with a vague name must also behave like time.
        if name == "column 1":
            is_time = _rises_evenly(frame[name].to_numpy(float)[:_HEAD])
        else:
            is_time = bool(SURE_NAME.match(str(name))) or behaves_like_time(frame, name)
        if is_time:
            return {"number": name}
    return {"clock": frame.columns[0]} if frame.shape[1] > 1 and able.get(frame.columns[0]) == "clock" else {}


def _rises_evenly(values: np.ndarray) -> bool:
    """But does not just count the rows."""
    if len(values) < 5 or not np.abs(values).max() < 1e300:
        return False
    steps = np.diff(values)
    return bool(steps.min() > 0 and np.ptp(steps) < 0.05 * steps[0] and not (values[0] in (0, 1) and steps[0] == 1))
