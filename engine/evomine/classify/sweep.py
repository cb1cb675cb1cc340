"""Errors over ratios, seeds and folds, whose fits share their compiled programs."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.devices import using
from evomine.base.errors import InputError, check_integer, check_seed
from evomine.classify.fitting import Task, fit_models
from evomine.classify.frames import Samples, frame_means
from evomine.classify.inputs import Layout, check_labels, encode_labels, label_texts
from evomine.classify.model import Model
from evomine.classify.sampling import Classes, deal_folds
from evomine.classify.settings import Settings
from evomine.data.blocks.collection import Collection


class Split(NamedTuple):
    samples: Samples
    classes: Classes
    test_samples: Samples
    test_classes: Classes

    def error(self, model: Model) -> float:
        nearest = model.nearest(self.test_samples, frame_means(self.test_samples, model.edges), 1).indices[:, 0]
        return float(np.mean(model.classes[nearest] != self.test_classes))


def cross_validation(X: Collection, y: Any, settings: Settings, folds: int, seed: int) -> list[Split]:
    _, samples, _, classes = _training(X, y, settings)
    if len(classes) < 4:
        raise InputError(f"cross-validation needs at least 4 series; got {len(classes)}")
    dealt = deal_folds(classes, check_integer("folds", folds, 2, len(classes)), seed)
    return [Split(samples[~held], classes[~held], samples[held], classes[held]) for held in dealt == np.c_[:folds]]


def held_out(
    X: Collection, y: Any, settings: Settings, test: tuple[Any, Any], channels_first: bool | None
) -> list[Split]:
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair: the test series and their labels")
    layout, samples, labels, classes = _training(X, y, settings)
    queries, _ = layout.framed(test[0], np.array([0, layout.length]), channels_first)
    places = {text: place for place, text in enumerate(label_texts(labels))}
    truth = np.array([places.get(text, -1) for text in label_texts(check_labels(test[1], len(queries)))])
    return [Split(samples, classes, queries, truth)]


def sweep(
    splits: list[Split], ratios: Iterable[int], seeds: Iterable[int], settings: Settings, device: str, progress: bool
) -> pd.DataFrame:
    ratios = [check_integer("ratio", ratio, 1, 2**31) for ratio in _several("ratios", ratios)]
    cells = list(product(ratios, map(check_seed, _several("seeds", seeds)), range(len(splits))))
    tasks = [Task(splits[fold].samples, splits[fold].classes, ratio, seed) for ratio, seed, fold in cells]
    with using(device, sum(settings.gpu_saving(task.samples.shape) for task in tasks)):
        baselines = {
            (ratio, fold): split.error(Model.paa(split.samples, split.classes, ratio))
            for ratio, (fold, split) in product(ratios, enumerate(splits))
        }
        rows = [
            (
                ratio,
                seed,
                fold,
                np.not_equal(*fit.guesses).mean(),
                splits[fold].error(fit.model),
                baselines[ratio, fold],
            )
            for (ratio, seed, fold), fit in zip(cells, fit_models(tasks, settings, progress), strict=True)
        ]
    return pd.DataFrame(rows, columns=["ratio", "seed", "fold", "train_error", "test_error", "baseline_error"])


def _training(X: Collection, y: Any, settings: Settings) -> tuple[Layout, Samples, np.ndarray, Classes]:
    layout = Layout.of(X, settings.normalize)
    return layout, layout.samples(X), *encode_labels(check_labels(y, len(X)))


def _several(name: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or not (listed := list(values)):
        raise InputError(f"{name} must be a list with at least one number; got {values!r}")
    return listed
