"""Checks what the DTW functions have in common."""

from typing import Any

import numpy as np

from evomine.base.errors import InputError, check_integer, check_number
from evomine.data.blocks.collection import Collection, as_collection, as_series
from evomine.distance.normalization import normalized_series
from evomine_kernels.dtw.region import Region

CELLS_A_SECOND = 8e9
_SOFT_CELLS_A_SECOND = 7e8


def two_sets(
    X: Any, Y: Any, names: tuple[str, str] = ("X", "Y"), channels_first: bool | None = None
) -> tuple[Collection, Collection]:
    """With no Y, the second is the first itself. Named columns are matched by name."""
    xs = as_collection(X, names[0], channels_first=channels_first)
    if Y is None or Y is X:
        return xs, xs
    ys = as_collection(Y, names[1], channels_first=channels_first)
    if xs.channels != ys.channels:
        raise InputError(f"{names[0]} has {xs.channels} channel(s) and {names[1]} has {ys.channels}")
    return xs, ys.in_order_of(xs.names, xs.steps, names[1])


def two_series(
    x: Any, y: Any, normalize: str, channels_first: bool | None, names: tuple[str, str] = ("x", "y")
) -> tuple[np.ndarray, np.ndarray]:
    xs, ys = two_sets(as_series(x, names[0], channels_first), as_series(y, names[1], channels_first), names)
    return normalized_series(xs.values, normalize), normalized_series(ys.values, normalize)


def checked_region(radius: int | None, itakura: float | None) -> Region:
    band: Any = None if radius is None else min(check_integer("radius", radius, 0), 2**30)
    slope: Any = None if itakura is None else check_number("itakura", itakura, 1)
    return Region(band, slope)


def no_path(itakura: Any, x_length: int, y_length: int) -> InputError:
    return InputError(
        f"no warping path between series of {x_length:,} and {y_length:,} samples keeps to an Itakura slope of "
        f"{itakura:g}; raise it, or use a radius"
    )


def sweep_seconds(xs: Collection, ys: Collection, radius: int | None, *, soft: bool = False) -> float:
    """About how long one core takes over all pairs, nearly all of which a GPU would save."""
    reach = ys.lengths if radius is None else np.minimum(ys.lengths, 2 * radius + 1)
    cells = float(xs.lengths.sum()) * float(reach.sum()) * xs.channels / (2 if ys is xs else 1)
    return cells / (_SOFT_CELLS_A_SECOND if soft else CELLS_A_SECOND)
