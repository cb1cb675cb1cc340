"""Slow, obvious twins of a forecast's retrieval: one episode at a time, with the reference DTW."""

from itertools import pairwise

import numpy as np

from reference.dtw import dtw


def frames(episode, count):
    """Means between edges on a parabola. A sample counts by how much of it lies in the frame."""
    edges = len(episode) * (1 - np.linspace(1, 0, count + 1) ** 2)
    starts = np.arange(len(episode))
    overlaps = [
        np.clip(np.minimum(starts + 1, end) - np.maximum(starts, start), 0, 1) for start, end in pairwise(edges)
    ]
    return np.array([np.average(episode, weights=overlap) for overlap in overlaps])


def shape(episode, count):
    means = frames(episode, count)
    return means - means.mean()


def warped_cost(episode, present):
    return dtw(shape(episode, 16), shape(present, 16), radius=1) ** 2 / 16


def footprint_cost(episode, present):
    return np.mean((shape(episode, 8) - shape(present, 8)) ** 2)


def typical_swing(series, length):
    return np.mean([shape(series[end - length : end], 8).std() for end in range(length, len(series) + 1)])


def cheapest_apart(costs, length, count):
    """Of a mapping from ends to costs: those that are at least half an episode from any cheaper one that was taken."""
    chosen = []
    for end in sorted(costs, key=costs.get):
        if all(abs(end - other) >= length // 2 for other in chosen):
            chosen.append(end)
    return chosen[:count]


def nearest_ends(series, length, horizon, count):
    """By shape alone. Also their costs."""
    ends = range(length, len(series) - horizon + 1)
    unit = typical_swing(series, length) ** 2
    costs = {end: warped_cost(series[end - length : end], series[-length:]) / unit for end in ends}
    chosen = cheapest_apart(costs, length, count)
    return chosen, np.array([costs[end] for end in chosen])
