"""The part of the time that each column could hold, by its contents and its name."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.data.cells.spelling import CLOCK, MONTH, is_missing, is_stamp
from evomine.data.layout.columns import is_whole
from evomine.data.layout.time_axis import from_digits, unix_ticks
from evomine.data.typed.dates import are_serial_dates
from evomine.data.typed.table import as_words, is_date, is_number
from evomine.data.typed.words import HINTS_AT_TIME, are_versions, sample_of
from evomine.data.typed.zones import is_known_zone


class _Part(NamedTuple):
    names: str
    short_names: str  # which count only in the column next after the part before
    low: float
    high: float
    reach: float = 0  # that its highest value must have


_PARTS = {
    "year": _Part("year|yr|yyyy|yy|jahr|año|ano|année|annee", "y", 0, 2300),
    "month": _Part("month|mon|mo|mnth|monat|mes|mois|period", "mm?|mn", 1, 13),
    "day": _Part("day|dy|daymonth|dom|tag|día|dia|jour", "dd?|da", 1, 31),
    "hh.mm": _Part("time", "", 0, 24),
    "hour": _Part("hour|hr|hh|hourday|hourending|he|stunde|hora|heure|time|(settlement|trading)?period", "h", 0, 25),
    "minute": _Part("minute", "mm?|mi|min|mn", 0, 60),
    "second": _Part("second", "ss?|sec", 0, 61),
    "day of year": _Part("doy|dayyear|yday|jday|julian|julianday|day", "", 1, 366),
    "half hour": _Part("(settlement|trading)?period|interval|slot|halfhour", "", 0, 50, 46),
    "quarter hour": _Part("(settlement|trading)?period|interval|slot|quarterhour", "", 0, 100, 92),
    "hhmm": _Part("hhmm|hrmn|hrmin|hourminute|time|hour|hr", "", 0, 2400, 100),
    "hhmmss": _Part("hhmmss|time", "", 0, 240_000, 2401),
    "quarter": _Part("quarter|qtr", "", 1, 4),
    "week": _Part("week|wk|weekyear", "", 1, 53),
}
IN_ORDER = ("year", "month", "day", "hour", "minute", "second")
_WORDED = (*IN_ORDER, "quarter", "week")  # parts that may come as text
_END_WORDS = {"to", "end", "until", "stop", "bis"}
_FILLERS = {"from", "start", "begin", "beginning", "local", "utc", "gmt", "lst", "of", "the", "no", "number", "name"}
_ZONE_NAME = re.compile(r"tz(_cd)?|time.?zone|(.*\W)?utc.?offset\W?", re.I)
_TIME_NAME = re.compile(
    r"(t|time|timepoints?|timestamp|ts|ds|dt|date|datetime|epoch|unix|(decimal.?)?year|day|week|elapsed|seconds|step)"
    r"( ?\(\w+\)| ?\[\w+\]|[ _](m?s|sec|idx|index|step|stamp)|(?<=time)step)?",
    re.I,
)
SURE_NAME = re.compile(r"date|time.?stamp|epoch|unix", re.I)
_IN_RANGE = 0.98  # of a part's values; the rest are codes, whose rows have no time
_HEAD = 1000  # rows that rule a column out quickly


def is_time_name(name: Hashable) -> bool:
    return bool(_TIME_NAME.fullmatch(str(name)))


def able_parts(frame: pd.DataFrame, has_header: bool) -> dict[Hashable, str]:
    """The part that each column could play. Those named as an end come last."""
    able = {}
    before = None
    for place, (name, kind) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        follows = IN_ORDER[IN_ORDER.index(before) + 1] if before in IN_ORDER[:-1] else None
        if has_header:
            before = None if kind.kind in "Mmb" else named_part(frame, name, follows)
        else:  # a year, a month, a day, an hour and a minute may open the row
            before = _unnamed_part(frame[name], follows) if follows or place < 2 else None
        is_worth_a_look = not is_number(kind) or place < 4 or HINTS_AT_TIME.search(str(name))
        part = before or (whole_part(frame[name]) if is_worth_a_look else None)
        if part is not None:
            able[name] = part
    if not has_header and not {"year", "month"} <= set(able.values()):
        able = {name: part for name, part in able.items() if part not in IN_ORDER}
    return dict(sorted(able.items(), key=lambda item: not _END_WORDS.isdisjoint(_words(item[0]))))


def core_name(name: Hashable) -> str:
    """Such as "hour", of "Start hour (UTC)"."""
    return "".join(word for word in _words(name) if word not in _FILLERS and word not in _END_WORDS)


def _words(name: Hashable) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*", " ", str(name))
    return re.findall(r"[^\W_]+", spaced.lower())


def named_part(frame: pd.DataFrame, name: Hashable, follows: str | None) -> str | None:
    core = core_name(name)
    for part, known in _PARTS.items() if core.isalpha() else ():
        is_short = part in (follows, "year") and re.fullmatch(known.short_names, core)
        is_named = is_short or re.fullmatch(known.names, core)
        if is_named and fits(frame[name], part, least=1000 if core == "y" else None):
            return part
    return None


def _unnamed_part(column: pd.Series, follows: str | None) -> str | None:
    if follows is None:
        return "year" if fits(column, "year", least=1800) else None
    if follows == "second" or not (is_number(column) and fits(column, follows) and is_whole(column)):
        return None
    # A measurement may be in range by chance, but a part of the time nearly always stays or takes its one step.
    return follows if column.diff().value_counts(normalize=True).iloc[:2].sum() > 0.8 else None


def fits(column: pd.Series, part: str, least: float | None = None) -> bool:
    known = _PARTS[part]
    if not is_number(column):
        spelling = {"month": rf"{MONTH}|M?\d\d?", "quarter": r"Q?[1-4]", "week": r"W?\d\d?"}.get(part, r"\d{1,4}")
        may_be_words = column.dtype.kind == "O" and part in _WORDED
        return may_be_words and _is_mostly(column, re.compile(f"({spelling})$", re.I).match)
    in_range = column.between(least or known.low, known.high)
    if not in_range.sum() > _IN_RANGE * column.count():
        return False
    column = column[in_range]
    if column.max() < known.reach:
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


def whole_part(column: pd.Series, *, is_asked: bool = False) -> str | None:
    """What a column's contents make it, whatever its name. Numbers need a hint too, unless they are plainly dates."""
    name = str(column.name)
    if is_date(column):
        return "date"
    if column.dtype.kind == "m":
        return "clock" if is_asked or name == "index" or HINTS_AT_TIME.search(name) else None
    if column.dtype.kind == "b":
        return "date" if is_asked else None
    return _part_of_numbers(column, is_asked) if is_number(column) else _part_of_text(column, is_asked)


def _part_of_text(column: pd.Series, is_asked: bool) -> str | None:
    name = str(column.name)
    if _is_mostly(column, CLOCK.match) and not _is_mostly(column, _is_dotted_date):
        return "clock"
    if _is_mostly(column, is_stamp) and not are_versions(name, column.head(_HEAD).dropna().astype(str)):
        return "date"
    if _ZONE_NAME.fullmatch(name) and all(map(is_known_zone, column.dropna().unique())):
        return "zone"
    if _is_mostly(column, re.compile(rf"({MONTH}|M[01]\d)$", re.I).match) and column.nunique() > 3:
        return "month"
    if _is_mostly(column, re.compile(r"Q[1-4]$").match):
        return "quarter"
    if not (is_asked or is_time_name(name)):
        return None
    numbers = pd.to_numeric(column.head(_HEAD), errors="coerce")
    if numbers.notna().mean() > 0.5:
        return whole_part(numbers.astype(float), is_asked=is_asked) or ("number" if is_asked else None)
    is_sure = SURE_NAME.match(name) or (name.lower() == "time" and column.head(_HEAD).nunique() > 24)
    return "date" if is_asked or (is_sure and _is_mostly(column, re.compile(r"\d").search)) else None


def _part_of_numbers(column: pd.Series, is_asked: bool) -> str | None:
    name = str(column.name)
    is_hinted = is_asked or name == "column 1" or HINTS_AT_TIME.search(name) or re.match(r"yyyy|d[st]$", name, re.I)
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
        return "unix" if is_asked or is_time_name(name) or behaves_like_time(column.to_frame(), column.name) else None
    return "serial" if are_serial_dates(column.to_numpy(float), name) else None


def _is_dotted_date(word: str) -> bool:
    """13.05.24 could be a time, but no day or month is 00, and no clock shows hour 31."""
    return bool(re.fullmatch(r"(?!00)[0-3]?\d\.(0[1-9]|1[0-2])\.\d\d", word))


def behaves_like_time(frame: pd.DataFrame, name: Hashable) -> bool:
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
