"""Time zones: the offset written after a time, and the zone that the user names."""

import re
from datetime import timedelta, timezone

import numpy as np
import pandas as pd

from evomine.base.errors import InputError

ZONE = r"(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?|(?:UTC|GMT)[-+]\d|(?-i:Z|UTC|[A-Z]{2,3}T)"
_AFTER_A_TIME = re.compile(rf"(.*(?::\d\d|T\d{{6}})(?:[.,]\d+)?(?: ?[aApP][mM])?) ?({ZONE})")
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_HOURS |= {"AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_HOURS |= {"PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_SHARED_BY_COUNTRIES = {"AST", "CST", "PST"}


def split_zones(words: list[str], column: str) -> tuple[list[str], np.ndarray | None]:
    """The clock times, and their offsets from UTC in minutes if they have any."""
    matches = [_AFTER_A_TIME.fullmatch(word) for word in words]
    zones = {match[2] for match in matches if match}
    if not zones:
        return words, None
    if bare := next((word for word, match in zip(words, matches, strict=True) if not match), None):
        raise InputError(f"column {column!r} has times with a UTC offset and without, such as {bare!r}")
    clocks, minutes = [match[1] for match in matches if match], {zone: _minutes(zone) for zone in zones}
    unknown = sorted(zone for zone in zones if minutes[zone] is None)
    if len(zones) == 1 and (zones <= _SHARED_BY_COUNTRIES or unknown) and next(iter(zones)).isalpha():
        return clocks, None
    if unknown:
        raise InputError(f"column {column!r} has times in {unknown[0]!r}, which is no known time zone or offset")
    return clocks, np.array([minutes[match[2]] for match in matches if match])


def at_offsets(clocks: pd.DatetimeIndex, minutes: np.ndarray) -> pd.DatetimeIndex:
    """The instants, shown at the one of their offsets that is nearest to UTC, so that mornings stay mornings."""
    shown = timezone(timedelta(minutes=int(minutes[np.abs(minutes).argmin()])))
    return (clocks - minutes.astype("timedelta64[m]")).tz_localize("UTC").tz_convert(shown)


def in_timezone(times: pd.DatetimeIndex, zone: str | None) -> pd.DatetimeIndex:
    """Times with no offset are taken as local time there; the hour that repeats in autumn is told by its order."""
    if zone is None:
        return times
    try:
        if times.tz is not None:
            return times.tz_convert(zone)
        local = times.tz_localize(zone, ambiguous="NaT")
        repeated = local.isna() & times.notna()
        return times.tz_localize(zone, ambiguous=_is_first_pass(times, repeated)) if repeated.any() else local
    except KeyError:
        raise InputError(f"unknown time zone {zone!r}; use a name such as Europe/Paris") from None
    except Exception as error:  # pandas 2 raises pytz's own classes here
        raise InputError(f"the times do not fit the clock changes of {zone}: {str(error).split('. ')[0]}") from None


def moments_of(times: pd.Index) -> np.ndarray:
    """Timestamps or numbers as a NumPy array, in UTC if they have a zone."""
    return (times if getattr(times, "tz", None) is None else times.tz_convert(None)).to_numpy()


def _is_first_pass(times: pd.DatetimeIndex, repeated: np.ndarray) -> np.ndarray:
    """Each series of a long table has its own passes through the hour, whether they follow on or take turns."""
    order = slice(None, None, -1 if np.sign(np.diff(times.dropna().asi8)).sum() < 0 else 1)
    rows, clock = np.flatnonzero(repeated[order]), times.asi8[order]
    first_pass = np.ones(len(times), bool)
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        falls = np.flatnonzero(np.diff(clock[run]) < 0)
        is_hourly = np.ptp(clock[run]) == 0 and len(run) % 2 == 0
        if len(falls) != 1 and not is_hourly:
            raise ValueError(f"{times[order][run[0]]} comes twice there, and the rows' order does not tell which it is")
        first_pass[run[len(run) // 2 if is_hourly else falls[0] + 1 :]] = False
    return first_pass[order]


def _minutes(zone: str) -> int | None:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        minutes = 60 * int(found[2]) + int(found[3] or 0)
        return None if minutes > 14 * 60 else -minutes if found[1] == "-" else minutes
    return 60 * _HOURS[zone] if zone in _HOURS else None
