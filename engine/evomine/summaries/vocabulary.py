"""The words that describe a trend, as trapezoids in the user's units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.buckets import bucket, pad_to
from evomine.base.errors import InputError
from evomine_kernels.fuzzy import trapezoid

Vocabulary = Mapping[str, Mapping[str, Sequence[float]]]

LABELS = {"duration": ("short", "average", "long"), "variability": ("low", "moderate", "high")}
QUANTIFIERS = {"few": (0, 0, 0.2, 0.4), "around half": (0.2, 0.4, 0.55, 0.75), "most": (0.55, 0.75, 1, 1)}
_CORNER_QUANTILES = (0.2, 0.4, 0.6, 0.8)


def fit_vocabulary(trends: pd.DataFrame) -> Vocabulary | None:
    """Three overlapping labels an attribute, or None if the trends are all alike in one."""
    vocabulary = {}
    for attribute, names in LABELS.items():
        values = trends[attribute].to_numpy()
        if np.ptp(values) <= 1e-9 * values.max():
            return None
        corners = np.quantile(values, _CORNER_QUANTILES)
        if not (np.diff(corners) > 0).all():  # many ties would put one value fully in two labels
            corners = np.quantile(np.unique(values), _CORNER_QUANTILES)
        a, b, c, d = corners.tolist()
        shapes = ((-np.inf, -np.inf, a, b), (a, b, c, d), (c, d, np.inf, np.inf))
        vocabulary[attribute] = dict(zip(names, shapes, strict=True))
    return vocabulary


def check_vocabulary(vocabulary: Any) -> Vocabulary:
    try:
        corners = _corners(vocabulary)
    except (KeyError, TypeError, ValueError, IndexError):
        raise InputError(f"vocabulary must map each attribute and label of {LABELS} to four corners") from None
    if corners.shape[2:] != (4,) or not (corners[..., :-1] <= corners[..., 1:]).all():
        raise InputError("each label of the vocabulary needs four corners in rising order")
    return vocabulary


def grade(trends: pd.DataFrame, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Memberships (labels, padded trends), the labels' support widths, and weights that mask the padding."""
    values = trends[list(LABELS)].to_numpy().T[:, None, :]
    low, high = values.min(axis=2, keepdims=True), values.max(axis=2, keepdims=True)
    corners, size = _corners(vocabulary), bucket(len(trends), smallest=1024)
    support = np.clip(corners, low, high)
    widths = (support[..., 3] - support[..., 0]) / np.where(high > low, high - low, 1)[..., 0]
    # Memberships are taken on the host, because whether one is above 0 can hang on digits that float32 drops.
    memberships = trapezoid(values, corners[:, :, None, :], xp=np).reshape(-1, len(trends))
    return pad_to(memberships, size, axis=1), widths.ravel(), pad_to(np.ones(len(trends)), size)


def _corners(vocabulary: Vocabulary) -> Float64[np.ndarray, "attributes labels 4"]:
    return np.array([[vocabulary[attribute][name] for name in names] for attribute, names in LABELS.items()], float)
