"""`em.CaseBase` and `em.backtest`."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.archive import Archive, write_archive
from evomine.base.blocks import Engine, engine_for
from evomine.base.errors import InputError, check_integer, check_seed, notify
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.many_series import ManySeries, Remarks
from evomine.data.blocks.scaling import off_log_scale, on_log_scale
from evomine.data.options import SeriesOptions, as_list
from evomine.data.reading import as_panel
from evomine.data.typed.zones import wall_clock
from evomine.display.escaping import printable
from evomine.display.result import Run
from evomine.forecast import saving
from evomine.forecast.backtesting import ORIGINS, Trials, backtest_columns, backtest_sentences, run_trials
from evomine.forecast.forecasting import Forecasts, core_seconds, forecast_one, retrieve_one
from evomine.forecast.later import History, Later, extended, joined_times, read_later
from evomine.forecast.prepare.blocks import Query, wall_seconds
from evomine.forecast.prepare.choices import Choices, Studied, study
from evomine.forecast.prepare.histories import Histories, read_one
from evomine.forecast.prepare.sampling import Sampling, following_times
from evomine.forecast.result import Backtest, Forecast
from evomine.forecast.settings import Matching, Request, Tuning
from evomine.forecast.solve.retrieval import footprints_of
from evomine.forecast.solve.reuse import FROM_LAST, FROM_LEVEL, ON_TREND, PARTS, UNMOVED
from evomine.forecast.tabulate import case_columns, forecast_columns, forecast_sentences, nearest_first, short_present


class _Present(NamedTuple):
    """Where a forecast starts from."""

    studied: Studied  # as much of the history as may be used
    query: Query | None  # if the present is not the end of that
    recent: LongSeries  # which ends with the present
    calendar: ManySeries  # whose next times are the forecast's


class CaseBase:
    """A series kept as cases: each episode of `length` samples, with what followed it.

    Whatever is left to its default is chosen from the history, and chosen again when that grows.

    Args:
        series: A file, or data in memory.
        length: The samples in an episode. By default a period of the series, or else 12.
        season: Cases keep to the present's place in it: "auto", "year", "week", "day", a number of samples, or None.
        level: Whether a case should end near the present value.
        context: Further columns of the table in which a case should resemble the present, such as rain beside flow.
        seed: Recorded with each result. Nothing in a forecast is random.
        device: "cpu", "gpu", or "auto".
        **options: How to read the series, as for `summarize`.
    """

    FORMAT = saving.FORMAT

    seed: int
    device: str
    widening: float  # of its ranges, which `revise` sets
    _history: History
    _studied: Studied

    def __init__(
        self,
        series: Any,
        *,
        length: int | None = None,
        season: str | float | None = "auto",
        level: bool = True,
        context: Sequence[Hashable] | Hashable | None = None,
        seed: int = 0,
        device: str = "auto",
        **options: Any,
    ) -> None:
        reading = SeriesOptions(**options)
        matching = Matching.checked(length, season, level, reading.transform)
        found, others, names = read_one(as_panel(series, reading), reading, as_list(context))
        histories = Histories.of(found, others, names, reading)
        size = reading.resample
        history = History(
            series=histories.series[0],
            context=histories.context,
            context_names=histories.context_names,
            resample=None if size is None else str(getattr(size, "freqstr", size)),
            last_reading=float(found.values[-1]) if reading.transform == "diff" else None,
        )
        self._restore(saving.Saved(history, matching, check_seed(seed), 1.0), device)

        _, _, sampling, choices = self._studied
        remarks = Remarks.of(histories.series, sampling.gaps, sampling.breaks, "none")
        remarks._replace(skewed=choices.is_skewed).tell(histories.series.names)
        if self.length >= sampling.longest_run[0]:
            raise InputError(
                f"a case is an episode of {self.length:,} samples and what followed, but the longest stretch of "
                f"{history.series.name!r} with no gap has {sampling.longest_run[0]:,}"
            )

    @property
    def length(self) -> int:
        """The samples in an episode."""
        return int(self._studied.choices.length[0])

    @property
    def season(self) -> str | float | None:
        """A name from the calendar, a number of samples, or None."""
        return self._studied.choices.season_of(0)

    @property
    def history(self) -> pd.DataFrame:
        """The series as it is forecast, and then its context."""
        series = self._history.series
        names = [series.name, *self._history.context_names]
        return pd.DataFrame(np.vstack([series.values, self._history.context]).T, series.times.rename("time"), names)

    @property
    def footprint(self) -> Float64[np.ndarray, "samples frames"]:
        """For each sample, the means of a few frames of the episode that ends with it, on the scale of the analysis."""
        values = on_log_scale(self._history.series.values[None], self._studied.choices.log_offsets[:, None])
        return footprints_of(values[:, None], self._studied.sampling.before[None], np.array([[self.length]]))[0, :, 0]

    def __len__(self) -> int:
        return int((self._studied.sampling.before > self.length).sum())

    def __repr__(self) -> str:
        name = printable(self._history.series.name)
        return f"CaseBase of {name}: {len(self):,} cases of {self.length:,} samples, season {self.season}"

    def retrieve(self, query: Any = None, *, k: int = 10, horizon: int = 1, exhaustive: bool = False) -> pd.DataFrame:
        """The past episodes most like the present one.

        Args:
            query: Values whose end is the present. By default that is the end of the history. With times, they are
                given only the history up to their last.
            k: How many episodes.
            horizon: How many samples must be known after each.
            exhaustive: Whether DTW compares every episode, rather than those with the nearest footprints.

        Returns:
            `start`, `end`, any times, and `similarity`, the nearest first.
        """
        request = Request.checked(horizon, check_integer("k", k, 1), exhaustive=exhaustive)
        present = self._present(query)
        with self._engine(request.horizon) as engine:
            retrieved, length = retrieve_one(present.studied, request, engine, present.query)
        return pd.DataFrame(case_columns(present.studied.histories.series, retrieved, np.array([length]))[1])

    def forecast(
        self, horizon: int, query: Any = None, *, k: int | None = None, coverage: float = 0.8, exhaustive: bool = False
    ) -> Forecast:
        """The samples after the present, from what followed the nearest cases.

        Args:
            horizon: How many samples.
            query: As for `retrieve`.
            k: How many cases to reuse. By default up to 16, or 40 of a long history, less those far worse than
                the nearest four.
            coverage: The share of outcomes that the range should hold.
            exhaustive: As for `retrieve`.
        """
        request = Request.checked(horizon, k, coverage, exhaustive)
        present = self._present(query)
        with self._engine(request.horizon) as engine:
            solved = forecast_one(present.studied, request, engine, present.query, self.widening)
        series = present.studied.histories.series
        recent = present.recent
        times = None
        if recent.unit != "rows":
            times = following_times(present.calendar, present.studied.sampling, request.horizon)
        table = pd.DataFrame(forecast_columns(solved.values, times)[1])
        cases = pd.DataFrame(case_columns(series, solved.retrieved, solved.choices.length)[1])
        blend = pd.DataFrame(solved.weights[0].T, pd.Index(table["step"]), PARTS)
        settings = self._settings(request, solved.choices) | {"k": len(cases), "widening": self.widening}
        run = Run(self.seed, engine.device, settings, solved.retrieved.compared.item())
        (sentence,) = forecast_sentences(series.names, recent.values[-1:], solved.values, request.coverage)
        return Forecast(table, cases, _continuations(series.values, solved), blend, run, recent, sentence)

    def backtest(
        self, horizon: int, *, origins: int = ORIGINS, k: int | None = None, coverage: float = 0.8
    ) -> Backtest:
        """Forecasts from the second half of the history, set beside what happened. `em.backtest` has the details."""
        request = Request.checked(horizon, k, coverage)
        origins = check_integer("origins", origins, 1)
        histories = self._history.as_block
        with self._engine(request.horizon, min(origins, len(self._history.series.values))) as engine:
            trials = run_trials(histories, self._studied.matching, request, origins, engine)
        settings = self._settings(request, trials.choices) | {"origins": len(trials.sizes)}
        run = Run(self.seed, engine.device, settings, int(trials.compared.sum()))
        (sentence,) = backtest_sentences(histories.series.names, trials, request.coverage)
        series = self._history.series
        return Backtest(
            pd.DataFrame(backtest_columns(trials)[1]), _trial_table(series, trials), run, series.name, sentence
        )

    def revise(self, forecast: Forecast, actual: Any) -> pd.DataFrame:
        """Sets a forecast beside what happened. Later ranges widen if too much fell outside, or else narrow.

        Args:
            forecast: One of this case base's.
            actual: What happened. Values with no times are the forecast's steps, from the first.

        Returns:
            The forecast's table for the steps that are known, with `actual`, `error` and `inside`.
        """
        later = read_later(actual, self._history, "actual", SeriesOptions(), with_context=False)
        observed = later.series
        if later.is_timed and "time" in forecast.table:
            known = forecast.table["time"].map(pd.Series(observed.values, observed.times))
        else:
            steps = (observed.first_row if later.is_timed else observed.times) + 1
            known = forecast.table["step"].map(pd.Series(observed.values, steps))
        table = forecast.table.assign(actual=known).dropna(subset="actual")
        if table.empty:
            raise InputError("none of the actual values falls on a step of the forecast")
        inside = table["actual"].between(table["low"], table["high"])
        change = np.exp(Tuning.revision * (forecast.run.settings["coverage"] - inside.mean()))
        self.widening = float(np.clip(self.widening * change, *Tuning.widenings))
        return table.assign(error=table["value"] - table["actual"], inside=inside)

    def retain(self, values: Any, **options: Any) -> "CaseBase":
        """Adds what has happened since, and returns this case base.

        Args:
            values: Later ones, with the context if there is any. With no times, they follow on directly.
            **options: How to read them.
        """
        reading = SeriesOptions(**options)
        if reading.transform == "diff" and self._history.last_reading is None:
            raise InputError("the case base is not of differences, so what it retains cannot be")
        history = extended(self._history, read_later(values, self._history, "what is retained", reading))
        matching = self._studied.matching
        if matching.transform == "log" and history.series.values.min() < 0:
            matching = matching._replace(transform="none")
        self._restore(saving.Saved(history, matching, self.seed, self.widening), self.device)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a `.npz` file that `em.load` opens."""
        saved = saving.Saved(self._history, self._studied.matching, self.seed, self.widening)
        write_archive(path, saving.archive_of(saved))

    @classmethod
    def from_archive(cls, archive: Archive) -> "CaseBase":
        base = cls.__new__(cls)
        base._restore(saving.restored(archive), "auto")
        return base

    def _restore(self, saved: saving.Saved, device: str) -> None:
        self.seed = saved.seed
        self.device = device
        self.widening = saved.widening
        with engine_for(device, 0.0) as engine:
            self._studied = study(saved.history.as_block, saved.matching, engine, 1)
        self._history = saved.history

    def _engine(self, horizon: int, forecasts: int = 1) -> AbstractContextManager[Engine]:
        samples = len(self._history.series.values)
        return engine_for(self.device, core_seconds(min(horizon, samples), forecasts, forecasts * samples))

    def _settings(self, request: Request, choices: Choices) -> dict[str, Any]:
        return request._asdict() | {
            "length": int(choices.length[0]),
            "season": choices.season_of(0),
            "level": self._studied.matching.level,
            "context": list(self._history.context_names),
            "scale": "plain" if np.isnan(choices.log_offsets[0]) else "log",
        }

    def _present(self, data: Any) -> _Present:
        history = self._history
        studied = self._studied
        later = None if data is None else read_later(data, history, "the query", SeriesOptions(), follows=False)
        if later is not None and later.is_timed:
            known = int(history.series.times.searchsorted(later.series.times[-1], side="right"))
            if not known:
                raise InputError(f"the query ends before the case base begins, at {history.series.times[0]}")
            if known < len(history.series.values):
                history = history.first(known)
                with self._engine(1) as engine:
                    studied = study(history.as_block, studied.matching, engine, 1)
        if later is None or _is_end_of(history, later):
            present = _Present(studied, None, history.series, history.as_block.series)
        else:
            present = _present_of(later, history, studied)
        length = int(studied.choices.length[0])
        samples = len(present.recent.values) - present.recent.run_edges[-2]
        if samples < length:
            notify(short_present((history.series.name,), length - samples))
        return present


def backtest(
    series: Any,
    *,
    horizon: int,
    origins: int = ORIGINS,
    k: int | None = None,
    coverage: float = 0.8,
    length: int | None = None,
    season: str | float | None = "auto",
    level: bool = True,
    context: Sequence[Hashable] | Hashable | None = None,
    seed: int = 0,
    device: str = "auto",
    **options: Any,
) -> Backtest:
    """How well a series' own past would have been forecast.

    Each forecast is the one that a `CaseBase` of the samples before its origin gives, so it knows nothing later.

    Args:
        series: A file, or data in memory.
        horizon: How many samples ahead.
        origins: The most forecasts to make. They are spread over the second half of the series.
        k: How many cases each reuses, as for `CaseBase.forecast`.
        coverage: The share of outcomes that each range should hold.
        length: The samples in an episode.
        season: "auto", "year", "week", "day", a number of samples, or None.
        level: Whether a case should end near the present value.
        context: Further columns in which a case should resemble the present.
        seed: Recorded with the result.
        device: "cpu", "gpu", or "auto".
        **options: How to read the series, as for `summarize`.

    Returns:
        The mean absolute errors and the coverage at each step. With no season, `seasonal_error` is `persistence_error`.
    """
    base = CaseBase(
        series, length=length, season=season, level=level, context=context, seed=seed, device=device, **options
    )
    return base.backtest(horizon, origins=origins, k=k, coverage=coverage)


def _is_end_of(history: History, query: Later) -> bool:
    """If so, the history knows what came before the query too."""
    tail = slice(-len(query.series.values), None)
    return (
        query.is_timed
        and np.array_equal(history.series.times[tail], query.series.times)
        and np.array_equal(history.series.values[tail], query.series.values)
        and np.array_equal(history.context[:, tail], query.context, equal_nan=True)
    )


def _present_of(later: Later, history: History, studied: Studied) -> _Present:
    recent = replace(later.series, name=history.series.name)
    choices = studied.choices
    # A trend takes two episodes, and last season's values a season.
    needed = max(2 * choices.length[0], choices.season_samples[0], Tuning.length + 1)
    first = max(recent.run_edges[-2], len(recent.values) - needed)
    values = np.vstack([recent.values, later.context])[:, first:]
    if values[0].min() + choices.log_offsets[0] <= 0:
        studied = studied._replace(choices=choices._replace(log_offsets=np.array([np.nan])))
    if not later.is_timed:
        return _Present(studied, Query(values, False, 0.0, 0), recent, ManySeries.of(recent))

    earlier = history.series.times[history.series.times < recent.times[0]]
    times = joined_times(earlier, recent.times)
    rows = np.arange(len(times))
    calendar = ManySeries.of(LongSeries(recent.name, np.zeros(len(times)), times, rows, rows, recent.unit))
    seconds = wall_seconds(wall_clock(times[-1:])).item() if isinstance(times, pd.DatetimeIndex) else 0.0
    # The query may begin before the history does, whose first sample the slots count from.
    slots = Sampling.of(calendar).slots
    slot = slots[-1] - slots[min(times.searchsorted(history.series.times[0]), len(times) - 1)]
    return _Present(studied, Query(values, True, seconds, int(slot)), recent, calendar)


def _continuations(values: np.ndarray, solved: Forecasts) -> Float64[np.ndarray, "cases steps"]:
    """Each case is moved as the blend's parts move it, and then all are, so that their median is the forecast."""
    offset = solved.choices.log_offsets[:, None]
    analysed = on_log_scale(values[None], offset)[0]
    lasts = nearest_first(solved.retrieved)[1][:, None]
    weights = solved.weights[0]
    followed = analysed[lasts + np.arange(1, weights.shape[1] + 1)]
    levels = analysed[lasts - np.arange(solved.choices.length[0])].mean(axis=1, keepdims=True)
    anchors = (weights[FROM_LAST] + weights[ON_TREND]) * analysed[lasts] + weights[FROM_LEVEL] * levels
    moved = followed - anchors / np.maximum(weights[: UNMOVED + 1].sum(axis=0), 1e-12)
    # A forecast of 0, or far beyond the history, may have no finite place on a log scale.
    with np.errstate(all="ignore"):
        forecast = on_log_scale(solved.values[:, 0], offset)
        continuations = off_log_scale(moved + forecast - np.median(moved, axis=0), offset)
    return np.maximum(continuations, 0) if solved.values.min() >= 0 and values.min() >= 0 else continuations


def _trial_table(series: LongSeries, trials: Trials) -> pd.DataFrame:
    owners, columns = forecast_columns(trials.values, None)
    sizes = trials.sizes[owners]
    origins = {"origin": series.first_row[sizes] - series.origin}
    if series.unit != "rows":
        origins["origin_time"] = series.times[sizes]
    return pd.DataFrame(origins | columns | {"actual": trials.actual.ravel()})
