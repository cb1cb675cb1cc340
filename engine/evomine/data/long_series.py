"""One long series in time order, with its gaps, and with the way back to the rows that it came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import InputError, notify
from evomine.data.zones import moments_of

# A step this many times the usual one is a gap. It bridges two missing samples, or a weekend.
_GAP_STEPS = 3.5
_NEARBY = 7
_SKEWED = 2.0
SKEW_NOTICE = "strongly skewed values, which are analysed on a log scale; --transform none turns that off"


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
        moments = moments_of(self.times)
        elapsed = moments - moments[0]
        return elapsed / np.timedelta64(1, "s") if elapsed.dtype.kind == "m" else elapsed.astype(float)

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.clock))) if len(self.values) > 1 else 1.0

    @cached_property
    def run_edges(self) -> Int[np.ndarray, " edges"]:
        """0, the first sample after each gap, and the number of samples."""
        gaps = np.flatnonzero(np.diff(self.clock) > _GAP_STEPS * self.usual_steps)
        return np.concatenate([[0], gaps + 1, [len(self.values)]])

    @cached_property
    def usual_steps(self) -> Float64[np.ndarray, " steps"]:
        """The upper quartile of all steps or, where sampling slows, the median of the few just before or after."""
        steps = np.diff(self.clock)
        usual = np.full(len(steps), np.sort(steps)[3 * (len(steps) - 1) // 4] if len(steps) else 0.0)
        if len(long := np.flatnonzero(steps > usual)):
            padded = np.concatenate([np.zeros(_NEARBY), steps, np.zeros(_NEARBY)])
            for shift in (0, _NEARBY + 1):
                nearby = np.sort(padded[long[:, None] + shift + np.arange(_NEARBY)], axis=1)
                usual[long] = np.maximum(usual[long], nearby[:, _NEARBY // 2])
        return usual

    @cached_property
    def analysed(self) -> Float64[np.ndarray, " samples"]:
        return self.values if self.log_offset is None else np.log(self.values + self.log_offset)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of what is analysed, with no weight given to a rare wild value. Never 0."""
        for values in (np.clip(self.analysed, *np.quantile(self.analysed, [0.01, 0.99])), self.analysed):
            if extent := float(np.ptp(values)):
                return extent * float(np.std((values - values.min()) / extent))
        return 1.0

    @cached_property
    def standardised(self) -> Float64[np.ndarray, " samples"]:
        return (self.analysed - np.median(self.analysed)) / self.spread

    def in_user_units(self, analysed: np.ndarray) -> np.ndarray:
        return analysed if self.log_offset is None else np.exp(analysed) - self.log_offset

    def locate(self, starts: Int[np.ndarray, " spans"], ends: Int[np.ndarray, " spans"]) -> dict[str, Any]:
        """Spans of samples as rows of the input and, with a time axis, the times of their first and last samples."""
        bounds = np.column_stack([starts, ends]).ravel().astype(int)
        place = {
            "start": np.minimum.reduceat(np.append(self.first_row, 0), bounds)[::2] - self.origin,
            "end": np.maximum.reduceat(np.append(self.last_row, 0), bounds)[::2] + 1 - self.origin,
        }
        if self.unit == "rows":
            return place
        return place | {"start_time": self.times[bounds[::2]], "end_time": self.times[bounds[1::2] - 1]}

    def broken_at(self, samples: Int[np.ndarray, " breaks"], values: np.ndarray) -> tuple[pd.Index, np.ndarray]:
        """Times and values to draw, with the pen lifted before each of `samples`."""
        return self.times[np.insert(np.arange(len(values)), samples, samples)], np.insert(values, samples, np.nan)

    def transformed(self, transform: str, *, quietly: bool = False) -> "LongSeries":
        lowest = self.values.min()
        if transform == "log" and lowest < 0:
            raise InputError(f"{self.name!r} has negative values, so it has no log scale")
        if transform == "none" or lowest < 0 or lowest == self.values.max():
            return self
        if transform == "auto" and not _is_skewed(self.values):
            return self
        if transform == "auto" and not quietly:
            notify(f"{self.name!r} has {SKEW_NOTICE}")
        # The offset follows the data's own scale, so that a change of units changes nothing.
        return replace(self, log_offset=0.0 if lowest > 0 else float(np.quantile(self.values[self.values > 0], 0.05)))


def _is_skewed(values: Float64[np.ndarray, " samples"]) -> bool:
    """A long right tail that spans magnitudes, unlike a few spikes over a steady level."""
    count, scaled = len(values), values / values.max()
    centred = scaled - scaled.mean()
    squares = centred * centred
    if count < 3 or not squares.any():
        return False
    skewness = count * (count - 1) ** 0.5 / (count - 2) * (squares * centred).sum() / squares.sum() ** 1.5
    return bool(skewness > _SKEWED and np.quantile(values, 0.99) > 10 * np.quantile(values, 0.05))
