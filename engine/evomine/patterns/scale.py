"""The time scale of the patterns, and the series resampled to suit it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int
from scipy.ndimage import uniform_filter1d

from evomine.base.errors import InputError, check_integer
from evomine.data.collection import Collection
from evomine.data.long_series import LongSeries
from evomine.patterns.period import main_period

SHORTEST = 4


class Lengths(NamedTuple):
    """In samples."""

    shortest: int
    typical: float
    longest: int


def choose_lengths(series: LongSeries, min_length: int | None, max_length: int | None) -> Lengths:
    shortest = None if min_length is None else check_integer("min_length", min_length, SHORTEST)
    longest = None if max_length is None else check_integer("max_length", max_length, SHORTEST)
    if shortest and longest and shortest > longest:
        raise InputError(f"min_length ({shortest}) is greater than max_length ({longest})")
    if not (shortest and longest):
        period = main_period(series.standardised)
        shortest = shortest or max(SHORTEST, round(min(0.7 * period, (longest or np.inf) / 2)))
        longest = longest or round(max(1.5 * period, 2 * shortest))
    return Lengths(shortest, (shortest * min(longest, 4 * shortest)) ** 0.5, longest)


class Grid(NamedTuple):
    """A series as means over even cells of `stride` samples, with the stretches between gaps end to end."""

    values: Float64[np.ndarray, " cells"]
    clock: Float64[np.ndarray, " cells"]  # where each cell begins
    run_edges: Int[np.ndarray, " edges"]
    stride: float

    @staticmethod
    def of(series: LongSeries, stride: float) -> "Grid":
        """Of the standardised values, with their slow drift."""
        values, clocks = [], []
        for start, end in zip(series.run_edges[:-1], series.run_edges[1:], strict=True):
            times = np.append(series.clock[start:end], series.clock[end - 1] + series.step)
            edges = np.linspace(times[0], times[-1], max(1, round((times[-1] - times[0]) / series.step / stride)) + 1)
            area = np.interp(edges, times, np.append(0, np.cumsum(series.standardised[start:end] * np.diff(times))))
            # Rounding wipes the ripple that the running sum leaves on a flat stretch.
            values.append(np.round(np.diff(area) / np.diff(edges), 8))
            clocks.append(edges[:-1])
        return Grid(np.concatenate(values), np.concatenate(clocks), np.cumsum([0, *map(len, values)]), stride)

    def smoothed(self, width: float) -> Float64[np.ndarray, " cells"]:
        runs = np.split(self.values, self.run_edges[1:-1])
        return np.concatenate(
            [uniform_filter1d(run, 2 * min(round(width / 2), len(run)) + 1, mode="reflect") for run in runs]
        )

    def without_drift(self, lengths: Lengths) -> Float64[np.ndarray, " cells"]:
        """What is slower than two patterns is no part of any."""
        return self.values - self.smoothed(2 * lengths.typical / self.stride)

    def samples_at(self, cells: Int[np.ndarray, " cells"], series: LongSeries) -> Int[np.ndarray, " cells"]:
        return np.searchsorted(series.clock, np.append(self.clock, np.inf)[cells] - series.step / 2)


def cut_out(values: Float64[np.ndarray, " cells"], starts: np.ndarray, ends: np.ndarray) -> Collection:
    lengths = ends - starts
    cells = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return Collection(values[cells, None], lengths)
