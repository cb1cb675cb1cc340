"""Least-squares lines from centred moments, which merge without the cancellation that prefix sums suffer."""

from typing import NamedTuple

from jaxtyping import Float64

from evomine_kernels.arrays import AnyArray, namespace
from evomine_kernels.pieces import Pieces

PerTrend = Float64[AnyArray, "series trends"]
PerSample = Float64[AnyArray, "series samples"]


class Moments(NamedTuple):
    size: PerTrend
    time: PerTrend  # means
    value: PerTrend
    time_time: PerTrend  # sums of products about the means
    time_value: PerTrend
    value_value: PerTrend

    def joined(self, other: "Moments") -> "Moments":
        count = self.size + other.size
        share = other.size / namespace(count).maximum(count, 1)
        later = other.time - self.time
        higher = other.value - self.value
        weight = self.size * share
        weighted_later = weight * later
        return Moments(
            count,
            self.time + share * later,
            self.value + share * higher,
            self.time_time + other.time_time + weighted_later * later,
            self.time_value + other.time_value + weighted_later * higher,
            self.value_value + other.value_value + weight * higher * higher,
        )

    @property
    def slope(self) -> PerTrend:
        return self.time_value / namespace(self.time_time).maximum(self.time_time, 1e-300)

    @property
    def residual(self) -> PerTrend:
        """The residual sum of squares, with what is only rounding taken as 0."""
        left = self.value_value - self.slope * self.time_value
        return left * (left > 1e-14 * self.value_value) + 0.0


class Fit(NamedTuple):
    """A line through each piece of each series."""

    pieces: Pieces
    lines: Moments
    times: PerSample  # less their piece's mean
    values: PerSample

    @staticmethod
    def of(clock: PerSample, values: PerSample, pieces: Pieces) -> "Fit":
        mean_time = pieces.mean(clock)
        mean_value = pieces.mean(values)
        t = clock - pieces.repeat(mean_time)
        v = values - pieces.repeat(mean_value)
        sums = (pieces.total(terms) for terms in (t * t, t * v, v * v))
        return Fit(pieces, Moments(pieces.sizes.astype(values.dtype), mean_time, mean_value, *sums), t, v)

    @property
    def residuals(self) -> PerSample:
        return self.values - self.pieces.repeat(self.lines.slope) * self.times
