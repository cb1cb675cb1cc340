"""The two methods that read a series once, from left to right: sliding window and Sklansky-Gonzalez."""

import math
from itertools import pairwise

import numpy as np
from jaxtyping import Float64, Int

# ε as a share of √max_error: three standard deviations of the noise at the default tolerance.
_EPSILON = 0.6
# Angles need a plane. In ours a step of time is 1 and ε is this long, so the data's units play no part.
_RADIUS = 0.1


def sliding_window(
    clock: Float64[np.ndarray, " samples"],
    values: Float64[np.ndarray, " samples"],
    run_edges: np.ndarray,
    max_error: float,
    epsilon: float | None = None,
) -> Int[np.ndarray, " segments"]:
    """Grow each segment until the next sample would put it out of tolerance or, given `epsilon`, empty its cone."""
    starts, stretch = [], _RADIUS / epsilon if epsilon else 0.0
    for first, last in pairwise(run_edges.tolist()):
        size, t0, v0 = 0, 0.0, 0.0
        mean_t = mean_v = tt = tv = vv = low = high = 0.0
        for index, t, v in zip(
            range(first, last), clock[first:last].tolist(), values[first:last].tolist(), strict=True
        ):
            if size:
                size += 1
                later, higher, weight = t - mean_t, v - mean_v, 1 - 1 / size
                mean_t, mean_v = mean_t + later / size, mean_v + higher / size
                tt, tv, vv = tt + weight * later * later, tv + weight * later * higher, vv + weight * higher * higher
                if stretch and (reach := math.hypot(t - t0, (v - v0) * stretch)) > _RADIUS:
                    angle, half = math.atan2((v - v0) * stretch, t - t0), math.asin(_RADIUS / reach)
                    low, high = max(low, angle - half), min(high, angle + half)
                if size < 3 or (low <= high and vv - tv * tv / tt <= max(max_error, 1e-12 * vv)):
                    continue
            starts.append(index)
            size, t0, v0, mean_t, mean_v, tt, tv, vv, low, high = 1, t, v, t, v, 0.0, 0.0, 0.0, -math.pi, math.pi
    return np.array(starts)


def sklansky_gonzalez(
    clock: Float64[np.ndarray, " samples"],
    values: Float64[np.ndarray, " samples"],
    run_edges: np.ndarray,
    max_error: float,
) -> Int[np.ndarray, " segments"]:
    """Intersect the cones θ ± asin(ε/ρ) from a segment's first sample until none is left. `max_error` holds too."""
    return sliding_window(clock, values, run_edges, max_error, _EPSILON * math.sqrt(max_error))
