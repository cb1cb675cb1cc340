"""`em.WPAAClassifier`."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from evomine.base.archive import Archive, write_archive
from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_integer, check_seed
from evomine.classify.fitted import Fitted, error_of, tally
from evomine.classify.fitting import Task, fit_models, leave_one_out
from evomine.classify.frames import Means, Samples
from evomine.classify.inputs import Layout, check_labels, check_series, encode_labels
from evomine.classify.model import Model
from evomine.classify.settings import PRODUCTS_A_SECOND, Settings
from evomine.classify.sweep import cross_validation, held_out, sweep
from evomine.classify.warps import DISTANCES
from evomine.display.result import Run, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class WPAAClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """1-NN on the means of ⌈n / `ratio`⌉ frames, under a distance that is learnt from the training series.

    `optimizer` finds the frames' weights: "gradient" (the default), "cga" (the paper profile's) or "de". For the
    last two, `margin` weighs a term that breaks the error's plateaus. `combine` also fits the frames' edges, whitens
    them and mixes four distances that allow a shift of up to `warp` times the length; it is on unless the profile
    is "paper" or the optimizer is "cga" or "de". `normalize` is "none", "offset" or "z". `channels_first`
    takes arrays of (series, channels, time).

    After `fit` there are `weights_`, `frame_edges_`, `distances_`, `train_error_` and `baseline_train_error_` (both
    leave-one-out), `history_`, `classes_` and `run_`.
    """

    FORMAT = 1

    def __init__(
        self,
        ratio: int = 8,
        profile: str = "default",
        optimizer: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        population: int = 12,
        generations: int = 100,
        margin: float = 0.0,
        combine: bool | None = None,
        warp: float | None = None,
        normalize: str = "none",
        channels_first: bool | None = None,
        device: str = "auto",
        progress: bool = False,
    ) -> None:
        self.ratio = ratio
        self.profile = profile
        self.optimizer = optimizer
        self.random_state = random_state
        self.population = population
        self.generations = generations
        self.margin = margin
        self.combine = combine
        self.warp = warp
        self.normalize = normalize
        self.channels_first = channels_first
        self.device = device
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """X is (series, time), (series, time, channels), or a list of series, which are stretched to one length."""
        settings, seed, series = Settings.of(vars(self)), self._seed(), check_series(X, self.channels_first)
        labels, classes = encode_labels(check_labels(y, len(series)))
        layout = Layout.of(series, settings.normalize)
        samples = layout.samples(series)
        self._check_columns(X, reset=True)
        with using(self.device, settings.gpu_saving(samples.shape)):
            (fit,) = fit_models([Task(samples, classes, settings.ratio, seed)], settings, self.progress)
            run = Run(seed, device_name(), settings._asdict(), fit.evaluations)
        baseline = error_of(tally(leave_one_out(Model.paa(samples, classes, settings.ratio))))
        return self._adopt(Fitted(layout, fit.model, labels, tally(fit.guesses), baseline, fit.history, run))

    def predict(self, X: Any, *, weighted: bool = True) -> np.ndarray:
        """The label of each series' nearest training series; with `weighted=False`, by the frames alone."""
        framed, model = self._framed(X), self.fitted_.model
        if not weighted:
            model = Model.plain(model.edges, model.means, model.classes)
        with self.device_for(len(framed[1])):
            return self.classes_[model.classes[model.nearest(*framed, 1, self.progress).indices[:, 0]]]

    def kneighbors(self, X: Any, n_neighbors: int = 1, return_distance: bool = True) -> Any:
        """Distances and rows of the nearest training series, nearest first. The first gives `predict` its label."""
        framed, model = self._framed(X), self.fitted_.model
        with self.device_for(len(framed[1])):
            found = model.nearest(
                *framed, check_integer("n_neighbors", n_neighbors, 1, len(model.means)), self.progress
            )
        unit = 1 if model.whitened else model.scaling.units[0, 0]
        return (np.sqrt(found.squares) * unit, found.indices) if return_distance else found.indices

    def transform(self, X: Any) -> np.ndarray:
        """A number for each frame, channel after channel. Their Euclidean distance is the model's, less any warp."""
        (_, means), model = self._framed(X), self.fitted_.model
        return model.points(means) if model.whitened else (means * model.gains).reshape(len(means), -1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. Unlike scikit-learn's own, it takes every kind of label that `fit` takes."""
        guessed = self.predict(X)
        return float(np.average(guessed == check_labels(y, len(guessed)), weights=sample_weight))

    def sweep(
        self,
        X: Any,
        y: Any,
        *,
        ratios: Iterable[int] | None = None,
        seeds: Iterable[int] | None = None,
        folds: int = 5,
        test: tuple[Any, Any] | None = None,
    ) -> pd.DataFrame:
        """Errors for every ratio, seed and fold. With `test`, each fit has all of X instead."""
        settings, seed = Settings.of(vars(self)), self._seed()
        series = check_series(X, self.channels_first)
        if test is None:
            splits = cross_validation(series, y, settings, folds, seed)
        else:
            splits = held_out(series, y, settings, test, self.channels_first)
        chosen = [settings.ratio] if ratios is None else ratios, [seed] if seeds is None else seeds
        return sweep(splits, *chosen, settings, self.device, self.progress)

    def device_for(self, queries: int) -> AbstractContextManager:
        """The device that the neighbours of so many series are sought on."""
        return using(self.device, queries * self.fitted_.model.means.size / PRODUCTS_A_SECOND)

    def plot(self) -> "Figure":
        """The weights over the class means, and how the search converged."""
        from evomine.classify.plot import plot_model

        check_is_fitted(self)
        return plot_model(self.fitted_)

    def save(self, path: str | PathLike[str]) -> None:
        """For `em.load` and `evomine predict`."""
        check_is_fitted(self)
        fields, arrays = self.fitted_.contents()
        parameters = self.get_params() | {"random_state": self.run_.seed}
        fields["parameters"] = plain(
            {name: parameters[name] for name in (*Settings._fields, "random_state", "channels_first")}
        )
        fields["columns"] = plain(getattr(self, "feature_names_in_", None))
        write_archive(path, Archive("WPAAClassifier", self.FORMAT, fields, arrays))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        loaded = cls(**archive.fields["parameters"])._adopt(Fitted.from_archive(archive))
        if archive.fields["columns"] is not None:
            loaded.feature_names_in_ = np.array(archive.fields["columns"], object)
        return loaded

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        channels, frames = self.fitted_.model.weights.shape
        prefixes = [f"channel{channel}_" for channel in range(channels)] if channels > 1 else [""]
        return np.array([f"{prefix}frame{frame}" for prefix in prefixes for frame in range(frames)], object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _seed(self) -> int:
        drawn = self.random_state is None or isinstance(self.random_state, np.random.RandomState)
        return check_seed(
            check_random_state(self.random_state).randint(2**31) if drawn else self.random_state, "random_state"
        )

    def _adopt(self, fitted: Fitted) -> Self:
        self.fitted_, self.classes_, self.history_, self.run_ = fitted, fitted.labels, fitted.history, fitted.run
        self.weights_, self.frame_edges_ = fitted.model.weights.ravel(), fitted.model.edges
        self.train_error_, self.baseline_train_error_ = error_of(fitted.confusion), fitted.baseline_error
        self.n_features_in_, warp = fitted.layout.length, fitted.model.warp
        alone = {"whitened frames" if fitted.model.whitened else "weighted PAA": 1.0}
        self.distances_ = alone if warp is None else dict(zip(DISTANCES, warp.shares.tolist(), strict=True))
        return self

    def _framed(self, X: Any) -> tuple[Samples, Means]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_") and not self.fitted_.layout.ragged:
            X = X[list(self.feature_names_in_)] if sorted(map(str, X.columns)) == sorted(self.feature_names_in_) else X
            self._check_columns(X, reset=False)
        return self.fitted_.layout.framed(X, self.fitted_.model.edges, self.channels_first)

    def _check_columns(self, X: Any, *, reset: bool) -> None:
        if not isinstance(X, pd.DataFrame):
            self.__dict__.pop("feature_names_in_", None)
            return
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None
