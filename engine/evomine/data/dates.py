"""Dates and times as people write them."""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
from jaxtyping import Float64
from pandas.tseries.api import guess_datetime_format

from evomine.base.errors import InputError, notify
from evomine.data.numbers import Words
from evomine.data.zones import ZONE, at_offsets, split_zones

SERIAL = "excel"  # the date format that means days counted as a spreadsheet counts them
_CENTURY_TURNS = 2040
_YEAR = r"[12]\d{3}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?"
_NUMERIC_DAY = re.compile(rf"{_WEEKDAY}(\d{{1,2}})[-/.] ?(\d{{1,2}})[-/.] ?(\d{{4}}|\d\d)(?!\d),?", re.I)
# Spellings that pandas does not know, and the ISO date of each.
_RESPELLINGS: dict[str, Callable[..., str]] = {
    rf"({_YEAR})[- ]?Q([1-4])": lambda year, quarter: f"{year}-{3 * int(quarter) - 2}-1",
    rf"Q([1-4])[- /]({_YEAR})": lambda quarter, year: f"{year}-{3 * int(quarter) - 2}-1",
    rf"({_YEAR})-?M(0?[1-9]|1[0-2])": "{}-{}-1".format,
    rf"(0?[1-9]|1[0-2])[-/]({_YEAR})": "{1}-{0}-1".format,
    rf"({_YEAR})-?W(0[1-9]|[1-4]\d|5[0-3])": lambda year, week: str(
        np.datetime64(date.fromisocalendar(int(year), 1, 1)) + 7 * (int(week) - 1)
    ),
    rf"({_YEAR})年(\d\d?)月(\d\d?)日": "{}-{}-{}".format,
}
_RESPELLED = re.compile("|".join(_RESPELLINGS), re.I)
_DAYS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"\d{4}[-/](?:0[1-9]|1[0-2])",
    r"\d{8}(?=T| \d\d:)",
    r"\d{1,2}[-/.] ?\d{1,2}[-/.] ?(?:\d{4}|\d\d)",
    rf"\d{{1,2}}(?:st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?\d{{2,4}}",
    rf"{_MONTH}[- ](?:\d{{1,2}}(?:st|nd|rd|th)?,?[- ])?\d{{4}}",
    rf"{_YEAR}[- ]{_MONTH}(?:[- ]\d\d?)?",
    *_RESPELLINGS,
)
_TIME = rf"(?:T|,?\s+)(?:{CLOCK}|\d{{6}}|\d\d(?: ?[ap]m)?|\d ?[ap]m)(?: ?(?:{ZONE}))?"
DATE = re.compile(rf"{_WEEKDAY}(?:(?:{'|'.join(_DAYS)})(?:{_TIME})?|{_MONTH} +\d\d? {CLOCK} \d{{4}})", re.I)
_TWELVE_HOURS = re.compile(r" (\d\d?)(:[\d:.]+)?\s?([ap])\.?m\.?$", re.I)
_NO_SUCH_MONTH = re.compile(r"\d{4}[-/.](1[3-9]|[2-9]\d)\D")  # which pandas would take for a day
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|\+00:00)?)?")


def iso_dates(words: Words) -> pd.DatetimeIndex | None:
    """The quick way, if every word is an ISO date, in UTC or with no offset."""
    if not (first := _ISO.fullmatch(words[0].as_py())):
        return None
    try:
        dates = pd.DatetimeIndex(
            words.cast(pa.timestamp("us", first[1] and "UTC")).to_numpy(zero_copy_only=False), copy=True
        )
    except pa.ArrowInvalid:
        return None
    return dates.tz_localize("UTC") if first[1] else dates


def parse_dates(words: Sequence[str], date_format: str | None, column: str) -> pd.DatetimeIndex:
    """NaT for a word that is no date."""
    if date_format not in (None, SERIAL):
        try:
            has_zone = "%z" in str(date_format).lower() or str(date_format).endswith("Z")
            return pd.to_datetime(pd.Index(words, dtype=object), format=date_format, errors="coerce", utc=has_zone)
        except (ValueError, re.error) as error:
            raise InputError(f"the date format {date_format!r} cannot be used: {error}") from None
    dated = np.array([bool(DATE.fullmatch(word)) for word in words], bool)
    clocks, offsets = split_zones([word for word, is_date in zip(words, dated, strict=True) if is_date], column)
    dates = _parsed(_year_first(clocks, column))
    if (dates.year >= _CENTURY_TURNS).any() and not re.search(r"\d{4}", re.sub(CLOCK, "", clocks[0])):
        years = f"{_CENTURY_TURNS - 100} to {_CENTURY_TURNS - 1}"
        notify(f"in column {column!r}, years written with two digits are taken as {years}")
        dates = dates.where(dates.year < _CENTURY_TURNS, dates - pd.DateOffset(years=100))
    dates = dates if offsets is None else at_offsets(dates, offsets)
    return dates.take(np.where(dated, dated.cumsum() - 1, -1), fill_value=pd.NaT)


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
    """Spreadsheets write ten or so digits, so times are rounded to the second unless that would merge them."""
    seconds = np.where(np.abs(days) < 100_000, days, np.nan) * 86400
    whole = seconds.round()
    seconds = whole if len(pd.unique(whole)) == len(pd.unique(seconds)) else seconds.round(3)
    return pd.DatetimeIndex(np.datetime64("1899-12-30", "us") + (seconds * 1e6).round().astype("timedelta64[us]"))


def _year_first(words: list[str], column: str) -> list[str]:
    """Settle the order of day and month here, once for the column: pandas would settle it afresh for each word."""
    matches = [_NUMERIC_DAY.match(word) for word in words]
    days = {match[0]: match.groups() for match in matches if match}
    day_first = _is_day_first(days, column)
    if days:
        _check_not_half_converted([word for word in words if _ISO.fullmatch(word)], days, column)
    iso = {
        text: f"{'20' * (len(year) == 2)}{year}-{second if day_first else first}-{first if day_first else second}"
        for text, (first, second, year) in days.items()
    }
    return [
        iso[match[0]] + word[match.end() :] if match else _respelled(word)
        for word, match in zip(words, matches, strict=True)
    ]


def _respelled(word: str) -> str:
    for pattern, spell in _RESPELLINGS.items() if _RESPELLED.match(word) else ():
        if found := re.match(rf"(?:{pattern})(?!\d)", word, re.I):
            return spell(*found.groups()) + word[found.end() :]
    return word


def _is_day_first(days: dict[str, tuple[str, ...]], column: str) -> bool:
    parts = {text: tuple(map(int, numbers)) for text, numbers in days.items()}
    day_first = next((text for text, (first, _, _) in parts.items() if first > 12), None)
    month_first = next((text for text, (_, second, _) in parts.items() if second > 12), None)
    if day_first and month_first:
        raise InputError(f"column {column!r} mixes day-first and month-first dates: {day_first!r} and {month_first!r}")
    if not (day_first or month_first) and (unsure := next((t for t, (a, b, _) in parts.items() if a != b), None)):
        raise InputError(
            f"every date in column {column!r}, such as {unsure!r}, reads both day-first and month-first; "
            "set --date-format, for example to %d/%m/%Y"
        )
    firsts, lasts = {first for first, _, _ in parts.values()}, {last for _, _, last in parts.values()}
    if not month_first and len(lasts) > len(firsts) and 0 < min(lasts) <= max(lasts) <= 31:
        raise InputError(
            f"the dates in column {column!r}, such as {next(iter(parts))!r}, may start or end with the year; "
            "set --date-format, for example to %y/%m/%d"
        )
    return day_first is not None


def _check_not_half_converted(iso: list[str], days: dict[str, tuple[str, ...]], column: str) -> None:
    """A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves the rest."""
    swappable = [word for word in iso if word[5:7] != word[8:10]]
    is_rest_left = all(max(int(first), int(second)) > 12 for first, second, _ in days.values())
    if swappable and is_rest_left and all(word[8:10] <= "12" for word in iso):
        raise InputError(
            f"column {column!r} mixes dates such as {swappable[0]!r} and {next(iter(days))!r}; a spreadsheet has "
            "probably swapped day and month in the first kind, so export the dates again as text"
        )


def _on_24_hours(word: str) -> str:
    """pandas cannot guess a layout from every such time, and without one it is many times slower."""
    found = _TWELVE_HOURS.search(word) if word[-1] in "mM." else None
    if not found or int(found[1]) > 12:
        return word
    return f"{word[: found.start()]} {int(found[1]) % 12 + 12 * (found[3] in 'pP'):02}{found[2] or ':00'}"


def _parsed(words: list[str]) -> pd.DatetimeIndex:
    """Each layout, from the quickest to the most lenient, gets the words that the last one left."""
    texts = np.array(
        [_on_24_hours(re.sub(r"(?<=:\d\d),(?=\d)", ".", word) if "," in word else word) for word in words], object
    )
    ends_day = np.array([word.endswith((" 24:00", "T24:00", " 24:00:00", "T24:00:00")) for word in words], bool)
    texts[ends_day] = [word.replace("24:00", "00:00") for word in texts[ends_day]]
    dates = np.full(len(words), np.datetime64("NaT", "us"))
    left = np.flatnonzero([not _NO_SUCH_MONTH.match(word) for word in words])
    for layout in ("ISO8601", None, "mixed"):
        if len(left) and (layout := layout or guess_datetime_format(texts[left[0]])):
            parsed = pd.to_datetime(pd.Index(texts[left], dtype=object), format=layout, errors="coerce", utc=True)
            dates[left] = parsed.tz_localize(None).as_unit("us").to_numpy()
            left = left[parsed.isna()]
    return pd.DatetimeIndex(dates + ends_day.astype("timedelta64[D]"))
