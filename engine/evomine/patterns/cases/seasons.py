"""Where a moment lies in its season, and which moments come next."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.errors import InputError, check_choice, check_number
from evomine.data.long_series import LongSeries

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
        if abs(period * series.step / seconds - 1) < 0.1:
            return name
    return "year" if series.clock[-1] >= _LEAST_YEARS * SECONDS["year"] and series.step < SECONDS["year"] / 3 else None


def phases(times: pd.Index, season: str | float) -> Float64[np.ndarray, " times"]:
    """In turns. Timestamps go by the clock on the wall."""
    if isinstance(times, pd.DatetimeIndex):
        times = (times.tz_localize(None) - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(seconds=1)
    return np.asarray(times, float) / (SECONDS[season] if isinstance(season, str) else season) % 1


def following(times: pd.Index, step: float, count: int) -> pd.Index:
    """The next times: by the calendar if the last ones keep to it, such as months or working days."""
    if not isinstance(times, pd.DatetimeIndex):
        return pd.Index(times[-1] + np.arange(1, count + 1) * (int(step) if step.is_integer() else step))
    rule = _calendar_step(times[-30:], step) if len(times) > 2 else None
    try:
        return pd.date_range(times[-1], periods=count + 1, freq=rule or pd.Timedelta(seconds=step))[1:]
    except (OverflowError, ValueError):
        raise InputError(f"{count:,} steps after {times[-1]} is beyond the calendar") from None


def _calendar_step(times: pd.DatetimeIndex, step: float) -> pd.DateOffset | None:
    """Months, working days or days, in spite of a missing month, a holiday or a change of the clocks."""
    if (months := round(12 * step / SECONDS["year"])) and step >= 28 * SECONDS["day"]:
        if (times.day == times.days_in_month).all():
            return pd.offsets.MonthEnd(months)
        return pd.DateOffset(months=months) if times.day.nunique() == 1 else None
    is_working = step == SECONDS["day"] and len(times) >= 10 and times.day_of_week.max() < 5
    days, rest = divmod(step, SECONDS["day"])
    return pd.offsets.BusinessDay() if is_working else None if rest else pd.DateOffset(days=int(days))
