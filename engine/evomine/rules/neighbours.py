"""Rows that resemble their neighbours: the order in which they do, where that breaks, and in which columns."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.data.blocks.sampling import TimeAxis
from evomine.data.layout.time_parts import is_time_name
from evomine.data.typed.table import is_date
from evomine.data.typed.zones import moments_of, wall_clock
from evomine.rules.attributes import Attribute
from evomine.rules.records import Order

Series = Float64[np.ndarray, " rows"]
_LAGS = 64


def row_order(
    attributes: Sequence[Attribute], rows: Int[np.ndarray, " sample"], known: Order
) -> tuple[Int[np.ndarray, " sample"], Bool[np.ndarray, " sample-1"]]:
    """`rows` in the order that makes neighbours most alike: as given, or by time, alone or within an id.

    Also whether each row runs on into the next, with no gap in time and no change of id.
    """
    order = np.arange(len(rows))
    joined = np.ones(len(rows) - 1, bool)
    if known.times is not None and known.times.notna().any():
        places, times = pd.factorize(known.times, sort=True)
        # A column is always like its neighbours once the rows are sorted by it.
        columns = [a.take(rows).ranks for a in [a for a in attributes if a.name not in known.columns] or attributes]
        orders = [order, places.argsort(kind="stable"), np.lexsort((places, known.ids))]
        order = max(orders, key=lambda order: sum(correlation(c[order[1:]], c[order[:-1]]) for c in columns))
        axis = TimeAxis.of(moments_of(times)[None], wall_clock(times)[None], np.array([[len(times)]]))
        joined = np.diff(axis.opens_run[0].cumsum()[places[order]]) == 0
    same = np.diff(known.ids[order]) == 0
    return rows[order], joined & same if np.count_nonzero(~same) <= known.ids.max() else joined


def sorts_rows(attribute: Attribute) -> bool:
    """Whether the rows are in the order of this column, and it is no time."""
    steps = np.diff(attribute.levels[attribute.present])
    in_order = bool((steps >= 0).all() or (steps <= 0).all())
    return in_order and attribute.lows is not None and not (is_date(attribute.lows) or is_time_name(attribute.name))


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
