"""Values that come after a case base was built: to retain, to revise by, or as a query."""

from dataclasses import dataclass, replace
from datetime import UTC, timezone
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.errors import InputError
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.many_series import ManySeries, Remarks
from evomine.data.blocks.periods import resampled
from evomine.data.layout.columns import matching_columns
from evomine.data.options import SeriesOptions, listed
from evomine.data.reading import as_panel, is_path
from evomine.data.typed.zones import at_offsets, moments_of, wall_clock
from evomine.forecast.prepare.histories import Histories, read_one


@dataclass(frozen=True, eq=False)
class History:
    """A case base's one series, and how it was read, so that later values are read alike."""

    series: LongSeries  # on a plain scale
    context: Float64[np.ndarray, "columns samples"]
    context_names: tuple[str, ...]
    resample: str | float | None
    last_reading: float | None  # which the next value's difference is from, if the series is of differences

    @cached_property
    def as_block(self) -> Histories:
        return Histories(ManySeries.of(self.series), self.context, self.context_names)

    def first(self, count: int) -> "History":
        series = self.as_block.series.only_samples(np.arange(len(self.series.values)) < count)[0]
        return replace(self, series=series, context=self.context[:, :count])


class Later(NamedTuple):
    series: LongSeries
    context: Float64[np.ndarray, "columns samples"]
    is_timed: bool  # whether it came with times on the history's axis. If not, its times count steps from 0.
    last_reading: float


def read_later(
    data: Any, history: History, role: str, options: SeriesOptions, *, follows: bool = True, with_context: bool = True
) -> Later:
    """Values, prepared as the history's were.

    Args:
        data: A number, or anything that holds a series. Of several, the one with the history's name is taken.
        history: The case base's.
        role: What the values are, for a refusal.
        options: How to read them.
        follows: Whether they may come straight after the history, so that its last reading gives a first difference.
        with_context: Whether they must have the history's context.
    """
    panel = as_panel([data] if np.isscalar(data) and not is_path(data) else data, options)
    names = history.context_names if with_context else ()
    lacking = [name for name in names if not matching_columns(panel.measured, name)]
    if lacking:
        raise InputError(f"{role} must be a table that also has the case base's context, {listed(lacking)}")
    plain = replace(options, transform="none", resample=None)
    found, others, names_as_spelt = read_one(panel, plain, names, history.series.name)
    gaps, breaks = found.gaps_and_breaks()
    Remarks.of(found, gaps, breaks, "none").tell(found.names)
    is_timed = found.unit != "rows"
    if is_timed:
        found = _on_axis_of(history.series, found, role)
        others = None if others is None else _on_axis_of(history.series, others, role)
    last_reading = float(found.values[-1])
    if history.last_reading is not None:
        found = _differences(found, history.series, history.last_reading if follows else np.nan)

    # Bare values for a history with times are taken as they are.
    size = options.resample or history.resample
    is_averaged = size is not None and (is_timed or history.series.unit == "rows")
    if size is not None and is_averaged:
        found = resampled(found, size)
        others = None if others is None else resampled(others, size)
    context = Histories.of(found, others, names_as_spelt, plain).context
    series = found[0]
    if size is not None and is_averaged and not is_timed:
        series = replace(series, times=pd.Index(np.round(series.times / float(size)).astype(int)))
    return Later(series, context, is_timed, last_reading)


def extended(history: History, later: Later) -> History:
    """Values with no times follow on at the usual step. Rows go on from the history's last."""
    old = history.series
    new = later.series
    times = new.times
    if not later.is_timed:
        times = old.following(int(times[-1]) + 1)[times]
    elif times[0] <= old.times[-1]:
        raise InputError(f"the case base already runs to {old.times[-1]}, and the new values begin at {times[0]}")
    shift = old.last_row.max() + 1 - new.first_row.min() * later.is_timed
    series = replace(
        old,
        values=np.append(old.values, new.values),
        times=joined_times(old.times, times),
        first_row=np.append(old.first_row, new.first_row + shift),
        last_row=np.append(old.last_row, new.last_row + shift),
    )
    context = np.where(np.isnan(later.context), history.context[:, -1:], later.context)
    last_reading = None if history.last_reading is None else later.last_reading
    return replace(history, series=series, context=np.hstack([history.context, context]), last_reading=last_reading)


def joined_times(earlier: pd.Index, later: pd.Index) -> pd.Index:
    """In a zone that shows the clocks of both, if they differ."""
    if getattr(earlier, "tz", None) is None or earlier.tz == later.tz:
        return earlier.append(later)
    wall = np.append(wall_clock(earlier), wall_clock(later))
    offsets = (wall - np.append(moments_of(earlier), moments_of(later))) / np.timedelta64(1, "m")
    return at_offsets(pd.DatetimeIndex(wall, name=earlier.name), offsets)[0]


def _on_axis_of(history: LongSeries, new: ManySeries, role: str) -> ManySeries:
    dated = isinstance(history.times, pd.DatetimeIndex)
    if dated != isinstance(new.times, pd.DatetimeIndex) or history.unit == "rows":
        raise InputError(f"{role} has another kind of time axis than the case base; pass the values alone")
    if not dated or (new.times.tz is None and history.times.tz is None):
        return new
    if new.times.tz is None or history.times.tz is None:
        raise InputError(f"of {role} and the case base, only one has a time zone")
    # An offset such as +01:00 says nothing of the summer, so times that have another keep their own clock.
    is_offset = isinstance(history.times.tz, timezone) and history.times.tz != UTC
    if is_offset and str(new.times.tz) != "UTC":
        return new
    return replace(new, times=new.times.tz_convert(history.times.tz), offsets=None)


def _differences(found: ManySeries, history: LongSeries, last_reading: float) -> ManySeries:
    """Only over single steps. Of a history that never fell, a fall is a reset."""
    new = found[0]
    follows = new.unit == "rows" or new.times[0] <= history.following(1)[0] <= new.times[:2][-1]
    changes = np.diff(new.values, prepend=last_reading if follows else np.nan)
    is_single_step = np.diff(new.clock, prepend=0) < 1.5 * new.step
    kept = is_single_step & (changes >= (0 if history.values.min() >= 0 else -np.inf))
    if not kept.any():
        raise InputError("the case base is of differences, so it needs two values in a row")
    return replace(found, values=changes).only_samples(kept)
