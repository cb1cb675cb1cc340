"""Takes the level, or the level and the size, out of each series and channel."""

from types import ModuleType
from typing import Any

import numpy as np
from jaxtyping import Float64

from evomine.base.errors import check_choice


def check_normalize(normalize: Any) -> str:
    return check_choice("normalize", normalize, ("none", "offset", "z"))


def normalized(series: Any, lengths: Any, normalize: str, xp: ModuleType) -> Any:
    """Of padded (series, time, channels), with NumPy or inside a tile on the device."""
    if normalize == "none":
        return series
    count = lengths[:, None, None]
    present = xp.arange(series.shape[1])[None, :, None] < count
    # Starting from the first sample leaves a constant series at exactly 0, whatever its level.
    values = xp.where(present, series - series[:, :1], 0)
    values = xp.where(present, values - (values / count).sum(axis=1, keepdims=True), 0)
    if normalize == "offset":
        return values
    peak = xp.abs(values).max(axis=1, keepdims=True)
    values = values / xp.where(peak > 0, peak, 1)
    return values / xp.where(peak > 0, xp.sqrt((values**2).sum(axis=1, keepdims=True) / count), 1)


def normalized_series(series: Float64[np.ndarray, "time channels"], normalize: str) -> np.ndarray:
    return normalized(series[None], np.array([len(series)]), check_normalize(normalize), np)[0]
