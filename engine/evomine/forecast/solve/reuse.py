"""Turns what followed the cases into a few forecasts, each of which carries over another part of the present."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.forecast.settings import Tuning
from evomine_kernels.arrays import AnyArray, in_order, namespace, take
from evomine_kernels.frames import running_sums

# The first four are the middle of what followed the cases, once each case is moved as it says.
PARTS = (
    "cases from the last value",
    "cases from the last value, on the present trend",
    "cases from the episode's level",
    "cases as they were",
    "the last value",
    "the latest mean",
    "last season's value",
)
FROM_LAST, ON_TREND, FROM_LEVEL, UNMOVED = range(4)


class Timeline(NamedTuple):
    values: Float64[AnyArray, "series samples"]
    before: Int[AnyArray, "series samples"]
    length: Int[AnyArray, "series 1"]
    season: Int[AnyArray, "series 1"]


def reused_cases(costs: Float64[AnyArray, "*origins cases"], is_count_given: bool) -> Bool[AnyArray, "*origins cases"]:
    """Unless their number is given, those far worse than the nearest few are left out, as off the season they are."""
    xp = namespace(costs)
    is_found = xp.isfinite(costs)
    if is_count_given:
        return is_found
    few = xp.where(is_found, costs, 0)[..., : Tuning.few_cases].max(axis=-1, keepdims=True)
    return costs <= xp.minimum(few + Tuning.worse, xp.minimum(few, costs[..., :1]) + Tuning.worst)


def forecasts_of_parts(
    timeline: Timeline,
    origins: Int[AnyArray, "series origins"],
    ends: Int[AnyArray, "series origins cases"],
    reused: Bool[AnyArray, "series origins cases"],
    horizon: int,
) -> tuple[Float64[AnyArray, "series origins steps parts"], Float64[AnyArray, "series origins steps"]]:
    """The forecast of each of `PARTS`, and the cases' mean distance from their middle."""
    values, before, length, season = timeline
    xp = namespace(values)
    steps = np.arange(1, horizon + 1)
    sums = running_sums(values[:, None])[:, 0]
    length = length[..., None]
    season = season[..., None]
    now = origins[..., None]
    known = _at(before, now)
    count = reused.sum(axis=-1, keepdims=True)

    def mean_up_to(last: AnyArray, samples: AnyArray) -> AnyArray:
        return (_at(sums, last + 1) - _at(sums, last + 1 - samples)) / samples

    def slope_up_to(last: AnyArray) -> AnyArray:
        """From one episode's mean to the next, in which a season cancels."""
        return (mean_up_to(last, length) - mean_up_to(last - length, length)) / length

    last = _at(values, now)
    has_season = known >= season
    last_season = xp.where(has_season, _at(values, now + 1 - season + (steps - 1) % season), last)
    latest_mean = mean_up_to(now, xp.minimum(xp.maximum(length // 4, 2), known))
    span = xp.minimum(length, known)

    followed = _at(values, ends[:, :, None] + steps[:, None])
    rise, rise_scatter = _middle_and_scatter(followed - _at(values, ends)[:, :, None], reused)
    swing, swing_scatter = _middle_and_scatter(followed - mean_up_to(ends, span)[:, :, None], reused)
    unmoved = _middle(followed, reused)
    has_slope = reused & (_at(before, ends) >= 2 * length) & (known >= 2 * length)
    their_slope = _middle(slope_up_to(ends)[:, :, None], has_slope)
    steeper = xp.where(has_slope.any(axis=-1, keepdims=True), slope_up_to(now) - their_slope, 0)

    # An early origin may have no case. It still shows how far a plain forecast errs.
    parts = [
        last + rise,
        last + rise + steeper * steps,
        xp.where(count > 0, mean_up_to(now, span) + swing, last_season),
        xp.where(count > 0, unmoved, last_season),
        last,
        latest_mean,
        last_season,
    ]
    return xp.stack(xp.broadcast_arrays(*parts), axis=-1), xp.minimum(rise_scatter, swing_scatter)


def _at(samples: AnyArray, places: AnyArray) -> AnyArray:
    """Each series' samples at places of any shape. Beyond its ends they are the first and the last."""
    xp = namespace(samples)
    return take(samples, xp.maximum(places, 0).reshape(len(places), -1)).reshape(places.shape)


def _middle(values: Float64[AnyArray, "series origins steps cases"], kept: AnyArray) -> AnyArray:
    """The trimmed mean of the kept cases, or 0 if there are none. Of a few cases it is steadier than the median."""
    xp = namespace(values)
    count = kept.sum(axis=-1)[:, :, None, None]
    ranks = np.arange(values.shape[-1] + 1)
    inside = xp.clip(ranks, Tuning.trimmed * count, (1 - Tuning.trimmed) * count)
    shares = xp.diff(inside, axis=-1) / ((1 - 2 * Tuning.trimmed) * xp.maximum(count, 1))
    return xp.vecdot(xp.where(ranks[:-1] < count, in_order(values, kept[:, :, None]), 0), shares)


def _middle_and_scatter(values: AnyArray, kept: AnyArray) -> tuple[AnyArray, AnyArray]:
    xp = namespace(values)
    middle = _middle(values, kept)
    shares = kept / xp.maximum(kept.sum(axis=-1, keepdims=True) - 1, 1)
    return middle, xp.vecdot(xp.abs(values - middle[..., None]), shares[:, :, None])
