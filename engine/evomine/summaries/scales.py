"""A series' trends at several time scales. A coarser scale segments the series' means over bins of time."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from jaxtyping import Float64

from evomine.summaries.profiles import Profile
from evomine.summaries.timeline import CYCLE_SECONDS, HOUR, YEAR, Timeline, changes, owner
from evomine.trends.attributes import PerTrend, Starts, fitted_lines, variability_of
from evomine.trends.moments import Moments
from evomine.trends.table import METHODS, trend_starts
from evomine.trends.tolerance import noise_level, window_tolerance

SCALE_OF_CYCLE = {"day": "daily", "year": "yearly"}
# Under a third of the cycle, and no divisor of it, so that the windows fall on every part of the cycle.
_TREND_SECONDS = {"day": 7 * HOUR, "year": 3.5 * YEAR / 12}
_BIN_SECONDS = {"day": HOUR, "year": YEAR / 24}
_OVERALL_BINS = 24
_LEAST_WINDOW = 5
_LEAST_FOR_RESIDUALS = 5


class Scale(NamedTuple):
    name: str
    starts: Starts
    durations: PerTrend
    attributes: dict[str, PerTrend]  # of what is analysed, which may be a logarithm
    lines: Moments  # of the standardised series against the clock
    noise: float  # of a trend's change, in the series' spreads
    means: Float64[np.ndarray, " bins"]  # what was segmented


def scales_of(
    timeline: Timeline, profile: Profile, max_error: float | None, real_cycles: Collection[str]
) -> dict[str, Scale]:
    series = timeline.series
    starts = trend_starts(series, max_error, profile.method)
    lines = Moments.of(series.clock, series.standardised, starts)
    found = [_described("fine", timeline, starts, lines, series.standardised, profile)]
    if profile.context:
        for cycle, name in SCALE_OF_CYCLE.items():
            if cycle in timeline.cycles:
                bins, trend, reach = timeline.cycles[cycle], _TREND_SECONDS[cycle], _BIN_SECONDS[cycle]
                found.append(_coarse(name, timeline, bins, len(series.clock), trend, reach, profile))
        found += _overall(timeline, profile, real_cycles)
    return {scale.name: scale for scale in found}


def _overall(timeline: Timeline, profile: Profile, real_cycles: Collection[str]) -> list[Scale]:
    """The drift that is left when whole cycles are averaged out."""
    clock, step = timeline.series.clock, timeline.series.step
    span, cycle = clock[-1] + step, max([step, *(CYCLE_SECONDS[name] for name in real_cycles)])
    width = cycle * max(span // (_OVERALL_BINS * cycle), 1)
    numbers = (clock + step / 2) // width
    whole = int(np.searchsorted(numbers, (span + step / 2) // width))  # a part of a cycle would bend the last trend
    bins = changes(numbers[:whole])
    return [_coarse("overall", timeline, bins, whole, span / 2, width, profile)] if len(bins) >= 8 else []


def _coarse(
    name: str, timeline: Timeline, bins: np.ndarray, end: int, trend_length: float, reach: float, profile: Profile
) -> Scale:
    """Trends of about `trend_length`. A gap ends one if it is longer than `reach`, and so shows in the means."""
    series = timeline.series
    gaps = series.run_edges[1:-1]
    gaps = gaps[(series.clock[gaps] - series.clock[gaps - 1] > reach) & (gaps < end)]
    bins = np.union1d(bins, gaps)
    sizes = np.diff(bins, append=end)
    clock, means = (np.add.reduceat(axis[:end], bins) / sizes for axis in (series.clock, series.standardised))
    step = float(np.median(np.diff(clock))) if len(bins) > 1 else series.step
    tolerance = window_tolerance(clock / step, means, max(round(trend_length / step), _LEAST_WINDOW))
    run_edges = np.concatenate([[0], np.searchsorted(bins, gaps), [len(bins)]])
    first_bins = METHODS[profile.method](clock / step, means, run_edges, tolerance)
    first_bins = _with_steps(clock, means, first_bins, run_edges, tolerance)
    lines, starts = Moments.of(clock, means, first_bins), bins[first_bins]
    if (lone := lines.size == 1).any():  # one mean has no slope, but its samples may
        of_samples = Moments.of(series.clock, series.standardised, starts)
        lines = Moments(*(np.where(lone, *columns) for columns in zip(of_samples, lines, strict=True)))
    return _described(name, timeline, starts, lines, means, profile)


def _with_steps(
    clock: np.ndarray, means: np.ndarray, starts: Starts, run_edges: np.ndarray, tolerance: float
) -> Starts:
    """A brief rise or fall can hide in the jump between two lines. Make a trend of the two bins around such a jump."""
    fitted, sizes, inner = fitted_lines(clock, means, starts), np.diff(starts, append=len(means)), starts[1:]
    jumps = np.minimum(*(np.diff(values)[inner - 1] ** 2 for values in (fitted, means)))
    steps = (jumps > tolerance / 2) & (np.minimum(sizes[:-1], sizes[1:]) >= 4) & ~np.isin(inner, run_edges)
    return np.sort(np.concatenate([starts[:1], inner[~steps], inner[steps] - 1, inner[steps] + 1]))


def _described(
    name: str, timeline: Timeline, starts: Starts, lines: Moments, means: np.ndarray, profile: Profile
) -> Scale:
    series, durations, attributes = timeline.series, timeline.total(starts), {}
    if "slope" in profile.attributes:
        attributes["slope"] = lines.slope * series.spread
    if name == "fine":
        attributes["duration"] = durations
    if profile.quantile_labels:
        attributes["variability"] = variability_of(series.values, starts, profile.variability)
    elif name != "overall":
        residuals = series.standardised - fitted_lines(series.clock, series.standardised, starts)
        power = 2 if profile.variability == "variance" else 1
        scatter = variability_of(residuals, starts, profile.variability)
        scatter = np.where(scatter > 1e-9**power, scatter, 0) * series.spread**power
        # A line passes through a few samples whatever their noise.
        enough = np.diff(starts, append=len(residuals)) >= _LEAST_FOR_RESIDUALS
        attributes["variability"] = np.where(enough, scatter, np.nan)
    return Scale(name, starts, durations, attributes, lines, noise_level(means), means)


def drawn_lines(timeline: Timeline, scale: Scale) -> Float64[np.ndarray, " samples"]:
    """Each sample's place on its trend's line, in the user's units."""
    series = timeline.series
    lines = scale.lines.take(owner(scale.starts, np.arange(len(series.clock))))
    standardised = lines.value + lines.slope * (series.clock - lines.time)
    return series.in_user_units(np.median(series.analysed) + series.spread * standardised)
