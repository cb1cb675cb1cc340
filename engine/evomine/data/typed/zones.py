"""Time zones: the offset written after a time, and the zone that the user names."""

import re
import zoneinfo
from collections.abc import Iterator, Sequence
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.errors import InputError
from evomine.data.cells.spelling import ZONE

Offsets = Float64[np.ndarray, " rows"]  # from UTC, in minutes

_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_HOURS |= {"AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_HOURS |= {"PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "SST": -11, "ChST": 10, "JST": 9, "AEST": 10, "AEDT": 11}
_HOURS |= {"NZST": 12, "NZDT": 13}
_SHARED_BY_COUNTRIES = {"AST", "CST", "PST", "SST"}
# Tried first, so that of many zones with the same clock a well-known one is named.
_LIKELY_ZONES = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/London")
_LIKELY_ZONES += ("Europe/Berlin", "Europe/Helsinki", "Australia/Sydney")  # type: ignore[assignment]


def offsets_of(zones: Sequence[str], column: str) -> Offsets | None:
    """Of distinct zones as written. None if all times are in one that is unknown, and so are best left as they are."""
    minutes = {zone: _minutes(zone) for zone in zones if zone}
    unknown = [zone for zone in minutes if np.isnan(minutes[zone])]
    is_one_name = len(minutes) == 1 and next(iter(minutes)).isalpha()
    if not minutes or (is_one_name and (unknown or minutes.keys() <= _SHARED_BY_COUNTRIES)):
        return None
    if unknown:
        raise InputError(f"column {column!r} has times in {unknown[0]!r}, which is no known time zone or offset")
    return np.array([minutes.get(zone, np.nan) for zone in zones], float)


def is_known_zone(word: object) -> bool:
    return isinstance(word, str) and bool(re.fullmatch(ZONE, word)) and not np.isnan(_minutes(word))


def offset_names(offsets: Offsets) -> pd.Categorical:
    codes, distinct = pd.factorize(offsets)
    names = [str(timezone(timedelta(minutes=minutes))) for minutes in distinct]
    return pd.Categorical.from_codes(codes, names)


def at_offsets(clocks: pd.DatetimeIndex, offsets: Offsets) -> tuple[pd.DatetimeIndex, Offsets | None]:
    """The instants, in a zone that shows each row's own clock. If no zone does, the offsets are still needed."""
    instants = (clocks - as_durations(offsets)).tz_localize("UTC")
    zone = zone_with(instants, offsets)
    if zone is not None:
        return instants.tz_convert(zone), None
    return instants.tz_convert(timezone(timedelta(minutes=offsets[np.nanargmin(np.abs(offsets))]))), offsets


def zone_with(instants: pd.DatetimeIndex, offsets: Offsets) -> tzinfo | None:
    """A zone whose clock has these offsets at these instants."""
    known = instants.notna()
    instants = instants[known]
    offsets = offsets[known]
    distinct, firsts = np.unique(offsets, return_index=True)
    if len(distinct) <= 1:
        return timezone(timedelta(minutes=distinct.sum()))
    probes = list(zip(instants[firsts].to_pydatetime(), distinct.tolist(), strict=True))
    for zone in _named_zones() if np.ptp(distinct) <= 60 else ():
        if all(probe.astimezone(zone).utcoffset() == timedelta(minutes=offset) for probe, offset in probes):
            shown = instants.tz_convert(zone).tz_localize(None)
            if (shown - instants.tz_convert(None) == as_durations(offsets)).all():
                return zone
    return None


def as_durations(offsets: Offsets) -> np.ndarray:
    return offsets.astype("timedelta64[m]")


def in_timezone(times: pd.DatetimeIndex, zone: str | tzinfo | None) -> pd.DatetimeIndex:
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


def wall_clock(times: pd.Index, offsets: Offsets | None = None) -> np.ndarray:
    """Each time as its own clock showed it."""
    if offsets is not None:
        return moments_of(times) + as_durations(offsets)
    return (times if getattr(times, "tz", None) is None else times.tz_localize(None)).to_numpy()


def _named_zones() -> Iterator[tzinfo]:
    available = zoneinfo.available_timezones()
    names = [name for name in _LIKELY_ZONES if name in available] + sorted(name for name in available if "/" in name)
    return map(zoneinfo.ZoneInfo, names)


def _is_first_pass(times: pd.DatetimeIndex, repeated: np.ndarray) -> np.ndarray:
    """Each series of a long table has its own passes through the hour, whether they follow on or take turns."""
    order = slice(None, None, -1 if np.sign(np.diff(times.dropna().asi8)).sum() < 0 else 1)
    rows = np.flatnonzero(repeated[order])
    clock = times.asi8[order]
    first_pass = np.ones(len(times), bool)
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        falls = np.flatnonzero(np.diff(clock[run]) < 0)
        is_hourly = np.ptp(clock[run]) == 0 and len(run) % 2 == 0
        if len(falls) != 1 and not is_hourly:
            raise ValueError(f"{times[order][run[0]]} comes twice there, and the rows' order does not tell which it is")
        first_pass[run[len(run) // 2 if is_hourly else falls[0] + 1 :]] = False
    return first_pass[order]


def _minutes(zone: str) -> float:
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    if found is None:
        return 60 * _HOURS.get(zone, np.nan)
    minutes = 60 * int(found[2]) + int(found[3] or 0)
    return np.nan if minutes > 14 * 60 else -minutes if found[1] == "-" else minutes
