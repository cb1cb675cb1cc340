"""Forecasts from many past origins, beside what happened and two plain forecasts.

Each origin's history is cut out and forecast as a series of its own. So every choice is made again for it, and nothing
later can reach it.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

from evomine.base.blocks import Engine, Members, groups_of
from evomine.data.blocks.many_series import ManySeries
from evomine.display.text import counted
from evomine.forecast.forecasting import choose_for_all, forecast_all
from evomine.forecast.prepare.choices import Choices
from evomine.forecast.prepare.histories import Histories
from evomine.forecast.prepare.sampling import Sampling
from evomine.forecast.settings import Matching, Request
from evomine.forecast.tabulate import Columns, rounded

ORIGINS = 100
MEASURES = ("error", "persistence_error", "seasonal_error", "coverage")

_SAMPLES_AT_ONCE = 2**21  # of histories that are cut out
_GOLDEN = (5**0.5 - 1) / 2
_ROUNDING = 1e-9  # of a value, by which it may miss a range of no width


class Trials(NamedTuple):
    """Forecasts in the order of their series, and then of their origins."""

    owners: Members
    sizes: Int[np.ndarray, " trials"]  # of the history that each knew
    values: Float64[np.ndarray, "trials 3 steps"]  # the value, and the range's low and high
    actual: Float64[np.ndarray, "trials steps"]  # NaN where the sample is missing
    last: Float64[np.ndarray, "trials 1"]
    last_season: Float64[np.ndarray, "trials steps"]
    compared: Int[np.ndarray, " trials"]  # episodes, by DTW
    choices: Choices  # for each whole series, whose season the baseline takes

    @property
    def firsts(self) -> Int[np.ndarray, " series"]:
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def means(self, *, over_steps: bool = False) -> Float64[np.ndarray, "4 series steps"]:
        """Each of `MEASURES`, over the outcomes that are known; NaN if none is."""
        value, low, high = self.values.swapaxes(0, 1)
        margin = _ROUNDING * np.abs(self.actual)
        errors = [np.abs(forecast - self.actual) for forecast in (value, self.last, self.last_season)]
        terms = np.stack([*errors, (low - margin <= self.actual) & (self.actual <= high + margin)])
        known = ~np.isnan(self.actual)
        sums = np.add.reduceat(np.where(known, terms, 0), self.firsts, axis=1)
        counts = np.add.reduceat(known, self.firsts, dtype=int)
        if over_steps:
            sums = sums.sum(axis=-1, keepdims=True)
            counts = counts.sum(axis=-1, keepdims=True)
        return sums / np.where(counts > 0, counts, np.nan)


def run_trials(histories: Histories, matching: Matching, request: Request, origins: int, engine: Engine) -> Trials:
    """Up to `origins` forecasts in the second half of each history."""
    series = histories.series
    sampling = Sampling.of(series)
    owners, sizes = _origins(series, sampling, matching.length or 2, request.horizon, origins)
    choices = choose_for_all(histories, matching, engine)
    values = []
    compared = []
    for part in groups_of(sizes.cumsum() // _SAMPLES_AT_ONCE):
        forecasts = forecast_all(histories.prefixes(owners[part], sizes[part]), matching, request, engine)
        values.append(forecasts.values)
        compared.append(forecasts.retrieved.compared[:, 0])

    # One rising clock for all series, with room between them for a horizon.
    spans = sampling.slots[series.starts + series.sizes - 1] + request.horizon + 1
    clock = sampling.slots + (spans.cumsum() - spans).repeat(series.sizes)
    lasts = (series.starts[owners] + sizes - 1)[:, None]
    steps = np.arange(1, request.horizon + 1)
    targets = clock[lasts] + steps
    samples = clock.searchsorted(targets, "right") - 1
    actual = np.where(clock[samples] == targets, series.values[samples], np.nan)
    season = choices.season_samples[owners, None]
    earlier = clock.searchsorted(targets - season * -(-steps // season), "right") - 1
    last_season = series.values[np.where(earlier < series.starts[owners, None], lasts, earlier)]
    return Trials(
        owners,
        sizes,
        np.concatenate(values),
        actual,
        series.values[lasts],
        last_season,
        np.concatenate(compared),
        choices,
    )


def backtest_columns(trials: Trials) -> tuple[Members, Columns]:
    """Each row's series, and the columns."""
    means = trials.means()
    _, count, horizon = means.shape
    columns: Columns = {"step": np.tile(np.arange(1, horizon + 1), count)}
    columns |= zip(MEASURES, means.reshape(len(MEASURES), -1), strict=True)
    return np.arange(count).repeat(horizon), columns


def backtest_sentences(names: np.ndarray, trials: Trials, coverage: float) -> list[str]:
    *errors, inside = trials.means(over_steps=True)[..., 0]
    start = (
        f"{{0}}: {counted(trials.actual.shape[1], 'step')} ahead from {{1:,}} {{2}}, "
        "the mean error is {3:,.12g}, against {4:,.12g} for the last value"
    )
    end = f". The {coverage:.0%} range held {{6:.0%}} of the outcomes."
    templates = np.array([start + end, start + " and {5:,.12g} for last season's" + end], object)
    chosen = templates[(trials.choices.season_samples > 1).astype(int)]
    counts = np.bincount(trials.owners)
    nouns = np.where(counts == 1, "origin", "origins").tolist()
    shown = rounded(np.stack(errors)).tolist()
    return list(map(str.format, chosen, names, counts.tolist(), nouns, *shown, inside.tolist()))


def _origins(
    series: ManySeries, sampling: Sampling, length: int, horizon: int, count: int
) -> tuple[Members, Int[np.ndarray, " trials"]]:
    """Each trial's series, and the size of its history. It has a case before it, and a whole horizon after it."""
    positions = np.arange(1, len(series.values) + 1) - series.starts.repeat(series.sizes)
    with_a_case = np.where(sampling.before >= length + horizon, positions, positions.max() + 1)
    first = np.maximum(np.minimum.reduceat(with_a_case, series.starts), series.sizes // 2)
    choices = series.sizes - horizon + 1 - first
    series.refuse(
        choices < 1,
        lambda name: (
            f"{name!r} is too short for a backtest, which needs {length + horizon:,} samples with no gap and then "
            f"{horizon:,} more; shorten the horizon"
        ),
    )
    counts = np.minimum(choices, min(count, int(choices.max())))
    owners = np.arange(len(series)).repeat(counts)
    numbers = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    # One in each equal stretch, at an uneven place, or all might fall at one time of the season.
    starts = numbers * choices[owners] // counts[owners]
    ends = (numbers + 1) * choices[owners] // counts[owners]
    return owners, first[owners] + starts + (numbers * _GOLDEN % 1 * (ends - starts)).astype(int)
