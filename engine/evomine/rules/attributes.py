"""A table's columns as integer levels, so that a search compares ranks and never the values themselves."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int, Int16

from evomine.data.typed.table import is_date, is_number
from evomine.rules.rounding import round_within
from evomine_kernels.rule_counts import MISSING

_MOST_LEVELS = 2048
_GRIDS = (4, 16, 64, 256, 1024)  # each offers one round bound in each of so many stretches of equal rows

Levels = range | tuple[int, ...]  # an interval, or some categories


@dataclass(frozen=True, eq=False)
class Attribute:
    """Costs are in nats: e to the minus cost, summed over all the conditions on a column, is at most 1."""

    name: Hashable
    levels: Int16[np.ndarray, " rows"]
    size: int
    categories: list[Any] | None = None  # the commonest first; one more level holds any that are left out
    lows: pd.Index | None = None  # each level's least and greatest value
    highs: pd.Index | None = None
    low_costs: Float64[np.ndarray, " size"] | None = None  # of starting, and of ending, an interval at each level
    high_costs: Float64[np.ndarray, " size"] | None = None

    @property
    def ordered(self) -> bool:
        return self.categories is None

    @property
    def is_state(self) -> bool:
        return not self.ordered or self.size == 2

    @cached_property
    def present(self) -> Bool[np.ndarray, " rows"]:
        return self.levels != MISSING

    @cached_property
    def counts(self) -> Int[np.ndarray, " size"]:
        return self.histogram(self.present)

    @cached_property
    def level_ranks(self) -> Float64[np.ndarray, " size"]:
        """Each level's middle rank, from -0.5 to 0.5."""
        return (np.cumsum(self.counts) - self.counts / 2) / max(self.counts.sum(), 1) - 0.5

    @cached_property
    def ranks(self) -> Float64[np.ndarray, " rows"]:
        """A missing cell gets the middle rank, 0."""
        return np.append(self.level_ranks, 0)[self.levels]

    def take(self, rows: Int[np.ndarray, " chosen"]) -> "Attribute":
        return replace(self, levels=self.levels[rows])

    def histogram(self, rows: Bool[np.ndarray, " rows"]) -> Int[np.ndarray, " size"]:
        return np.bincount(self.levels.compress(rows) + 1, minlength=self.size + 1)[1:]

    def holds(self, levels: Levels) -> Bool[np.ndarray, " rows"]:
        if isinstance(levels, range):
            return (self.levels >= levels.start) & (self.levels < levels.stop)
        return np.logical_or.reduce([self.levels == level for level in levels])

    def cost(self, levels: Levels) -> float:
        if self.low_costs is not None and self.high_costs is not None:
            return float(self.low_costs[levels[0]] + self.high_costs[levels[-1]])
        # Half of the weight goes to single categories, a quarter to pairs, and so on.
        return math.log(math.comb(self.size, len(levels))) + len(levels) * math.log(2) * (self.size > 2)

    def edges(self, most: int) -> Int[np.ndarray, " edges"]:
        """The first level of each of at most `most` bins, and then `size`. Rare categories share the last bin."""
        if self.size <= most:
            return np.arange(self.size + 1)
        if not self.ordered:
            return np.append(np.arange(most), self.size)
        bins = np.minimum((self.level_ranks + 0.5) * most, most - 1).astype(int)
        return np.append(np.flatnonzero(np.diff(bins, prepend=-1)), self.size)


def encode(name: Hashable, column: pd.Series) -> Attribute:
    return _ordered(name, column) if is_number(column) or is_date(column) else _categorical(name, column)


def _categorical(name: Hashable, column: pd.Series) -> Attribute:
    codes, values = pd.factorize(column)
    kept = np.argsort(-np.bincount(codes[codes != MISSING]), kind="stable")[:_MOST_LEVELS]
    level = np.append(np.full(len(values), len(kept)), MISSING)
    level[kept] = np.arange(len(kept))
    return Attribute(name, level[codes].astype(np.int16), int(level.max()) + 1, values[kept].tolist())


def _ordered(name: Hashable, column: pd.Series) -> Attribute:
    cells, present = pd.Index(column), column.notna().to_numpy()
    keys = cells.asi8 if is_date(column) else cells.to_numpy(float)
    in_order = np.sort(keys[present])
    distinct = in_order[np.append(True, in_order[1:] != in_order[:-1])]
    unit = pd.Timedelta(days=1) / pd.Timedelta(1, cells.unit) if is_date(column) else 1.0
    grids = [_grid_cuts(in_order, distinct, count, unit) for count in _GRIDS if count < len(distinct)]
    every = len(distinct) <= _MOST_LEVELS
    cuts = np.arange(1, len(distinct)) if every else np.unique(np.concatenate([cut for grid in grids for cut in grid]))
    low_costs, high_costs = (_cut_costs(cuts, [grid[side] for grid in grids]) for side in (0, 1))
    firsts = np.append(0, cuts)
    lows, highs = distinct[firsts], distinct[np.append(cuts, len(distinct)) - 1]
    levels = np.where(present, np.searchsorted(lows, keys, "right") - 1, MISSING).astype(np.int16)
    # An interval is open below, open above or closed, each with a third of the weight.
    side = math.log(3 if len(firsts) > 2 else 2) / 2
    costs = np.append(0, low_costs) + side, np.append(high_costs, 0) + side
    return Attribute(name, levels, len(firsts), None, _as_values(lows, cells), _as_values(highs, cells), *costs)


def _as_values(keys: np.ndarray, like: pd.Index) -> pd.Index:
    if not is_date(like):
        return pd.Index(keys)
    times = pd.DatetimeIndex(keys.view(f"datetime64[{like.unit}]"))
    return times if like.tz is None else times.tz_localize("UTC").tz_convert(like.tz)


def _grid_cuts(in_order: np.ndarray, distinct: np.ndarray, stretches: int, unit: float) -> list[np.ndarray]:
    """How many distinct values lie under each round lower bound, and up to each round upper bound."""
    quantiles = in_order[np.linspace(0, len(in_order) - 1, stretches + 1).astype(int)] / unit
    bounds = round_within(quantiles[:-1], quantiles[1:]) * unit
    cuts = np.searchsorted(distinct, bounds, "left"), np.searchsorted(distinct, bounds, "right")
    return [cut[(cut > 0) & (cut < len(distinct))] for cut in cuts]


def _cut_costs(cuts: np.ndarray, grids: list[np.ndarray]) -> Float64[np.ndarray, " cuts"]:
    """Each grid, and the set of all cuts, shares out an equal weight. So the rounder a bound, the less it costs."""
    weights = np.ones(len(cuts)) / max(len(cuts), 1)
    for grid in grids:
        weights += np.bincount(np.searchsorted(cuts, grid), minlength=len(cuts)) / max(len(grid), 1)
    return -np.log(weights / weights.sum())
