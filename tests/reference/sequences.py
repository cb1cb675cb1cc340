import math
from collections import Counter, defaultdict

import numpy as np


def residual(times, values):
    if len(values) < 3:
        return 0.0
    times = times - times.mean()
    return float(((values - np.polyval(np.polyfit(times, values, 1), times)) ** 2).sum())


def bottom_up(values, max_error):
    """One merge at a time. Returns each segment's start."""
    edges = [*range(0, len(values), 2), len(values)]

    def cost(i):
        return residual(np.arange(edges[i], edges[i + 2], dtype=float), values[edges[i] : edges[i + 2]])

    costs = [cost(i) for i in range(len(edges) - 2)]
    while costs and min(costs) <= max_error:
        best = costs.index(min(costs))
        del edges[best + 1], costs[best]
        for i in (best - 1, best):
            if 0 <= i < len(costs):
                costs[i] = cost(i)
    return edges[:-1]


def voting_experts(text, window, threshold):
    frequency, entropy = {"": 0.0}, {}
    for size in range(1, window + 1):
        counts, following = Counter(), defaultdict(Counter)
        for start in range(len(text) - size + 1):
            counts[gram := text[start : start + size]] += 1
            following[gram].update(text[start + size : start + size + 1])
        frequency |= _standardised({gram: math.log(count) for gram, count in counts.items()})
        entropy |= _standardised({gram: _entropy(following[gram]) for gram in counts})
    votes = [0] * (len(text) + 1)
    for start in range(len(text) - window + 1):
        seen, cuts = text[start : start + window], range(window, 0, -1)
        votes[start + max(cuts, key=lambda cut: round(entropy[seen[:cut]], 10))] += 1
        votes[start + max(cuts, key=lambda cut: round(frequency[seen[:cut]] + frequency[seen[cut:]], 10))] += 1
    return [i for i in range(1, len(text)) if votes[i] > max(threshold, votes[i - 1], votes[i + 1])]


def _entropy(counts):
    return -sum(count / counts.total() * math.log(count / counts.total()) for count in counts.values())


def _standardised(scores):
    mean, spread = np.mean(list(scores.values())), np.std(list(scores.values()))
    return {gram: (score - mean) / spread if spread > 1e-12 else 0.0 for gram, score in scores.items()}
