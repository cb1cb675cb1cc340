"""Bottom-up segmentation (Keogh and others, 2001) of a block of series, in parallel rounds.

A merge only raises its neighbours' costs. So a merge that is cheaper than both of its neighbours would also be
made by the one-at-a-time method, and all such merges can be made at once.
"""

from itertools import repeat
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int, Int64

from evomine.trends.moments import Moments, PerSample
from evomine_kernels.arrays import (
    AnyArray,
    flagged,
    namespace,
    repeat_while,
    running_max,
    shifted,
    take,
    take_each,
)
from evomine_kernels.pieces import Pieces

# Costs count as equal if they agree in these bits: the exponent and six more, or about 1%. A smooth curve's costs
# rise steadily, and would otherwise merge one pair a round.
_GRADE_BITS = ~(2**46 - 1)
_NEVER = 2**63 - 1
_NEGLIGIBLE = 1e-6  # of the tolerance


class _Round(NamedTuple):
    segments: Moments
    # Of the merge with the segment before: what breaks a tie in its cost, or _NEVER across a gap and in the padding.
    tie: Int64[AnyArray, "series segments"]
    count: Int[AnyArray, "series 1"]
    merged: Bool[AnyArray, ""]


def bottom_up(
    clock: PerSample,
    values: PerSample,
    opens_run: Bool[AnyArray, "series samples"],
    size: Int[AnyArray, "series 1"],
    max_error: Float64[AnyArray, "series 1"],
) -> Pieces:
    """The trends of each series. None crosses into another run, or leaves a larger residual than `max_error`.

    The padding must be at least two samples longer than the series has runs.
    """
    xp = namespace(values)
    capacity = values.shape[1] // 2
    extent = values.max(axis=1, keepdims=True) - values.min(axis=1, keepdims=True)
    negligible = _NEGLIGIBLE * xp.minimum(max_error, extent**2) + 1e-300

    def merge(state: _Round) -> _Round:
        segments = state.segments
        unions = Moments(*map(shifted, segments, repeat(1))).joined(segments)
        cost = unions.residual
        # Positive floats sort as their bits do.
        priority = xp.where(cost <= max_error, (cost + negligible).view(xp.int64) & _GRADE_BITS | state.tie, _NEVER)
        joins = (priority < shifted(priority, 1, _NEVER)) & (priority <= shifted(priority, -1, _NEVER))
        absorbed = shifted(joins, -1, False)
        slots = xp.arange(joins.shape[1])
        kept = flagged(~absorbed & (slots < state.count), capacity, joins.shape[1] - 1)
        merged = map(xp.where, repeat(joins), unions, segments)
        *columns, tie = take_each([*merged, xp.where(joins, shifted(state.tie, 1), state.tie)], kept)
        joined = joins.sum(axis=1, keepdims=True, dtype=state.count.dtype)
        return _Round(Moments(*columns), tie, state.count - joined, joined.any())

    last = repeat_while(lambda state: state.merged, merge, _pairs(clock, values, opens_run, size, capacity), xp)
    ends = last.segments.size.astype(size.dtype).cumsum(axis=1, dtype=size.dtype)
    return Pieces.between(xp.concatenate([xp.zeros_like(ends[:, :1]), ends], axis=1), values.shape[1])


def _pairs(clock: PerSample, values: PerSample, opens_run: AnyArray, size: AnyArray, capacity: int) -> _Round:
    """Segments of two samples, and of one at the end of a run that has an odd number."""
    xp = namespace(values)
    positions = xp.arange(values.shape[1], dtype=size.dtype)
    in_run = positions - running_max(positions * opens_run)
    pairs = Pieces.opened_by(in_run & 1 == 0, size, capacity)

    def sample(offset: int) -> Moments:
        at = pairs.starts + offset
        zero = xp.zeros((1, 1))
        return Moments((pairs.sizes > offset) * 1.0, take(clock, at), take(values, at), zero, zero, zero)

    tie = xp.where(pairs.used & ~take(opens_run, pairs.starts), _scrambled(pairs.starts), _NEVER)
    *columns, tie = xp.broadcast_arrays(*sample(0).joined(sample(1)), tie)
    return _Round(Moments(*columns), tie, xp.broadcast_to(pairs.count, (len(values), 1)), xp.asarray(True))


def _scrambled(positions: AnyArray) -> Int64[AnyArray, "series segments"]:
    """Fixed, irregular numbers, which break ties so that a flat stretch merges in many places at once."""
    mixed = positions.astype(np.uint32) * np.uint32(0x9E3779B1)
    return ((mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)).astype(np.int64)
