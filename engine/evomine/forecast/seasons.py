"""Where a moment lies in its season."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64

from evomine.base.errors import InputError, check_choice, check_number
from evomine.data.blocks.long_series import LongSeries
from evomine.data.typed.zones import wall_clock

Season = str | float | None  # a name from the calendar, or a length on the series' own axis

SECONDS = {"year": 365.2425 * 86400, "week": 7 * 86400, "day": 86400}
_LEAST_YEARS = 3


def chosen_season(series: LongSeries, season: Any, period: float) -> Season:
    """`period` is the series' own, in samples, or 0."""
    dated = isinstance(series.times, pd.DatetimeIndex)
    if season is None or season == "none":
        return None
    if not isinstance(season, str):
        return check_number("season", season, 2) * series.step
    if check_choice("season", season, ("auto", "none", *SECONDS)) != "auto":
        if not dated:
            raise InputError(f"season={season!r} needs timestamps; without them, give the season's length in samples")
        return season
    if not dated:
        return None
    for name, seconds in SECONDS.items():
        if abs(period * series.step / (seconds * (1 if name == "day" else series.axis.open_share[0, 0])) - 1) < 0.1:
            return name
    return "year" if series.clock[-1] >= _LEAST_YEARS * SECONDS["year"] and series.step < SECONDS["year"] / 3 else None


def phases(times: pd.Index, season: str | float, open_days: Bool[np.ndarray, " 7"]) -> Float64[np.ndarray, " times"]:
    """In turns. Timestamps go by the clock on the wall, and a season of so many samples skips closed days."""
    if not isinstance(times, pd.DatetimeIndex):
        return np.asarray(times, float) / (SECONDS[season] if isinstance(season, str) else season) % 1
    wall = wall_clock(times)
    seconds = (wall - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if isinstance(season, str):
        return seconds / SECONDS[season] % 1
    days = np.busday_count(np.datetime64(0, "D"), wall.astype("datetime64[D]"), open_days.tolist())
    return (days * SECONDS["day"] + seconds % SECONDS["day"]) / season % 1
