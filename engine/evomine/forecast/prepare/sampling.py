"""Where each sample lies on its series' own calendar, and the times of the steps to come."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.base.blocks import groups_of, ranges
from evomine.base.buckets import buckets
from evomine.base.errors import InputError
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.working_days import following
from evomine.forecast.settings import DAY

_SHORTEST_MONTH = 28 * DAY
_CALENDAR_SAMPLES = 30  # the last times, which are all that `following` looks at
_MOST_SLOTS = 2**31  # between two samples, so that a stray time cannot overflow their sum


class Sampling(NamedTuple):
    """Of many series. Samples are end to end, as theirs are."""

    step: Float64[np.ndarray, " series"]  # in seconds, or in the time column's unit
    open_days: Bool[np.ndarray, "series 7"]
    gaps: Int[np.ndarray, " series"]
    breaks: Int[np.ndarray, " series"]
    longest_run: Int[np.ndarray, " series"]  # in samples, with no gap
    slots: Int[np.ndarray, " samples"]  # whole steps since the series' first sample
    before: Int[np.ndarray, " samples"]  # the samples of its run up to each, itself included
    after: Int[np.ndarray, " samples"]  # and after it

    @staticmethod
    def of(series: ManySeries) -> "Sampling":
        step = np.empty(len(series))
        open_days = np.empty((len(series), 7), bool)
        breaks = np.empty(len(series), int)
        strides = np.empty(len(series.values), int)
        opens_run = np.empty(len(series.values), bool)
        for members in groups_of(buckets(series.sizes)):
            axis = series.axis(members)
            step[members] = axis.step[:, 0]
            open_days[members] = axis.open_days
            breaks[members] = axis.breaks[:, 0]
            real = np.arange(axis.clock.shape[1]) < series.sizes[members, None]
            samples = ranges(series.starts[members], series.sizes[members])
            # Rounded one by one, since months of 30 and 31 days would add up to a drift.
            whole = np.diff(axis.clock, prepend=0).round().clip(1, _MOST_SLOTS)
            strides[samples] = np.broadcast_to(whole, real.shape)[real]
            opens_run[samples] = np.broadcast_to(axis.opens_run, real.shape)[real]
        slots = strides.cumsum()
        slots -= slots[series.starts].repeat(series.sizes)
        run_sizes = np.diff(np.flatnonzero(opens_run), append=len(opens_run))
        before = ranges(np.ones_like(run_sizes), run_sizes)
        after = run_sizes.repeat(run_sizes) - before
        gaps = np.add.reduceat(opens_run, series.starts, dtype=int) - 1
        return Sampling(step, open_days, gaps, breaks, np.maximum.reduceat(before, series.starts), slots, before, after)

    def samples_in(self, seconds: float) -> Float64[np.ndarray, " series"]:
        """How many steps a day, a week or a year has, without the days that are closed."""
        return seconds / self.step * (self.open_days.mean(axis=1) if seconds > DAY else 1)


def following_times(series: ManySeries, sampling: Sampling, count: int) -> pd.Index:
    """The times of each series' next `count` samples, end to end."""
    lasts = series.starts + series.sizes - 1
    steps = np.arange(1, count + 1)
    if not isinstance(series.times, pd.DatetimeIndex):
        is_whole = series.moments.dtype.kind in "iu" and (sampling.step % 1 == 0).all()
        step = sampling.step.astype(int) if is_whole else sampling.step
        return pd.Index((series.moments[lasts, None] + step[:, None] * steps).ravel())

    ticks = sampling.step * (np.timedelta64(1, "s") / np.timedelta64(1, series.times.unit))
    moments = series.moments.view(np.int64)
    has_even_steps = sampling.open_days.all(axis=1) & (sampling.step < _SHORTEST_MONTH)
    has_even_steps &= (series.times.tz is None) | (sampling.step % DAY > 0)  # or else the clocks may change
    has_even_steps &= moments[lasts] + count * ticks < 2.0**63
    later = moments[lasts, None] + np.where(has_even_steps, ticks, 0).round().astype(np.int64)[:, None] * steps

    # The rest ask the calendar, once for all series that end alike.
    rest = np.flatnonzero(~has_even_steps)
    recent = np.maximum(lasts[rest, None] - np.arange(_CALENDAR_SAMPLES), series.starts[rest, None])
    clocks = series.wall.view(np.int64)[lasts[rest]]
    for group in groups_of(*moments[recent].T, clocks, sampling.step[rest], *sampling.open_days[rest].T):
        members = rest[group]
        first = members[0]
        try:
            times = following(series[first].times, sampling.step[first], sampling.open_days[first], count)
        except InputError as error:
            series.refuse(np.isin(np.arange(len(series)), members), f"{{!r}}: {error}".format)
        later[members] = times.as_unit(series.times.unit).asi8
    index = pd.DatetimeIndex(later.ravel().view(series.moments.dtype))
    return index if series.times.tz is None else index.tz_localize("UTC").tz_convert(series.times.tz)
