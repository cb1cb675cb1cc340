"""How much error a trend may hold when the user does not say. All values here are standardised."""

import numpy as np
from jaxtyping import Float64

from evomine.trends.moments import Moments

_NOISE_BUDGET = 25
_LEAST_NOISE = 0.02  # in standard deviations
# A quantised series has costs that equal a round tolerance, and rounding must not decide those.
_OFF_ROUND = 1 + 1e-7


def noise_level(values: Float64[np.ndarray, " samples"]) -> float:
    """The noise's standard deviation, with a floor for a series that is quantised or smooth."""
    if len(values) < 4:
        return _LEAST_NOISE
    # The median of a second difference's size is 0.6745 × √6 standard deviations of the noise.
    noise = np.median(np.abs(np.diff(values, 2))) / (0.6745 * 6**0.5)
    levels = np.unique(values)
    resolution = np.diff(levels).min() if len(levels) > 10 else 0
    return float(max(noise, resolution / 2, _LEAST_NOISE))


def noise_tolerance(values: Float64[np.ndarray, " samples"]) -> float:
    """What pure noise would leave over 25 samples."""
    return np.inf if len(values) < 4 else _OFF_ROUND * _NOISE_BUDGET * noise_level(values) ** 2


def window_tolerance(clock: np.ndarray, values: np.ndarray, window: int) -> float:
    """What a line usually leaves over `window` samples, and the noise over again, so that noise alone cuts no trend."""
    left = np.sort(Moments.of(clock, values, np.arange(0, len(values), window)).residual)
    usual = np.minimum(left, left[int(0.9 * (len(left) - 1))]).mean()
    return _OFF_ROUND * (float(usual) + window * noise_level(values) ** 2)
