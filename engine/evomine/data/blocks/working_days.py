"""Series that skip some days of every week. Those days, and holidays, take no time on their clocks."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.base.errors import InputError
from evomine_kernels.arrays import in_order, quantiles

DAY = 86400
EPOCH_WEEKDAY = 3
_YEAR = 365.2425 * DAY
_LONGEST_HOLIDAY = 5  # working days in a row; a longer absence is a gap
_MOST_CLOSED = 5  # days of the week
_LONGEST_STEP = 4.05 * DAY  # a slower series, such as a weekly one, skips nothing
_SELDOM = 0.1  # a day that is open this share as often as the others is closed, but for exceptions

OpenDays = Bool[np.ndarray, "axes 7"]  # from Monday


def elapsed(moments: np.ndarray) -> np.ndarray:
    """The time since the first on the last axis: in seconds, if the moments are timestamps."""
    passed = moments - moments[..., :1]
    return passed / np.timedelta64(1, "s") if passed.dtype.kind == "m" else passed.astype(float)


def working_clock(
    moments: np.ndarray, wall: np.ndarray, size: Int[np.ndarray, "axes 1"]
) -> tuple[Float64[np.ndarray, "axes samples"], OpenDays]:
    """The time that has passed while each series was open, and the weekdays on which it is.

    Args:
        moments: Rising timestamps or numbers, each row padded with its last.
        wall: The same, as the local clock showed them.
        size: Each row's samples.
    """
    clock = elapsed(moments)
    is_open = np.ones((len(clock), 7), bool)
    if moments.dtype.kind != "M" or not (np.diff(clock, axis=1) > DAY).any():
        return clock, is_open
    steps = np.diff(clock, axis=1)
    is_step = (steps > 0) | (np.arange(steps.shape[1]) == 0)
    usual = quantiles(in_order(steps, is_step), np.maximum(size - 1, 1), [0.5])
    days = wall.astype("datetime64[D]").view(np.int64) + EPOCH_WEEKDAY
    is_open = _open_days(days) | (usual > _LONGEST_STEP)
    has_closed_days = ~is_open.all(axis=1, keepdims=True)
    rows, places = np.nonzero((np.diff(days, axis=1) > 1) & (has_closed_days | (usual < 1.05 * DAY)))
    if not len(rows):
        return clock, is_open
    before = np.pad(is_open.cumsum(axis=1), ((0, 0), (1, 0)))

    def open_before(day: np.ndarray) -> np.ndarray:
        return day // 7 * before[rows, -1] + before[rows, day % 7]

    missed = open_before(days[rows, places + 1]) - open_before(days[rows, places] + 1)
    last = pd.DatetimeIndex(wall[rows, places])
    first = pd.DatetimeIndex(wall[rows, places + 1])
    # A series that is open every day may still close for the turn of the year.
    spans_new_year = (first.year > last.year) & (first.day_of_year > 1)
    spans_christmas = (last.month == 12) & (last.day < 25) & (first.day > 25)
    is_skipped = (missed <= _LONGEST_HOLIDAY) & (has_closed_days[rows, 0] | spans_new_year | spans_christmas)
    # By the wall, since the clocks change on weekends.
    passed = (first - last).total_seconds().to_numpy()
    left = passed - DAY * ((passed - np.minimum(usual[rows, 0], DAY) / 2) // DAY)
    skipped = np.zeros_like(steps)
    skipped[rows, places] = np.where(is_skipped, steps[rows, places] - left, 0)
    clock[:, 1:] -= skipped.cumsum(axis=1)
    return clock, is_open


def following(times: pd.Index, step: float, is_open: Bool[np.ndarray, " 7"], count: int) -> pd.Index:
    """The next times: by the calendar if the last ones keep to it, such as months or working days."""
    if not isinstance(times, pd.DatetimeIndex):
        return pd.Index(times[-1] + np.arange(1, count + 1) * (int(step) if step.is_integer() else step))
    rule = _calendar_step(times[-30:], step) if len(times) > 2 else None
    periods = count if is_open.all() else 7 * count // is_open.sum() + int(7 * DAY / step)
    try:
        later = pd.date_range(times[-1], periods=periods + 1, freq=rule or pd.Timedelta(seconds=step))[1:]
    except (OverflowError, ValueError):
        raise InputError(f"{count:,} steps after {times[-1]} is beyond the calendar") from None
    return later[is_open[later.day_of_week]][:count]


def _open_days(days: Int[np.ndarray, "axes samples"]) -> OpenDays:
    rows, places = np.nonzero(np.diff(days, axis=1, prepend=days[:, :1] - 1))
    counts = np.bincount(7 * rows + days[rows, places] % 7, minlength=7 * len(days)).reshape(-1, 7)
    weeks = counts.max(axis=1, keepdims=True)
    is_closed = counts <= _SELDOM * weeks
    # Two weeks show a weekend. Any other day takes three, since one outage would look the same.
    is_shown = weeks >= np.where(is_closed[:, :5].any(axis=1, keepdims=True), 3, 2)
    return ~(is_closed & is_shown & (is_closed.sum(axis=1, keepdims=True) <= _MOST_CLOSED))


def _calendar_step(times: pd.DatetimeIndex, step: float) -> pd.DateOffset | None:
    """Months or days, in spite of a missing month or a change of the clocks."""
    if step < 28 * DAY:
        return None if step % DAY else pd.DateOffset(days=int(step // DAY))
    months = round(12 * step / _YEAR)
    if times.day.nunique() == 1 and not (times.day == times.days_in_month).all():
        return pd.DateOffset(months=months)
    kinds = (pd.offsets.MonthEnd(months), pd.offsets.BusinessMonthEnd(months), pd.offsets.BusinessMonthBegin(months))
    return next((kind for kind in kinds if np.mean(list(map(kind.is_on_offset, times))) > 0.9), None)
