"""Matrices of hard and soft DTW."""

from functools import partial
from typing import Any

import numpy as np
from jaxtyping import Float64

from evomine.base.devices import device_for, using
from evomine.base.errors import check_number
from evomine.data.blocks.collection import Collection
from evomine.distance.blocks import fill_on_cluster
from evomine.distance.dispatch import Kernel, run_tiles
from evomine.distance.inputs import checked_region, sweep_seconds, two_sets
from evomine.distance.storage import Destination, Matrix, stored
from evomine.distance.tiles import Members, Part
from evomine_kernels.dtw import matrix as kernels

_FEW = 128


def dtw_matrix(
    X: Any,
    Y: Any = None,
    *,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    out: Destination = None,
    device: str = "auto",
    progress: bool = False,
    scheduler: Any = None,
) -> Matrix:
    """The DTW distance from each series of X to each of Y, or of X: the root of the least summed squared cost.

    A set is (series, time), (series, time, channels) or a list of unequal series; `channels_first` takes aeon's
    (series, channels, time). The columns of DataFrames are matched by name. `radius` is an inclusive
    Sakoe-Chiba radius, widened by each pair's difference in length. `itakura` is the steepest slope of Itakura's
    parallelogram. `normalize` is "none", "offset" or "z". With `out`, the matrix streams to that .npy file and
    comes back memory-mapped. `scheduler`, a dask.distributed address or Client, sends the work to that cluster.

    >>> dtw_matrix([[0, 1, 2], [0, 0, 1, 2], [0, 1, 4]])[0]
    array([0., 0., 2.])
    """
    xs, ys = two_sets(X, Y, channels_first=channels_first)
    options = checked_region(radius, itakura)._asdict() | {"normalize": normalize, "progress": progress}
    device = device_for(device, sweep_seconds(xs, ys, radius))
    compute = _fill if scheduler is None else partial(fill_on_cluster, scheduler, device, _fill)
    with using(device if scheduler is None else "cpu"):
        return stored(
            (len(xs), len(ys)), out, lambda matrix: compute(matrix, kernels.dtw_matrix, xs, ys, "off-diagonal", options)
        )


def soft_dtw_matrix(
    X: Any,
    Y: Any = None,
    *,
    gamma: float = 1.0,
    radius: int | None = None,
    itakura: float | None = None,
    divergence: bool = False,
    normalize: str = "none",
    channels_first: bool | None = None,
    out: Destination = None,
    device: str = "auto",
    progress: bool = False,
    scheduler: Any = None,
) -> Matrix:
    """Soft-DTW (Cuturi and Blondel, 2017), which is signed and has no root.

    With `divergence`, s(x, y) − (s(x, x) + s(y, y)) / 2, which is never negative and is 0 for x = y. The other
    arguments are those of `dtw_matrix`.
    """
    xs, ys = two_sets(X, Y, channels_first=channels_first)
    options = checked_region(radius, itakura)._asdict() | {"normalize": normalize, "progress": progress}
    device = device_for(device, sweep_seconds(xs, ys, radius, soft=True))
    compute = _fill if scheduler is None else partial(fill_on_cluster, scheduler, device, _fill)
    options["gamma"] = check_number("gamma", gamma, 0, above=True)

    def fill(matrix: Matrix) -> None:
        compute(matrix, kernels.soft_dtw_matrix, xs, ys, "triangle", options)
        if divergence:
            x_own, y_own = (matrix.diagonal().copy(),) * 2 if ys is xs else (_own_costs(s, options) for s in (xs, ys))
            for row, own in zip(matrix, x_own, strict=True):
                np.maximum(row - (own + y_own) / 2, 0, out=row)

    with using(device if scheduler is None else "cpu"):
        return stored((len(xs), len(ys)), out, fill)


def _fill(
    matrix: Matrix, kernel: Kernel, xs: Collection, ys: Collection, own_part: Part, options: dict[str, Any]
) -> None:
    """`own_part` is what a set against itself needs; the rest is its mirror image, or the 0 that is already there."""
    if len(ys) < min(len(xs), _FEW):  # the columns share the lanes of a sweep, so they should be the many
        matrix, xs, ys = matrix.T, ys, xs
    for tile, block in run_tiles(kernel, xs, ys, own_part if ys is xs else "all", **options):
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
    runs = [slice(m[0], m[-1] + 1) if len(m) == 1 or (np.diff(m) == 1).all() else None for m in (rows, columns)]
    return tuple(runs) if None not in runs else np.ix_(rows, columns)


def _own_costs(series: Collection, options: dict[str, Any]) -> Float64[np.ndarray, " series"]:
    costs = np.empty(len(series))
    for tile, block in run_tiles(kernels.soft_dtw_matrix, series, series, "diagonal", **options):
        costs[tile.rows] = block[np.arange(len(block)), tile.wanted[:, 0]]
    return costs
