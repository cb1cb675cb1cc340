"""Bottom-up segmentation (Keogh and others, 2001), in parallel rounds.

A merge only raises its neighbours' costs. So a merge that is cheaper than both of its neighbours would also be
made by the one-at-a-time method, and all such merges can be made at once.
"""

from itertools import pairwise

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.trends.moments import Moments

# Costs within about 1% count as equal. A smooth curve's costs rise steadily, and would merge one pair a round.
_GRADES_PER_DOUBLING = 64
_NEGLIGIBLE = 1e-6
_BLOCK = 2**14  # pairs of samples whose moments stay in the cache


def bottom_up(
    clock: Float64[np.ndarray, " samples"],
    values: Float64[np.ndarray, " samples"],
    run_edges: np.ndarray,
    max_error: float,
) -> Int[np.ndarray, " segments"]:
    """The first sample of each segment. No segment crosses one of `run_edges`."""
    lengths = np.diff(run_edges)
    starts = np.flatnonzero((np.arange(len(values)) - np.repeat(run_edges[:-1], lengths)) % 2 == 0)
    opens_run = np.zeros(len(values), bool)
    opens_run[run_edges[:-1]] = True
    limits = max_error, _NEGLIGIBLE * min(max_error, np.ptp(values) ** 2) + 1e-300
    if len(starts) > _BLOCK:
        # Most merges can be settled within a block. Those at its ends wait for the pass over the whole.
        edges, settled = np.append(starts, len(values)), []
        for first, last in pairwise([*range(0, len(starts), _BLOCK), len(starts)]):
            block, own = np.s_[edges[first] : edges[last]], starts[first:last]
            segments = Moments.of(clock[block], values[block], own - own[0])
            settled.append(_merged(segments, own, opens_run, *limits, beyond=-np.inf))
        starts = np.concatenate(settled)
    return _merged(Moments.of(clock, values, starts), starts, opens_run, *limits, beyond=np.inf)


def _merged(
    segments: Moments,
    starts: np.ndarray,
    opens_run: Bool[np.ndarray, " samples"],
    max_error: float,
    negligible: float,
    *,
    beyond: float,
) -> Int[np.ndarray, " segments"]:
    """The starts that are left. `beyond` is the priority of the unseen merges past either end."""
    while len(starts) > 1:
        unions = segments.take(np.s_[:-1]).joined(segments.take(np.s_[1:]))
        cost = unions.residual
        grade = np.floor(np.log2(cost + negligible) * _GRADES_PER_DOUBLING) + _scramble(starts[1:])
        allowed = (cost <= max_error) & ~opens_run[starts[1:]]
        priority = np.concatenate([[beyond], np.where(allowed, grade, np.inf), [beyond]])
        merged = np.flatnonzero((priority[1:-1] < priority[:-2]) & (priority[1:-1] <= priority[2:]))
        if not len(merged):
            break
        for column, union in zip(segments, unions, strict=True):
            column[merged] = union[merged]
        kept = np.ones(len(starts), bool)
        kept[merged + 1] = False
        left = np.flatnonzero(kept)
        starts, segments = starts[left], segments.take(left)
    return starts


def _scramble(positions: np.ndarray) -> np.ndarray:
    """Fixed, irregular numbers in [0, 1), which break ties so that a flat stretch merges in many places at once."""
    mixed = positions.astype(np.uint32) * np.uint32(0x9E3779B1)
    return ((mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)) / 2**32
