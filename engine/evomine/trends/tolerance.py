"""How much error a trend may hold when the user does not say. All values here are standardised."""

import numpy as np
from jaxtyping import Float64, Int

from evomine.trends.moments import Fit, PerSample
from evomine_kernels.arrays import AnyArray, in_order, masked_mean, namespace, quantiles, take
from evomine_kernels.pieces import Pieces

PerSeries = Float64[AnyArray, "series 1"]
Size = Int[AnyArray, "series 1"]

LEAST_WINDOW = 5
_NOISE_BUDGET = 25
_LEAST_NOISE = 0.02  # in standard deviations
_LEAST_SAMPLES = 4
_LEAST_LEVELS = 11  # with fewer, the steps between them are signal and not the sensor's resolution
# A quantised series has costs that equal a round tolerance, and rounding must not decide those.
_OFF_ROUND = 1 + 1e-7


def noise_level(values: PerSample, ordered: PerSample, size: Size) -> PerSeries:
    """The noise's standard deviation, with a floor for a series that is quantised or smooth."""
    xp = namespace(values)
    positions = xp.arange(values.shape[1])
    bends = xp.abs(xp.diff(values, 2, axis=1))
    # The median of a second difference's size is 0.6745 × √6 standard deviations of the noise.
    noise = quantiles(in_order(bends, positions[2:] < size), size - 2, [0.5]) / (0.6745 * 6**0.5)
    rises = xp.diff(ordered, axis=1)
    distinct = (positions[1:] < size) & (rises > 0)
    resolution = xp.where(distinct, rises, np.inf).min(axis=1, keepdims=True)
    resolution = xp.where(distinct.sum(axis=1, keepdims=True) + 1 >= _LEAST_LEVELS, resolution, 0)
    return xp.maximum(xp.where(size < _LEAST_SAMPLES, 0, xp.maximum(noise, resolution / 2)), _LEAST_NOISE)


def noise_tolerance(noise: PerSeries, size: Size) -> PerSeries:
    """What pure noise would leave over 25 samples."""
    return namespace(noise).where(size < _LEAST_SAMPLES, np.inf, _OFF_ROUND * _NOISE_BUDGET * noise**2)


def given_tolerance(max_error: float, spread: PerSeries) -> PerSeries:
    return _OFF_ROUND * max_error / spread / spread


def window_tolerance(clock: PerSample, values: PerSample, size: Size, noise: PerSeries, window: Size) -> PerSeries:
    """What a line usually leaves over `window` samples, and the noise over again, so that noise alone cuts no trend."""
    xp = namespace(values)
    width = values.shape[1]
    windows = Pieces.opened_by(xp.arange(width) % window == 0, size, width // LEAST_WINDOW + 2)
    left = Fit.of(clock, values, windows).lines.residual
    ninth_decile = take(in_order(left, windows.used), 9 * xp.maximum(windows.count - 1, 0) // 10)
    return _OFF_ROUND * (masked_mean(xp.minimum(left, ninth_decile), windows.used) + window * noise**2)
