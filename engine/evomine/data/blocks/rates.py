"""Running totals, such as a meter's readings, and their rates."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64

from evomine.base.blocks import ranges
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.working_days import DAY
from evomine.data.formats.contents import positions_within

_FEWEST_SAMPLES = 30
# What only grows from week to week, or from row to row, is as likely a level such as an index, so its name decides.
_LONGEST_STEP = 3 * DAY
_TOTAL_NAME = re.compile(r"total|cum|meter|count|reading|wh\b|mileage|stand\b", re.I)
_LEVEL_NAME = re.compile(r"price|index|cpi|weight|height|balance|population|level|temp|\bage\b", re.I)
_MOST_DIPS = 0.01  # of the steps, each by less than the mean rise, as where a reading is corrected
_MOST_RESETS = 0.05  # of the steps
_RESET_TO = 0.2  # of the reading before, at most
_UNEVEN = 0.2  # the least standard deviation of a rate, over its mean
_CROSSINGS = 3  # how often a rate must travel its own range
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
    is_broken = _breaks(series.values - changes, changes, series.sizes)
    steps = np.diff(series.clock_in_steps, prepend=0)
    # Months differ in length, but a month's rise is what a user expects.
    rates = changes / np.where((np.abs(steps - 1) < 0.15) | (steps <= 0), 1, steps)
    changes = np.where(is_total.repeat(series.sizes), np.where(is_broken, np.nan, rates), changes)
    values = np.where(is_chosen.repeat(series.sizes), changes, series.values)
    series.refuse(is_chosen & (series.sizes < 2), "{!r} has one sample, and so no differences".format)
    return replace(series, values=values, is_rate=is_chosen).only_samples(~np.isnan(values))


def _are_totals(series: ManySeries) -> Bool[np.ndarray, " series"]:
    """A total never falls, except back to about zero, and its rate goes up and down."""
    # Its first few samples rule out nearly every other series.
    heads = series.values[series.starts[:, None] + np.minimum(np.arange(_FEWEST_SAMPLES), series.sizes[:, None] - 1)]
    may_be = (series.sizes >= _FEWEST_SAMPLES) & (series.lowest >= 0) & (series.highest < 1e100)
    may_be &= ((heads[:, 1:] < heads[:, :-1]) & (heads[:, 1:] > _RESET_TO * heads[:, :-1])).sum(axis=1) <= 1
    if may_be.any():
        may_be &= ~series.are_named(_LEVEL_NAME) & (series.unit.lower() != "year")
    if not may_be.any():
        return may_be
    members = np.flatnonzero(may_be)
    sizes = series.sizes[members] - 1
    starts = sizes.cumsum() - sizes
    samples = ranges(series.starts[members] + 1, sizes)
    within = positions_within(sizes)
    before = series.values[samples - 1]
    changes = series.values[samples] - before

    def total(numbers: np.ndarray) -> Float64[np.ndarray, " members"]:
        return np.add.reduceat(numbers, starts, dtype=float)

    is_broken = _breaks(before, changes, sizes)
    breaks = total(is_broken)
    rate = total(np.where(is_broken, 0, changes)) / np.maximum(sizes - breaks, 1)
    is_dip = (changes < 0) & (before + changes > _RESET_TO * before)
    is_total = (breaks <= _MOST_RESETS * sizes) & (total(changes > 0) >= np.maximum(_FEWEST_SAMPLES / 2, 4 * breaks))
    is_total &= (total(is_dip) <= _MOST_DIPS * sizes) & (total(is_dip & (-changes > rate.repeat(sizes))) == 0)
    departures = np.where(is_broken, 0, changes - rate.repeat(sizes))
    # A straight line has an even rate, and noise around one cancels.
    sums = np.sum([np.roll(departures, lag) * (within >= lag) for lag in range(_LAG)], axis=0)
    is_total &= (total(departures**2) > sizes * (_UNEVEN * rate) ** 2) & (total(sums**2) > 2 * total(departures**2))
    # The rate of a smooth curve crosses its range only once or twice.
    extent = np.maximum.reduceat(departures, starts) - np.minimum.reduceat(departures, starts)
    is_total &= total(np.abs(departures - np.roll(departures, 1)) * (within > 0)) > _CROSSINGS * extent
    is_frequent = np.full(len(members), series.unit != "rows")
    if series.moments.dtype.kind == "M":
        spans = series.moments[samples[starts + sizes - 1]] - series.moments[series.starts[members]]
        is_frequent = spans / np.timedelta64(1, "s") <= _LONGEST_STEP * sizes
    is_total &= is_frequent | series.are_named(_TOTAL_NAME)[members]
    may_be[members] = is_total
    return may_be


def _breaks(before: np.ndarray, changes: np.ndarray, sizes: np.ndarray) -> Bool[np.ndarray, " samples"]:
    """The steps of a total that tell no rate: a fall, and the leap back after a meter has read nothing for a while."""
    owners = np.arange(len(sizes)).repeat(sizes)
    fell_from = pd.Series(np.where(changes < 0, before, np.nan)).groupby(owners).ffill().to_numpy()
    return (changes < 0) | ((before <= _RESET_TO * fell_from) & (before + changes >= fell_from))
