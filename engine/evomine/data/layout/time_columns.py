"""Finds the columns that hold a table's time. Each column is given the part that it could play, and then a day and
a time of day are chosen from those."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.cells.spelling import CLOCK, MONTH, ZONE, is_missing, is_stamp
from evomine.data.layout.columns import find_column, is_whole, matching_columns
from evomine.data.layout.time_axis import TIMES_OF_DAY, WHOLE_DATES, TimeColumns, from_digits, unix_ticks
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.typed.dates import are_serial_dates
from evomine.data.typed.table import OFFSET_COLUMN, as_words, is_date, is_number
from evomine.data.typed.words import HINTS_AT_TIME, are_versions, sample_of


class _Part(NamedTuple):
    names: str
    short_names: str  # which count only in the column next after the part before
    low: float
    high: float
    reach: float = 0  # that its highest value must have


_PARTS = {
    "year": _Part("year|yr|yyyy|yy|jahr|año|ano|année|annee", "y", 0, 2300),
    "month": _Part("month|mon|mo|mnth|monat|mes|mois", "mm?|mn", 1, 12),
    "day": _Part("day|dy|daymonth|dom|tag|día|dia|jour", "dd?|da", 1, 31),
    "hh.mm": _Part("time", "", 0, 24),
    "hour": _Part("hour|hr|hh|hourday|hourending|he|stunde|hora|heure|time|.*period", "h", 0, 24),
    "minute": _Part("minute", "mm?|mi|min|mn", 0, 60),
    "second": _Part("second", "ss?|sec", 0, 61),
    "day of year": _Part("doy|dayyear|yday|jday|julian|julianday|day", "", 1, 366),
    "half hour": _Part(".*period|interval|slot|halfhour", "", 0, 50, 46),
    "quarter hour": _Part(".*period|interval|slot|quarterhour", "", 0, 100, 92),
    "hhmm": _Part("hhmm|hrmn|hrmin|hourminute|time|hour|hr", "", 0, 2400, 100),
    "hhmmss": _Part("hhmmss|time", "", 0, 240_000, 2401),
    "quarter": _Part("quarter|qtr", "", 1, 4),
    "week": _Part("week|wk|weekyear", "", 1, 53),
}
_IN_ORDER = ("year", "month", "day", "hour", "minute", "second")
_WORDED = (*_IN_ORDER, "quarter", "week")  # parts that may come as text
_END_WORDS = {"to", "end", "until", "stop", "bis"}
_FILLERS = {"from", "start", "begin", "beginning", "local", "utc", "gmt", "lst", "of", "the", "no", "number", "name"}
_ZONE_NAME = re.compile(r"tz(_cd)?|(time.?)?zone|(.*\W)?utc.?offset\W?", re.I)
_TIME_NAME = re.compile(
    r"(t|time|timestamp|ts|ds|date|datetime|epoch|unix|(decimal.?)?year|day|week|elapsed|seconds|step)"
    r"( ?\(\w+\)| ?\[\w+\]|[ _](m?s|sec|idx|index|step|stamp)|(?<=time)step)?",
    re.I,
)
_SURE_NAME = re.compile(r"date|time.?stamp|epoch|unix", re.I)
_HEAD = 1000  # rows that rule a column out quickly


def find_time_columns(
    frame: pd.DataFrame, options: SeriesOptions, *, has_header: bool = True, index: Hashable | None = None
) -> TimeColumns:
    """`index` is the column that was the table's index, which is preferred."""
    asked = _asked(frame, options.time)
    if asked is None:
        return TimeColumns()
    able = _able_parts(frame, has_header)
    if len(asked) > 1:
        parts = _named_parts(frame, asked)
    elif asked or (index is not None and able.get(index) in (*WHOLE_DATES, "clock")):
        name = asked[0] if asked else index
        parts = {_whole_part(frame[name], is_asked=True) or "number": name}
    else:
        parts = _found_day(frame, able) or _found_axis(frame, able)
    if len(asked) < 2 and parts.keys() & {*WHOLE_DATES, "day", "day of year"}:
        parts |= _found_time_of_day(frame, able, parts)
    own_zone = OFFSET_COLUMN.format(parts.get("date"))
    zones = [name for name, part in able.items() if part == "zone" and name in (own_zone, *asked)]
    zones = zones or [name for name, part in able.items() if part == "zone" and "(UTC" not in str(name)]
    if zones and TimeColumns(parts).is_dated:
        parts["zone"] = zones[0]
    others = {name: part for name, part in able.items() if name not in parts.values()}
    return TimeColumns(parts, others if TimeColumns(parts).is_dated else {}, options.date_format)


def is_time_name(name: Hashable) -> bool:
    return bool(_TIME_NAME.fullmatch(str(name)))


def _asked(frame: pd.DataFrame, time: object) -> list[Hashable] | None:
    """None for no time axis. Several names may also come as one, with commas."""
    names = [time] if isinstance(time, tuple) and time in frame.columns else as_list(time)
    if names == ["none"] and "none" not in frame.columns:
        return None
    if len(names) == 1 and "," in str(names[0]) and not matching_columns(frame, names[0]):
        names = [name.strip() for name in str(names[0]).split(",")]
    return [find_column(frame, name) for name in names]


def _able_parts(frame: pd.DataFrame, has_header: bool) -> dict[Hashable, str]:
    """The part that each column could play. Those named as an end come last."""
    able = {}
    before = None
    for place, (name, kind) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        follows = _IN_ORDER[_IN_ORDER.index(before) + 1] if before in _IN_ORDER[:-1] else None
        if has_header:
            before = None if kind.kind in "Mmb" else _named_part(frame, name, follows)
        else:  # a year, a month, a day, an hour and a minute may open the row
            before = _unnamed_part(frame[name], follows) if follows or place < 2 else None
        is_worth_a_look = not is_number(kind) or place < 4 or HINTS_AT_TIME.search(str(name))
        part = before or (_whole_part(frame[name]) if is_worth_a_look else None)
        if part is not None:
            able[name] = part
    if not has_header and not {"year", "month"} <= set(able.values()):
        able = {name: part for name, part in able.items() if part not in _IN_ORDER}
    return dict(sorted(able.items(), key=lambda item: not _END_WORDS.isdisjoint(_words(item[0]))))


def _words(name: Hashable) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*", " ", str(name))
    return re.findall(r"[^\W_]+", spaced.lower())


def _named_part(frame: pd.DataFrame, name: Hashable, follows: str | None) -> str | None:
    core = "".join(word for word in _words(name) if word not in _FILLERS and word not in _END_WORDS)
    for part, known in _PARTS.items() if core.isalpha() else ():
        is_short = part in (follows, "year") and re.fullmatch(known.short_names, core)
        is_named = is_short or re.fullmatch(known.names, core)
        if is_named and _fits(frame[name], part, least=1000 if core == "y" else None):
            return part
    return None


def _unnamed_part(column: pd.Series, follows: str | None) -> str | None:
    if follows is None:
        return "year" if _fits(column, "year", least=1800) else None
    # A measurement may be in range by chance, but hardly also start at its lowest and take few values.
    is_plausible = follows != "second" and _fits(column, follows) and is_number(column) and is_whole(column)
    steps = column.diff().dropna() if is_plausible else pd.Series([0, 1, 2])
    return follows if is_plausible and steps.value_counts(normalize=True)[:2].sum() > 0.8 else None


def _fits(column: pd.Series, part: str, least: float | None = None) -> bool:
    known = _PARTS[part]
    if not is_number(column):
        spelling = {"month": rf"{MONTH}|M?\d\d?", "quarter": r"Q?[1-4]", "week": r"W?\d\d?"}.get(part, r"\d{1,4}")
        return (
            column.dtype.kind == "O"
            and part in _WORDED
            and _is_mostly(column, re.compile(f"({spelling})$", re.I).match)
        )
    if not (least or known.low) <= column.min() or not known.reach <= column.max() <= known.high:
        return False
    if part == "hh.mm":  # and not hours with decimals
        minutes = (column.dropna() * 100).round() % 100
        return bool((minutes < 60).all() and (minutes == 30).any())
    if part.startswith("hhmm"):
        return bool((column.dropna() % 100).isin(range(60)).all() and (column // 100 % 100).max() < 60)
    return part in ("hour", "minute", "second", "day of year") or is_whole(column)


def _is_mostly(column: pd.Series, test: Callable[[str], Any]) -> bool:
    present = column.head(_HEAD).dropna()
    present = present if len(present) else column.dropna().head(_HEAD)
    words = [word for word in sample_of(as_words(present)) if not is_missing(word)]
    return sum(bool(test(word)) for word in words) > len(words) / 2


def _whole_part(column: pd.Series, *, is_asked: bool = False) -> str | None:
    """What a column's contents make it, whatever its name. Numbers need a hint too, unless they are plainly dates."""
    name = str(column.name)
    if is_date(column):
        return "date"
    if column.dtype.kind == "m":
        return "clock" if is_asked or name == "index" or HINTS_AT_TIME.search(name) else None
    if column.dtype.kind == "b":
        return "date" if is_asked else None
    if not is_number(column):
        if _is_mostly(column, CLOCK.match) and not _is_mostly(column, _is_dotted_date):
            return "clock"
        if _is_mostly(column, is_stamp) and not are_versions(name, column.head(_HEAD).dropna().astype(str)):
            return "date"
        if _ZONE_NAME.fullmatch(name) and _is_mostly(column, re.compile(f"({ZONE})$").match):
            return "zone"
        if _is_mostly(column, re.compile(rf"({MONTH}|M[01]\d)$", re.I).match) and column.nunique() > 3:
            return "month"
        if _is_mostly(column, re.compile(r"Q[1-4]$").match):
            return "quarter"
        if not (is_asked or is_time_name(name)):
            return None
        numbers = pd.to_numeric(column.head(_HEAD), errors="coerce")
        if numbers.notna().mean() > 0.5:
            return _whole_part(numbers.astype(float), is_asked=is_asked) or ("number" if is_asked else None)
        is_sure = _SURE_NAME.match(name) or (name.lower() == "time" and column.head(_HEAD).nunique() > 24)
        return "date" if is_asked or (is_sure and _is_mostly(column, re.compile(r"\d").search)) else None
    is_hinted = is_asked or name == "column 1" or HINTS_AT_TIME.search(name) or re.match(r"yyyy|ds$", name, re.I)
    low = column.head(_HEAD).min()
    if not low >= (10_000 if is_hinted else 19_000_101):
        return None
    low = column.min()
    high = column.max()
    digits = len(f"{high:.0f}")
    is_in_range = 1500 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2200
    may_be_digits = digits in (range(6, 15, 2) if is_hinted else (8, 10, 12, 14)) and is_in_range and is_whole(column)
    if may_be_digits and from_digits(column).isna().sum() == column.isna().sum():
        return "digits" if is_hinted or column.nunique() > 12 else None
    if is_hinted and unix_ticks(low, high):
        return "unix" if is_asked or is_time_name(name) or _behaves_like_time(column.to_frame(), column.name) else None
    return "serial" if are_serial_dates(column.to_numpy(float), name) else None


def _is_dotted_date(word: str) -> bool:
    """13.05.24 could be a time, but no day or month is 00, and no clock shows hour 31."""
    return bool(re.fullmatch(r"(?!00)[0-3]?\d\.(0[1-9]|1[0-2])\.\d\d", word))


def _named_parts(frame: pd.DataFrame, names: list[Hashable]) -> dict[str, Hashable]:
    """Columns whose names say nothing are a year, a month, a day, an hour and so on, in the order given."""
    parts: dict[str, Hashable] = {}
    for name in names:
        taken = [_IN_ORDER.index("day" if p in (*WHOLE_DATES, "day of year") else p) for p in parts if _has_order(p)]
        rest = _IN_ORDER[max(taken, default=-1) + 1 :]
        part = _named_part(frame, name, next(iter(rest), None)) or _whole_part(frame[name])
        fallbacks = [*rest[:1], *{"month": ["day of year"], "hour": ["hhmm"]}.get("".join(rest[:1]), [])]
        part = part or next((part for part in fallbacks if _fits(frame[name], part)), None)
        if part is None and not parts:
            part = _whole_part(frame[name], is_asked=True)
        if part is None or part in parts:
            raise InputError(
                f"{name!r} is no further part of the time in {listed(names)}; --time takes a date or a year, a month "
                "and a day, and then a time of day or an hour, a minute and a second"
            )
        parts[part] = name
    return _with_day_of_year(parts)


def _has_order(part: str) -> bool:
    return part in (*_IN_ORDER, *WHOLE_DATES, "day of year")


def _with_day_of_year(parts: dict[str, Hashable]) -> dict[str, Hashable]:
    """A day with no month is counted through the year."""
    return {"day of year" if part == "day" and "month" not in parts else part: name for part, name in parts.items()}


def _found_day(frame: pd.DataFrame, able: dict[Hashable, str]) -> dict[str, Hashable]:
    dated = [name for name, part in able.items() if part in WHOLE_DATES]
    dated = [name for name in dated if is_date(frame[name])] or dated
    first = {part: name for name, part in reversed(able.items())}
    if dated:
        # Not the date of the export, say, which is the same in every row.
        counts = {name: frame[name].nunique() if len(dated) > 1 else 1 for name in dated}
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


def _found_time_of_day(frame: pd.DataFrame, able: dict[Hashable, str], day: dict[str, Hashable]) -> dict[str, Hashable]:
    """A number, such as the hour of each day's peak, is the time only where days have several rows."""
    first = {part: name for name, part in reversed(able.items()) if part in TIMES_OF_DAY}
    if not first or "unix" in day:
        return {}
    days = frame[list(day.values())]
    head = days.iloc[:_HEAD, 0].dropna()
    has_own_clock = (head.dt.normalize() != head).any() if is_date(head) else "date" in day and ":" in head.to_string()
    if has_own_clock or ("digits" in day and float(head.iloc[0]) > 1e8):
        return {}
    if "clock" in first:
        return {"clock": first["clock"]}
    if not days.duplicated().any():
        return {}
    largest = next((part for part in TIMES_OF_DAY if part in first and part not in ("minute", "second")), None)
    chosen = ["hour", "minute", "second"] if largest == "hour" else [largest]
    return {part: first[part] for part in chosen if part in first}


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
            is_time = bool(_SURE_NAME.match(str(name))) or _behaves_like_time(frame, name)
        if is_time:
            return {"number": name}
    return {"clock": frame.columns[0]} if frame.shape[1] > 1 and able.get(frame.columns[0]) == "clock" else {}


def _rises_evenly(values: np.ndarray) -> bool:
    """But does not just count the rows."""
    if len(values) < 5 or not np.abs(values).max() < 1e300:
        return False
    steps = np.diff(values)
    return bool(steps.min() > 0 and np.ptp(steps) < 0.05 * steps[0] and not (values[0] in (0, 1) and steps[0] == 1))


def _behaves_like_time(frame: pd.DataFrame, name: Hashable) -> bool:
    """It runs one way, or starts again only where another column changes, or is an even grid in any order."""
    frame = frame.head(100_000)
    frame = frame[np.isfinite(frame[name])]
    values = frame[name].to_numpy(float)
    steps = np.sign(np.diff(values))
    if abs(steps.sum()) > 0.9 * np.abs(steps).sum():
        return True
    for _, other in frame.items() if steps.any() else ():
        is_same = np.diff(pd.factorize(other)[0]) == 0
        if is_same.mean() > 0.5 and abs(steps[is_same].sum()) == is_same.sum():
            return True
    grid, counts = np.unique(values, return_counts=True)
    is_even = len(grid) > 4 and np.ptp(counts) == 0 and np.allclose(np.diff(grid), grid[1] - grid[0], atol=0)
    return bool(is_even) and str(name).lower() not in ("day", "week")
