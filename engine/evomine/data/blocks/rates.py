"""Running totals, such as a meter's readings, and their rates."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float64

from evomine.base.blocks import ranges
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.working_days import DAY

_FEWEST_SAMPLES = 30
_LONGEST_STEP = 35 * DAY  # what only grows from year to year is more likely a level, such as a population
_MOST_RESETS = 0.05  # of the steps
_RESET_TO = 0.2  # of the reading before, at most
_LAG = 5  # steps, over which a total's changes add up, whereas those of noise around a line cancel


def with_rates(series: ManySeries, transform: str) -> ManySeries:
    """With "diff", each series' differences. With "auto", only a running total is replaced, by its rise in a step.

    A difference has the time of its later sample, so each series loses its first. A total also loses its resets.
    """
    if transform not in ("auto", "diff"):
        return series
    is_total = _are_totals(series)
    is_chosen = is_total | (transform == "diff")
    if not is_chosen.any():
        return series
    changes = np.diff(series.values, prepend=np.nan)
    changes[series.starts] = np.nan
    steps = np.diff(series.clock_in_steps, prepend=0)
    # Months differ in length, but a month's rise is what a user expects.
    rates = changes / np.where((np.abs(steps - 1) < 0.15) | (steps <= 0), 1, steps)
    changes = np.where(is_total.repeat(series.sizes), np.where(changes < 0, np.nan, rates), changes)
    values = np.where(is_chosen.repeat(series.sizes), changes, series.values)
    series.refuse(is_chosen & (series.sizes < 2), "{!r} has one sample, and so no differences".format)
    return replace(series, values=values, is_rate=is_chosen).only_samples(~np.isnan(values))


def _are_totals(series: ManySeries) -> Bool[np.ndarray, " series"]:
    """A total never falls, except back to about zero, and its rate goes up and down."""
    falls = np.append(False, series.values[1:] < series.values[:-1])
    falls[series.starts] = False
    may_be = np.add.reduceat(falls, series.starts, dtype=int) <= _MOST_RESETS * series.sizes
    may_be &= (series.sizes >= _FEWEST_SAMPLES) & (series.lowest >= 0) & (series.highest < 1e100)
    if not may_be.any() or series.unit.lower() == "year":
        return np.zeros(len(series), bool)
    members = np.flatnonzero(may_be)
    sizes = series.sizes[members] - 1
    starts = sizes.cumsum() - sizes
    samples = ranges(series.starts[members] + 1, sizes)
    values = series.values[samples]
    rises = values - series.values[samples - 1]

    def mean(numbers: np.ndarray) -> Float64[np.ndarray, " members"]:
        return np.add.reduceat(numbers, starts, dtype=float) / sizes

    only_resets = mean((rises < 0) & (values > _RESET_TO * (values - rises))) == 0
    rate = mean(np.maximum(rises, 0)) / mean(rises >= 0)
    rises = np.where(rises < 0, 0, rises - rate.repeat(sizes))
    within = np.arange(len(rises)) - starts.repeat(sizes)
    sums = sum(np.roll(rises, lag) * (within >= lag) for lag in range(_LAG))
    extent = np.maximum.reduceat(rises, starts) - np.minimum.reduceat(rises, starts)
    is_uneven = (mean(rises**2) > (0.2 * rate) ** 2) & (mean(np.square(sums)) > 2 * mean(rises**2))
    turns = mean(np.abs(rises - np.roll(rises, 1)) * (within > 0)) * sizes > 5 * extent
    rises_often = mean(values > series.values[samples - 1]) * sizes >= np.maximum(
        _FEWEST_SAMPLES / 2, 4 * mean(falls[samples]) * sizes
    )
    is_quick = True
    if series.moments.dtype.kind == "M":
        spans = series.moments[samples[starts + sizes - 1]] - series.moments[series.starts[members]]
        is_quick = spans / np.timedelta64(1, "s") <= _LONGEST_STEP * sizes
    may_be[members] = only_resets & is_uneven & turns & rises_often & is_quick
    return may_be
