"""`em.series_table`: series as a table in which rules can relate one sensor to another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, check_integer, notify
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.sampling import TimeAxis
from evomine.data.formats.files import MAX_CELLS
from evomine.data.layout.columns import matching_columns, why_uninformative
from evomine.data.layout.panel import Panel
from evomine.data.options import SeriesOptions, as_list
from evomine.data.reading import as_panel
from evomine.data.series import all_series
from evomine.data.typed.table import is_number
from evomine.data.typed.zones import moments_of
from evomine.trends.table import trends_of

_STEADY = 0.3  # of the series' mean absolute slope
_MOST_LAGS = 100
_SMALL_TABLE = 2**22  # cells
_LEAST_FILLED = 0.05  # the share of a larger table's cells that must hold values


def series_table(
    series: Any, *, trends: bool = False, lags: Sequence[int] | int = (), calendar: bool = False, **options: Any
) -> pd.DataFrame:
    """One row for each time, and a column for each series.

    Args:
        series: An array, a pandas object or a file.
        trends: Whether a series gives the direction of the trend that it is in, as "x (trend)", instead of its value.
        lags: Adds each column as it was so many steps before, as "x (lag 2)". A single number n means 1 to n.
        calendar: Whether to add the hour, weekday and month, where they recur.
        **options: Those of `summarize` that read and choose series.
    """
    return side_by_side(series, SeriesOptions(**options), trends=trends, lags=lags, calendar=calendar)


def side_by_side(
    data: Any,
    options: SeriesOptions,
    *,
    trends: bool = False,
    lags: Sequence[int] | int = (),
    calendar: bool = False,
    most_columns: float = np.inf,
) -> pd.DataFrame:
    """`series_table`, refused before it is built if it would have more than `most_columns`."""
    steps = _checked_lags(lags)
    found, states = _series_and_states(as_panel(data, options), options)
    if found.offsets is not None and np.ptp(found.wall - found.wall.astype("datetime64[D]")) == np.timedelta64(0, "s"):
        found = replace(found, times=pd.DatetimeIndex(found.wall), offsets=None)  # whole days meet by their dates
    if found.offsets is not None and calendar:
        notify(f"the series keep different clocks, and the calendar is that of {found.names[0]!r}")
    first_samples = np.unique(found.moments, return_index=True)[1]
    times = found.times[first_samples]
    _check_size(found, len(times), (len(found) + len(states)) * (1 + len(steps)), most_columns)
    places = np.split(found.moments[first_samples].searchsorted(found.moments), found.starts[1:])
    values = np.split(found.values, found.starts[1:])
    directions = _directions(found.transformed(options.transform)) if trends else values
    columns = {}
    for name, rows, own, direction in zip(found.names, places, values, directions, strict=True):
        has_trends = trends and len(np.unique(own)) > 2
        columns[(name, "trend") if has_trends else (name,)] = pd.Series(direction if has_trends else own, times[rows])
    columns |= {(name,): column for name, column in states.items()}
    wall = pd.Index(found.wall[first_samples])
    axis = TimeAxis.of(moments_of(times)[None], wall.to_numpy()[None], np.array([[len(times)]]))
    unbroken = {lag: _unbroken(axis, lag) for lag in steps}
    table = {}
    for (name, *notes), column in columns.items():
        table[_name(name, notes)] = column = column.reindex(times)
        for lag in steps:
            table[_name(name, [*notes, f"lag {lag}"])] = column.shift(lag).where(unbroken[lag])
    if calendar:
        table = _calendar(wall, bool(wall.dtype.kind == "M" and found.has_weekdays.all()), table)
    return pd.DataFrame(table, times).rename_axis("time")


def _check_size(found: ManySeries, rows: int, columns: int, most_columns: float) -> None:
    is_sparse = len(found.values) < _LEAST_FILLED * rows * len(found) and rows * columns > _SMALL_TABLE
    problems = []
    if columns > most_columns:
        problems.append(f"rules take at most {most_columns:,} columns, so choose series with --column")
    if is_sparse:
        problems.append("the series hardly share their times, so give them a period with --resample")
    elif rows * columns > MAX_CELLS:
        problems.append(f"the limit is {MAX_CELLS:,} cells, so take fewer with --column, --from or --resample")
    if problems:
        raise InputError(f"side by side, the series make {rows:,} rows of {columns:,} columns; {'; '.join(problems)}")
    if len(found) > 1 and len(found.values) < 1.1 * rows:
        notify("the series hardly share their times, so few rows can relate them; --resample gives them a period")


def _checked_lags(lags: Sequence[int] | int) -> list[int]:
    if not hasattr(lags, "__iter__"):
        return list(range(1, check_integer("lags", lags, 0, _MOST_LAGS) + 1))
    steps = sorted({check_integer("each lag", lag, 1, 10**9) for lag in as_list(lags)})
    if len(steps) > _MOST_LAGS:
        raise InputError(f"lags may hold at most {_MOST_LAGS} numbers; got {len(steps):,}")
    return steps


def _series_and_states(panel: Panel, options: SeriesOptions) -> tuple[ManySeries, dict[str, pd.Series]]:
    """The numeric series, two-valued ones included, and the columns of words beside them."""
    frame = panel.measured
    names = as_list(options.columns) or [name for name in frame.columns if not why_uninformative(frame, name)]
    words = {name: own for name in names for own in matching_columns(frame, name)[:1] if not is_number(frame[own])}
    numeric = [name for name in names if name not in words]
    found = all_series(panel, replace(options, columns=numeric or None), takes_logs=False)
    fullest = found[int(found.sizes.argmax())]
    states = [] if panel.ids else words.values()
    return found, {str(name): frame[name].iloc[fullest.last_row].set_axis(fullest.times) for name in states}


def _directions(series: ManySeries) -> list[np.ndarray]:
    trends, *_ = trends_of(series)
    slopes = np.repeat(trends.slope, trends.end - trends.first)
    usual = np.add.reduceat(np.abs(slopes), series.starts) / series.sizes
    steady = np.abs(slopes) <= _STEADY * usual.repeat(series.sizes)
    return np.split(np.where(steady, "steady", np.where(slopes > 0, "rising", "falling")), series.starts[1:])


def _name(name: str, notes: list[str]) -> str:
    return f"{name} ({', '.join(notes)})" if notes else name


def _unbroken(axis: TimeAxis, lag: int) -> np.ndarray:
    """Whether the row `lag` rows before is about `lag` usual steps before, and so not across a gap."""
    return ((pd.Series(axis.clock[0]).diff(lag) - lag).abs() <= max(0.5, 0.1 * lag)).to_numpy()


def _calendar(times: pd.Index, has_weekdays: bool, table: dict[str, Any]) -> dict[str, Any]:
    """The table with those parts of the local times that recur."""
    if not isinstance(times, pd.DatetimeIndex):
        raise InputError("calendar needs timestamps, and the series have none")
    days = (times[-1] - times[0]) / pd.Timedelta(days=1)
    weeks = 14 if has_weekdays else np.inf
    parts = {"hour": (2, times.hour), "weekday": (weeks, times.day_name()), "month": (730, times.month)}
    recurring = {name: values for name, (least, values) in parts.items() if days >= least and values.nunique() > 1}
    return table | {name: values for name, values in recurring.items() if name not in table}
