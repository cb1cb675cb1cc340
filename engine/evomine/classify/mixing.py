"""Whitens a weighted model, and finds the share of each warped distance by leave-one-out."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from evomine.base.progress import progress_bar
from evomine.classify.descent import CANDIDATES, Problem, descend
from evomine.classify.frames import Samples
from evomine.classify.model import Model
from evomine.classify.nearest import nearest_in_matrix, nearest_points, usual_square
from evomine.classify.sampling import deal_folds, spread_over_classes
from evomine.classify.warps import DISTANCES, Squares, Warp

_FOLDS = 4
_MOST_QUERIES = 1024
_MOST_STORED = 4096
_STEP_COST = 0.6  # as a share of a frame's usual cost
_PENALTY = 0.5
_STEPS = 49

Guesses = Int[np.ndarray, "2 series"]  # true classes, and those that leave-one-out gives


class Mixed(NamedTuple):
    model: Model
    guesses: Guesses
    loss: float
    evaluations: int


class _Trial(NamedTuple):
    warp: Warp
    problem: Problem
    classes: Int[np.ndarray, " series"]
    candidate_classes: Int[np.ndarray, "candidates series"]


def mix(models: list[Model], samples: list[Samples], seeds: list[int], reach: float, progress: bool) -> list[Mixed]:
    whitened = [replace(model, whitened=True) for model in models]
    with progress_bar("Comparing distances", _FOLDS * len(models), show=progress) as advance:
        trials = [_trial(*member, reach, advance) for member in zip(whitened, samples, seeds, strict=True)]
    sizes = [(len(DISTANCES), len(trial.classes)) for trial in trials]
    descents = descend((trial.problem for trial in trials), sizes, _STEPS, logarithms=True)
    mixed = []
    for model, trial, (factors, history) in zip(whitened, trials, descents, strict=True):
        warp = trial.warp._replace(shares=factors / factors.sum())
        nearest = (warp.shares[:, None, None] * trial.problem.terms).sum(axis=0).argmin(axis=0)
        guesses = np.stack([trial.classes, trial.candidate_classes[nearest, np.arange(len(nearest))]])
        mixed.append(
            Mixed(replace(model, warp=warp if reach else None), guesses, history["loss"].iloc[-1], len(history))
        )
    return mixed


def _trial(model: Model, samples: Samples, seed: int, reach: float, advance: Callable[[float], None]) -> _Trial:
    stored = spread_over_classes(model.classes, _MOST_STORED)
    classes, points = model.classes[stored], model.points(model.means[stored])
    own = spread_over_classes(classes, _MOST_QUERIES)
    usual = usual_square(nearest_points(points[own], points, classes, 1, leave_out=own).squares)
    even = np.full(len(DISTANCES), 1 / len(DISTANCES))
    warp = Warp(reach, _STEP_COST * usual / model.means.shape[2], even, even)

    squares, folds = np.empty((len(even), len(own), len(stored)), np.float32), deal_folds(classes[own], _FOLDS, seed)
    for fold in np.unique(folds):
        squares[:, folds == fold] = _held_out(model, samples, stored[own[folds == fold]], stored, warp)
        advance(1)
    squares[:, np.arange(len(own)), own] = 0

    warp = warp._replace(usual=np.array([usual_square(distance) for distance in squares]))
    evenly = warp.mix(squares)
    evenly[np.arange(len(own)), own] = np.inf
    near = nearest_in_matrix(evenly, classes, min(CANDIDATES, len(stored) - 1)).indices
    terms = warp.logarithms(np.take_along_axis(squares, near[None], axis=2)).swapaxes(1, 2) / len(DISTANCES)
    problem = Problem(terms, classes[near.T] == classes[own], np.float32(_PENALTY))
    return _Trial(warp, problem, classes[own], classes[near.T])


def _held_out(model: Model, samples: Samples, queries: np.ndarray, stored: np.ndarray, warp: Warp) -> Squares:
    """A whitening draws its own series towards their class, so queries get one that was fitted without them."""
    rest = np.setdiff1d(stored, queries)
    blind = replace(model, means=model.means[rest], classes=model.classes[rest])
    if warp.reach:
        return np.concatenate(list(blind.warped(samples[queries], model.means[stored], warp)), axis=1)
    from scipy.spatial.distance import cdist

    # With no warp, the whitened distance stands for all four.
    return cdist(blind.points(model.means[queries]), blind.points(model.means[stored]), "sqeuclidean")[None]
