"""One long series in time order, with its gaps, and with the way back to the rows that it came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.blocks.sampling import TimeAxis
from evomine.data.blocks.scaling import Standardised
from evomine.data.blocks.working_days import following, working_clock
from evomine.data.typed.zones import moments_of, wall_clock


@dataclass(frozen=True, eq=False)
class LongSeries:
    name: str
    values: Float64[np.ndarray, " samples"]  # finite, in the user's units
    times: pd.Index  # strictly increasing timestamps or numbers
    first_row: Int[np.ndarray, " samples"]
    last_row: Int[np.ndarray, " samples"]
    unit: str  # of the clock
    log_offset: float | None = None  # if set, analysis is of log(value + offset)
    origin: int = 0  # the row that results count from: in a set of series, each has its own

    @cached_property
    def clock(self) -> Float64[np.ndarray, " samples"]:
        """The time since the first sample, without the days that are skipped."""
        return working_clock(moments_of(self.times)[None], wall_clock(self.times)[None], self._size)[0][0]

    @cached_property
    def axis(self) -> TimeAxis:
        return TimeAxis.of(moments_of(self.times)[None], wall_clock(self.times)[None], self._size)

    @cached_property
    def step(self) -> float:
        return float(self.axis.step[0, 0])

    @cached_property
    def run_edges(self) -> Int[np.ndarray, " edges"]:
        """0, the first sample after each gap, and the number of samples."""
        return np.append(np.flatnonzero(self.axis.opens_run), len(self.values))

    @cached_property
    def analysed(self) -> Float64[np.ndarray, " samples"]:
        return self.values if self.log_offset is None else np.log(self.values + self.log_offset)

    @property
    def spread(self) -> float:
        """The standard deviation of what is analysed, with no weight given to a rare wild value. Never 0."""
        return float(self._scaled.spread[0, 0])

    @property
    def standardised(self) -> Float64[np.ndarray, " samples"]:
        return self._scaled.values[0]

    @cached_property
    def _scaled(self) -> Standardised:
        return Standardised.of(self.analysed[None], self._size)

    @property
    def _size(self) -> Int[np.ndarray, "1 1"]:
        return np.array([[len(self.values)]])

    def in_user_units(self, analysed: np.ndarray) -> np.ndarray:
        return analysed if self.log_offset is None else np.exp(analysed) - self.log_offset

    def locate(self, starts: Int[np.ndarray, " spans"], ends: Int[np.ndarray, " spans"]) -> dict[str, Any]:
        """Spans of samples as rows of the input and, with a time axis, the times of their first and last samples."""
        return locate(self, starts, ends, self.origin)

    def broken_at(self, samples: Int[np.ndarray, " breaks"], values: np.ndarray) -> tuple[pd.Index, np.ndarray]:
        """Times and values to draw, with the pen lifted before each of `samples`."""
        return self.times[np.insert(np.arange(len(values)), samples, samples)], np.insert(values, samples, np.nan)

    def following(self, count: int, times: pd.Index | None = None) -> pd.Index:
        """The times of so many further samples, by this series' calendar, after its own or after other `times`."""
        return following(self.times if times is None else times, self.step, self.axis.open_days[0], count)


def locate(samples: Any, starts: np.ndarray, ends: np.ndarray, origin: Any) -> dict[str, Any]:
    """Spans of one series' samples, or of many series', as columns of a table. Their rows count from `origin`."""
    starts = np.asarray(starts, int)
    lasts = np.asarray(ends, int) - 1
    if _rises_within(samples.first_row, starts, lasts) and (
        samples.last_row is samples.first_row or _rises_within(samples.last_row, starts, lasts)
    ):
        first = samples.first_row[starts]
        last = samples.last_row[lasts]
    else:
        first = _extreme(np.minimum, samples.first_row, starts, lasts)
        last = _extreme(np.maximum, samples.last_row, starts, lasts)
    place = {"start": first - origin, "end": last + 1 - origin}
    if samples.unit == "rows":
        return place
    return place | {"start_time": samples.times[starts], "end_time": samples.times[lasts]}


def _rises_within(rows: np.ndarray, starts: np.ndarray, lasts: np.ndarray) -> bool:
    """As they do if the input was in time order."""
    falls = np.flatnonzero(rows[1:] < rows[:-1])
    return not len(falls) or bool((falls.searchsorted(starts) == falls.searchsorted(lasts)).all())


def _extreme(pick: np.ufunc, rows: np.ndarray, starts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Of the rows from each start to each last."""
    # A span that ends the array would leave reduceat no edge to stop at.
    before_last = pick.reduceat(rows[: lasts.max() + 1], np.column_stack([starts, lasts]).ravel())[::2]
    return pick(before_last, rows[lasts])
