"""What is chosen for each series from its history alone: its seasons, the length of an episode, and its scale."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Float64, Int

from evomine.base.blocks import Engine, Members
from evomine.base.buckets import bucket
from evomine.base.errors import InputError
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.scaling import Standardised, on_log_scale
from evomine.forecast.prepare.histories import Histories
from evomine.forecast.prepare.sampling import Sampling
from evomine.forecast.settings import CALENDAR_SECONDS, Matching, Tuning
from evomine.statistics.periods import LEAST_REPEATS, find_periods, loose_period
from evomine_kernels.arrays import AnyArray, in_order, masked_mean, quantiles, take

# A series may keep to several cycles: those of the calendar, and one of its own.
DAY, WEEK, YEAR, OWN = range(4)
NO_SEASON = -1
_MOST_SLOTS_A_SAMPLE = 4  # Periods are sought in the latest stretch of so many, however long the gaps before it.


class Choices(NamedTuple):
    season: Int[np.ndarray, " series"]  # the cycle that it is named by, or NO_SEASON
    periods: Float64[np.ndarray, "series 4"]  # of each cycle, in samples
    tolerances: Float64[np.ndarray, "series 4"]  # in turns; infinite for a cycle that does not count
    length: Int[np.ndarray, " series"]  # of an episode
    log_offsets: Float64[np.ndarray, " series"]  # NaN on a plain scale
    is_skewed: Bool[np.ndarray, " series"]

    @property
    def season_samples(self) -> Int[np.ndarray, " series"]:
        """With no season it is 1, so that last season's value is the last value."""
        periods = self.periods[np.arange(len(self.season)), self.season]
        return np.where(self.season == NO_SEASON, 1, periods.round().clip(1, 2**31 - 1)).astype(int)

    def season_of(self, series: int) -> str | float | None:
        """As a user would give it."""
        names: list[Any] = [*CALENDAR_SECONDS, float(self.periods[series, OWN]), None]
        return names[self.season[series]]


class Grid(NamedTuple):
    """Series at even steps, padded."""

    values: Float[AnyArray, "series 1 slots"]
    size: Int[AnyArray, "series 1"]
    known: Bool[AnyArray, "series slots"]


class Studied(NamedTuple):
    """Histories of like length, with all that is known of them before any horizon is."""

    histories: Histories
    matching: Matching
    sampling: Sampling
    choices: Choices


def study(histories: Histories, matching: Matching, engine: Engine, height: int) -> Studied:
    """Of at most `height` histories."""
    sampling = Sampling.of(histories.series)
    return Studied(histories, matching, sampling, _choose(histories.series, sampling, matching, engine, height))


def _choose(series: ManySeries, sampling: Sampling, matching: Matching, engine: Engine, height: int) -> Choices:
    if matching.season in CALENDAR_SECONDS and not isinstance(series.times, pd.DatetimeIndex):
        raise InputError(
            f"season={matching.season!r} needs timestamps; without them, give the season's length in samples"
        )
    series = series.transformed(matching.transform)
    size = series.sizes[:, None]
    values = series.padded(series.values, np.arange(len(series)), size.max())
    standardised = Standardised.of(on_log_scale(values, series.log_offsets[:, None]), size).values
    samples = standardised[np.arange(size.max()) < size].clip(-Tuning.wild, Tuning.wild)
    steady, loose = engine.solve(solve_periods, _on_grid(series, sampling, samples, engine.compiled), None, height)

    season, periods, tolerances, is_sharp = _seasons(series, sampling, matching.season, steady.astype(float))
    # A season that the user gives may hold a shorter cycle, which is the better episode.
    _, shown, _, is_shown = _seasons(series, sampling, "auto", steady.astype(float))
    cycles = np.hstack([np.where(is_sharp, periods, np.inf), np.where(is_shown, shown, np.inf)])
    # Repeats that are months apart in a series of days belong to its year, which is a season and no episode.
    year = shown[:, YEAR]
    is_of_the_year = (year > Tuning.longest_sharp_year) & (loose[:, 0] * Tuning.highest_harmonic > year)
    length = _lengths(cycles.min(axis=1), np.where(is_of_the_year, 0, loose[:, 0]), sampling.longest_run)
    if matching.length is not None:
        length = np.full(len(series), min(matching.length, 2**31 - 1))
    is_logged = ~np.isnan(series.log_offsets)
    choices = Choices(
        season, periods, tolerances, length, series.log_offsets, is_logged & (matching.transform == "auto")
    )
    if matching.transform != "auto":
        return choices
    lag = np.where(is_sharp.any(axis=1) & (2 * choices.season_samples <= series.sizes), choices.season_samples, 1)
    grows = ~is_logged & (series.lowest > 0) & _changes_in_proportion(values, size, lag[:, None])
    return choices._replace(log_offsets=np.where(grows, 0.0, series.log_offsets))


def solve_periods(grid: Grid, _: None) -> tuple[Float[AnyArray, "series 2"], Float[AnyArray, "series 1"]]:
    """The periods that keep their phase, and the usual spacing of repeats that may not."""
    return find_periods(*grid).steady, loose_period(*grid)


def _on_grid(series: ManySeries, sampling: Sampling, samples: np.ndarray, fixed_shape: bool) -> Grid:
    lasts = sampling.slots[series.starts + series.sizes - 1]
    size = np.minimum(lasts + 1, _MOST_SLOTS_A_SAMPLE * series.sizes)
    slots = sampling.slots - (lasts + 1 - size).repeat(series.sizes)
    owners: Members = np.arange(len(series)).repeat(series.sizes)
    kept = slots >= 0
    width = bucket(int(size.max()), smallest=256) if fixed_shape else int(size.max())
    values = np.zeros((len(series), width), np.float32)
    known = np.zeros(values.shape, bool)
    values[owners[kept], slots[kept]] = samples[kept]
    known[owners[kept], slots[kept]] = True
    return Grid(values[:, None], size[:, None], known)


def _seasons(
    series: ManySeries, sampling: Sampling, asked: str | float | None, steady: Float64[np.ndarray, "series 2"]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Bool[np.ndarray, "series 4"]]:
    """Each series' season; and each cycle's period, its tolerance, and whether cases keep sharply to it."""
    periods = np.ones((len(series), 4))
    if isinstance(series.times, pd.DatetimeIndex):
        periods[:, :OWN] = np.column_stack([sampling.samples_in(seconds) for seconds in CALENDAR_SECONDS.values()])
    slots = sampling.slots[series.starts + series.sizes - 1, None] + 1
    whole = periods.round()
    repeats = (whole >= 2) & (slots >= 2 * whole)
    may_be_sharp = np.ones_like(repeats)
    may_be_sharp[:, YEAR] = periods[:, YEAR] <= Tuning.longest_sharp_year

    # Each period that was found belongs to the shortest calendar cycle of which it is a low harmonic.
    times = periods[:, None, :] / np.where(steady > 0, steady, np.inf)[:, :, None]
    harmonic = times.round().clip(1, np.where(may_be_sharp, Tuning.highest_harmonic, 1)[:, None])
    belongs = repeats[:, None] & (np.abs(times / harmonic - 1) < Tuning.same_period)
    is_shown = (belongs & (belongs.cumsum(axis=2) == 1)).any(axis=1)
    # With too few repeats for any test, the calendar is the best guess.
    is_shown |= repeats & (repeats.cumsum(axis=1) == 1) & (slots < LEAST_REPEATS * whole)
    is_sharp = is_shown & may_be_sharp
    is_loose = repeats.copy()
    cycles = np.arange(4)

    if asked == "auto":
        others = np.where((steady > 0) & ~belongs.any(axis=2), steady, np.inf).min(axis=1)
        is_sharp[:, OWN] = np.isfinite(others) & ~is_sharp.any(axis=1)
        periods[:, OWN] = np.where(is_sharp[:, OWN], others, 1)
        season = np.where(is_sharp, cycles, NO_SEASON).max(axis=1)
        season = np.where((season == NO_SEASON) & repeats[:, YEAR], YEAR, season)
    elif isinstance(asked, str):
        season = np.full(len(series), list(CALENDAR_SECONDS).index(asked))
        is_loose = cycles == season[:, None]
        is_sharp = (is_sharp & (cycles < season[:, None])) | (is_loose & may_be_sharp & (whole >= 2))
    else:
        season = np.full(len(series), NO_SEASON if asked is None else OWN)
        periods[:, OWN] = asked or 1
        is_loose = is_sharp = cycles == season[:, None]
    loose = np.where(is_loose, (*Tuning.loose_tolerance, np.inf), np.inf)
    return season, periods, np.where(is_sharp, Tuning.sharp_tolerance, loose), is_sharp


def _lengths(sharp: np.ndarray, loose: np.ndarray, run: np.ndarray) -> Int[np.ndarray, " series"]:
    """The shortest sharp cycle, or else the usual spacing of repeats, as far as the longest run has room."""
    unseasoned = np.minimum(np.where(loose > 0, loose, Tuning.length), run // 4)
    return np.maximum(np.where(np.isfinite(sharp), np.minimum(sharp, run // 2), unseasoned).round(), 2).astype(int)


def _changes_in_proportion(values: np.ndarray, size: np.ndarray, lag: np.ndarray) -> Bool[np.ndarray, " series"]:
    """Box and Cox's choice between a log and a plain scale, for Laplace changes over `lag` samples."""
    position = np.arange(values.shape[1])
    has_change = position < size - lag

    def scatter(analysed: np.ndarray) -> np.ndarray:
        changes = take(analysed, position + lag) - analysed
        drift = quantiles(in_order(changes, has_change), np.maximum(size - lag, 0), [0.5])
        return masked_mean(np.abs(changes - drift), has_change)

    # Of the largest, so that no sum overflows.
    shares = np.maximum(values / np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300), 1e-300)
    logs = np.log(shares)
    geometric_mean = np.exp(masked_mean(logs, position < size))
    return (scatter(logs) * geometric_mean < scatter(shares) - 1e-12)[:, 0]
