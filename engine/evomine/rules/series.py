"""`em.series_table`: series as a table in which rules can relate one sensor to another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, check_integer
from evomine.data.columns import is_number
from evomine.data.ids import find_id_columns
from evomine.data.long_series import LongSeries
from evomine.data.many_series import ManySeries
from evomine.data.options import SeriesOptions, as_list
from evomine.data.series import all_series
from evomine.data.tables import as_table, find_column, why_uninformative
from evomine.data.timeline import split_time
from evomine.trends.table import trends_of

_STEADY = 0.3  # of the series' mean absolute slope
_MOST_LAGS = 100


def series_table(
    series: Any, *, trends: bool = False, lags: Sequence[int] | int = (), calendar: bool = False, **options: Any
) -> pd.DataFrame:
    """One row for each time, and a column for each series.

    With `trends`, a series gives the direction of the trend that it is in, as "x (trend)", instead of its value.
    `lags` adds each column as it was so many steps before, as "x (lag 2)"; a single number n means 1 to n.
    `calendar` adds the hour, weekday and month, where they recur. Other options are those of `summarize`.
    """
    settings, steps = SeriesOptions(**options), _checked_lags(lags)
    found, states = _series_and_states(as_table(series, settings), settings)
    columns = {
        (one.name, "trend") if trends and _varies(one) else (one.name,): pd.Series(
            _directions(one, settings.transform) if trends and _varies(one) else one.values, one.times
        )
        for one in found
    }
    columns |= {(name,): column for name, column in states.items()}
    times = found[0].times.append([one.times for one in found[1:]]).unique().sort_values()
    table = {}
    for (name, *notes), column in columns.items():
        table[_name(name, notes)] = column = column.reindex(times)
        for lag in steps:
            table[_name(name, [*notes, f"lag {lag}"])] = column.shift(lag).where(_unbroken(times, lag))
    return pd.DataFrame(table | (_calendar(times, table) if calendar else {}), times).rename_axis("time")


def _checked_lags(lags: Sequence[int] | int) -> list[int]:
    if not hasattr(lags, "__iter__"):
        return list(range(1, check_integer("lags", lags, 0, _MOST_LAGS) + 1))
    steps = sorted({check_integer("each lag", lag, 1) for lag in as_list(lags)})
    if len(steps) > _MOST_LAGS:
        raise InputError(f"lags may hold at most {_MOST_LAGS} numbers; got {len(steps):,}")
    return steps


def _series_and_states(table: pd.DataFrame, settings: SeriesOptions) -> tuple[list[LongSeries], dict[str, pd.Series]]:
    """The numeric series, two-valued ones included, and the columns of words beside them."""
    frame, times = split_time(table, settings)
    ids = find_id_columns(frame, times, settings)
    names = [find_column(frame, name) for name in as_list(settings.columns)]
    names = names or [name for name in frame.columns if name not in ids and not why_uninformative(frame, name)]
    numeric = [name for name in names if is_number(frame[name])]
    found = all_series(table, replace(settings, columns=numeric or None, id=ids, transform="none"))
    fullest = max(found, key=lambda one: len(one.values))
    words = [] if ids else [name for name in names if name not in numeric]
    return found, {str(name): frame[name].iloc[fullest.last_row].set_axis(fullest.times) for name in words}


def _varies(series: LongSeries) -> bool:
    return len(np.unique(series.values)) > 2


def _directions(series: LongSeries, transform: str) -> np.ndarray:
    trends, *_ = trends_of(ManySeries.of(series.transformed(transform)))
    slopes = np.repeat(trends.slope, trends.end - trends.first)
    steady = np.abs(slopes) <= _STEADY * np.abs(slopes).mean()
    return np.where(steady, "steady", np.where(slopes > 0, "rising", "falling"))


def _name(name: str, notes: list[str]) -> str:
    return f"{name} ({', '.join(notes)})" if notes else name


def _unbroken(times: pd.Index, lag: int) -> np.ndarray:
    """Whether the row `lag` rows before is about `lag` usual steps before, and so not across a gap."""
    clock = pd.Series(times)
    step = clock.diff().median()
    return ((clock.diff(lag) - lag * step).abs() <= step * max(0.5, 0.1 * lag)).to_numpy()


def _calendar(times: pd.Index, taken: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(times, pd.DatetimeIndex):
        raise InputError("calendar needs timestamps, and the series have none")
    days = (times[-1] - times[0]) / pd.Timedelta(days=1)
    parts = {"hour": (2, times.hour), "weekday": (14, times.day_name()), "month": (730, times.month)}
    return {
        name: values
        for name, (least, values) in parts.items()
        if days >= least and values.nunique() > 1 and name not in taken
    }
