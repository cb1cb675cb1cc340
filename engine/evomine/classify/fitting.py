"""From labelled samples to models. Every choice is made from the training series alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.classify.frames import Samples, equal_edges, fitted_edges, frame_means
from evomine.classify.mixing import Guesses, mix
from evomine.classify.model import Model
from evomine.classify.nearest import nearest_points
from evomine.classify.sampling import Classes, spread_over_classes
from evomine.classify.settings import Settings
from evomine.classify.weights import search_weights

MAX_WIDTH = 2**16
_SERIES_FOR_EDGES = 1024


class Task(NamedTuple):
    samples: Samples
    classes: Classes
    ratio: int
    seed: int


class Fit(NamedTuple):
    model: Model
    guesses: Guesses
    history: pd.DataFrame
    evaluations: int


def fit_models(tasks: list[Task], settings: Settings, progress: bool = False) -> list[Fit]:
    """Each stage takes all tasks, and each task's choices of frames, and shares them among the cores."""
    framings = [(place, model) for place, task in enumerate(tasks) for model in _framings(task, settings.combine)]
    owners, plain = np.array([place for place, _ in framings]), [model for _, model in framings]
    seeds = [tasks[place].seed for place in owners]
    searches = search_weights(plain, seeds, settings, progress)
    models = [replace(model, weights=search.weights) for model, search in zip(plain, searches, strict=True)]
    histories = [search.history.rename_axis("generation").reset_index() for search in searches]
    if not settings.combine:
        return [Fit(m, leave_one_out(m), h, s.evaluations) for m, h, s in zip(models, histories, searches, strict=True)]

    mixed = mix(models, [tasks[place].samples for place in owners], seeds, settings.warp, progress)

    def best_of(rivals: np.ndarray) -> Fit:
        best = min(rivals, key=lambda rival: mixed[rival].loss)
        evaluations = sum(searches[rival].evaluations + mixed[rival].evaluations for rival in rivals)
        return Fit(mixed[best].model, mixed[best].guesses, histories[best], evaluations)

    return [best_of(np.flatnonzero(owners == place)) for place in range(len(tasks))]


def leave_one_out(model: Model) -> Guesses:
    """For a model with no warp."""
    points = model.points(model.means)
    nearest = nearest_points(points, points, model.classes, 1, leave_out=np.arange(len(points))).indices[:, 0]
    return np.stack([model.classes, model.classes[nearest]])


def _framings(task: Task, combine: bool) -> list[Model]:
    """Unweighted models on equal frames and, for a combined distance, on fitted ones."""
    samples, classes, ratio, _ = task
    equal = equal_edges(samples.shape[2], ratio)
    if combine and (width := samples.shape[1] * (len(equal) - 1)) > MAX_WIDTH:
        raise InputError(f"a series has {width:,} frames over its channels; raise ratio to get at most {MAX_WIDTH:,}")
    first = Model.plain(equal, frame_means(samples, equal), classes, each_channel=combine)
    if not combine:
        return [first]
    fitted = fitted_edges(first.scaling.levelled(samples[spread_over_classes(classes, _SERIES_FOR_EDGES)]), ratio)
    if np.array_equal(fitted, equal):
        return [first]
    return [first, Model.plain(fitted, frame_means(samples, fitted), classes, each_channel=True)]
