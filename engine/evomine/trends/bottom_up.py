"""Bottom-up segmentation (Keogh and others, 2001), in parallel rounds.

A merge only raises its neighbours' costs. So a merge that is cheaper than both of its neighbours would also be
made by the one-at-a-time method, and all such merges can be made at once.
"""

import numpy as np
from jaxtyping import Float64, Int

from evomine.trends.moments import Moments

# Costs within about 1% count as equal. A smooth curve's costs rise steadily, and would merge one pair a round.
_GRADES_PER_DOUBLING = 64
_NEGLIGIBLE = 1e-6


def bottom_up(
    clock: Float64[np.ndarray, " samples"],
    values: Float64[np.ndarray, " samples"],
    run_edges: np.ndarray,
    max_error: float,
) -> Int[np.ndarray, " segments"]:
    """The first sample of each segment. No segment crosses one of `run_edges`."""
    run = np.repeat(np.arange(len(run_edges) - 1), np.diff(run_edges))
    starts = np.flatnonzero((np.arange(len(values)) - run_edges[run]) % 2 == 0)
    segments = Moments.of(clock, values, starts)
    negligible = _NEGLIGIBLE * min(max_error, np.ptp(values) ** 2) + 1e-300
    while len(starts) > 1:
        unions = segments.take(np.s_[:-1]).joined(segments.take(np.s_[1:]))
        cost = unions.residual
        allowed = (cost <= max_error) & (run[starts[:-1]] == run[starts[1:]])
        if not allowed.any():
            break
        grade = np.floor(np.log2(cost + negligible) * _GRADES_PER_DOUBLING)
        priority = np.pad(np.where(allowed, grade + _scramble(starts[1:]), np.inf), 1, constant_values=np.inf)
        merged = np.flatnonzero((priority[1:-1] < priority[:-2]) & (priority[1:-1] <= priority[2:]))
        for column, union in zip(segments, unions, strict=True):
            column[merged] = union[merged]
        kept = np.ones(len(starts), bool)
        kept[merged + 1] = False
        starts, segments = starts[kept], segments.take(kept)
    return starts


def _scramble(positions: np.ndarray) -> np.ndarray:
    """Fixed, irregular numbers in [0, 1), which break ties so that a flat stretch merges in many places at once."""
    mixed = positions.astype(np.uint32) * np.uint32(0x9E3779B1)
    return ((mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)) / 2**32
