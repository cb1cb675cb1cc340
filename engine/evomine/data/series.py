"""From whatever the user has to the long series in it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool

from evomine.base.errors import InputError, check_number, notify
from evomine.data.columns import is_number
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions, as_list
from evomine.data.tables import as_table, find_column, listed, why_uninformative
from evomine.data.timeline import find_id_columns, split_time

_MAX_BINS = 50_000_000


def all_series(data: Any, options: SeriesOptions) -> list[LongSeries]:
    """One for each numeric column, and for each value of an id column."""
    frame, times = split_time(as_table(data, options), options)
    ids = find_id_columns(frame, times, options)
    rows = pd.DataFrame({"time": np.arange(len(frame)) if times is None else times})
    rows = rows[_in_period(pd.Index(rows["time"]), options)]
    groups = rows.groupby([frame[name].to_numpy()[rows.index] for name in ids], dropna=False) if ids else [((), rows)]
    columns = _series_columns(frame.drop(columns=ids), options)
    unit = (
        "rows" if times is None else "seconds" if isinstance(times, pd.DatetimeIndex) else str(times.name or "seconds")
    )
    found = []
    for column in columns:
        values = frame[column].to_numpy(float)
        for label, part in groups:
            name = "series" if frame.shape[1] == 1 and column == 0 else str(column)
            name += f" [{', '.join(str(part).removesuffix('.0') for part in label)}]" if ids else ""
            samples = part.assign(value=values[part.index], first_row=part.index, last_row=part.index)
            if samples["value"].notna().any():
                found.append(_assemble(name, samples, unit, options))
    if not found:
        raise InputError("there are no values to analyse")
    return found


def one_series(data: Any, options: SeriesOptions) -> LongSeries:
    found = all_series(data, options)
    if len(found) > 1:
        raise InputError(
            f"there are {len(found)} series: {listed(series.name for series in found)}; "
            "choose one with --column, and pass the rows of one id only"
        )
    return found[0]


def _series_columns(frame: pd.DataFrame, options: SeriesOptions) -> list[Hashable]:
    if named := list(dict.fromkeys(find_column(frame, name) for name in as_list(options.columns))):
        for name in named:
            if not is_number(frame[name]):
                raise InputError(f"column {name!r} is not numeric: it holds {listed(frame[name].dropna().unique(), 3)}")
        return named
    numeric = [name for name, column in frame.items() if is_number(column)]
    if not numeric:
        raise InputError(f"no column holds a numeric series; the columns are {listed(frame.columns)}")
    reasons = {name: _why_not_a_series(frame, name) for name in frame.columns}
    # A lone column is what the user came for, however dull it is.
    kept = [name for name in numeric if not reasons[name]] or numeric[-1:]
    if left_out := [f"{str(name)!r} ({reason})" for name, reason in reasons.items() if name not in kept]:
        notify(f"not analysed as series: {', '.join(left_out)}")
    return kept


def _why_not_a_series(frame: pd.DataFrame, name: Hashable) -> str | None:
    if not is_number(frame[name]):
        return "not numeric"
    return why_uninformative(frame, name) or ("two-valued" if frame[name].nunique() == 2 < len(frame) else None)


def _in_period(times: pd.Index, options: SeriesOptions) -> Bool[np.ndarray, " rows"]:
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


def _assemble(name: str, samples: pd.DataFrame, unit: str, options: SeriesOptions) -> LongSeries:
    samples = samples.dropna().sort_values("time", kind="stable")
    if options.resample is not None:
        samples = _averaged(samples, _bins(samples["time"], options.resample))
    elif repeats := samples["time"].duplicated().sum():
        notify(f"{name!r} has {repeats:,} repeated time(s), whose values are averaged; --id separates series")
        samples = _averaged(samples, samples["time"])
    rows = samples["first_row"].to_numpy(int), samples["last_row"].to_numpy(int)
    series = LongSeries(name, samples["value"].to_numpy(float), pd.Index(samples["time"]), *rows, unit)
    gaps = len(series.run_edges) - 2
    bridged = (np.diff(series.clock) > 1.5 * series.usual_steps).sum() - gaps
    breaks = [f"{gaps:,} gap(s), which nothing spans"] * (gaps > 0) + [
        f"{bridged:,} short break(s), which are bridged"
    ] * int(bridged > 0)
    if breaks:
        notify(f"{name!r} has {', and '.join(breaks)}")
    return series.transformed(options.transform)


def _bins(times: pd.Series, size: str | float) -> pd.Series | pd.Grouper:
    if not pd.api.types.is_datetime64_any_dtype(times):
        width = check_number(
            "resample", float(size) if str(size).replace(".", "", 1).isdecimal() else size, 0, above=True
        )
        return times // width * width
    try:
        offset = pd.tseries.frequencies.to_offset(size)
        times.iloc[-1] + 2 * offset  # raises if the period is beyond the calendar
    except (ValueError, TypeError, OverflowError):
        offset = None
    if offset is None or offset.n < 1:
        raise InputError(f"resample must be a period such as 15min, 1h, 1D or 1MS; got {size!r}")
    if isinstance(offset, pd.offsets.Tick) and (times.iloc[-1] - times.iloc[0]) / pd.Timedelta(offset) > _MAX_BINS:
        raise InputError(f"resampling to {size} would make more than {_MAX_BINS:,} samples")
    return pd.Grouper(key="time", freq=offset)


def _averaged(samples: pd.DataFrame, by: pd.Series | pd.Grouper) -> pd.DataFrame:
    return samples.groupby(by).agg({"value": "mean", "first_row": "min", "last_row": "max"}).dropna().reset_index()
