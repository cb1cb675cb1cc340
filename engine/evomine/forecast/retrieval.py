"""Finds the past episodes that are nearest to the present one."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

from evomine.data.blocks.long_series import LongSeries
from evomine.forecast.footprints import PIECE_POINTS, PIECES, Footprints
from evomine.forecast.grid import Grid
from evomine.forecast.seasons import Season, phases
from evomine.forecast.similarity import banded_distances

Ends = Int[np.ndarray, " cases"]  # past each episode's last sample
Costs = Float64[np.ndarray, " cases"]

_POINTS, _RADIUS = PIECES * PIECE_POINTS, 2
_RECENCY = np.geomspace(1 / 16, 1, _POINTS) / np.geomspace(1 / 16, 1, _POINTS).mean()
_LEVEL = 0.5  # the most that another level can cost
_YEAR_APART, _SEASON_APART = 1 / 4, 1 / 16  # the turns that cost 1; weather is less punctual than people
_CANDIDATES, _CANDIDATES_A_CASE = 1024, 24
_EPISODES_AT_ONCE = 2**15


class Present(NamedTuple):
    values: Float64[np.ndarray, " length"]  # on the memory's scale
    phase: float | None
    stop: int  # nothing from this sample on may be used


@dataclass(frozen=True, eq=False)
class Memory:
    """A history in which every stretch of `length` samples, with what followed it, is a case."""

    series: LongSeries
    length: int
    season: Season
    level: bool
    centre: float  # these two fix the scale, so that retaining more leaves the footprints as they are
    spread: float

    @property
    def piece(self) -> int:
        return max(1, round(self.length / PIECES))

    def scaled(self, analysed: np.ndarray) -> np.ndarray:
        return (analysed - self.centre) / self.spread

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.scaled(self.series.analysed)[:, None], self.series.clock, self.series.run_edges, 1)

    def cases(self, horizon: int, stop: int) -> Ends:
        """Those whose episode and next `horizon` samples lie before `stop`, with no gap."""
        return np.flatnonzero(self._known[: max(0, stop - horizon + 1)] >= horizon)

    def shortlist(self, present: Present, ends: Ends, footprints: Footprints, wanted: int) -> Ends:
        """By the cost with no warping, and with each piece of a case replaced by its pattern at its own level."""
        size = max(_CANDIDATES, _CANDIDATES_A_CASE * wanted)
        if len(ends) <= size:
            return ends
        pieces = _points(Grid.unbroken(present.values[:, None]), np.array([[0, self.length]])).reshape(PIECES, -1)
        weights = _RECENCY.reshape(PIECES, -1).mean(axis=1) / PIECES
        shape, offset = np.zeros(len(ends)), np.zeros(len(ends))
        for piece, gaps in enumerate(footprints.gaps(pieces)):
            last = ends - 1 - round((PIECES - 1 - piece) * self.length / PIECES)
            rise = self._piece_levels[last] - pieces[piece].mean()
            shape += weights[piece] * (gaps[footprints.symbols[last]] + rise * rise)
            offset += weights[piece] * rise
        return np.sort(ends[np.argpartition(self._total(shape - offset * offset, present, ends), size)[:size]])

    def costs(self, present: Present, ends: Ends) -> Costs:
        """Squared mismatches: of shape under DTW, and of level and season where those count."""
        query = _shapes(Grid.unbroken(present.values[:, None]), np.array([self.length]), self.length)
        blocks = np.split(ends, range(_EPISODES_AT_ONCE, len(ends), _EPISODES_AT_ONCE))
        distances = [banded_distances(query, _shapes(self.grid, block, self.length), _RADIUS)[0] for block in blocks]
        return self._total(np.concatenate(distances).astype(float) ** 2 / _POINTS, present, ends)

    def _total(self, shape: Costs, present: Present, ends: Ends) -> Costs:
        costs = shape / self._variance
        if self.level:
            # Bounded, or on a trend the latest episodes would win whatever their shape.
            gaps = (self.grid.values[ends - 1, 0] - present.values[-1]) ** 2 / self._variance
            costs += _LEVEL * gaps / (gaps + _LEVEL)
        if self.season is None or present.phase is None:
            return costs
        apart = np.abs(self._phases[ends - 1] - present.phase)
        return costs + (np.minimum(apart, 1 - apart) / (_YEAR_APART if self.season == "year" else _SEASON_APART)) ** 2

    @cached_property
    def _known(self) -> Int[np.ndarray, " samples+1"]:
        """How many samples follow the episode that ends at each place, or −1 if it would span a gap."""
        edges, end = self.series.run_edges, np.arange(len(self.grid) + 1)
        run = np.maximum(np.searchsorted(edges, end), 1)
        return np.where(end - self.length >= edges[run - 1], edges[run] - end, -1)

    @cached_property
    def _variance(self) -> float:
        """Of a typical episode."""
        ends = self.cases(0, len(self.grid))
        ends = ends[:: 1 + len(ends) // 4096]
        variances = self.grid.deviations(ends - self.length, ends) ** 2
        return max(float(np.minimum(variances, np.quantile(variances, 0.95)).mean()), 1e-12)

    @cached_property
    def _piece_levels(self) -> Float64[np.ndarray, " samples"]:
        ends = np.arange(len(self.grid)) + 1
        return self.grid.resampled(np.column_stack([ends - self.piece, ends]), 1).ravel()

    @cached_property
    def _phases(self) -> Float64[np.ndarray, " samples"]:
        return phases(self.series.times, self.season or 1, self.series.axis.open_days[0])


def nearest(ends: Ends, costs: Costs, count: int, apart: int) -> Int[np.ndarray, " cases"]:
    """Positions in `ends`, the cheapest first. Episodes that end less than `apart` samples apart are one."""
    reach = min(len(ends) - 1, 2 * apart * count)
    near, chosen, ruled_out = np.flatnonzero(costs <= np.partition(costs, reach)[reach]), [], set[int]()
    # Of equals, the latest leads.
    for index in near[np.lexsort((-ends[near], costs[near].round(9)))].tolist():
        if (end := int(ends[index])) not in ruled_out:
            chosen.append(index)
            if len(chosen) == count:
                break
            ruled_out.update(range(end - apart + 1, end + apart))
    return np.array(chosen, int)


def _points(grid: Grid, spans: np.ndarray) -> Float64[np.ndarray, "episodes points"]:
    return grid.resampled(spans, _POINTS)[:, :, 0]


def _shapes(grid: Grid, ends: Ends, length: int) -> Float64[np.ndarray, "episodes points 1"]:
    """About their level, with the recent part counting most."""
    points = _points(grid, np.column_stack([ends - length, ends]))
    return ((points - (points @ _RECENCY / _POINTS)[:, None]) * np.sqrt(_RECENCY)[None, :])[:, :, None]
