"""The DTW expert: seeks segments inside other segments, and votes for the two ends of each close match.

A matrix product finds where each template fits each segment best without warping. Only a segment's closest few
templates are then warped onto it.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.patterns.paper.segments import ROUNDING, Edges, Moments, deviations, least_in_each
from evomine_kernels.arrays import (
    AnyArray,
    count_up_to,
    flagged,
    largest,
    matmul,
    namespace,
    repeat_while,
    take,
    take_rows,
)
from evomine_kernels.dtw.banded import banded_dtw
from evomine_kernels.frames import resampled

TEMPLATES = 256  # at most, in each iteration
AMPLITUDE = 8**0.5  # a sine wave's height in standard deviations, of which the similarity is a share

_TEMPLATES_A_STEP = 32  # which bounds the memory of the screen
_SCREEN_POINTS = 32  # that span the longest template
_CLOSEST = 8  # templates that are warped onto each segment, so that DTW's work grows only as the series does
_POINTS = 16  # of a template and its match, once resampled
_RADIUS = 3  # points. Together they match a full subsequence DTW's F1 in `scripts/pattern_accuracy.py`.
_END_SHIFT = 1 / 8  # of a template's length: how far each end of a match may move from the rigid fit
_END_SHIFTS = np.array(list(product((0, -1, 1), repeat=2))).T

# A fit is one integer, so that a minimum also tells where it lies: its cost, then its cell within the segment.
_COST_STEPS = 256  # to the template's variance
_NO_FIT = 8 * _COST_STEPS - 1  # Unrelated shapes cost about 2.
_CELL_BITS = 20


class Templates(NamedTuple):
    segment: Int[AnyArray, "series templates"]
    start: Int[AnyArray, "series templates"]
    length: Int[AnyArray, "series templates"]  # 0 for none
    variance: Float[AnyArray, "series templates"]


def drawn_templates(
    moments: Moments, edges: Edges, usable: Bool[AnyArray, "series segments"], seed: Int[AnyArray, "series 1"]
) -> Templates:
    """Up to `TEMPLATES` of the usable segments, at random.

    Args:
        moments: Of the series without its level.
        edges: The cuts so far.
        usable: Which segments may be drawn.
        seed: Of each series' draw.
    """
    xp = namespace(edges)
    lots = _mixed(_mixed(seed.astype(xp.uint32)) + xp.arange(usable.shape[1], dtype=xp.uint32))
    chosen = largest(xp.where(usable, lots + 1.0, 0), TEMPLATES)
    length = take(xp.where(usable, xp.diff(edges, axis=1), 0), chosen)
    variance = xp.maximum(take(deviations(moments, edges), chosen), ROUNDING) ** 2
    return Templates(chosen, take(edges, chosen), length, variance)


def dtw_votes(
    moments: Moments, edges: Edges, templates: Templates, span: Float[AnyArray, "series 1"], threshold: float
) -> Int[AnyArray, "series cells+1"]:
    """The votes of the templates that match inside other segments, which must be at least as long.

    Args:
        moments: Of the series without its level.
        edges: The cuts so far.
        templates: The segments to seek.
        span: How many cells of a template the screen sees.
        threshold: The least similarity of a match.
    """
    xp = namespace(edges)
    height = len(edges)
    positions = moments.sums.shape[-1]
    fits = _closest_fits(moments, edges, templates, span).reshape(height, -1)
    # The place after the last stands for no pair.
    pairs = flagged(fits >> _CELL_BITS < _NO_FIT * TEMPLATES, fits.shape[1] + 1, fits.shape[1])
    segment = pairs // _CLOSEST
    fit = take(fits, pairs)
    template = (fit >> _CELL_BITS) % TEMPLATES
    length = xp.maximum(take(templates.length, template), 1)

    first = take(edges, segment)[..., None]
    last = take(edges, segment + 1)[..., None]
    rigid = first + (fit % 2**_CELL_BITS)[..., None]
    shift = xp.round(length * _END_SHIFT).astype(edges.dtype)[..., None]
    starts = xp.maximum(rigid + shift * _END_SHIFTS[0], first)
    stops = xp.minimum(rigid + length[..., None] + shift * _END_SHIFTS[1], last)

    shapes = resampled(moments.sums, templates.start, xp.maximum(templates.length, 1), _POINTS).astype(xp.float32)
    sought = take_rows(shapes, xp.minimum(template, shapes.shape[1] - 1))
    found = resampled(moments.sums, starts, xp.maximum(stops - starts, 1), _POINTS).astype(xp.float32)
    costs = banded_dtw(sought.reshape(-1, 1, *sought.shape[2:]), found.reshape(-1, *found.shape[2:]), _RADIUS)
    costs = costs.reshape(starts.shape)

    allowed = _POINTS * take(templates.variance, template) * ((1 - threshold) * AMPLITUDE) ** 2
    is_close = (pairs < fits.shape[1]) & (costs.min(axis=-1) <= allowed)
    best = costs.argmin(axis=-1, keepdims=True)
    ends = [xp.where(is_close, xp.take_along_axis(end, best, axis=-1)[..., 0], positions) for end in (starts, stops)]
    return xp.diff(count_up_to(xp.concatenate(ends, axis=1), positions), axis=1, prepend=0).astype(xp.int32)


def _closest_fits(
    moments: Moments, edges: Edges, templates: Templates, span: Float[AnyArray, "series 1"]
) -> Int[AnyArray, "series segments closest"]:
    """Each segment's best rigid fits, by different templates. Their digits are the cost, the template and the cell."""
    xp = namespace(edges)
    height = len(edges)
    cell = xp.arange(moments.sums.shape[-1] - 1, dtype=xp.int32)[None]
    segment = count_up_to(edges, cell.shape[1]) - 1
    offset = (cell - take(edges, segment)).astype(xp.int32)
    room = xp.where(offset < 2**_CELL_BITS, take(edges, segment + 1) - cell, 0).astype(xp.int32)

    # Whole cells to a point, so that every window is read from one pooled series.
    pool = xp.ceil(span / _SCREEN_POINTS).astype(xp.int32)
    pooled = ((take(moments.sums, cell + pool) - moments.sums[..., :-1]) / pool[..., None]).astype(xp.float32)
    windows = xp.stack([take(pooled, cell + point * pool) for point in range(_SCREEN_POINTS)], axis=2)
    # |w - t|² over a template's own points is one product of (w, w², 1) with (-2t, 1, |t|²).
    parts = [windows.reshape(height, -1, cell.shape[1]), (windows**2).sum(axis=1), xp.ones_like(pooled[:, :1])]
    terms = xp.concatenate(parts, axis=1)

    def with_more_templates(state: tuple[AnyArray, AnyArray]) -> tuple[AnyArray, AnyArray]:
        done, closest = state
        numbers = done + xp.arange(min(_TEMPLATES_A_STEP, templates.length.shape[1]))[None]
        some = Templates(*(take(field, numbers) for field in templates))
        is_real = (some.length > 0) & (numbers < templates.length.shape[1])
        costs = xp.clip(matmul(_weights(pooled, some, pool), terms), 0, _NO_FIT).astype(xp.int32)
        costs = xp.where(room[:, None] >= some.length[..., None], costs, _NO_FIT)
        least = least_in_each((costs << _CELL_BITS) | offset[:, None], edges).astype(xp.int64)
        is_other = is_real[..., None] & (some.segment[..., None] != xp.arange(least.shape[-1]))
        cost = xp.where(is_other, least >> _CELL_BITS, _NO_FIT)
        fits = ((cost * TEMPLATES + numbers[..., None]) << _CELL_BITS) | (least % 2**_CELL_BITS)
        return done + _TEMPLATES_A_STEP, xp.sort(xp.concatenate([closest, fits.mT], axis=-1))[..., :_CLOSEST]

    most = (templates.length > 0).sum(axis=1).max()
    none = xp.full((height, edges.shape[1] - 1, _CLOSEST), _NO_FIT * TEMPLATES << _CELL_BITS, xp.int64)
    return repeat_while(lambda state: state[0] < most, with_more_templates, (0, none), xp)[1]


def _weights(pooled: AnyArray, templates: Templates, pool: AnyArray) -> Float[AnyArray, "series templates terms"]:
    """What multiplies a window's terms to give its mean squared error, in steps of each template's variance."""
    xp = namespace(pooled)
    height, count = templates.start.shape
    offsets = pool[..., None] * xp.arange(_SCREEN_POINTS)
    inside = offsets + pool[..., None] <= templates.length[..., None]
    points = take(pooled, (templates.start[..., None] + offsets).reshape(height, -1))
    points = xp.moveaxis(points.reshape(height, -1, count, _SCREEN_POINTS), 1, 2)
    points = xp.where(inside[:, :, None], points, 0).reshape(height, count, -1)
    weights = xp.concatenate([-2 * points, inside, (points**2).sum(axis=-1, keepdims=True)], axis=-1)
    scale = _COST_STEPS / (templates.variance * xp.maximum(inside.sum(axis=-1), 1))
    return (weights * scale[..., None]).astype(xp.float32)


def _mixed(numbers: AnyArray) -> AnyArray:
    """MurmurHash3's finaliser, which gives NumPy and JAX the same random draws."""
    numbers = (numbers ^ (numbers >> 16)) * np.uint32(0x85EBCA6B)
    numbers = (numbers ^ (numbers >> 13)) * np.uint32(0xC2B2AE35)
    return numbers ^ (numbers >> 16)
