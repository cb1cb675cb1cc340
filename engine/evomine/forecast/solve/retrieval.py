"""Finds the past episodes that are nearest to the one that ends at each origin.

An episode's footprint is the means of a few frames, which shorten towards its end. With its level, its place in the
seasons and its context, that is a point, so that all costs but DTW's are one matrix product.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.forecast.prepare.blocks import Block
from evomine.forecast.settings import CALENDAR_SECONDS, Layout, Tuning
from evomine_kernels.arrays import (
    AnyArray,
    in_tiles,
    is_needless,
    masked_mean,
    matmul,
    namespace,
    repeat_while,
    take,
    take_rows,
)
from evomine_kernels.dtw.banded import banded_dtw
from evomine_kernels.frames import frame_means, running_sums

Origins = Int[AnyArray, "series origins"]

_COSTS_AT_ONCE = 2**22  # of one series
# A case rules out at most this many cells of a shortlist, so that enough are left for the others.
_CELLS_A_CASE = 4
_TIE_BREAK = 1e-6  # a cost of age too small to matter, by which the latest of equal cases leads


class Episodes(NamedTuple):
    """The episode that ends at each sample."""

    points: Float64[AnyArray, "series samples features"]  # the footprint first; a cost is a squared distance
    seasons: Float64[AnyArray, "series samples features"]  # the same, for a point on a circle for each cycle
    swing: Float64[AnyArray, "series 1"]  # the root mean square of a typical footprint


class Cases(NamedTuple):
    """Of each origin, the cheapest first."""

    ends: Int[AnyArray, "series origins cases"]  # each episode's last sample
    costs: Float64[AnyArray, "series origins cases"]  # infinite where there are no more


def episodes_of(block: Block, level: bool) -> Episodes:
    xp = namespace(block.values)
    height, channels, width = block.values.shape
    values = xp.clip(block.values, -Tuning.wild, Tuning.wild)
    frames = in_tiles(footprints_of, 4 * width * channels * Tuning.frames, values, block.before, block.length)
    shapes = frames[:, :, 0] - frames[:, :, 0].mean(axis=-1, keepdims=True)
    is_whole = (block.before >= block.length) & (xp.arange(width) < block.size)
    swing = xp.maximum(masked_mean(xp.sqrt(xp.vecdot(shapes, shapes) / Tuning.frames), is_whole), 1e-3)
    parts = [shapes / (swing[..., None] * Tuning.frames**0.5)]
    if level:
        parts.append(values[:, 0, :, None])
    if channels > 1:
        context = frames[:, :, 1:].reshape(height, width, -1)
        parts.append(context * (Tuning.context_cost / context.shape[-1]) ** 0.5)

    circles = [xp.zeros((height, width))]
    for cycle, seconds in enumerate([*CALENDAR_SECONDS.values(), None]):
        radius = 1 / (2 * np.pi * block.tolerances[:, cycle, None])
        if not is_needless(radius > 0):
            angle = 2 * np.pi * ((block.own_turns if seconds is None else block.seconds / seconds) % 1)
            circles += [radius * xp.cos(angle), radius * xp.sin(angle)]
    return Episodes(xp.concatenate(parts, axis=-1), xp.stack(circles, axis=-1), swing)


def nearest_by_footprint(block: Block, episodes: Episodes, origins: Origins, layout: Layout) -> Cases:
    """The cases that a forecast from each past origin would have had, but for warping."""
    shortlist = _shortlist(block, episodes, origins, layout, layout.cell, _CELLS_A_CASE * layout.cases, Tuning.age_cost)
    return _apart(shortlist, block.length, layout.cases)


def nearest_by_dtw(block: Block, episodes: Episodes, layout: Layout, age_cost: float) -> tuple[Cases, AnyArray]:
    """The cases of the present, and how many episodes DTW compared. Their costs include that of their age."""
    xp = namespace(block.values)
    size = Tuning.shortlist * max(layout.cases, Tuning.cases)
    cell = max(layout.cell * _CELLS_A_CASE // Tuning.shortlist, 1)
    if layout.request.exhaustive:
        size = block.values.shape[-1]
        cell = 1
    shortlist = _shortlist(block, episodes, block.present, layout, cell, size, max(age_cost, _TIE_BREAK))
    ends = xp.concatenate([block.present, shortlist.ends[:, 0]], axis=1)
    footprints = take_rows(episodes.points[..., : Tuning.frames], ends)
    unwarped = ((footprints[:, 1:] - footprints[:, :1]) ** 2).sum(axis=-1)
    values = xp.clip(block.values[:, :1], -Tuning.wild, Tuning.wild)
    warped = in_tiles(_warped_costs, 2 * ends.shape[1] * Tuning.points, values, block.before, block.length, ends)
    costs = shortlist.costs + (warped / episodes.swing**2 - unwarped)[:, None]
    return _apart(Cases(shortlist.ends, costs), block.length, layout.cases), xp.isfinite(costs).sum(axis=-1)


def cost_of_age(block: Block, ends: Int[AnyArray, "series cases"], age_cost: float) -> AnyArray:
    """That part of the cost of each of the present's cases."""
    return max(age_cost, _TIE_BREAK) * ((block.present - ends) / block.size) ** 2


def _frames(values: AnyArray, before: AnyArray, length: AnyArray, ends: AnyArray, count: int) -> AnyArray:
    """Episodes as (series, episodes, channels, frames). Before the start of its run, one repeats its first sample."""
    xp = namespace(values)
    # With edges on a parabola, the last quarter of an episode counts as much as the rest.
    back = xp.minimum(length[..., None] * np.linspace(1, 0, count + 1) ** 2, take(before, ends)[..., None])
    # A frame that has no width is given a little, inside the first sample.
    edges = (ends + 1)[..., None] - xp.minimum(back, back[..., :1] - 1e-3 * np.arange(count + 1) / count)
    return frame_means(running_sums(values), edges)


def footprints_of(
    values: AnyArray, before: AnyArray, length: AnyArray
) -> Float64[AnyArray, "series samples channels frames"]:
    """Of the episode that ends at each sample."""
    return _frames(values, before, length, namespace(values).arange(values.shape[-1])[None], Tuning.frames)


def _warped_costs(values: AnyArray, before: AnyArray, length: AnyArray, ends: AnyArray) -> AnyArray:
    """The mean squared DTW error between the first episode and each other, each about its own mean."""
    shapes = _frames(values, before, length, ends, Tuning.points)
    shapes = shapes - shapes.mean(axis=-1, keepdims=True)
    return banded_dtw(shapes[:, :1], shapes[:, 1:], Tuning.radius) / Tuning.points


def _shortlist(
    block: Block, episodes: Episodes, origins: Origins, layout: Layout, cell: int, size: int, age_cost: float
) -> Cases:
    """By footprint: the best episode of each cell of neighbours, for the best `size` cells. They are in no order."""
    xp = namespace(block.values)
    width = block.values.shape[-1]
    horizon = layout.request.horizon
    is_case = (block.before >= block.length) & (block.after >= horizon)
    age = age_cost**0.5 * xp.arange(width) / block.size
    timed = block.is_timed | (origins != block.present)
    pick = partial(_best_cells, horizon=horizon, cell=cell, size=size)
    step = max(_COSTS_AT_ONCE // width, 1)
    parts = []
    for first in range(0, origins.shape[1], step):
        own = slice(first, first + step)
        floats = width * (origins[:, own].shape[1] + episodes.points.shape[-1])
        parts.append(in_tiles(pick, floats, *episodes[:2], age, is_case, origins[:, own], timed[:, own]))
    found = xp.concatenate(parts, axis=2)
    return Cases(found[:, 0].astype(xp.int32), found[:, 1])


def _best_cells(
    points: AnyArray,
    seasons: AnyArray,
    age: AnyArray,
    is_case: Bool[AnyArray, "series samples"],
    origins: Origins,
    timed: Bool[AnyArray, "series origins"],
    *,
    horizon: int,
    cell: int,
    size: int,
) -> Float64[AnyArray, "series 2 origins size"]:
    """The ends and the costs."""
    xp = namespace(points)
    height, width, _ = points.shape
    cells = width // cell
    points = xp.concatenate([points, age[..., None]], axis=-1)
    own_points = take_rows(points, origins)
    own_seasons = take_rows(seasons, origins) * timed[..., None]
    # All points of a circle have one norm, so the origin's stands for both. With no times, the seasons cost nothing.
    own_norms = xp.vecdot(own_points, own_points) + 2 * xp.vecdot(own_seasons, own_seasons)
    left = xp.concatenate([-2 * own_points, -2 * own_seasons, xp.ones_like(own_points[..., :1])], axis=-1)
    right = xp.concatenate([points, seasons, xp.vecdot(points, points)[..., None]], axis=-1)
    # The first of every cell, then the second, and so on: a minimum across rows is quicker than along short ones.
    order = np.arange(width).reshape(cells, cell).T.ravel()
    costs = matmul(left, right[:, order].swapaxes(1, 2))
    complete = xp.where(is_case, xp.arange(width) + horizon, 2 * width)[:, None, order]
    costs = xp.where(complete <= origins[..., None], costs, np.inf).reshape(height, -1, cell, cells)

    least = costs.min(axis=2)
    best = xp.argpartition(least, min(size, cells) - 1, axis=-1)[..., :size]
    inside = xp.take_along_axis(costs, best[:, :, None], axis=-1).argmin(axis=2)
    return xp.stack([best * cell + inside, xp.take_along_axis(least, best, axis=-1) + own_norms[..., None]], axis=1)


def _apart(shortlist: Cases, length: Int[AnyArray, "series 1"], count: int) -> Cases:
    """The cheapest, one by one. Each rules out the episodes that end within half an episode of it."""
    places = in_tiles(partial(_greedy_places, count=count), shortlist.costs[0].size, *shortlist, length // 2)
    xp = namespace(places)
    ends = xp.take_along_axis(shortlist.ends, xp.maximum(places, 0), axis=-1)
    costs = xp.take_along_axis(shortlist.costs, xp.maximum(places, 0), axis=-1)
    return Cases(ends, xp.where(places >= 0, costs, np.inf))


def _greedy_places(ends: AnyArray, costs: AnyArray, reach: AnyArray, *, count: int) -> AnyArray:
    """Places in the shortlist, and then -1."""
    xp = namespace(costs)
    reach = reach[..., None].astype(ends.dtype)

    def take_next(state: tuple) -> tuple:
        taken, left, places = state
        best = left.argmin(axis=-1, keepdims=True)
        place = xp.where(xp.isfinite(xp.take_along_axis(left, best, axis=-1)), best, -1)
        is_near = xp.abs(ends - xp.take_along_axis(ends, best, axis=-1)) < reach
        return taken + 1, xp.where(is_near, np.inf, left), xp.where(xp.arange(count) == taken, place, places)

    start = (0, costs, xp.full((*costs.shape[:2], count), -1, xp.int64))
    return repeat_while(lambda state: state[0] < count, take_next, start, xp)[2]
