"""Runs histories through `prepare` and `solve`, a block at a time."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from jaxtyping import Float64

from evomine.base.blocks import Engine, Members, map_arrays
from evomine.base.buckets import bucket
from evomine.forecast.prepare.blocks import Query, prepare
from evomine.forecast.prepare.choices import Choices, Studied, study
from evomine.forecast.prepare.histories import Histories
from evomine.forecast.settings import Matching, Request, Tuning
from evomine.forecast.solve.program import Retrieved, retrieve, solve

T = TypeVar("T")

# Rough costs in seconds of one core.
_SAMPLE_SECONDS = 2e-6
_STEP_SECONDS = 5e-5
_SERIES_SECONDS = 1e-3
_SAMPLES_A_CASE_STEP = 2  # One step of one case, from every origin, takes as much memory as so many samples.


class Forecasts(NamedTuple):
    """With a row for each series."""

    values: Float64[np.ndarray, "series 3 steps"]  # in the user's units: the value, and the range's low and high
    weights: Float64[np.ndarray, "series parts steps"]
    retrieved: Retrieved
    choices: Choices  # with the length that the horizon left room for


def core_seconds(horizon: int, series: int, samples: int) -> float:
    """About how long one CPU core takes."""
    return samples * _SAMPLE_SECONDS + series * (_SERIES_SECONDS + horizon * _STEP_SECONDS)


def forecast_all(histories: Histories, matching: Matching, request: Request, engine: Engine) -> Forecasts:
    request = _within(request, histories)

    def of_block(members: Members, height: int) -> Forecasts:
        return forecast_block(study(histories.take(members), matching, engine, height), request, engine, height)

    costs = bucket(_SAMPLES_A_CASE_STEP * request.horizon * (request.k or Tuning.cases))
    return _in_blocks(of_block, histories, engine, costs)


def choose_for_all(histories: Histories, matching: Matching, engine: Engine) -> Choices:
    def of_block(members: Members, height: int) -> Choices:
        return study(histories.take(members), matching, engine, height).choices

    return _in_blocks(of_block, histories, engine, 0)


def forecast_block(
    studied: Studied, request: Request, engine: Engine, height: int, query: Query | None = None, widening: float = 1.0
) -> Forecasts:
    """`widening` multiplies the width of each range, on the scale of the analysis."""
    parts = []
    for members, block, layout, scale in prepare(studied, request, query, fixed_shape=engine.compiled):
        solution = engine.solve(solve, block, layout, height)
        value = solution.forecasts[:, :1]
        widened = value + widening * (solution.forecasts - value)
        values = scale.in_user_units(widened.reshape(len(members), -1)).reshape(widened.shape)
        choices = Choices(*(column[members] for column in studied.choices))._replace(length=block.length[:, 0])
        retrieved = _padded(solution.retrieved, request.k or Tuning.long_history_cases)
        parts.append((members, Forecasts(values, solution.weights, retrieved, choices)))
    return _joined(parts)


def forecast_one(studied: Studied, request: Request, engine: Engine, query: Query | None, widening: float) -> Forecasts:
    return forecast_block(studied, _within(request, studied.histories), engine, 1, query, widening)


def retrieve_one(studied: Studied, request: Request, engine: Engine, query: Query | None) -> tuple[Retrieved, int]:
    """The cases of a lone history, and the length of their episodes."""
    (prepared,) = prepare(studied, _within(request, studied.histories), query, fixed_shape=engine.compiled)
    return engine.solve(retrieve, prepared.block, prepared.layout, 1), prepared.block.length.item()


def _padded(retrieved: Retrieved, cases: int) -> Retrieved:
    """So that blocks with different numbers of cases can be joined."""
    widths = ((0, 0), (0, cases - retrieved.ends.shape[1]))
    costs = np.pad(retrieved.costs, widths, constant_values=np.inf)
    return retrieved._replace(ends=np.pad(retrieved.ends, widths), costs=costs)


def _within(request: Request, histories: Histories) -> Request:
    """No history has more cases than samples."""
    return request if request.k is None else request._replace(k=min(request.k, int(histories.series.sizes.max())))


def _in_blocks(work: Callable[[Members, int], T], histories: Histories, engine: Engine, costs: int) -> T:
    blocks = list(engine.blocks(histories.series.sizes, costs=costs))
    return _joined(zip([members for members, _ in blocks], engine.map(work, blocks), strict=True))


def _joined(parts: Iterable[tuple[Members, T]]) -> T:
    """The blocks' arrays, with their rows in the order of the series."""
    members, arrays = zip(*parts, strict=True)
    order = np.concatenate(members).argsort()
    return map_arrays(lambda *rows: np.concatenate(rows)[order], *arrays)
