"""Finds the frames' weights, by evolution on the leave-one-out error or by descent on a smooth loss."""

from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, Float64

from evomine.base.buckets import bucket, pad_to
from evomine.base.devices import ONE_CORE
from evomine.base.programs import Program
from evomine.base.threads import in_threads, worker_count
from evomine.classify.descent import CANDIDATES, MOST_TERMS, Problem, descend
from evomine.classify.model import Model
from evomine.classify.nearest import nearest_points, usual_square
from evomine.classify.sampling import spread_over_classes
from evomine.classify.settings import Settings
from evomine.evolution import CGA, DE, Box, Outcome, minimize
from evomine_kernels.wpaad import wpaad_loo_error, wpaad_margin_error

_ALGORITHMS = {"cga": CGA(), "de": DE()}
_PENALTY = 25.0
_MOST_SERIES = 2048
_MOST_PRODUCTS_IN_A_THREAD = 4e10  # about a second, which Ctrl-C has to wait for


class Search(NamedTuple):
    weights: Float64[np.ndarray, "channels frames"]
    history: pd.DataFrame
    evaluations: int


def search_weights(plain: list[Model], seeds: list[int], settings: Settings, progress: bool) -> list[Search]:
    """For models whose weights are all 1, as one batch."""
    if settings.optimizer == "gradient":
        sizes = [(model.weights.size, len(_scored_rows(model))) for model in plain]
        descents = descend(map(_problem, plain), sizes, settings.generations, logarithms=False)
        factors = [descent.factors[: model.weights.size] for model, descent in zip(plain, descents, strict=True)]
        found = [(w / w.max(), d.history, len(d.history)) for w, d in zip(factors, descents, strict=True)]
    else:
        found = [
            (
                o.best,
                pd.DataFrame({"best_error": o.history.best, "mean_error": o.history.mean}, dtype=float),
                o.evaluations,
            )
            for o in _evolve(plain, seeds, settings, progress)
        ]
    return [
        Search(np.asarray(weights, float)[: model.weights.size].reshape(model.weights.shape), history, evaluations)
        for model, (weights, history, evaluations) in zip(plain, found, strict=True)
    ]


class _Training(NamedTuple):
    frames: Float[np.ndarray, "rows genes"]
    lengths: Float[np.ndarray, " genes"]
    classes: np.ndarray
    size: np.int32
    margin: np.float32 | None


def _evolve(plain: list[Model], seeds: list[int], settings: Settings, progress: bool) -> list[Outcome]:
    rows = -(-bucket(max(len(model.means) for model in plain), smallest=32, per_doubling=8) // 16) * 16
    genes = bucket(max(model.weights.size for model in plain), smallest=8, per_doubling=4)
    budget = settings.optimizer, settings.population, settings.generations

    def padded(model: Model) -> _Training:
        frames = model.scaling.centred(model.means).reshape(len(model.means), -1).astype(np.float32)
        return _Training(
            pad_to(pad_to(frames, rows), genes, axis=1),
            pad_to(np.resize(np.diff(model.edges), frames.shape[1]).astype(np.float32), genes),
            pad_to(model.classes, rows),
            np.int32(len(frames)),
            np.float32(settings.margin) if settings.margin else None,
        )

    members = zip(map(padded, plain), np.array(seeds, np.uint32), strict=True)
    evaluations = settings.population * settings.generations * _ALGORITHMS[settings.optimizer].rounds
    products = evaluations * rows**2 / 2 * (genes + 16)
    if len(plain) == 1 or products > _MOST_PRODUCTS_IN_A_THREAD:  # the driver then runs in chunks
        return [_minimize(training, int(seed), *budget, progress) for training, seed in members]

    def search(training: _Training, seed: np.uint32) -> Outcome:
        return jax.device_get(_MINIMIZE(training, np.asarray(seed), *budget))

    return list(in_threads((partial(search, *member) for member in members), worker_count()))


def _minimize(
    training: _Training, seed: Any, optimizer: str, population: int, generations: int, progress: bool = False
) -> Outcome:
    fitness, space = jax.tree_util.Partial(_fitness, training), Box(0, 1, len(training.lengths))
    options: dict[str, Any] = {"population": population, "generations": generations, "progress": progress}
    return minimize(fitness, space, _ALGORITHMS[optimizer], seed=seed, batched=True, **options)


_MINIMIZE = Program(_minimize, ONE_CORE)


def _fitness(training: _Training, weights: Float[Array, "population genes"]) -> Float[Array, " population"]:
    arrays = weights * training.lengths[None, :], training.frames, training.classes
    if training.margin is None:
        return wpaad_loo_error(*arrays, training.size)
    return wpaad_margin_error(*arrays, training.margin, training.size)


def _scored_rows(model: Model) -> np.ndarray:
    affordable = MOST_TERMS // CANDIDATES // bucket(model.weights.size)
    return spread_over_classes(model.classes, min(_MOST_SERIES, max(64, affordable)))


def _problem(model: Model) -> Problem:
    points, classes, rows = model.points(model.means), model.classes, _scored_rows(model)
    near = nearest_points(points[rows], points, classes, min(CANDIDATES, len(points) - 1), leave_out=rows)
    scaled = np.ascontiguousarray(np.clip(points.T / np.sqrt(usual_square(near.squares)), -1e9, 1e9), np.float32)
    terms = scaled.take(near.indices.T, axis=1)
    terms -= scaled[:, None, rows]
    terms *= terms
    return Problem(terms, classes[near.indices.T] == classes[rows], np.float32(_PENALTY / len(scaled)))
