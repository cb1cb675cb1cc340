"""Estimates how often a series repeats itself."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64
from scipy import fft
from scipy.ndimage import uniform_filter1d

Samples = Float64[np.ndarray, " samples"]

STRONG = 0.3  # a strength at which the period, and nothing else, sets the scale

_LAGS = np.arange(7, 34)
_DRIFT_WINDOW = 65
_LEAST_REPEATS = 4


class Period(NamedTuple):
    lag: float  # 0 if there is none
    strength: float  # up to 2


def main_period(values: Float64[np.ndarray, "samples channels"]) -> Period:
    """The shortest lag at which the series clearly repeats, in the channel where it does so most.

    Each octave is judged without the slower drift, by the autocorrelation of the values plus that of their
    activity. Activity finds events, such as heartbeats, whose shapes vary; and the sum peaks at no half period.
    """
    return max(map(_period, values.T), key=lambda period: period.strength)


def _period(values: Samples) -> Period:
    peaks: list[Period] = []
    scaled, stride = np.clip(values, *np.quantile(values, [0.001, 0.999])), 1
    while len(scaled) >= _LEAST_REPEATS * _LAGS[0]:
        activity = uniform_filter1d(np.abs(np.diff(scaled, append=scaled[-1])), 3)
        score = _autocorrelation(uniform_filter1d(scaled, 3)) + _autocorrelation(activity)
        for lag in _LAGS[((16 if stride > 1 else 0) <= _LAGS) & (len(scaled) >= _LAGS * _LEAST_REPEATS)]:
            above_chance = score[lag] > 0.1 + 2.5 * (lag / len(scaled)) ** 0.5
            if above_chance and score[lag - 1] < score[lag] >= score[lag + 1]:
                peaks.append(Period(float(lag * stride), float(score[lag])))
        scaled, stride = scaled[: len(scaled) // 2 * 2].reshape(-1, 2).mean(axis=1), 2 * stride
    best = max(peaks, key=lambda peak: peak.strength, default=Period(0, 0))
    for lag, strength in peaks:
        # A strong period far below the best, as a day is below a year, is a scale of its own and no mere harmonic.
        if strength >= 0.6 * best.strength or (strength >= STRONG and 20 * lag <= best.lag):
            return Period(lag, best.strength)
    return best


def _autocorrelation(values: Samples) -> Samples:
    swings = values - uniform_filter1d(values, _DRIFT_WINDOW)
    swings = np.clip(swings, *np.quantile(swings, [0.02, 0.98]))  # so that no artefact outweighs the rest
    size = fft.next_fast_len(len(values) + _LAGS[-1] + 2)
    products = fft.irfft(np.abs(fft.rfft(swings - swings.mean(), size)) ** 2, size)
    return products / products[0] if products[0] > 1e-20 else np.zeros(size)
