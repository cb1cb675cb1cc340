import math

import numpy as np

T_NORMS = {"min": min, "product": lambda a, b: a * b, "lukasiewicz": lambda a, b: max(a + b - 1, 0)}


def trapezoid(x, a, b, c, d):
    if b <= x <= c:
        return 1.0
    if a < x < b:
        return (x - a) / (b - a)
    return (d - x) / (d - c) if c < x < d else 0.0


def summary_measures(quantifier, qualifier, summariser, memberships, widths, weights, t_norm="min"):
    both = T_NORMS[t_norm]
    agreeing = qualified = covered = touched = 0.0
    for trend, weight in enumerate(weights):
        q = s = 1.0
        for label in qualifier:
            q = both(q, memberships[label][trend])
        for label in summariser:
            s = both(s, memberships[label][trend])
        agreeing += weight * both(q, s)
        qualified += weight * q
        covered += weight * (q > 0 and s > 0)
        touched += weight * (q > 0)
    labels = [*qualifier, *summariser]
    imprecision = 1 - math.prod(widths[label] for label in labels) ** (1 / len(labels))
    if not qualified:
        return math.nan, imprecision, math.nan, math.nan
    expected = math.prod(np.average(np.array(memberships[label]) > 0, weights=weights) for label in summariser)
    return (
        trapezoid(agreeing / qualified, *quantifier),
        imprecision,
        covered / touched,
        abs(expected - covered / touched),
    )


def paa(series, ratio):
    """Frame means and frame lengths."""
    frames = [series[start : start + ratio] for start in range(0, len(series), ratio)]
    return np.array([frame.mean() for frame in frames]), np.array([len(frame) for frame in frames])


def nearest_class(weights, query, frames, classes):
    return min(
        (float((weights * (query - frame) ** 2).sum()), label) for frame, label in zip(frames, classes, strict=True)
    )[1]


def loo_error(weights, frames, classes):
    guesses = [
        nearest_class(weights, frames[i], np.delete(frames, i, 0), np.delete(classes, i)) for i in range(len(frames))
    ]
    return np.mean(np.array(guesses) != classes)


def rule_counts(levels, roles, low, high):
    def holds(row, side):
        return all(row[c] >= 0 and low[c] <= row[c] <= high[c] for c in range(len(roles)) if roles[c] == side)

    sides = [(holds(row, 1), holds(row, 2)) for row in levels]
    return sum(a for a, _ in sides), sum(c for _, c in sides), sum(a and c for a, c in sides)


def pareto_ranks(points):
    ranks, left, rank = {}, set(range(len(points))), 0
    while left:
        front = {
            i for i in left if not any((points[j] <= points[i]).all() and (points[j] < points[i]).any() for j in left)
        }
        ranks |= dict.fromkeys(front, rank)
        left, rank = left - front, rank + 1
    return np.array([ranks[i] for i in range(len(points))])


def crowding(front):
    if len(front) <= 2:
        return np.full(len(front), np.inf)
    distance = np.zeros(len(front))
    for values in front.T:
        order = sorted(range(len(values)), key=lambda i: values[i])
        if np.ptp(values) > 0:
            distance[[order[0], order[-1]]] = np.inf
            for before, here, after in zip(order, order[1:], order[2:], strict=False):
                distance[here] += (values[after] - values[before]) / np.ptp(values)
    return distance / front.shape[1]
