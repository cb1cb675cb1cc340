"""Rows that resemble their neighbours: the order in which they do, where that breaks, and in which columns."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.data.columns import is_date
from evomine.rules.attributes import Attribute

Series = Float64[np.ndarray, " rows"]
_CLOCK_NAMES = ("t", "time", "timestamp", "ts", "date", "epoch", "unix", "year", "step", "elapsed", "seconds")
_LAGS = 64
_MOST_TIMES, _MOST_IDS = 3, 8
_GAP_STEPS = 3.5


def row_order(
    table: pd.DataFrame, attributes: Sequence[Attribute], rows: Int[np.ndarray, " sample"]
) -> tuple[Int[np.ndarray, " sample"], Bool[np.ndarray, " sample-1"]]:
    """`rows` in the order that makes neighbours most alike: as given, or by a time, alone or within an id.

    Also whether each row runs on into the next, with no jump in time and no change of id.
    """
    part = table.iloc[rows]
    keys = [part.index.get_level_values(level) for level in range(part.index.nlevels)]
    keys += [pd.Index(column) for _, column in part.items()]
    times = [key for key in keys if _is_time(key)][:_MOST_TIMES]
    ids = sorted((key for key in keys if _may_be_id(key)), key=lambda key: key.nunique())[:_MOST_IDS]
    clocks, panels = [_clock(key) for key in times], [pd.factorize(key)[0] for key in ids]
    choices = [[clock] for clock in clocks]
    choices += [[clock, panel] for clock in clocks if len(np.unique(clock)) < len(rows) for panel in panels]
    order = np.arange(len(rows))
    if choices:
        # A column is always like its neighbours once the rows are sorted by it.
        by_keys = {key.name for key in (*times, *ids)}
        columns = [a.take(rows).ranks for a in [a for a in attributes if a.name not in by_keys] or attributes]
        orders = [order, *map(np.lexsort, choices)]
        order = max(orders, key=lambda order: sum(correlation(c[order[1:]], c[order[:-1]]) for c in columns))
    joined = np.ones(len(rows) - 1, bool)
    for steps in (np.abs(np.diff(clock[order])) for clock in clocks):
        joined &= ~(steps > _GAP_STEPS * np.median(steps[steps > 0])) if (steps > 0).any() else True
    for panel in panels:
        same = np.diff(panel[order]) == 0
        joined &= same if 1 < np.count_nonzero(~same) <= panel.max() else True
    return rows[order], joined


def _is_time(key: pd.Index) -> bool:
    named = str(key.name).lower() in _CLOCK_NAMES and pd.api.types.is_numeric_dtype(key)
    return named or is_date(key) or isinstance(key, pd.PeriodIndex | pd.TimedeltaIndex)


def _clock(key: pd.Index) -> Series:
    ticks = key.to_numpy(float, na_value=np.nan) if pd.api.types.is_numeric_dtype(key) else key.asi8
    return np.where(key.isna(), np.nan, ticks)


def _may_be_id(key: pd.Index) -> bool:
    if _is_time(key) or (pd.api.types.is_float_dtype(key) and (key.dropna()[:100] % 1 != 0).any()):
        return False
    return 1 < key.nunique() <= len(key) / 4


def sorts_rows(attribute: Attribute) -> bool:
    """Whether the rows are in the order of this column, and it is no time."""
    steps = np.diff(attribute.levels[attribute.present])
    in_order = bool((steps >= 0).all() or (steps <= 0).all())
    return in_order and attribute.lows is not None and not _is_time(attribute.lows.rename(str(attribute.name)))


def correlation(a: Series, b: Series) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (math.sqrt((a @ a) * (b @ b)) or 1))


def lagged_products(a: Series, b: Series) -> Series:
    """The sum of a[t + k] b[t] at place k, and for negative k from the end."""
    size = 1 << (2 * len(a) - 1).bit_length()
    return np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())


def persistence(attribute: Attribute) -> float:
    """The strongest autocorrelation at a short lag, or 0 if it could be chance."""
    values = attribute.ranks - attribute.ranks.mean()
    if len(values) < 8 or not values.any():
        return 0.0
    lagged = lagged_products(values, values)
    sizes = np.abs(lagged[1 : min(_LAGS, len(values) // 4) + 1] / lagged[0])
    # The first lag is where dependence nearly always shows, so it needs less proof than the many others.
    needed = np.maximum(np.where(np.arange(len(sizes)) == 0, 2.5, 4) / math.sqrt(len(values)), 0.05)
    return float(np.max(sizes * (sizes > needed)))
