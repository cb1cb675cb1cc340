"""Slow, obvious twins of the classifier's distances and losses."""

import math

import numpy as np


def window_mean(series, start, end):
    """Of the staircase that holds each sample for one unit of time, and the end samples for ever."""
    steps = range(math.floor(start), math.ceil(end))
    held = [series[min(max(step, 0), len(series) - 1)] * (min(end, step + 1) - max(start, step)) for step in steps]
    return sum(held) / (end - start)


def rigid_and_elastic(query, stored, step_cost):
    """`query` is (offsets, frames, channels), and `stored` is (frames, channels)."""
    costs = ((query - stored) ** 2).sum(axis=2)
    inner = costs[2:-2]
    totals = list(inner[:, 0])
    for column in inner.T[1:]:
        totals = [
            cost + min(total + step_cost * abs(k - j) for j, total in enumerate(totals) if abs(k - j) <= 1)
            for k, cost in enumerate(column)
        ]
    return costs.sum(axis=1).min(), min(totals)


def banded_dtw_square(x, y, radius):
    table = {(-1, -1): 0.0}
    for i, j in np.ndindex(len(x), len(y)):
        if abs(i - j) <= radius:
            before = min(table.get(cell, math.inf) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
            table[i, j] = before + ((x[i] - y[j]) ** 2).sum()
    return table[len(x) - 1, len(y) - 1]


def whitening_matrix(points, classes, neighbours=5, ridge=0.05):
    steps = []
    for i, point in enumerate(points):
        like = [other - point for j, other in enumerate(points) if j != i and classes[j] == classes[i]]
        steps += [step / np.linalg.norm(step) for step in sorted(like, key=np.linalg.norm)[:neighbours]]
    scatter = sum(np.outer(step, step) for step in steps) / len(steps)
    values, vectors = np.linalg.eigh(np.eye(len(scatter)) + scatter * len(scatter) / ridge)
    return vectors @ np.diag(values**-0.5) @ vectors.T


def mean_closeness(weights, frames, classes):
    shares = []
    for i, frame in enumerate(frames):
        squares = [((weights * (frame - other) ** 2).sum(), classes[j]) for j, other in enumerate(frames) if j != i]
        own = min((square for square, label in squares if label == classes[i]), default=math.inf)
        other = min((square for square, label in squares if label != classes[i]), default=math.inf)
        shares.append(0.5 if own == other else 1.0 if own == math.inf else own / (own + other))
    return np.mean(shares)


def neighbour_chances(distances, alike):
    return [np.exp(-row)[same].sum() / np.exp(-row).sum() for row, same in zip(distances, alike, strict=True)]
