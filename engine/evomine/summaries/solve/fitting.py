"""Labels fitted to each series of a block."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64

from evomine.data.blocks.many_series import SeriesBlock
from evomine.data.blocks.scaling import Standardised, off_log_scale
from evomine.summaries.language.spaces import Layout
from evomine.summaries.language.vocabulary import key_of
from evomine.summaries.prepare.blocks import Block
from evomine.summaries.settings import Tuning
from evomine.summaries.solve.scales import Scale
from evomine.trends.moments import PerTrend
from evomine_kernels.arrays import AnyArray, changes, in_order, masked_mean, namespace, quantiles

_QUINTILES = (0.2, 0.4, 0.6, 0.8)
# The corners of a low, a middle and a high label, as places in: -∞, four points, ∞.
_THREE = np.array([[0, 0, 1, 2], [1, 2, 3, 4], [3, 4, 5, 5]])
_DEVIATIONS = np.array([Tuning.deviations])


class Fitted(NamedTuple):
    """The labels of one attribute."""

    corners: Float64[AnyArray, "series labels 4"]
    known: Bool[AnyArray, "series 1"]  # false where the attribute does not tell trends apart


def fit_vocabulary(block: Block, scaled: Standardised, scales: dict[str, Scale], layout: Layout) -> dict[str, Fitted]:
    """Labels for every attribute at every scale, under the vocabulary's keys. Those that were given are kept."""
    profile = layout.settings.profile
    fitted = {"level": _level_labels(block.series, scaled)} if "level" in profile.attributes else {}
    for name, scale in scales.items():
        for attribute, values in scale.attributes.items():
            if attribute == "slope":
                labels = _slope_labels(scale, scaled, block.series)
            else:
                labels = _quintile_labels(values) if profile.quantile_labels else _ratio_labels(values)
            fitted[key_of(attribute, name)] = labels
    for key in fitted.keys() & block.given.keys():
        fitted[key] = Fitted(block.given[key], namespace(scaled.values).ones_like(fitted[key].known))
    return fitted


def _three(points: Float64[AnyArray, "series 4"], known: AnyArray) -> Fitted:
    xp = namespace(points)
    end = xp.full_like(points[:, :1], np.inf)
    return Fitted(xp.concatenate([-end, points, end], axis=1)[:, _THREE], known)


def _quintile_labels(values: PerTrend) -> Fitted:
    xp = namespace(values)
    measured = ~xp.isnan(values)
    ordered = in_order(values, measured)
    marks = quantiles(ordered, measured.sum(axis=1, keepdims=True), (0, *_QUINTILES, 1))
    rounding = 1e-9 * marks[:, -1:]
    # Many ties would put one value fully in two labels, so then each value counts once.
    is_new = xp.isfinite(ordered) & changes(xp.round(ordered / xp.where(rounding > 0, rounding, 1)))
    of_distinct = quantiles(in_order(ordered, is_new), is_new.sum(axis=1, keepdims=True), _QUINTILES)
    apart = (xp.diff(marks[:, 1:-1], axis=1) > rounding).all(axis=1, keepdims=True)
    return _three(xp.where(apart, marks[:, 1:-1], of_distinct), marks[:, -1:] - marks[:, :1] > rounding)


def _ratio_labels(values: PerTrend) -> Fitted:
    xp = namespace(values)
    positive = values > 0
    logs = xp.log(xp.where(positive, values, 1))
    mean = masked_mean(logs, positive)
    spread = xp.maximum(xp.sqrt(masked_mean((logs - mean) ** 2, positive)), Tuning.least_log_spread)
    return _three(xp.exp(mean + spread * _DEVIATIONS), positive.sum(axis=1, keepdims=True) >= 3)


def _level_labels(series: SeriesBlock, scaled: Standardised) -> Fitted:
    xp = namespace(scaled.values)
    low = scaled.bounds[:, :1]
    high = scaled.bounds[:, 1:]
    mean = masked_mean(xp.clip(scaled.values, low, high), series.axis.real)
    # A series that rests near one end of its range must still be able to be low, or high.
    reach = xp.minimum(xp.where(_DEVIATIONS < 0, mean - low, high - mean) * Tuning.reach_at_an_end, 1)
    points = scaled.centre + scaled.spread * (mean + reach * _DEVIATIONS)
    return _three(off_log_scale(points, series.log_offset), low < high)


def _slope_labels(scale: Scale, scaled: Standardised, series: SeriesBlock) -> Fitted:
    """Multiples of the distance travelled in a unit of time, which a mostly flat series does not bring to 0."""
    xp = namespace(scaled.values)
    travelled = xp.minimum(xp.abs(scale.lines.slope) * scale.durations, Tuning.longest_travel)
    # Each trend drifts by about its noise, so less than that is no movement.
    distance = xp.maximum(travelled.sum(axis=1, keepdims=True), 2 * scale.noise * scale.trends.count)
    time = xp.maximum(scale.durations.sum(axis=1, keepdims=True), 1) * series.axis.step
    a, b, c, d, e, f = Tuning.steepness
    rising = np.array([(a, b, c, d), (a, b, np.inf, np.inf), (e, f, np.inf, np.inf)])
    multiples = np.vstack([-rising[::-1, ::-1], (-b, -a, a, b), rising])
    return Fitted((distance * scaled.spread / time)[:, :, None] * multiples, scale.usable & (distance > 0))
