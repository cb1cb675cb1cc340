"""Keeps a period of a series, and averages it over periods."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool

from evomine.base.blocks import groups_of, ranges
from evomine.base.errors import InputError, check_number, notify
from evomine.data.blocks.many_series import ManySeries, State
from evomine.data.layout.time_axis import Times
from evomine.data.options import SeriesOptions
from evomine.data.typed.missing import DIRECTION
from evomine.data.typed.zones import as_durations, moments_of, wall_clock

_MAX_BINS = 50_000_000


def in_period(clock: Times, options: SeriesOptions) -> Bool[np.ndarray, " rows"]:
    times = clock.index
    kept = times.notna()
    if not kept.all():
        notify(f"{(~kept).sum():,} row(s) have no time and are left out")
    for name, bound in (("start", options.start), ("end", options.end)):
        if bound is not None:
            kept &= _within(clock, bound, is_start=name == "start")
    if not kept.any():
        raise InputError(f"no rows lie in the period asked for; the data runs from {times.min()} to {times.max()}")
    return kept


def _within(clock: Times, bound: Any, *, is_start: bool) -> Bool[np.ndarray, " rows"]:
    """An end is exclusive, like any position, except that text such as 2020-03 takes in the whole of its period."""
    times = clock.index
    try:
        if not isinstance(times, pd.DatetimeIndex):
            return times >= float(bound) if is_start else times < float(bound)
        written = isinstance(bound, str | int)
        if written and not str(bound)[:4].isdigit():
            raise ValueError
        moment = pd.Timestamp(str(bound) if written else bound)
        if written and not is_start:
            period = pd.Period(str(bound))
            moment += period.end_time.ceil("ms") - period.start_time
        if moment.tz is None:
            times = pd.DatetimeIndex(wall_clock(times, clock.offsets))
        return times >= moment if is_start else times < moment
    except (ValueError, TypeError):
        example = f"a date such as {times.min().date()}" if isinstance(times, pd.DatetimeIndex) else "a number"
        raise InputError(f"the period's {'start' if is_start else 'end'} must be {example}; got {bound!r}") from None


def resampled(series: ManySeries, size: str | float) -> ManySeries:
    """Each series averaged over periods of `size`."""
    if not isinstance(series.times, pd.DatetimeIndex):
        is_written = str(size).replace(".", "", 1).isdecimal()
        width = check_number("resample", float(size) if is_written else size, 0, above=True)
        return averaged(replace(series, times=series.times // width * width))
    if series.offsets is not None:
        return _resampled_by_own_clocks(series, size)
    offset = _offset(series.times[[0, -1]].sort_values(), size)
    if series.times.tz is not None and isinstance(offset, pd.offsets.Tick) and offset > pd.offsets.Hour():
        # pandas would count real hours, and so leave the clock when that changes.
        offsets = (series.wall - series.moments) / np.timedelta64(1, "m")
        return replace(_resampled_by_own_clocks(replace(series, offsets=offsets), size), offsets=None)
    return averaged(replace(series, times=_periods(series, size)))


def _periods(series: ManySeries, size: str | float) -> pd.DatetimeIndex:
    """The label of each sample's period."""
    periods = np.empty_like(series.moments)
    # pandas counts periods from the first midnight, so the series that begin on one day can be done together.
    first_days = series.times[series.starts].tz_localize(None).normalize().asi8
    for members in groups_of(first_days):
        samples = ranges(series.starts[members], series.sizes[members])
        places, times = pd.factorize(series.times[samples], sort=True)
        counts = pd.Series(0, times).resample(_offset(times, size)).size()
        periods[samples] = moments_of(counts.index).repeat(counts.to_numpy())[places]
    labels = pd.DatetimeIndex(periods, name=series.times.name)
    return labels if series.times.tz is None else labels.tz_localize("UTC").tz_convert(series.times.tz)


def _resampled_by_own_clocks(series: ManySeries, size: str | float) -> ManySeries:
    """A period keeps the offset that it began with, so that a day is one period even if the clocks change in it."""
    assert series.offsets is not None
    labels = _periods(replace(series, times=pd.DatetimeIndex(series.wall), offsets=None), size).to_numpy()
    opens = np.append(True, labels[1:] != labels[:-1])
    opens[series.starts] = True
    offsets = series.offsets[opens][opens.cumsum() - 1]
    times = pd.DatetimeIndex(labels - as_durations(offsets), name=series.times.name).tz_localize("UTC")
    series = replace(series, times=times.tz_convert(series.times.tz), offsets=offsets)
    owners = np.arange(len(series)).repeat(series.sizes)
    return averaged(series.at_samples(np.lexsort((series.moments, owners))))


def averaged(series: ManySeries) -> ManySeries:
    """With one sample for each distinct time of a series."""
    opens = np.append(True, series.moments[1:] != series.moments[:-1])
    opens[series.starts] = True
    if opens.all():
        return series
    starts = np.flatnonzero(opens)
    counts = np.diff(starts, append=len(opens))
    # Summing departures from the first keeps equal values exactly equal.
    firsts = series.values[starts]
    means = firsts + np.add.reduceat((series.values - firsts.repeat(counts)) / counts.repeat(counts), starts)
    sizes = np.add.reduceat(opens, series.starts, dtype=int)
    is_direction = _are_directions(series)
    if is_direction.any():
        turns = np.angle(np.add.reduceat(np.exp(1j * np.radians(series.values)), starts), deg=True).round(9) % 360
        means = np.where(is_direction.repeat(sizes) & (counts > 1), turns, means)

    def mean_state(state: State) -> State:
        sums = np.add.reduceat(state.shares, starts, axis=1, dtype=np.float32)
        return State(state.words, sums / counts.astype(np.float32))

    return replace(
        series,
        sizes=sizes,
        values=means,
        times=series.times[starts],
        offsets=None if series.offsets is None else series.offsets[starts],
        first_row=np.minimum.reduceat(series.first_row, starts),
        last_row=np.maximum.reduceat(series.last_row, starts),
        states={name: mean_state(state) for name, state in series.states.items()},
    )


def _are_directions(series: ManySeries) -> Bool[np.ndarray, " series"]:
    """Compass bearings, in degrees. The mean of 350 and 10 is 0."""
    in_degrees = (series.lowest >= 0) & (series.highest > 180) & (series.highest <= 360)
    return series.are_named(DIRECTION) & in_degrees & ~series.is_rate


def _offset(times: pd.DatetimeIndex, size: str | float) -> pd.DateOffset:
    try:
        offset = pd.tseries.frequencies.to_offset(size)
        times[-1] + 2 * offset  # raises if the period is beyond the calendar
    except (ValueError, TypeError, OverflowError):
        offset = None
    if offset is None or offset.n < 1:
        raise InputError(f"resample must be a period such as 15min, 1h, 1D or 1MS; got {size!r}")
    if isinstance(offset, pd.offsets.Tick) and (times[-1] - times[0]) / pd.Timedelta(offset) > _MAX_BINS:
        raise InputError(f"resampling to {size} would make more than {_MAX_BINS:,} samples")
    return offset
