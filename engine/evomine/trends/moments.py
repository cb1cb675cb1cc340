"""Least-squares lines from centred moments, which merge without the cancellation that prefix sums suffer."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

Column = Float64[np.ndarray, " segments"]


class Moments(NamedTuple):
    size: Column
    time: Column  # means
    value: Column
    time_time: Column  # sums of products about the means
    time_value: Column
    value_value: Column

    @staticmethod
    def of(clock: np.ndarray, values: np.ndarray, starts: Int[np.ndarray, " segments"]) -> "Moments":
        """Of the segments that begin at `starts`, each running up to the next."""
        counts = np.diff(starts, append=len(values))
        means = [np.add.reduceat(axis, starts) / counts for axis in (clock, values)]
        t, v = (axis - np.repeat(mean, counts) for axis, mean in zip((clock, values), means, strict=True))
        return Moments(counts.astype(float), *means, *(np.add.reduceat(p, starts) for p in (t * t, t * v, v * v)))

    def take(self, chosen: np.ndarray | slice) -> "Moments":
        return Moments(*(column[chosen] for column in self))

    def joined(self, other: "Moments") -> "Moments":
        count = self.size + other.size
        share, later, higher = other.size / count, other.time - self.time, other.value - self.value
        weight = self.size * share
        return Moments(
            count,
            self.time + share * later,
            self.value + share * higher,
            self.time_time + other.time_time + weight * later * later,
            self.time_value + other.time_value + weight * later * higher,
            self.value_value + other.value_value + weight * higher * higher,
        )

    @property
    def slope(self) -> Column:
        return self.time_value / np.where(self.time_time > 0, self.time_time, 1)

    @property
    def residual(self) -> Column:
        """The residual sum of squares, with what is only rounding taken as 0."""
        left = self.value_value - self.slope * self.time_value
        return np.where(left > 1e-14 * self.value_value, left, 0)
