"""How series are sampled: their usual step, their gaps, and how long each sample lasts."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.data.blocks.working_days import working_clock
from evomine_kernels.arrays import AnyArray, in_order, namespace, quantiles, shifted, take

# A step this many times the usual one is a gap. It bridges two missing samples.
_GAP_STEPS = 3.5
_BREAK_STEPS = 1.5
_NEARBY = 7


class TimeAxis(NamedTuple):
    """Of a block of series, padded. If all the series have the same times, it has one row."""

    size: Int[AnyArray, "axes 1"]
    step: Float64[AnyArray, "axes 1"]  # the median, in seconds or in the time column's unit
    clock: Float64[AnyArray, "axes samples"]  # in steps from the first sample, without the days that are skipped
    durations: Float64[AnyArray, "axes samples"]  # in steps: until the next sample, or one before a gap
    opens_run: Bool[AnyArray, "axes samples"]  # the first sample, and the first after each gap
    breaks: Int[AnyArray, "axes 1"]  # how many long steps are too short to be gaps
    open_days: Bool[AnyArray, "axes 7"]  # the weekdays, from Monday, that are not skipped

    @staticmethod
    def of(moments: np.ndarray, wall: np.ndarray, size: Int[np.ndarray, "axes 1"]) -> "TimeAxis":
        """From rising timestamps or numbers, each row padded with its last, and the same by the local clock."""
        clock, open_days = working_clock(moments, wall, size)
        real = np.arange(clock.shape[1]) < size
        steps = np.diff(clock, axis=1, append=clock[:, -1:])
        ordered = in_order(steps, shifted(real, -1, False))
        step = np.where(size > 1, quantiles(ordered, size - 1, [0.5]), 1.0)
        usual = _usual_steps(steps, take(ordered, 3 * np.maximum(size - 2, 0) // 4))
        before_gap = steps > _GAP_STEPS * usual
        breaks = ((steps > _BREAK_STEPS * usual) & ~before_gap).sum(axis=1, keepdims=True)
        durations = np.where(before_gap | (steps == 0), real, steps / step)
        return TimeAxis(size, step, clock / step, durations, shifted(before_gap, 1, True), breaks, open_days)

    @property
    def real(self) -> Bool[AnyArray, "axes samples"]:
        """False in the padding."""
        return namespace(self.clock).arange(self.clock.shape[1]) < self.size

    @property
    def gaps(self) -> Int[AnyArray, "axes 1"]:
        return self.opens_run.sum(axis=1, keepdims=True) - 1

    @property
    def span(self) -> Float64[AnyArray, "axes 1"]:
        """In steps, up to the end of the last sample."""
        return self.clock[:, -1:] + 1

    @property
    def open_share(self) -> Float64[AnyArray, "axes 1"]:
        """How much of a week or a year passes on the clock."""
        return self.open_days.sum(axis=1, keepdims=True) / 7

    def widened(self, width: int) -> "TimeAxis":
        more = ((0, 0), (0, width - self.clock.shape[1]))
        return self._replace(
            clock=np.pad(self.clock, more, "edge"),
            durations=np.pad(self.durations, more),
            opens_run=np.pad(self.opens_run, more),
        )


def _usual_steps(steps: np.ndarray, upper_quartile: np.ndarray) -> Float64[np.ndarray, "axes samples"]:
    """The upper quartile of all steps or, where sampling slows, the median of the few just before or after."""
    usual = upper_quartile.repeat(steps.shape[1], axis=1)
    rows, long = np.nonzero(steps > _BREAK_STEPS * usual)
    if not len(long):
        return usual
    padded = np.pad(steps, ((0, 0), (_NEARBY, _NEARBY)))
    for shift in (0, _NEARBY + 1):
        nearby = np.sort(padded[rows[:, None], long[:, None] + shift + np.arange(_NEARBY)], axis=1)
        usual[rows, long] = np.maximum(usual[rows, long], nearby[:, _NEARBY // 2])
    return usual
