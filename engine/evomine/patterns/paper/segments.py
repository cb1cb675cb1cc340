"""The segments between cuts, for a block of series: where they lie, and sums and minima over each."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float64, Int

from evomine_kernels.arrays import AnyArray, count_up_to, in_order, namespace, quantiles, take
from evomine_kernels.frames import running_sums

Cells = Float[AnyArray, "series channels cells"]
Edges = Int[AnyArray, "series edges"]  # rising from 0 to the series' size, which then repeats

# All in standard deviations of a segment, unless said otherwise.
_FLAT = 0.25  # of the median segment's
_ROUGH = 1.2  # White noise has steps of √2; a shape's, even a spiky one's, are smaller.
ROUNDING = 1e-5  # of the series' spread: what float32 and running sums cannot tell from nothing


class Moments(NamedTuple):
    """Running sums, from which any stretch's spread follows."""

    sums: Float64[AnyArray, "series channels cells+1"]
    squares: Float64[AnyArray, "series 1 cells+1"]
    steps: Float64[AnyArray, "series 1 cells+1"]  # squared, each at the cell that it leads to


def moments_of(values: Cells) -> Moments:
    xp = namespace(values)
    values = values.astype(xp.float64)
    steps = xp.diff(values, axis=-1, prepend=values[..., :1])
    squares = [running_sums((part**2).sum(axis=1, keepdims=True)) for part in (values, steps)]
    return Moments(running_sums(values), *squares)


def deviations(moments: Moments, edges: Edges) -> Float64[AnyArray, "series segments"]:
    """The root of each segment's variance, summed over the channels."""
    xp = namespace(edges)
    lengths = xp.maximum(xp.diff(edges, axis=1), 1)
    means = xp.diff(take(moments.sums, edges), axis=-1) / lengths[:, None]
    squares = xp.diff(take(moments.squares, edges), axis=-1)[:, 0] / lengths
    return xp.sqrt(xp.maximum(squares - (means**2).sum(axis=1), 0))


def has_shape(moments: Moments, edges: Edges) -> Bool[AnyArray, "series segments"]:
    """Neither flat nor mere noise, for those match everywhere once warped."""
    xp = namespace(edges)
    lengths = xp.diff(edges, axis=1)
    exists = lengths > 0
    heights = deviations(moments, edges)
    median = quantiles(in_order(heights, exists), exists.sum(axis=1, keepdims=True), [0.5])
    steps = (take(moments.steps, edges[:, 1:]) - take(moments.steps, edges[:, :-1] + 1))[:, 0]
    is_smooth = (steps > 0) & (steps < lengths * (_ROUGH * heights) ** 2)
    return exists & is_smooth & (heights > xp.maximum(_FLAT * median, ROUNDING))


def least_in_each(keys: Int[AnyArray, "series rows cells"], edges: Edges) -> Int[AnyArray, "series rows segments"]:
    """The least key of each segment. That of an empty one is the greatest integer."""
    xp = namespace(keys)
    height, rows, width = keys.shape
    nothing = np.iinfo(keys.dtype).max
    if xp is np:
        firsts = edges[:, None] + np.arange(0, keys.size, width).reshape(height, rows, 1)
        least = np.minimum.reduceat(np.append(keys, keys.dtype.type(nothing)), firsts.ravel()).reshape(firsts.shape)
        return np.where(np.diff(edges)[:, None] > 0, least[..., :-1], nothing)
    segment = count_up_to(edges, width) - 1
    least = xp.full((height, edges.shape[1], rows), nothing, keys.dtype)
    return least.at[xp.arange(height)[:, None], segment].min(keys.mT).mT[..., :-1]
