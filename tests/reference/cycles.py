"""Series with a known cycle, series with none, and the slow, obvious fold."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

WAVES = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "square": lambda phase: 1.0 * (phase < 0.5),
    "saw": lambda phase: phase,
    "pulse": lambda phase: 1.0 * (phase < 0.05),
    "two peaks": lambda phase: np.exp(-(((phase - 0.33) / 0.06) ** 2)) + 0.8 * np.exp(-(((phase - 0.75) / 0.06) ** 2)),
}


def wave(kind, period, size, phase=0.0):
    """With a mean of 0 and a standard deviation of 1."""
    values = WAVES[kind]((np.arange(size) / period + phase) % 1)
    return (values - values.mean()) / values.std()


def red(rng, size, memory):
    return lfilter([1], [1, -memory], rng.normal(size=size + 300))[-size:]


def stuck(rng, size):
    values = red(rng, size, 0.98)
    for start in rng.integers(0, size - 60, 12):
        values[start : start + rng.integers(10, 60)] = values[start]
    return values


NOISES = {
    "white": lambda rng, size: rng.normal(size=size),
    "red": lambda rng, size: red(rng, size, 0.8),
    "random walk": lambda rng, size: rng.normal(size=size).cumsum(),
    "heavy tails": lambda rng, size: rng.standard_t(1.5, size),
    "stuck": stuck,
    "quantised": lambda rng, size: np.round(red(rng, size, 0.98) / 4),
    "clipped": lambda rng, size: np.maximum(red(rng, size, 0.98), 0),
    "smoothed": lambda rng, size: gaussian_filter1d(rng.normal(size=size), 6),
    "interpolated": lambda rng, size: np.interp(np.arange(size), 10 * np.arange(size), rng.normal(size=size)),
    "sparse": lambda rng, size: rng.poisson(0.08, size).astype(float),
}


def as_block(series, width=None):
    """Standardised values, sizes and known samples. The padding is NaN, which nothing may read."""
    values = np.full((len(series), 1, width or max(map(len, series))), np.nan, np.float32)
    for row, one in zip(values, map(np.asarray, series), strict=True):
        row[0, : len(one)] = (one - np.nanmean(one)) / (np.nanstd(one) or 1)
    return values, np.array([[len(one)] for one in series]), ~np.isnan(values[:, 0])


def fold(values, period):
    """The mean of the samples at each sample's place in a whole period, about 0."""
    cycle = np.array([values[place % period :: period].mean() for place in range(len(values))])
    return cycle - cycle.mean()
