"""Dates and times as people write them."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from evomine.base.errors import InputError, notify

_CENTURY_TURNS = 2040
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?"
_NUMERIC_DAY = r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(?:\d{4}|\d\d)"
_DAYS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"\d{4}[-/](?:0[1-9]|1[0-2])",
    r"\d{8}(?=T)",
    _NUMERIC_DAY,
    rf"\d{{1,2}}(?:st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?\d{{2,4}}",
    rf"{_MONTH}[- ](?:\d{{1,2}}(?:st|nd|rd|th)?,? )?\d{{4}}",
)
_TIME = rf"(?:T|,?\s+)(?:{CLOCK}|\d{{6}}|\d\d)(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d|[-+]\d\d))?"
DATE = re.compile(rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DAYS)})(?:{_TIME})?", re.IGNORECASE)
_OFFSET = re.compile(r"(?::\d\d|\d{6})(?:[.,]\d+)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$")


def parse_dates(words: pd.Index, date_format: str | None, column: str) -> pd.DatetimeIndex:
    """NaT for a word that is no date. Times that carry an offset come back in UTC."""
    zoned = words.map(lambda word: bool(_OFFSET.search(word))).to_numpy(bool)
    if date_format is not None:
        try:
            return pd.to_datetime(words, format=date_format, errors="coerce", utc=zoned.any())
        except (ValueError, re.error) as error:
            raise InputError(f"the date format {date_format!r} cannot be used: {error}") from None
    dated = words.map(lambda word: bool(DATE.fullmatch(word))).to_numpy(bool)
    if zoned.any() and (dated & ~zoned).any():
        raise InputError(
            f"column {column!r} has times with a UTC offset and without, such as {words[dated & ~zoned][0]!r}"
        )
    candidates = words.where(dated)
    day_first = _is_day_first(words[dated], column)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # pandas remarks on each guess
        guess = guess_datetime_format(words[dated][0], dayfirst=day_first)
        for layout in ("ISO8601", guess or "mixed", "mixed"):
            dates = pd.to_datetime(candidates, format=layout, dayfirst=day_first, errors="coerce", utc=zoned.any())
            if dates[dated].notna().all():
                break
    if not re.search(r"\d{4}", words[dated][0].split(":")[0]) and (dates.year >= _CENTURY_TURNS).any():
        years = f"{_CENTURY_TURNS - 100} to {_CENTURY_TURNS - 1}"
        notify(f"in column {column!r}, years written with two digits are taken as {years}")
        dates = dates.where(dates.year < _CENTURY_TURNS, dates - pd.DateOffset(years=100))
    return dates


def _is_day_first(words: pd.Index, column: str) -> bool:
    pattern = re.compile(rf"(?:[A-Za-z]+,? )?{_NUMERIC_DAY}(?!\d)")
    parts = [(int(found[1]), int(found[2]), word) for word in words if (found := pattern.match(word))]
    day_first = next((word for first, _, word in parts if first > 12), None)
    month_first = next((word for _, second, word in parts if second > 12), None)
    if day_first and month_first:
        raise InputError(f"column {column!r} mixes day-first and month-first dates: {day_first!r} and {month_first!r}")
    if not (day_first or month_first) and (unsure := next((word for a, b, word in parts if a != b), None)):
        raise InputError(
            f"every date in column {column!r}, such as {unsure!r}, reads both day-first and month-first; "
            "set --date-format, for example to %d/%m/%Y"
        )
    return day_first is not None


def in_timezone(times: pd.DatetimeIndex, timezone: str | None) -> pd.DatetimeIndex:
    """Times with no offset are taken as local time there; the hour that repeats in autumn is told by its order."""
    if timezone is None:
        return times
    try:
        if times.tz is not None:
            return times.tz_convert(timezone)
        known = times.dropna()
        order = slice(None, None, -1 if len(known) and known[0] > known[-1] else 1)
        return times[order].tz_localize(timezone, ambiguous="infer")[order]
    except KeyError:
        raise InputError(f"unknown time zone {timezone!r}; use a name such as Europe/Paris") from None
    except Exception as error:  # pandas 2 raises pytz's own classes here
        raise InputError(f"the times do not fit the clock changes of {timezone}: {error}") from None
