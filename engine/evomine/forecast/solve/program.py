"""The whole of a block's forecasts, as one program."""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.forecast.prepare.blocks import Block
from evomine.forecast.settings import Layout, Request, Tuning
from evomine.forecast.solve.calibration import Record, blend_weights, past_origins, range_about, relative_widths
from evomine.forecast.solve.retrieval import Cases, cost_of_age, episodes_of, nearest_by_dtw, nearest_by_footprint
from evomine.forecast.solve.reuse import PARTS, Timeline, forecasts_of_parts, reused_cases
from evomine_kernels.arrays import AnyArray, in_tiles, matmul, namespace, shifted, take
from evomine_kernels.frames import running_sums


class Retrieved(NamedTuple):
    """The cases of each series' present."""

    ends: Int[AnyArray, "series cases"]  # each episode's last sample
    costs: Float64[AnyArray, "series cases"]  # without that of their age; infinite where there is no case
    compared: Int[AnyArray, "series 1"]  # by DTW


class Solution(NamedTuple):
    retrieved: Retrieved
    forecasts: Float64[AnyArray, "series 3 steps"]  # standardised: the value, and the range's low and high
    weights: Float64[AnyArray, "series parts steps"]


def retrieve(block: Block, layout: Layout) -> Retrieved:
    """The nearest cases, however old."""
    cases, compared = nearest_by_dtw(block, episodes_of(block, layout.level), layout, 0.0)
    ends = cases.ends[:, 0]
    return Retrieved(ends, cases.costs[:, 0] - cost_of_age(block, ends, 0.0), compared)


def solve(block: Block, layout: Layout) -> Solution:
    """Forecasts from the present, and from past origins to blend and calibrate it by."""
    xp = namespace(block.values)
    request = layout.request
    episodes = episodes_of(block, layout.level)
    earlier, exists = past_origins(block.size)
    present_cases, compared = nearest_by_dtw(block, episodes, layout, Tuning.age_cost)
    past_cases = nearest_by_footprint(block, episodes, earlier, layout)
    cases = Cases(*(xp.concatenate(pair, axis=1) for pair in zip(present_cases, past_cases, strict=True)))
    origins = xp.concatenate([block.present, earlier], axis=1)
    reused = reused_cases(cases.costs, request.k is not None)

    solved = in_tiles(
        partial(_calibrated, request=request),
        origins.shape[1] * request.horizon * max(layout.cases, len(PARTS)),
        block.values[:, 0],
        block.before,
        block.length,
        block.season,
        origins,
        xp.concatenate([xp.ones_like(exists[:, :1]), exists], axis=1),
        take(block.after, origins),
        cases.ends,
        reused,
    )
    ends = cases.ends[:, 0]
    costs = xp.where(reused[:, 0], cases.costs[:, 0] - cost_of_age(block, ends, Tuning.age_cost), np.inf)
    return Solution(Retrieved(ends, costs, compared), solved[:, :3], solved[:, 3:])


def _calibrated(
    values: Float64[AnyArray, "series samples"],
    before: Int[AnyArray, "series samples"],
    length: Int[AnyArray, "series 1"],
    season: Int[AnyArray, "series 1"],
    origins: Int[AnyArray, "series origins"],
    exists: Bool[AnyArray, "series origins"],
    outcomes: Int[AnyArray, "series origins"],
    ends: Int[AnyArray, "series origins cases"],
    reused: Bool[AnyArray, "series origins cases"],
    *,
    request: Request,
) -> Float64[AnyArray, "series 3+parts steps"]:
    """A `Solution`'s forecasts and weights. The present is the first origin; `outcomes` counts what followed each."""
    xp = namespace(values)
    steps = np.arange(1, request.horizon + 1)[:, None]
    timeline = Timeline(values, before, length, season)
    parts, scatter = forecasts_of_parts(timeline, origins, ends, reused, request.horizon)
    parts = parts.swapaxes(1, 2)
    record = Record.of(origins, exists[:, None] & (steps <= outcomes[:, None]))
    actual = take(values, (origins[:, None] + steps).reshape(len(values), -1)).reshape(record.known.shape)

    weights = blend_weights(parts - actual[..., None], record)
    blend = matmul(parts, weights[..., None])[..., 0]
    widths = relative_widths(scatter.swapaxes(1, 2), reused.sum(axis=-1), _roughness(timeline, origins), exists)
    value = blend[:, None, :, 0]
    bounds = value + range_about(actual - blend, widths, record, request.coverage)
    return xp.concatenate([value, bounds, weights.swapaxes(1, 2)], axis=1)


def _roughness(timeline: Timeline, origins: Int[AnyArray, "series origins"]) -> Float64[AnyArray, "series origins"]:
    """The mean size of the changes from sample to sample that led up to each origin."""
    xp = namespace(origins)
    changes = xp.abs(timeline.values - shifted(timeline.values, 1))
    sums = running_sums(changes[:, None])[:, 0]
    count = xp.minimum(xp.maximum(timeline.length, Tuning.length), take(timeline.before, origins) - 1)
    return (take(sums, origins + 1) - take(sums, origins + 1 - count)) / xp.maximum(count, 1)
