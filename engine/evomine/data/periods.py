"""Keeps a period of a series, and averages it over periods."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.base.errors import InputError, check_number, notify
from evomine.data.options import SeriesOptions
from evomine.data.zones import moments_of

_MAX_BINS = 50_000_000


class Samples(NamedTuple):
    """In time order."""

    values: Float64[np.ndarray, " samples"]
    times: pd.Index
    first_row: Int[np.ndarray, " samples"]
    last_row: Int[np.ndarray, " samples"]


def in_period(times: pd.Index, options: SeriesOptions) -> Bool[np.ndarray, " rows"]:
    kept = times.notna()
    if not kept.all():
        notify(f"{(~kept).sum():,} row(s) have no time and are left out")
    for name, bound in (("start", options.start), ("end", options.end)):
        if bound is not None:
            kept &= _within(times, bound, is_start=name == "start")
    if not kept.any():
        raise InputError(f"no rows lie in the period asked for; the data runs from {times.min()} to {times.max()}")
    return kept


def _within(times: pd.Index, bound: Any, *, is_start: bool) -> Bool[np.ndarray, " rows"]:
    """An end is exclusive, like any position, except that text such as 2020-03 takes in the whole of its period."""
    try:
        if not isinstance(times, pd.DatetimeIndex):
            return times >= float(bound) if is_start else times < float(bound)
        written = isinstance(bound, str | int)
        if written and not str(bound)[:4].isdigit():
            raise ValueError
        moment = pd.Timestamp(str(bound) if written else bound)
        if written and not is_start:
            moment += (period := pd.Period(str(bound))).end_time.ceil("ms") - period.start_time
        if moment.tz is None:
            times = times.tz_localize(None)
        return times >= moment if is_start else times < moment
    except (ValueError, TypeError):
        example = "a date such as 2020-01-31" if isinstance(times, pd.DatetimeIndex) else "a number"
        raise InputError(f"the period's {'start' if is_start else 'end'} must be {example}; got {bound!r}") from None


def resampled(samples: Samples, size: str | float) -> Samples:
    if not isinstance(samples.times, pd.DatetimeIndex):
        is_written = str(size).replace(".", "", 1).isdecimal()
        width = check_number("resample", float(size) if is_written else size, 0, above=True)
        return averaged(samples._replace(times=samples.times // width * width))
    counts = pd.Series(0, samples.times).resample(_offset(samples.times, size)).size()
    return averaged(samples._replace(times=counts.index.repeat(counts.to_numpy())))


def averaged(samples: Samples) -> Samples:
    """One sample for each distinct time."""
    moments = moments_of(samples.times)
    starts = np.flatnonzero(np.append(True, moments[1:] != moments[:-1]))
    counts = np.diff(starts, append=len(moments))
    # Summing departures from the first keeps equal values exactly equal.
    firsts = samples.values[starts]
    means = firsts + np.add.reduceat((samples.values - firsts.repeat(counts)) / counts.repeat(counts), starts)
    rows = np.minimum.reduceat(samples.first_row, starts), np.maximum.reduceat(samples.last_row, starts)
    return Samples(means, samples.times[starts], *rows)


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
