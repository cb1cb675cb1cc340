"""The scale that series are analysed on: plain or logarithmic, and then standardised."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine_kernels.arrays import AnyArray, in_order, masked_mean, namespace, quantiles, take

SKEW_NOTICE = "strongly skewed values, which are analysed on a log scale; --transform none turns that off"
NEGATIVE_ERROR = "{!r} has negative values, so it has no log scale"
_SKEWED = 2.0
# A skewed series spans magnitudes: its 99th percentile is over this many times its 5th.
_LEAST_RATIO = 10


class Standardised(NamedTuple):
    """What is analysed, less its median and over its spread."""

    values: Float64[AnyArray, "series samples"]
    ordered: Float64[AnyArray, "series samples"]  # the same, sorted
    centre: Float64[AnyArray, "series 1"]
    spread: Float64[AnyArray, "series 1"]  # the standard deviation within `bounds`; never 0
    bounds: Float64[AnyArray, "series 2"]  # standardised: the range of all but rare, wild values

    @staticmethod
    def of(analysed: Float64[AnyArray, "series samples"], size: Int[AnyArray, "series 1"]) -> "Standardised":
        xp = namespace(analysed)
        real = xp.arange(analysed.shape[1]) < size
        ordered = in_order(analysed, real)
        marks = quantiles(ordered, size, [0, 0.01, 0.5, 0.99, 1])
        centre = marks[:, 2:3]
        bounds = xp.where(marks[:, 1:2] < marks[:, 3:4], marks[:, 1::2], marks[:, ::4])
        low = bounds[:, :1]
        extent = bounds[:, 1:] - low
        # Within 0 and 1, the squares can neither overflow nor vanish.
        scaled = (xp.clip(analysed, low, bounds[:, 1:]) - low) / xp.where(extent > 0, extent, 1)
        deviation = xp.sqrt(masked_mean((scaled - masked_mean(scaled, real)) ** 2, real))
        spread = xp.where(extent > 0, extent * deviation, 1.0)
        values, ordered, bounds = ((part - centre) / spread for part in (analysed, ordered, bounds))
        return Standardised(values, ordered, centre, spread, bounds)


def on_log_scale(values: AnyArray, offset: Float64[AnyArray, "series 1"]) -> AnyArray:
    """log(value + offset), or the value itself in a series whose offset is NaN."""
    xp = namespace(values)
    plain = xp.isnan(offset)
    if xp is np and plain.all():
        return values
    return xp.where(plain, values, xp.log(xp.where(plain, 1, values + offset)))


def off_log_scale(analysed: AnyArray, offset: Float64[AnyArray, "series 1"]) -> AnyArray:
    xp = namespace(analysed)
    plain = xp.isnan(offset)
    return xp.where(plain, analysed, xp.exp(xp.where(plain, 0, analysed)) - offset)


def may_take_logs(lowest: np.ndarray, highest: np.ndarray, transform: str) -> Bool[np.ndarray, " series"]:
    """What a series' range alone tells, which spares most series a closer look."""
    varied = (lowest >= 0) & (highest > lowest) & (transform in ("auto", "log"))
    return varied & ((transform == "log") | (highest / _LEAST_RATIO > lowest))


def log_offsets(
    values: Float64[np.ndarray, "series samples"], size: Int[np.ndarray, "series 1"], transform: str
) -> Float64[np.ndarray, " series"]:
    """Of series that may take logarithms: what to add first, or NaN for one that "auto" leaves as it is."""
    real = np.arange(values.shape[1]) < size
    ordered = in_order(values, real)
    zeros = (ordered == 0).sum(axis=1, keepdims=True)
    # The offset follows the data's own scale, so that a change of units changes nothing.
    positive = take(ordered, zeros + np.arange(values.shape[1]))
    offsets = np.where(zeros > 0, quantiles(positive, size - zeros, [0.05]), 0.0)
    if transform == "log":
        return offsets[:, 0]
    marks = quantiles(ordered, size, [0.05, 0.99, 1])
    # A long right tail that spans magnitudes, unlike a few spikes over a steady level.
    skewed = (_skewness(values / marks[:, 2:], real) > _SKEWED) & (marks[:, 1:2] / _LEAST_RATIO > marks[:, :1])
    return np.where(skewed, offsets, np.nan)[:, 0]


def _skewness(values: np.ndarray, real: np.ndarray) -> Float64[np.ndarray, "series 1"]:
    """Adjusted for the size of the sample. 0 for fewer than three values."""
    count = real.sum(axis=1, keepdims=True).astype(float)
    centred = values - masked_mean(values, real)
    squares = centred * centred
    ratio = masked_mean(squares * centred, real) / np.maximum(masked_mean(squares, real), 1e-100) ** 1.5
    return np.where(count > 2, ratio * np.sqrt(count * (count - 1)) / np.maximum(count - 2, 1), 0)
