"""Where a series' samples lie in time, and which cycles of the calendar it can speak about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.long_series import LongSeries
from evomine.trends.attributes import sample_durations

HOUR, DAY, YEAR = 3600.0, 86400.0, 365.25 * 86400
CYCLE_SECONDS = {"day": DAY, "week": 7 * DAY, "year": YEAR}
LEAST_CYCLES = {"day": 4, "week": 3, "year": 3}
_LONGEST_STEP = {"day": 6 * HOUR, "week": 1.5 * DAY, "year": 45 * DAY}
_EPOCH_WEEKDAY = 3
_PROBES = 1024


@dataclass(frozen=True, eq=False)
class Timeline:
    series: LongSeries

    @cached_property
    def durations(self) -> Float64[np.ndarray, " samples"]:
        return sample_durations(self.series)

    @cached_property
    def instants(self) -> Float64[np.ndarray, " samples"]:
        """Times that the series of one table can compare."""
        first = self.series.times[0]
        return self.series.clock + (first.timestamp() if isinstance(first, pd.Timestamp) else float(first))

    @cached_property
    def wall_clock(self) -> np.ndarray:
        return self.series.times.tz_localize(None).to_numpy()

    @cached_property
    def days(self) -> Float64[np.ndarray, " samples"]:
        """Since 1970, by the local clock."""
        return self.wall_clock.astype("datetime64[s]").astype(np.int64) / DAY

    @cached_property
    def cycles(self) -> dict[str, Int[np.ndarray, " bins"]]:
        """For each cycle that the sampling rate and the span support, the first sample of each of its bins."""
        if not isinstance(self.series.times, pd.DatetimeIndex):
            return {}
        span, step = self.series.clock[-1] + self.series.step, self.series.step
        found = {}
        for cycle, seconds in CYCLE_SECONDS.items():
            if step <= 1.01 * _LONGEST_STEP[cycle] and span > (LEAST_CYCLES[cycle] - 0.5) * seconds:
                found[cycle] = changes(self._bin_numbers(cycle))
        return found

    def _bin_numbers(self, cycle: str) -> np.ndarray:
        """Half hours of a day, days of a week, and half months of a year."""
        if cycle != "year":
            return np.floor(self.days * (48 if cycle == "day" else 1) + 1e-7)
        months = self.wall_clock.astype("datetime64[M]")
        return 2 * months.astype(np.int64) + (self.wall_clock - months >= np.timedelta64(15, "D"))

    def position(self, cycle: str, starts: np.ndarray) -> Float64[np.ndarray, " pieces"]:
        """How many cycles have passed, from a midnight, a Monday or a January, at each piece of the series."""
        if cycle == "year":
            return (self.wall_clock[starts].astype("datetime64[M]").astype(np.int64) + 0.5) / 12
        if cycle == "week":
            return (np.floor(self.days[starts] + 1e-9) + _EPOCH_WEEKDAY + 0.5) / 7
        return self.days[starts] + np.minimum(self.total(starts), HOUR) / 2 / DAY

    def total(self, starts: np.ndarray) -> Float64[np.ndarray, " pieces"]:
        return np.add.reduceat(self.durations, starts)

    def mean(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Over time, in each piece. Samples are on the last axis."""
        if len(starts) == values.shape[-1]:
            return values
        return np.add.reduceat(values * self.durations, starts, axis=-1) / self.total(starts)

    def above_average(self, cycle: str) -> Float64[np.ndarray, " samples"]:
        """The standardised series less its mean over the day, week or year around each sample."""
        clock, values, width = self.series.clock, self.series.standardised, CYCLE_SECONDS[cycle]
        edges = np.append(clock, clock[-1] + self.series.step)
        opening = np.clip(clock + self.durations / 2 - width / 2, 0, max(edges[-1] - width, 0))

        def in_window(terms: np.ndarray) -> np.ndarray:
            running = np.concatenate([[0], np.cumsum(terms)])
            return np.interp(opening + width, edges, running) - np.interp(opening, edges, running)

        return values - in_window(values * self.durations) / in_window(self.durations)

    @cached_property
    def probes(self) -> Int[np.ndarray, " probes"]:
        """Samples spread over time, at no regular interval, on which any two sentences can be compared."""
        elapsed, order = np.cumsum(self.durations), np.arange(_PROBES)
        return np.searchsorted(elapsed, (order + order**2 * 0.6180339887 % 1) / _PROBES * elapsed[-1])


def changes(numbers: np.ndarray) -> Int[np.ndarray, " stretches"]:
    """Where each stretch of equal numbers begins."""
    return np.concatenate([[0], np.flatnonzero(numbers[1:] != numbers[:-1]) + 1])


def owner(starts: np.ndarray, samples: np.ndarray) -> Int[np.ndarray, " samples"]:
    """Which of the stretches that begin at `starts` each sample lies in."""
    return np.searchsorted(starts, samples, "right") - 1
