"""Slow, obvious twins of a forecast's retrieval and reuse: one episode at a time, with the reference DTW."""

from itertools import groupby, pairwise

import numpy as np
from scipy.stats import trim_mean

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


def past_cases(series, known, *, length, horizon, cell, count):
    """The ends and costs of the cases of a forecast from the first `known` samples: by footprint and age."""
    unit = typical_swing(series, length) ** 2
    present = series[known - length : known]
    costs = {
        end: footprint_cost(series[end - length : end], present) / unit + ((known - end) / len(series)) ** 2
        for end in range(length, known - horizon + 1)
    }
    best_of_cells = [min(ends, key=costs.get) for _, ends in groupby(costs, lambda end: (end - 1) // cell)]
    chosen = cheapest_apart({end: costs[end] for end in best_of_cells}, length, count)
    return chosen, [costs[end] for end in chosen]


def parts(past, ends, *, length, season, horizon):
    """The simple forecasts that are blended. The number of cases is a multiple of 4, so that trimming cuts none."""

    def level(end):
        return past[end - length : end].mean()

    def slope(end):
        return (level(end) - level(end - length)) / length

    def middle(of_case):
        return trim_mean([of_case(end) for end in ends], 0.25)

    now = len(past)
    from_last = past[-1] + middle(lambda end: past[end : end + horizon] - past[end - 1])
    return [
        from_last,
        from_last + (slope(now) - middle(slope)) * np.arange(1, horizon + 1),
        level(now) + middle(lambda end: past[end : end + horizon] - level(end)),
        middle(lambda end: past[end : end + horizon]),
        np.full(horizon, past[-1]),
        np.full(horizon, past[-(length // 4) :].mean()),
        np.resize(past[-season:], horizon),
    ]
