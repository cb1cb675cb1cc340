"""Each series' trends at several time scales. A coarser scale segments the series' means over bins of time."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from evomine.data.blocks.many_series import SeriesBlock
from evomine.statistics.significance import drift_z
from evomine.summaries.language.spaces import SCALE_OF_CYCLE, Layout
from evomine.summaries.prepare.blocks import Block
from evomine.summaries.settings import CYCLE_SECONDS, Tuning
from evomine.trends.attributes import Attributes, power_of, variability_of
from evomine.trends.moments import Fit, Moments, PerSample, PerTrend
from evomine.trends.segmentation import METHODS, Segmented
from evomine.trends.tolerance import LEAST_WINDOW, PerSeries, noise_level, window_tolerance
from evomine_kernels.arrays import AnyArray, changes, in_order, is_needless, namespace, quantiles, shifted, take
from evomine_kernels.pieces import Pieces, SingleItems


class Scale(NamedTuple):
    trends: Pieces  # of samples
    lines: Moments  # of the standardised series against the clock
    durations: PerTrend  # in steps
    # In the units of what is analysed, which may be a logarithm. NaN where there is no trend, or it is too short.
    attributes: dict[str, PerTrend]
    noise: PerSeries  # of a trend's change, in spreads
    drift: PerSeries | None  # as a z, at the scales whose direction a sentence may state outright
    usable: Bool[AnyArray, "series 1"]


class _Coarse(NamedTuple):
    trends: Pieces  # of samples
    fit: Fit  # to the bins' means
    means: PerSample
    noise: PerSeries


def fine_scale(series: SeriesBlock, found: Segmented, layout: Layout, table: Attributes | None) -> Scale:
    """`table` has the variability of the values themselves, which the paper's labels need."""
    axis = series.axis
    values = found.scaled.values
    fit = Fit.of(axis.clock, values, found.trends)
    durations = found.trends.total(axis.durations)
    if table is not None and layout.settings.profile.quantile_labels:
        attributes = {"duration": table.duration, "variability": table.variability}
    else:
        attributes = {"slope": _slope(series, found, fit.lines), "duration": durations * axis.step}
        attributes["variability"] = _scatter(found, fit, layout.words.measure)
    attributes = _of_used(attributes, found.trends)
    return Scale(found.trends, fit.lines, durations, attributes, found.noise, drift_z(values, axis.size), axis.size > 0)


def coarse_scales(block: Block, found: Segmented, layout: Layout, real_cycles: dict[str, AnyArray]) -> dict[str, Scale]:
    scales = {
        name: _cycle_scale(block, cycle, found, layout)
        for cycle, name in SCALE_OF_CYCLE.items()
        if cycle in block.cycles
    }
    return scales if layout.short else scales | {"overall": _overall(block.series, found, layout, real_cycles)}


def _cycle_scale(block: Block, name: str, found: Segmented, layout: Layout) -> Scale:
    series = block.series
    cycle = block.cycles[name]
    length = Tuning.trend_seconds[name] / series.axis.step
    coarse = _segment_means(series, found, cycle.bins, cycle.opens_run, length, layout.settings.method)
    fit = coarse.fit
    lines = fit.lines
    if not isinstance(cycle.bins, SingleItems):
        fit = Fit.of(series.axis.clock, found.scaled.values, coarse.trends)
        # One mean has no slope, but its samples may.
        where = namespace(coarse.means).where
        lines = Moments(*(where(lines.size == 1, *columns) for columns in zip(fit.lines, lines, strict=True)))
    attributes = {"slope": _slope(series, found, lines), "variability": _scatter(found, fit, layout.words.measure)}
    durations = coarse.trends.total(series.axis.durations)
    attributes = _of_used(attributes, coarse.trends)
    return Scale(coarse.trends, lines, durations, attributes, coarse.noise, None, series.axis.size > 0)


def _overall(series: SeriesBlock, found: Segmented, layout: Layout, real_cycles: dict[str, AnyArray]) -> Scale:
    """The drift that is left when whole cycles are averaged out."""
    axis = series.axis
    xp = namespace(axis.clock)
    cycle = xp.ones_like(axis.step)
    for name, is_real in real_cycles.items():
        cycle = xp.maximum(cycle, is_real * CYCLE_SECONDS[name] / axis.step)
    width = cycle * xp.maximum(xp.floor(axis.span / (Tuning.overall_bins * cycle) + 1e-9), 1)
    numbers = xp.floor((axis.clock + 0.5) / width + 1e-9)
    # A part of a cycle would bend the last trend.
    is_whole = axis.real & (numbers < xp.floor((axis.span + 0.5) / width + 1e-9))
    whole = is_whole.sum(axis=1, keepdims=True, dtype=axis.size.dtype)
    # There are at most twice the bins that were aimed for, and each may be a run by itself.
    capacity = min(4 * Tuning.overall_bins + 4, axis.clock.shape[1] + 2)
    bins = Pieces.opened_by(changes(numbers), whole, capacity).widened(capacity)
    step_before = take(axis.clock - shifted(axis.clock, 1, -np.inf), bins.starts)
    opens_run = take(axis.opens_run, bins.starts) & (step_before > width)
    coarse = _segment_means(series, found, bins, opens_run, axis.span / 2, layout.settings.method)
    # The last trend stands for the rest of the series too.
    trends = coarse.trends._replace(edges=xp.where(coarse.trends.edges == whole, axis.size, coarse.trends.edges))
    attributes = _of_used({"slope": _slope(series, found, coarse.fit.lines)}, trends)
    drift = drift_z(coarse.means, bins.count)
    usable = bins.count >= Tuning.least_overall_bins
    return Scale(trends, coarse.fit.lines, trends.total(axis.durations), attributes, coarse.noise, drift, usable)


def _segment_means(
    series: SeriesBlock, found: Segmented, bins: Pieces, opens_run: AnyArray, trend_length: PerSeries, method: str
) -> _Coarse:
    """Trends of about `trend_length` steps."""
    xp = namespace(found.noise)
    size = bins.count
    clock = bins.mean(series.axis.clock)
    means = bins.mean(found.scaled.values)
    step = quantiles(in_order(xp.diff(clock, axis=1), bins.used[:, 1:]), size - 1, [0.5])
    step = xp.where(size > 1, step, 1)
    window = xp.maximum(xp.round(trend_length / step + 1e-6), LEAST_WINDOW).astype(size.dtype)
    noise = found.noise if isinstance(bins, SingleItems) else noise_level(means, in_order(means, bins.used), size)
    tolerance = window_tolerance(clock, means, size, noise, window)
    steps = clock / step
    trends = METHODS[method](steps, means, opens_run, size, tolerance)
    fit = _with_jumps(clock, means, trends, opens_run, tolerance)
    return _Coarse(bins.grouped(fit.pieces), fit, means, noise)


def _with_jumps(clock: PerSample, means: PerSample, trends: Pieces, opens_run: AnyArray, tolerance: PerSeries) -> Fit:
    """A brief rise or fall can hide in the jump between two lines. Make a trend of the two bins around such a jump."""
    xp = namespace(means)
    fit = Fit.of(clock, means, trends)
    fitted = means - fit.residuals
    jump = xp.minimum((fitted - shifted(fitted, 1)) ** 2, (means - shifted(means, 1)) ** 2)
    is_long = trends.repeat(trends.sizes >= Tuning.least_beside_a_jump)
    opens = changes(trends.owner)
    jumps = opens & ~opens_run & is_long & shifted(is_long, 1, False) & (jump > tolerance / 2)
    if is_needless(jumps):
        return fit
    opens = opens & ~jumps | shifted(jumps, 1, False) | shifted(jumps, -1, False)
    return Fit.of(clock, means, Pieces.opened_by(opens, trends.edges[:, -1:], trends.starts.shape[1]))


def _slope(series: SeriesBlock, found: Segmented, lines: Moments) -> PerTrend:
    return lines.slope * found.scaled.spread / series.axis.step


def _scatter(found: Segmented, fit: Fit, measure: str) -> PerTrend:
    """The variability about each trend's line."""
    xp = namespace(fit.values)
    power = power_of(measure)
    scatter = variability_of(fit.residuals, fit, measure)
    scatter = xp.where(scatter > 1e-9**power, scatter, 0) * found.scaled.spread**power
    return xp.where(fit.pieces.sizes >= Tuning.least_for_residuals, scatter, np.nan)


def _of_used(attributes: dict[str, PerTrend], trends: Pieces) -> dict[str, PerTrend]:
    xp = namespace(trends.edges)
    return {name: xp.where(trends.used, values, np.nan) for name, values in attributes.items()}
