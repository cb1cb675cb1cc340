"""Matrices of hard and soft DTW."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float64

from evomine.base.devices import using
from evomine.base.errors import InputError, check_integer, check_number
from evomine.base.saving import atomic_path, check_writable
from evomine.data.collection import Collection, as_collection
from evomine.distance.dispatch import Kernel, run_tiles
from evomine.distance.tiles import Members
from evomine_kernels.dtw import matrix as kernels

Matrix = Float64[np.ndarray, "x y"]
_FEW = 128
Destination = str | os.PathLike[str] | None


def dtw_matrix(
    X: Any,
    Y: Any = None,
    *,
    radius: int | None = None,
    normalize: str = "none",
    out: Destination = None,
    device: str = "auto",
    progress: bool = False,
) -> Matrix:
    """The DTW distance from each series of X to each of Y, or of X: the root of the least summed squared cost.

    A set is (series, time), (series, time, channels) or a list of unequal series. `radius` is an inclusive
    Sakoe-Chiba radius, widened by each pair's difference in length. `normalize` is "none", "offset" or "z". With
    `out`, the matrix streams to that .npy file and comes back memory-mapped.

    >>> dtw_matrix([[0, 1, 2], [0, 0, 1, 2], [0, 1, 4]])[0]
    array([0., 0., 2.])
    """
    xs, ys = two_sets(X, Y, normalize)
    settings = {"radius": checked_radius(radius)}
    with using(device):
        return _stored(
            (len(xs), len(ys)), out, lambda matrix: _fill(matrix, kernels.dtw_matrix, xs, ys, progress, settings)
        )


def soft_dtw_matrix(
    X: Any,
    Y: Any = None,
    *,
    gamma: float = 1.0,
    radius: int | None = None,
    divergence: bool = False,
    normalize: str = "none",
    out: Destination = None,
    device: str = "auto",
    progress: bool = False,
) -> Matrix:
    """Soft-DTW (Cuturi and Blondel, 2017), which is signed and has no root.

    With `divergence`, s(x, y) − (s(x, x) + s(y, y)) / 2, which is never negative and is 0 for x = y. The other
    arguments are those of `dtw_matrix`.
    """
    xs, ys = two_sets(X, Y, normalize)
    settings = {"gamma": check_number("gamma", gamma, 0, above=True), "radius": checked_radius(radius)}

    def fill(matrix: Matrix) -> None:
        _fill(matrix, kernels.soft_dtw_matrix, xs, ys, progress, settings)
        if divergence:
            x_own, y_own = (matrix.diagonal().copy(),) * 2 if ys is xs else (_own_costs(s, settings) for s in (xs, ys))
            for row, own in zip(matrix, x_own, strict=True):
                np.maximum(row - (own + y_own) / 2, 0, out=row)

    with using(device):
        return _stored((len(xs), len(ys)), out, fill)


def two_sets(X: Any, Y: Any, normalize: str, names: tuple[str, str] = ("X", "Y")) -> tuple[Collection, Collection]:
    xs = as_collection(X, names[0]).normalized(normalize)
    ys = xs if Y is None or Y is X else as_collection(Y, names[1]).normalized(normalize)
    if xs.channels != ys.channels:
        raise InputError(f"{names[0]} has {xs.channels} channel(s) and {names[1]} has {ys.channels}")
    return xs, ys


def checked_radius(radius: int | None) -> int | None:
    return None if radius is None else min(check_integer("radius", radius, 0), 2**30)


def _fill(
    matrix: Matrix, kernel: Kernel, xs: Collection, ys: Collection, progress: bool, settings: dict[str, Any]
) -> None:
    if len(ys) < min(len(xs), _FEW):  # the columns share the lanes of a sweep, so they should be the many
        matrix, xs, ys = matrix.T, ys, xs
    for tile, block in run_tiles(kernel, xs, ys, "triangle" if ys is xs else "all", progress=progress, **settings):
        place = _block(tile.rows, tile.columns)
        if ys is not xs:
            matrix[place] = block
            continue
        mirror = _block(tile.columns, tile.rows)
        if not tile.wanted[:, 0].any():
            matrix[place], matrix[mirror] = block, block.T
            continue
        # The diagonal crosses this tile, and what lies under it was not computed.
        computed = np.arange(len(tile.columns)) >= tile.wanted[:, :1]
        matrix[place] = np.where(computed, block, matrix[place])
        matrix[mirror] = np.where(computed.T, block.T, matrix[mirror])


def _block(rows: Members, columns: Members) -> Any:
    """Slices where the members are consecutive, which is many times faster to write through."""
    runs = [slice(m[0], m[-1] + 1) if (np.diff(m) == 1).all() else None for m in (rows, columns)]
    return tuple(runs) if None not in runs else np.ix_(rows, columns)


def _own_costs(series: Collection, settings: dict[str, Any]) -> Float64[np.ndarray, " series"]:
    costs = np.empty(len(series))
    for tile, block in run_tiles(kernels.soft_dtw_matrix, series, series, "diagonal", **settings):
        costs[tile.rows] = block[np.arange(len(block)), tile.wanted[:, 0]]
    return costs


def _stored(shape: tuple[int, int], out: Destination, fill: Callable[[Matrix], None]) -> Matrix:
    size = 8 * shape[0] * shape[1]
    need = f"a {shape[0]:,} × {shape[1]:,} matrix needs {size / 1e9:,.1f} GB"
    if out is None:
        if size > _memory_bytes():
            raise InputError(f"{need}, more than this machine's memory; stream it to a file with out='m.npy'")
        fill(matrix := np.zeros(shape))
        return matrix
    check_writable(path := Path(out))
    if path.suffix.lower() != ".npy":
        raise InputError(f"the matrix is saved as NumPy's .npy; got {path}")
    if size > (free := shutil.disk_usage(path.resolve().parent).free):
        raise InputError(f"{need}, and the disk has {free / 1e9:,.1f} GB free")
    with atomic_path(path) as temporary:
        mapped = np.lib.format.open_memmap(temporary, "w+", float, shape)
        fill(mapped)
        mapped.flush()
        del mapped
    return np.load(path, mmap_mode="r")


def _memory_bytes() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else np.inf
