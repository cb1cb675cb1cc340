import math
from fractions import Fraction

import numpy as np


def squared_costs(x, y):
    x, y = (np.asarray(s, float).reshape(len(s), -1) for s in (x, y))
    return ((x[:, None] - y[None, :]) ** 2).sum(axis=2)


def table(x, y, radius=None, gamma=None, open_start=False, allowed=None):
    """Accumulated costs, under a row and a column of boundary."""
    costs = squared_costs(x, y).tolist()
    n, m = len(x), len(y)
    total = [[math.inf] * (m + 1) for _ in range(n + 1)]
    total[0] = [0] * (m + 1) if open_start else [0] + [math.inf] * m
    for i in range(n):
        for j in range(m):
            if radius is not None and not min(m - n, 0) - radius <= j - i <= max(m - n, 0) + radius:
                continue
            before = (total[i][j], total[i][j + 1], total[i + 1][j])
            best = min(before)
            if (allowed is not None and not allowed[i, j]) or best == math.inf:
                continue
            if gamma is not None:
                best -= gamma * math.log(sum(math.exp((best - value) / gamma) for value in before))
            total[i + 1][j + 1] = costs[i][j] + best
    return np.array(total)


def dtw(x, y, radius=None, gamma=None, allowed=None):
    total = table(x, y, radius, gamma, allowed=allowed)[-1, -1]
    return math.sqrt(total) if gamma is None else total


def matrix(X, Y, radius=None, gamma=None):
    return np.array([[dtw(x, y, radius, gamma) for y in Y] for x in X])


def best_stretch(query, series):
    spans = [(start, end) for end in range(1, len(series) + 1) for start in reversed(range(end))]
    return min(((dtw(query, series[start:end]), start, end) for start, end in spans), key=lambda found: found[0])


def path_cost(x, y, path):
    """Also checks that it is a warping path."""
    assert tuple(path[0]) == (0, 0)
    assert tuple(path[-1]) == (len(x) - 1, len(y) - 1)
    assert {tuple(step) for step in np.diff(path, axis=0).tolist()} <= {(0, 1), (1, 0), (1, 1)}
    return math.sqrt(sum(squared_costs(x, y)[i, j] for i, j in path))


def assert_agrees(found, expected, X, Y):
    """The promised accuracy: 1e-4, relative, plus 1e-6 × √length × the pair's range."""
    slack = [[1e-6 * max(len(x), len(y)) ** 0.5 * np.ptp(np.concatenate([x, y]).astype(float)) for y in Y] for x in X]
    np.testing.assert_array_less(np.abs(found - expected), 1e-4 * np.abs(expected) + slack + np.finfo(float).tiny)


def itakura_cells(n, m, slope):
    """In exact arithmetic: no steeper than `slope`, relative to the diagonal, from either end."""
    steep, pace = Fraction(slope), Fraction(m, n)
    fits = [[i * pace / steep <= j <= i * pace * steep for j in range(m)] for i in range(n)]
    return np.array(fits) & np.array(fits)[::-1, ::-1]


def best_stretches(query, series, k):
    found, parts = [], [(0, len(series))]
    while parts and len(found) < k:
        options = []
        for first, stop in parts:
            ends = table(query, series[first:stop], open_start=True)[-1, 1:]
            end = first + int(ends.argmin()) + 1
            length = int(table(query[::-1], series[first:end][::-1])[-1, 1:].argmin()) + 1
            options.append((math.sqrt(ends.min()), end - length, end, (first, stop)))
        distance, start, end, (first, stop) = min(options)
        found.append((start, end, distance))
        parts.remove((first, stop))
        parts += [(a, b) for a, b in ((first, start), (end, stop)) if a < b]
    return found
