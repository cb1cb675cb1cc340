"""The `BlockJobs` of forecasts and backtests."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evomine.base.errors import InputError, check_integer
from evomine.batch.jobs.in_blocks import Remark, Work
from evomine.batch.tasks import Outcome
from evomine.data.blocks.many_series import REMARKS, Remarks
from evomine.data.options import SeriesOptions, among, as_list, listed
from evomine.forecast import forecasting
from evomine.forecast.backtesting import ORIGINS, backtest_columns, backtest_sentences, run_trials
from evomine.forecast.prepare.choices import Choices
from evomine.forecast.prepare.histories import Histories, context_columns, plain_reading
from evomine.forecast.prepare.sampling import Sampling, following_times
from evomine.forecast.settings import COVERAGE, Matching, Request
from evomine.forecast.tabulate import case_columns, forecast_columns, forecast_sentences, short_present


class _Asked(NamedTuple):
    options: SeriesOptions
    matching: Matching
    request: Request
    origins: int | None  # of a backtest

    @staticmethod
    def checked(settings: dict[str, Any]) -> "_Asked":
        options = SeriesOptions(**among(settings, SeriesOptions))
        matching = Matching.checked(
            settings.get("length"), settings.get("season", "auto"), settings.get("level", True), options.transform
        )
        request = Request.checked(settings["horizon"], settings.get("k"), settings.get("coverage", COVERAGE))
        if settings.get("backtest"):
            return _Asked(options, matching, request, check_integer("origins", settings.get("origins", ORIGINS), 1))
        if "origins" in settings:
            raise InputError("origins applies only to a backtest")
        return _Asked(options, matching, request, None)


def reading_options(settings: dict[str, Any]) -> SeriesOptions:
    """The context is read as further series."""
    options = plain_reading(SeriesOptions(**among(settings, SeriesOptions)))
    columns = as_list(options.columns)
    return replace(options, columns=columns + as_list(settings.get("context"))) if columns else options


def core_seconds(settings: dict[str, Any], jobs: int, samples: int) -> float:
    asked = _Asked.checked(settings)
    return (asked.origins or 1) * forecasting.core_seconds(asked.request.horizon, jobs, samples)


def outcome_of(work: Work) -> Outcome:
    asked = _Asked.checked(work.task.settings)
    names = context_columns(work.series, as_list(work.task.settings.get("context")))
    is_context = np.isin(work.series.columns, names)
    work.series.refuse(
        ~np.isin(work.jobs, work.jobs[~is_context]),
        lambda _: f"no column is left to forecast beside the context, {listed(names)}",
    )
    others = work.series.take(np.flatnonzero(is_context)) if names else None
    work = work.take(np.flatnonzero(~is_context))
    histories = Histories.of(work.series, others, names, asked.options)
    return (_forecasts if asked.origins is None else _backtests)(work, histories, asked)


def _forecasts(work: Work, histories: Histories, asked: _Asked) -> Outcome:
    series = histories.series
    request = asked.request
    solved = forecasting.forecast_all(histories, asked.matching, request, work.engine)
    sampling = Sampling.of(series)
    times = None if series.unit == "rows" else following_times(series, sampling, request.horizon)
    tables = {
        "results": work.table(*forecast_columns(solved.values, times)),
        "cases": work.table(*case_columns(series, solved.retrieved, solved.choices.length)),
    }
    lasts = series.starts + series.sizes - 1
    firsts = work.firsts
    findings = forecast_sentences(
        series.names[firsts], series.values[lasts[firsts]], solved.values[firsts], request.coverage
    )
    missing = np.maximum(solved.choices.length - sampling.before[lasts], 0)
    remarks = [*_remarks(histories, sampling, solved.choices), (missing, short_present)]
    return work.outcome(tables, findings, solved.retrieved.compared[:, 0], remarks)


def _backtests(work: Work, histories: Histories, asked: _Asked) -> Outcome:
    assert asked.origins is not None
    trials = run_trials(histories, asked.matching, asked.request, asked.origins, work.engine)
    sentences = np.array(backtest_sentences(histories.series.names, trials, asked.request.coverage), object)
    return work.outcome(
        {"results": work.table(*backtest_columns(trials))},
        sentences[work.firsts],
        np.add.reduceat(trials.compared, trials.firsts),
        _remarks(histories, Sampling.of(histories.series), trials.choices),
    )


def _remarks(histories: Histories, sampling: Sampling, choices: Choices) -> list[Remark]:
    remarks = Remarks.of(histories.series, sampling.gaps, sampling.breaks, "none")
    return list(zip(remarks._replace(skewed=choices.is_skewed), REMARKS, strict=True))
