"""`em.WPAAClassifier`."""

from typing import TYPE_CHECKING, Any, Self

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Float
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from evomine.base.buckets import bucket, pad_to
from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_choice, check_integer, check_profile, check_seed, notify
from evomine.classify.frames import Frames, Scaling, paa_frames
from evomine.data.collection import Collection, as_collection
from evomine.display.result import Run
from evomine.evolution import CGA, DE, Box, minimize
from evomine_kernels.wpaad import wpaad_loo_error, wpaad_predict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPTIMIZERS = {"cga": CGA(), "de": DE()}
_QUERIES_AT_ONCE = 256


class WPAAClassifier(ClassifierMixin, BaseEstimator):
    """1-NN on frame means, with a weight for each frame chosen to minimise the leave-one-out error.

    A frame holds `ratio` samples. `optimizer` is "cga" (the same as None) or "de". After `fit` there are
    `weights_`, `train_error_` (leave-one-out), `history_`, `classes_` and `run_`.
    """

    def __init__(
        self,
        ratio: int = 8,
        profile: str = "default",
        optimizer: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        population: int = 12,
        generations: int = 100,
        device: str = "auto",
        progress: bool = False,
    ) -> None:
        self.ratio = ratio
        self.profile = profile
        self.optimizer = optimizer
        self.random_state = random_state
        self.population = population
        self.generations = generations
        self.device = device
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """X is (series, time), (series, time, channels), or a list of series, which are stretched to one length."""
        optimizer = check_choice("optimizer", "cga" if self.optimizer is None else self.optimizer, _OPTIMIZERS)
        settings = {"profile": check_profile(self.profile), "ratio": check_integer("ratio", self.ratio, 1, 2**31)}
        settings |= {"optimizer": optimizer, "population": self.population, "generations": self.generations}
        drawn = self.random_state is None or isinstance(self.random_state, np.random.RandomState)
        seed = check_seed(
            check_random_state(self.random_state).randint(2**31) if drawn else self.random_state, "random_state"
        )
        series = as_collection(X, "X", fill_gaps=True)
        self.classes_, self._classes = _encode(y, len(series))
        self.n_features_in_, self._channels, self._ratio = round(np.median(series.lengths)), series.channels, self.ratio
        self._ragged = np.ptp(series.lengths) > 0
        self._frames = self._framed(series)
        self._scaling = Scaling.fit(self._frames)

        size = bucket(len(series), smallest=32, per_doubling=4)
        padded = pad_to(self._scaling(self._frames), size), pad_to(self._classes, size), np.int32(len(series))
        with using(self.device):
            outcome = minimize(
                jax.tree_util.Partial(_error, *padded),
                Box(0, 1, self._frames.shape[1]),
                _OPTIMIZERS[optimizer],
                population=self.population,
                generations=self.generations,
                seed=seed,
                batched=True,
                progress=self.progress,
            )
            self.run_ = Run(seed, device_name(), settings, outcome.evaluations)
        self.weights_ = np.asarray(outcome.best, float)
        self.train_error_ = round(float(outcome.best_fitness) * len(series)) / len(series)
        errors = {"best_error": outcome.history.best, "mean_error": outcome.history.mean}
        self.history_ = pd.DataFrame(errors, dtype=float).rename_axis("generation").reset_index()
        return self

    def predict(self, X: Any, *, weighted: bool = True) -> np.ndarray:
        """The label of each series' nearest training series; with `weighted=False`, under plain PAA."""
        check_is_fitted(self, "weights_")
        if not self._ragged and getattr(X, "ndim", 0) > 1 and X.shape[1] != self.n_features_in_:
            raise InputError(
                f"these series have {X.shape[1]} samples, but the training series had {self.n_features_in_}"
            )
        queries = self._scaling(self._framed(as_collection(X, "X", fill_gaps=True)))
        weights = self.weights_ if weighted else np.ones_like(self.weights_)
        # Padding with copies of a training series changes no prediction.
        known = np.minimum(np.arange(bucket(len(self._frames), smallest=32, per_doubling=4)), len(self._frames) - 1)
        with using(self.device):
            training = jax.device_put((self._scaling(self._frames)[known], self._classes[known]))
            found = [
                wpaad_predict(weights, pad_to(queries[first : first + _QUERIES_AT_ONCE], _QUERIES_AT_ONCE), *training)
                for first in range(0, len(queries), _QUERIES_AT_ONCE)
            ]
        return self.classes_[np.concatenate(found)[: len(queries)]]

    def plot(self) -> "Figure":
        """The weight of each frame, and the error over the generations."""
        from evomine.classify.plot import plot_weights

        check_is_fitted(self, "weights_")
        return plot_weights(self.weights_.reshape(self._channels, -1), self.frame_edges_, self.history_)

    @property
    def frame_edges_(self) -> np.ndarray:
        return np.append(np.arange(0, self.n_features_in_, self._ratio), self.n_features_in_)

    def _framed(self, series: Collection) -> Frames:
        if series.channels != self._channels:
            raise InputError(f"X has {series.channels} channel(s), but the training series had {self._channels}")
        if (series.lengths != self.n_features_in_).any():
            notify(f"series of another length are stretched to {self.n_features_in_} samples")
        return paa_frames(series, self.n_features_in_, self._ratio)


def _error(frames: Array, classes: Array, count: Array, weights: Float[Array, "population frames"]) -> Array:
    return wpaad_loo_error(weights, frames, classes, count)


def _encode(y: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"y must hold one label for each of the {count} series; got shape {labels.shape}")
    if pd.isna(labels).any():
        raise InputError(f"series {pd.isna(labels).argmax()} has no label")
    try:
        classes, codes = np.unique(labels.ravel(), return_inverse=True)
    except TypeError:
        raise InputError("the labels mix types that cannot be compared, such as numbers and text") from None
    if len(classes) < 2:
        raise InputError(f"classifying needs at least two classes; every series is {classes.tolist()[0]!r}")
    return classes, codes.astype(np.int32)
