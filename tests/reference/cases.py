"""The slow, obvious cost of a case: one episode at a time, with the reference DTW."""

import numpy as np

from reference.dtw import dtw


def shape_cost(episode, present):
    """Both have 32 samples, so that nothing is resampled."""
    weights = 16.0 ** np.linspace(0, 1, 32)
    weights /= weights.mean()
    first, second = ((part - np.average(part, weights=weights)) * weights**0.5 for part in (episode, present))
    return dtw(first, second, radius=2) ** 2


def nearest_ends(series, horizon, count):
    """By shape alone, and at least half an episode apart."""
    ends, chosen = range(32, len(series) - horizon + 1), []
    for end in sorted(ends, key=lambda end: shape_cost(series[end - 32 : end], series[-32:])):
        if all(abs(end - other) >= 16 for other in chosen):
            chosen.append(end)
    return chosen[:count]
