"""A series on an even clock, and stretches of it at any resolution."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.base.errors import InputError
from evomine.data.blocks.collection import Collection
from evomine.data.blocks.long_series import LongSeries

Channels = tuple[LongSeries, ...]

Cells = Float64[np.ndarray, "cells channels"]
Spans = Int[np.ndarray, "spans 2"]  # first and past-the-last cell

_WILDEST = 1e4  # in spreads; more would cost running sums their digits
_WILD = 8.0
_DRIFT_LENGTHS = 6.0
_MOST_CELLS, _MOST_CELLS_A_SAMPLE = 5_000_000, 4


@dataclass(frozen=True, eq=False)
class Grid:
    """Standardised values as means over even cells of `stride` samples, the stretches between gaps end to end."""

    values: Cells
    clock: Float64[np.ndarray, " cells"]  # where each cell begins
    run_edges: Int[np.ndarray, " edges"]
    stride: float

    @staticmethod
    def of(channels: Channels, stride: float = 1) -> "Grid":
        series, values, clocks = channels[0], [], []
        samples = np.clip(np.column_stack([channel.standardised for channel in channels]), -_WILDEST, _WILDEST)
        lasting = series.clock[series.run_edges[1:] - 1] - series.clock[series.run_edges[:-1]]
        if lasting.sum() / series.step / stride > max(_MOST_CELLS, _MOST_CELLS_A_SAMPLE * len(samples)):
            raise InputError(f"{series.name!r} is sampled far more slowly in some parts than in most; use --resample")
        for start, end in zip(series.run_edges[:-1], series.run_edges[1:], strict=True):
            times = np.append(series.clock[start:end], series.clock[end - 1] + series.step)
            edges = np.linspace(times[0], times[-1], max(1, round((times[-1] - times[0]) / series.step / stride)) + 1)
            area = _running_sums(samples[start:end] * np.diff(times)[:, None])
            area = np.column_stack([np.interp(edges, times, channel) for channel in area.T])
            # Rounding wipes the ripple that the running sum leaves on a flat stretch.
            values.append(np.round(np.diff(area, axis=0) / np.diff(edges)[:, None], 8))
            clocks.append(edges[:-1])
        return Grid(np.concatenate(values), np.concatenate(clocks), np.cumsum([0, *map(len, values)]), stride)

    @staticmethod
    def unbroken(values: Cells) -> "Grid":
        return Grid(values, np.arange(len(values), dtype=float), np.array([0, len(values)]), 1)

    def __len__(self) -> int:
        return len(self.values)

    def smoothed(self, width: float) -> "Grid":
        """A centred moving average over about `width` cells."""
        return self._by_run(lambda run: _moving_average(run, width)) if width > 1 else self

    def coarsened(self, factor: int) -> "Grid":
        edges = np.arange(0, len(self) + 1, factor)
        runs = np.unique(self.run_edges // factor)
        return self if factor == 1 else Grid(self.means(edges), self.clock[edges[:-1]], runs, self.stride * factor)

    def without_drift(self, typical: float) -> "Grid":
        """What is much slower than a pattern of `typical` cells is no part of any."""
        return self._by_run(lambda run: run - _drift(np.clip(run, -_WILD, _WILD), _DRIFT_LENGTHS * typical))

    def means(self, edges: Float64[np.ndarray, "*spans edges"]) -> Float64[np.ndarray, "*spans points channels"]:
        """The mean between each two neighbouring edges, which may lie inside cells."""
        cell = np.clip(edges.astype(int), 0, len(self) - 1)
        area = self._sums[cell] + self.values[cell] * (edges - cell)[..., None]
        return np.diff(area, axis=-2) / np.diff(edges)[..., None]

    def resampled(self, spans: Spans, points: int) -> Float64[np.ndarray, "spans points channels"]:
        return self.means(spans[:, :1] + np.diff(spans) * np.linspace(0, 1, points + 1)[None, :])

    def cut_out(self, spans: Spans) -> Collection:
        lengths = spans[:, 1] - spans[:, 0]
        cells = np.arange(lengths.sum()) + np.repeat(spans[:, 0] - (np.cumsum(lengths) - lengths), lengths)
        return Collection(self.values[cells], lengths)

    def deviations(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The root of the variance, summed over the channels, of each stretch."""
        means = (self._sums[stop] - self._sums[first]) / (stop - first)[..., None]
        squares = (self._square_sums[stop] - self._square_sums[first]) / (stop - first)
        return np.sqrt(np.maximum(squares - (means**2).sum(axis=-1), 0))

    def holds(self, first: np.ndarray, stop: np.ndarray) -> Bool[np.ndarray, "..."]:
        """Whether each stretch lies inside the series and spans no gap."""
        run = np.searchsorted(self.run_edges, first, side="right")
        return (first >= 0) & (stop <= self.run_edges[np.minimum(run, len(self.run_edges) - 1)])

    def samples_at(self, cells: np.ndarray, series: LongSeries) -> np.ndarray:
        return np.searchsorted(series.clock, np.append(self.clock, np.inf)[cells] - series.step / 2)

    def cells_at(self, samples: np.ndarray, series: LongSeries) -> np.ndarray:
        return np.searchsorted(self.clock, np.append(series.clock, np.inf)[samples] - series.step / 2)

    @cached_property
    def _sums(self) -> Cells:
        return _running_sums(self.values)

    @cached_property
    def _square_sums(self) -> Float64[np.ndarray, " cells"]:
        return np.append(0, np.cumsum((self.values**2).sum(axis=1)))

    def _by_run(self, change: Callable[[Cells], Cells]) -> "Grid":
        runs = np.split(self.values, self.run_edges[1:-1])
        return replace(self, values=np.concatenate([change(run) for run in runs]))


def _running_sums(values: Cells) -> Cells:
    return np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])


def _moving_average(run: Cells, width: float) -> Cells:
    reach, cell, sums = int(width // 2), np.arange(len(run)), _running_sums(run)
    first, stop = np.maximum(cell - reach, 0), np.minimum(cell + reach + 1, len(run))
    return (sums[stop] - sums[first]) / (stop - first)[:, None]


def _drift(run: Cells, width: float) -> Cells:
    """A local straight-line fit under a bell of `width` cells, which follows a trend right up to the run's ends."""
    block = max(1, int(width // 16))
    firsts = np.arange(0, len(run), block)
    sizes = np.diff(firsts, append=len(run))
    if len(run) < width:
        return np.broadcast_to(run.mean(axis=0), run.shape)
    offsets = np.arange(-(reach := int(2 * width / block)), reach + 1)
    bell = np.exp(-2 * (offsets * block / width) ** 2)

    def moment(values: np.ndarray, power: int) -> np.ndarray:
        return np.convolve(values, bell * offsets**power)[reach : reach + len(values)]

    w0, w1, w2 = (moment(sizes, power) for power in range(3))
    fits = [
        (w2 * moment(sums, 0) - w1 * moment(sums, 1)) / (w0 * w2 - w1**2) for sums in np.add.reduceat(run, firsts).T
    ]
    return np.column_stack([np.interp(np.arange(len(run)), firsts + (block - 1) / 2, fit) for fit in fits])
