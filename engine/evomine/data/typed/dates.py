"""Dates and times as people write them. A time is cut into its day, clock and zone, and each distinct one is read."""

import re
from collections.abc import Callable
from datetime import date
from operator import ne
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float64

from evomine.base.errors import InputError, notify
from evomine.data.cells.spelling import DAY_WITH_NO_YEAR, MONTH, STAMP, YEAR_LAST, ZONE, Words
from evomine.data.formats.contents import without_drift
from evomine.data.typed.zones import Offsets, at_offsets, offsets_of

SERIAL = "excel"  # the date format that means days counted as a spreadsheet counts them
# Days with no year are placed in the first of these years, or in the last, a leap year, if they need one.
NO_YEARS = range(1700, 1705)
_CENTURY_TURNS = 2040
_NUMERIC_DAY = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)(?:[-/.] ?(\d{4}|\d\d)?)?")
_MONTH_AND_NUMBER = re.compile(rf"({MONTH})[- ](\d\d)|(\d\d?)-({MONTH})", re.I)
_NUMERIC_FORMAT = re.compile(r"%([dmy])\W%([dm])(?:\W%[Yyd])?")
# Spellings that pandas does not know, and the ISO date of each.
_RESPELLINGS: dict[str, Callable[..., str]] = {
    r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?": "{}-{}-{}".format,
    r"(\d{4})(\d\d)(\d\d)": "{}-{}-{}".format,
    r"(\d{4})(?:[-/]|-?M)(\d\d?)": "{}-{}-1".format,
    r"(\d\d?)[-/](\d{4})": "{1}-{0}-1".format,
    r"(\d{4})[- ]?Q(\d)": lambda year, quarter: f"{year}-{3 * int(quarter) - 2}-1",
    r"Q(\d)[- /](\d{4})": lambda quarter, year: f"{year}-{3 * int(quarter) - 2}-1",
    r"(\d{4})-?W(\d\d)": lambda year, week: str(
        np.datetime64(date.fromisocalendar(int(year), 1, 1)) + 7 * int(week) - 7
    ),
}
# Each gives a clock its colons.
_CLOCK_RESPELLINGS = {
    r"^[T,\s:_]+(at )?": "",
    r" ?(to|-|–) ?\d.*": "",
    r"^(\d\d?)\.?(\d\d)\.?(\d\d)\b": r"\1:\2:\3",
    r"^(\d\d?)[.h]?(\d\d)$": r"\1:\2",
    r"^(\d+:\d\d[.,]\d+)$": r"0:\1",
    ",(\\d)": r".\1",
}
_CLOCK_FIELDS = (
    r"(?i)^(?:(?P<days>\d+) days?,? )?(?P<hours>\d*)(?::(?P<minutes>\d+)(?::(?P<seconds>[0-6]\d(?:\.\d+)?))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|\+00:00)?)?")


class Dates(NamedTuple):
    times: pd.DatetimeIndex  # NaT for a word that is none
    offsets: Offsets | None = None  # only if no one zone shows each row's own clock
    day_format: str | None = None  # the order of day and month, where the words left it to be found


def iso_dates(words: Words) -> pd.DatetimeIndex | None:
    """The quick way, if every word is an ISO date, in UTC or with no offset."""
    first = _ISO.fullmatch(words[0].as_py() or "")
    if not first:
        return None
    try:
        moments = words.cast(pa.timestamp("us", first[1] and "UTC")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    dates = pd.DatetimeIndex(moments, copy=True)
    return dates.tz_localize("UTC") if first[1] else dates


def parse_dates(words: Words, date_format: str | None, column: str) -> Dates:
    """`date_format` may be of the whole time, or of its day alone. Words that it does not suit are read without it."""
    quick = iso_dates(words) if date_format in (None, SERIAL) else None
    if quick is not None:
        return Dates(quick)
    codes, words = distinct_words(words)
    words = pc.utf8_trim_whitespace(pc.utf8_normalize(words, "NFKC"))
    parsed = None if date_format in (None, SERIAL) else _by_format(words, str(date_format))
    clocks, zones, day_format = (*parsed, None) if parsed else _by_parts(words, date_format, column)
    places, names = distinct_words(zones)
    offsets = offsets_of(names.to_pylist(), column)
    if offsets is None:
        return Dates(clocks[codes], None, day_format)
    bare = clocks.notna() & np.isnan(offsets[places])
    if bare.any():
        raise InputError(f"column {column!r} has times with a UTC offset and without, such as {words[bare.argmax()]}")
    return Dates(*at_offsets(clocks[codes], offsets[places][codes]), day_format)


def clock_seconds(words: Words) -> Float64[np.ndarray, " words"]:
    """Since midnight, of clock times and of durations such as 25:00:00 or 01:30.5. A blank is 0, and the rest NaN."""
    codes, words = distinct_words(words)
    for pattern, spelling in _CLOCK_RESPELLINGS.items():
        words = pc.replace_substring_regex(words, pattern, spelling)
    fields = pc.extract_regex(words, _CLOCK_FIELDS).flatten()
    days, hours, minutes, seconds = (
        pc.if_else(pc.equal(field, ""), "0", field).cast(pa.float64()).to_numpy(zero_copy_only=False)
        for field in fields[:4]
    )
    half = pc.utf8_lower(fields[4]).fill_null("").to_numpy(zero_copy_only=False)
    hours = np.where((half == "") | (hours > 12), hours, hours % 12 + 12 * (half == "p"))
    return (86400 * days + 3600 * hours + 60 * minutes + seconds)[codes]


def as_timedeltas(seconds: Float64[np.ndarray, " rows"]) -> np.ndarray:
    return (np.where(np.abs(seconds) < 1e11, seconds, np.nan) * 1e6).round().astype("timedelta64[us]")


def distinct_words(words: Words) -> tuple[np.ndarray, pa.Array]:
    """Each word's place among the distinct ones, and those. A null is a blank."""
    words = words.fill_null("") if words.null_count else words
    distinct = words.unique()
    return pc.index_in(words, distinct).to_numpy(zero_copy_only=False), distinct


def are_serial_dates(days: Float64[np.ndarray, " rows"], name: str) -> bool:
    """Days from 1927 to 2064 under a date's name. Under "timestamp" they might be ticks, so must look like days."""
    is_date_name = re.search(r"(?<![a-z])(date|datum|fecha)(time)?(?![a-z])", name, re.I)
    if not (is_date_name or name.lower() in ("timestamp", "time")):
        return False
    days = days[~np.isnan(days)]
    if not len(days) or days.min() < (10_000 if is_date_name else 32_874) or days.max() > 60_000:
        return False
    # A fraction of a day seldom ends within a few decimals, as a count of seconds does.
    seconds = days * 86400
    return bool(is_date_name or ((days.round(6) != days).any() and np.abs(seconds - seconds.round()).max() < 0.01))


def from_serial(days: Float64[np.ndarray, " rows"]) -> pd.DatetimeIndex:
    seconds = without_drift(np.where(np.abs(days) < 100_000, days, np.nan) * 86400)
    return pd.DatetimeIndex(np.datetime64("1899-12-30", "us") + as_timedeltas(seconds))


def _by_format(words: pa.Array, date_format: str) -> tuple[pd.DatetimeIndex, pa.Array] | None:
    """The clock times and the zones, if most words have the format."""
    zones = pa.repeat(pa.scalar("", words.type), len(words))
    layout = re.sub(r" ?%?[zZ]$", "", date_format)
    if layout != date_format:
        words, zones = pc.extract_regex(words, rf"^(?P<clock>.*?) ?(?P<zone>{ZONE})?$").flatten()
    if "%y" not in layout.lower():
        return None if _NUMERIC_FORMAT.match(layout) else _by_format(_in_no_year(words), f"%Y {layout}")
    try:
        clocks = pd.to_datetime(words.to_numpy(zero_copy_only=False), format=layout, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"the date format {date_format!r} cannot be used: {error}") from None
    is_most = clocks.notna().sum() > pc.sum(pc.not_equal(words, "")).as_py() / 2
    is_order_only = _NUMERIC_FORMAT.match(layout) and any(map(STAMP.match, words[:2].to_pylist()))
    return (clocks.tz_localize(None).as_unit("us"), zones) if is_most and not is_order_only else None


def _in_no_year(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, r"^(.)", rf"{NO_YEARS[-1]} \1")


def _by_parts(words: pa.Array, date_format: str | None, column: str) -> tuple[pd.DatetimeIndex, pa.Array, str | None]:
    words = pc.replace_substring_regex(words, YEAR_LAST, r"\1 \2 \4 \3")
    days, clocks, zones = pc.extract_regex(words, STAMP.pattern).flatten()
    codes, distinct = distinct_words(days)
    dates, day_format = _parse_days(distinct.to_pylist(), date_format, column)
    seconds = clock_seconds(clocks)
    return dates[codes] + as_timedeltas(np.where(seconds <= 86400, seconds, np.nan)), zones, day_format


def _parse_days(days: list[str], date_format: str | None, column: str) -> tuple[pd.DatetimeIndex, str | None]:
    """The order of day and month is settled once for the column: pandas would settle it afresh for each word."""
    days = _with_years_in_full(days)
    numeric = {day: _NUMERIC_DAY.fullmatch(day) for day in days}
    found = [match for match in numeric.values() if match]
    if found and not _NUMERIC_FORMAT.match(date_format or ""):
        date_format = _day_format(found, [day for day in days if _ISO.fullmatch(day)], column)

    def as_iso(day: str, no_year: int) -> str:
        match = numeric[day]
        if match is None:
            respelled = ((re.fullmatch(pattern, day, re.I), spell) for pattern, spell in _RESPELLINGS.items())
            named = f"{day} {no_year}" if re.fullmatch(DAY_WITH_NO_YEAR, day, re.I) else day
            return next((spell(*parts.groups()) for parts, spell in respelled if parts), named)
        first, _, second, year = match.groups(str(no_year))
        if str(date_format)[1] == "y":
            first, year = year, first
        month, day = (first, second) if str(date_format)[1] == "m" else (second, first)
        return f"{'20' * (len(year) < 3)}{year}-{month}-{day}"

    def parsed(no_year: int) -> pd.DatetimeIndex:
        texts = pd.Index([as_iso(day, no_year) for day in days], dtype=object)
        is_iso = texts.str.match(r"\d+-\d+-\d+$").astype(bool)
        dates = pd.to_datetime(texts.where(is_iso), format="%Y-%m-%d", errors="coerce").as_unit("us")
        return dates.where(is_iso, pd.to_datetime(texts.where(~is_iso), format="mixed", errors="coerce").as_unit("us"))

    dates = parsed(NO_YEARS[0])
    if dates.min().year == NO_YEARS[0]:
        dates = max(dates, parsed(NO_YEARS[-1]), key=lambda own: own.notna().sum())
    is_early = (dates.year >= _CENTURY_TURNS) & ~pd.Index(days, dtype=object).str.contains(r"\d{4}").astype(bool)
    if is_early.any():
        years = f"{_CENTURY_TURNS - 100} to {_CENTURY_TURNS - 1}"
        notify(f"in column {column!r}, years written with two digits are taken as {years}")
        dates = dates.where(~is_early, dates - pd.DateOffset(years=100))
    return dates, date_format if found else None


def _with_years_in_full(days: list[str]) -> list[str]:
    """Jan-10 is a month of 2010 if the months move on while the numbers stay, and otherwise a day of January."""
    parts = [_MONTH_AND_NUMBER.fullmatch(day) for day in days if day]
    if len(parts) < 3 or not all(parts):
        return days
    months = [(part[1] or part[4]).lower() for part in parts if part]
    years = [int(part[2] or part[3]) for part in parts if part]
    if sum(map(ne, months, months[1:])) <= sum(map(ne, years, years[1:])):
        return days
    in_full = iter(f"{month} {(year + 60) % 100 + 1940}" for month, year in zip(months, years, strict=True))
    return [day and next(in_full) for day in days]


def _day_format(days: list[re.Match[str]], iso: list[str], column: str) -> str:
    mark = days[0][2]
    year = {0: "", 2: f"{mark}%y", 4: f"{mark}%Y"}[len(days[0][4] or "")]
    day_first = f"%d{mark}%m{year}"
    month_first = f"%m{mark}%d{year}"
    shows_day_first = [day[0] for day in days if int(day[1]) > 12]
    shows_month_first = [day[0] for day in days if int(day[3]) > 12]
    if shows_day_first and shows_month_first:
        raise InputError(
            f"column {column!r} mixes day-first and month-first dates: {shows_day_first[0]!r} and "
            f"{shows_month_first[0]!r}"
        )
    unsure = [day[0] for day in days if int(day[1]) != int(day[3])]
    firsts, seconds, lasts = ({int(day[place] or 0) for day in days} for place in (1, 3, 4))
    # The first of each month or quarter, year after year, is not the first days of each January.
    if (
        not shows_day_first + shows_month_first
        and len(lasts) > 1
        and {1} in (firsts, seconds)
        and 10 in firsts | seconds
    ):
        return day_first if firsts == {1} else month_first
    if unsure and not (shows_day_first or shows_month_first):
        raise InputError(
            f"every date in column {column!r}, such as {unsure[0]!r}, reads both day-first and month-first; "
            f"pass --date-format {day_first} or --date-format {month_first}"
        )
    if not shows_month_first and len(lasts) > len(firsts) and 0 < min(lasts) <= max(lasts) <= 31:
        raise InputError(
            f"the dates in column {column!r}, such as {days[0][0]!r}, may start or end with the year; "
            f"pass --date-format %y{mark}%m{mark}%d or --date-format {day_first}"
        )
    # A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves the rest.
    swappable = [day for day in iso if day[5:7] != day[8:10]]
    if swappable and len(shows_day_first + shows_month_first) == len(days) and all(day[8:10] <= "12" for day in iso):
        raise InputError(
            f"column {column!r} mixes dates such as {swappable[0]!r} and {days[0][0]!r}; a spreadsheet has "
            "probably swapped day and month in the first kind, so export the dates again as text"
        )
    return day_first if shows_day_first else month_first
