"""Series and labels as users give them, checked. Some messages carry the words that scikit-learn's checks expect."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from evomine.base.errors import InputError, notify
from evomine.classify.frames import Edges, Means, Samples, frame_means
from evomine.classify.sampling import Classes
from evomine.data.blocks.collection import Collection, as_collection, stretched
from evomine.distance.normalization import normalized

_LARGEST = 1e290  # sums of samples must not overflow
_FEWEST_TO_CALL_CONTINUOUS = 10


class WrongType(InputError, TypeError):
    pass


class Layout(NamedTuple):
    """The shape to which every series is brought."""

    length: int
    channels: int
    ragged: bool
    normalize: str
    names: Sequence[str] | None = None  # of the channels
    steps: Sequence[str] | None = None  # the names of the time steps

    @staticmethod
    def of(series: Collection, normalize: str) -> "Layout":
        is_ragged = bool(np.ptp(series.lengths))
        return Layout(
            round(np.median(series.lengths)), series.channels, is_ragged, normalize, series.names, series.steps
        )

    def samples(self, series: Collection, *, quiet: bool = False) -> Samples:
        if series.channels != self.channels:
            raise InputError(f"X has {series.channels} channel(s), but the training series had {self.channels}")
        series = series.in_order_of(self.names, self.steps, "X")
        if max(series.values.max(), -series.values.min()) > _LARGEST:
            raise InputError(f"X has values beyond ±{_LARGEST:g}, which cannot be averaged; rescale it")
        if (series.lengths == self.length).all():
            values = series.values.reshape(len(series), self.length, self.channels)
        else:
            if not quiet:
                notify(f"series of another length are stretched to {self.length} samples")
            values = np.stack([stretched(series[index], self.length) for index in range(len(series))])
        return normalized(values, np.full(len(values), self.length), self.normalize, np).swapaxes(1, 2)

    def framed(self, X: Any, edges: Edges, channels_first: bool | None) -> tuple[Samples, Means]:
        """Series to predict, and their frame means."""
        usual = type(X) is np.ndarray and X.dtype == float and X.size and X.shape[1:] == (self.length,)
        if usual and self.channels == 1 and self.normalize == "none":
            # The means show any value that needs attention, which saves several passes over the samples.
            means = frame_means(X[:, None], edges)
            if means.min() > -_LARGEST and means.max() < _LARGEST:
                return X[:, None], means
        series = check_series(X, channels_first)
        length = series.lengths[0]
        is_array = getattr(X, "ndim", 0) > 1 or (X is series and not np.ptp(series.lengths))
        if not self.ragged and is_array and length != self.length:
            raise InputError(
                f"these series have {length} samples, but the training series had {self.length} "
                f"(X has {length} features, but WPAAClassifier is expecting {self.length} features as input)"
            )
        samples = self.samples(series)
        return samples, frame_means(samples, edges)


def check_series(X: Any, channels_first: bool | None) -> Collection:
    try:
        return as_collection(X, "X", channels_first=channels_first, fill_gaps=True)
    except InputError as ours:
        if isinstance(X, list | tuple | pd.Series) or (getattr(X, "dtype", None) == "O" and X.ndim == 1):
            raise
        try:
            check_array(X, allow_nd=True, ensure_all_finite=False)
        except (TypeError, ValueError) as theirs:
            words = " ".join(line for line in str(theirs).splitlines() if not line.lstrip().startswith(("array=", "[")))
            kind = WrongType if isinstance(theirs, TypeError) else InputError
            raise kind(f"{ours}. {words if len(words) < 400 else words[:60] + ' … ' + words[-160:]}") from None
        raise


def check_labels(y: Any, count: int) -> np.ndarray:
    if y is None:
        raise InputError("a classifier requires y to be passed, but the target y is None")
    try:
        labels = np.asarray(y)
    except ValueError:
        raise InputError("y must hold one label for each series; got rows of unequal length") from None
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"y must hold one label for each of the {count} series; got shape {labels.shape}")
    if labels.ndim == 2:
        warnings.warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning, stacklevel=4)
    # NumPy would spell a NaN among words as "nan".
    missing = pd.isna(np.array(y, object) if isinstance(y, list | tuple) else labels).ravel()
    if (missing := missing | (np.isinf(labels.ravel()) if labels.dtype.kind == "f" else False)).any():
        raise InputError(f"series {missing.argmax()} has no label: y contains NaN, None or infinity")
    return labels.ravel()


def encode_labels(labels: np.ndarray) -> tuple[np.ndarray, Classes]:
    """The distinct labels in order, and each series' place among them."""
    try:
        names, classes = np.unique(labels, return_inverse=True)
    except TypeError:  # such as numbers beside words
        _, first, classes = np.unique([repr(label) for label in labels], return_index=True, return_inverse=True)
        names = labels[first]
    if len(names) < 2:
        raise InputError(f"classifying needs at least two classes, but there is one class: {names.tolist()[0]!r}")
    if names.dtype.kind == "f" and (names % 1).any() and len(names) > max(_FEWEST_TO_CALL_CONTINUOUS, len(labels) / 2):
        raise InputError(
            f"Unknown label type: y looks continuous, with {len(names):,} values for {len(labels):,} series"
        )
    return names, classes.astype(np.int32)


def label_texts(labels: np.ndarray) -> np.ndarray:
    """As text, a class is the same class whether or not its file also has labels that are words."""
    return np.array([str(label).removesuffix(".0") for label in labels.tolist()], object)
