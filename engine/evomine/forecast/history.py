"""A case base's history: adding to it, and its form in a saved file."""

from dataclasses import replace
from datetime import UTC, timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evomine.base.archive import Archive
from evomine.base.errors import InputError
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.periods import resampled
from evomine.data.options import SeriesOptions
from evomine.data.series import one_series
from evomine.data.typed.zones import at_offsets, moments_of, wall_clock


def later_samples(
    data: Any, history: LongSeries, name: str, resample: str | float | None, last_reading: float | None, **options: Any
) -> tuple[LongSeries, bool]:
    """Values prepared as the history's were, and whether they came with times on its axis. If not, times are steps.

    If the history is of differences, `last_reading` is the value before these, or NaN if they do not follow it.
    """
    new = raw_series(data, history.name, options)
    new = new if last_reading is None else _differences(new, history, last_reading)
    if new.unit == "rows":
        if resample is None or history.unit != "rows":
            return new, False
        new = _resampled(new, resample)
        return replace(new, times=pd.Index(np.round(new.times / float(resample)).astype(int))), False
    dated = isinstance(history.times, pd.DatetimeIndex)
    if dated != isinstance(new.times, pd.DatetimeIndex) or history.unit == "rows":
        raise InputError(f"{name} has another kind of time axis than the case base; pass the values alone")
    if dated and (new.times.tz is None) != (history.times.tz is None):
        raise InputError(f"of {name} and the case base, only one has a time zone")
    # An offset such as +01:00 says nothing of the summer, so times that have another keep their own clock.
    if dated and new.times.tz is not None and not (_is_offset(history.times.tz) and str(new.times.tz) != "UTC"):
        new = replace(new, times=new.times.tz_convert(history.times.tz))
    return new if resample is None else _resampled(new, resample), True


def raw_series(data: Any, name: str, options: dict[str, Any]) -> LongSeries:
    data = [data] if np.isscalar(data) and not isinstance(data, str) else data
    return one_series(data, replace(SeriesOptions(**options), transform="none", resample=None), preferred=name)


def _differences(new: LongSeries, history: LongSeries, last_reading: float) -> LongSeries:
    """Only over single steps. Of a history that never fell, a fall is a reset."""
    is_timed = new.unit != "rows" and new.times.dtype.kind == history.times.dtype.kind
    follows = not is_timed or new.times[0] <= history.following(1)[0] <= new.times[:2][-1]
    changes = np.diff(new.values, prepend=last_reading if follows else np.nan)
    kept = (np.diff(new.clock, prepend=0) < 1.5 * new.step) & (changes >= (0 if history.values.min() >= 0 else -np.inf))
    if not kept.any():
        raise InputError("the case base is of differences, so it needs two values in a row")
    return replace(ManySeries.of(new), values=changes).only_samples(kept)[0]


def _is_offset(zone: Any) -> bool:
    return isinstance(zone, timezone) and zone != UTC


def _resampled(series: LongSeries, size: str | float) -> LongSeries:
    return resampled(ManySeries.of(series), size)[0]


def extended(history: LongSeries, new: LongSeries, timed: bool) -> LongSeries:
    """Values with no times follow on at the usual step. Rows go on from the history's last."""
    times = new.times
    if not timed:
        times = history.following(int(times[-1]) + 1)[times]
    elif times[0] <= history.times[-1]:
        raise InputError(f"the case base already runs to {history.times[-1]}, and the new values begin at {times[0]}")
    shift = history.last_row.max() + 1 - new.first_row.min() * timed
    joined = replace(
        history,
        values=np.append(history.values, new.values),
        times=_joined(history.times, times),
        first_row=np.append(history.first_row, new.first_row + shift),
        last_row=np.append(history.last_row, new.last_row + shift),
    )
    if history.log_offset is None or new.values.min() + history.log_offset > 0:
        return joined
    return ManySeries.of(replace(joined, log_offset=None)).transformed("log" if new.values.min() >= 0 else "none")[0]


def _joined(earlier: pd.Index, later: pd.Index) -> pd.Index:
    """In a zone that shows the clocks of both, if they differ."""
    if getattr(earlier, "tz", None) is None or earlier.tz == later.tz:
        return earlier.append(later)
    wall = np.append(wall_clock(earlier), wall_clock(later))
    offsets = (wall - np.append(moments_of(earlier), moments_of(later))) / np.timedelta64(1, "m")
    return at_offsets(pd.DatetimeIndex(wall, name=earlier.name), offsets)[0]


def stored(series: LongSeries) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    zone = getattr(series.times, "tz", None)
    fields = {name: getattr(series, name) for name in ("name", "unit", "log_offset", "origin")}
    arrays = {name: getattr(series, name) for name in ("values", "first_row", "last_row")}
    return fields | {"timezone": zone and pa.array(series.times[:1]).type.tz}, arrays | {
        "times": moments_of(series.times)
    }


def restored(archive: Archive) -> LongSeries:
    fields, arrays = archive.fields, archive.arrays
    times, values = pd.Index(arrays["times"]), arrays["values"].astype(float)
    if fields["timezone"] is not None:
        times = times.tz_localize("UTC").tz_convert(str(fields["timezone"]))
    rows = arrays["first_row"].astype(int), arrays["last_row"].astype(int)
    if {part.shape for part in (values, *rows)} != {times.shape} or not len(times):
        raise ValueError("its values, times and rows differ in number")
    if not (np.isfinite(values).all() and times.is_monotonic_increasing and times.is_unique):
        raise ValueError("its values are not all finite, or its times are out of order")
    offset = None if fields["log_offset"] is None else float(fields["log_offset"])
    if offset is not None and not values.min() + offset > 0:
        raise ValueError("its values do not fit its log scale")
    return LongSeries(str(fields["name"]), values, times, *rows, str(fields["unit"]), offset, int(fields["origin"]))
