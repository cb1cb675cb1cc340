"""Warping paths and cost matrices."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Float64, Int

from evomine.base.buckets import bucket, pad_to
from evomine.base.devices import ONE_CORE, current_device, using
from evomine.base.threads import in_threads, worker_count
from evomine.data.blocks.collection import Collection
from evomine.distance.inputs import checked_region, no_path, two_series
from evomine.distance.storage import check_memory
from evomine_kernels.dtw.paths import accumulated_costs, warping_paths
from evomine_kernels.dtw.region import Limits, Region, column_limits

Path = Int[np.ndarray, "steps 2"]
Samples = Float64[np.ndarray, "time channels"]

_LONGEST_TRACED = 2048
_CPU_CELLS, _GPU_CELLS = 2**22, 2**28
_paths = jax.jit(warping_paths, compiler_options=ONE_CORE)
_costs = jax.jit(accumulated_costs, static_argnames="whole", compiler_options=ONE_CORE)


def dtw_path(
    x: Any,
    y: Any,
    *,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    device: str = "auto",
) -> tuple[Path, float]:
    """The cheapest warping path, as rows of (position in x, position in y), and the DTW distance along it.

    A series is (time,) or (time, channels). Memory is linear in the lengths. The options are those of `dtw_matrix`.

    >>> dtw_path([0, 1, 2], [0, 0, 1, 4])
    (array([[0, 0], [0, 1], [1, 2], [2, 3]]), 2.0)
    """
    x, y = two_series(x, y, normalize, channels_first)
    with using(device, saving=0):
        path = _path(x, y, _limits(checked_region(radius, itakura), len(x), len(y)))
    return path, path_distance(x, y, path)


def dtw_cost_matrix(
    x: Any,
    y: Any,
    *,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    device: str = "auto",
) -> Float64[np.ndarray, "x y"]:
    """The least summed squared cost of reaching each cell, or infinity. The last is the squared DTW distance."""
    x, y = two_series(x, y, normalize, channels_first)
    limits = _limits(checked_region(radius, itakura), len(x), len(y))
    if swapped := len(x) > len(y):  # the sweep's table is smaller with the shorter series down the rows
        x, y, limits = y, x, _limits(checked_region(radius, itakura), len(y), len(x))
    rows, columns = (bucket(len(side), smallest=32, per_doubling=1 if len(side) <= 1024 else 4) for side in (x, y))
    check_memory(f"a cost matrix of {len(x):,} × {len(y):,}", 28 * rows * columns, "dtw_path needs none")
    with using(device, saving=0):
        costs = _one_pair(_costs, x, y, limits, rows, columns)[: len(x), : len(y)] ** 2
    if limits is not None:
        costs[_outside(limits, len(y))] = np.inf
    return costs.T if swapped else costs


def path_distance(x: Samples, y: Samples, path: Path) -> float:
    gaps = (x[path[:, 0]] - y[path[:, 1]]).ravel()
    peak = np.abs(gaps).max() or 1.0
    return float(peak * np.linalg.norm(gaps / peak))


def paths_from(
    x: Samples,
    ys: Collection,
    region: Region,
    use: Callable[[Int[np.ndarray, " steps"], Path], Any] = lambda *both: both,
) -> Iterator[Any]:
    """The cheapest paths from x to ys, a few at a time and end to end, after the member that each step is for.

    With `use`, what that makes of the two, in the thread that found them.
    """
    length = bucket(max(len(x), int(ys.lengths.max())), smallest=32)
    if length > _LONGEST_TRACED:
        for member in range(len(ys)):
            path = _path(x, ys[member], _limits(region, len(x), len(ys[member])))
            yield use(np.full(len(path), member), path)
        return
    device, padded = current_device(), pad_to(x, length)
    lanes = int(
        np.clip(_CPU_CELLS // length**2, 1, 32 if len(ys) > 64 else 16)
        if device.platform == "cpu"
        else min(_GPU_CELLS // length**2, bucket(len(ys)))
    )
    check_paths_exist(region, len(x), ys)

    def trace(members: np.ndarray) -> Any:
        block, lengths = ys.padded(members, lanes, length)
        limits = column_limits(region, np.arange(length)[:, None], len(x), lengths[None, :], np)
        with jax.enable_x64(True), jax.default_device(device):
            found = np.asarray(_paths(padded, block, x_length=np.int32(len(x)), y_lengths=lengths, limits=limits))[
                : len(members)
            ]
        taken = found[:, :, 0] >= 0
        return use(np.repeat(members, taken.sum(axis=1)), found.reshape(-1, 2).compress(taken.ravel(), axis=0))

    blocks = np.split(np.argsort(ys.lengths, kind="stable"), range(lanes, len(ys), lanes))
    yield from in_threads((partial(trace, members) for members in blocks), worker_count())


def check_paths_exist(region: Region, x_length: int, ys: Collection) -> None:
    for y_length in np.unique(ys.lengths) if region.itakura is not None else ():
        _limits(region, x_length, y_length)


def _limits(region: Region, x_length: int, y_length: int) -> Any:
    limits = column_limits(region, np.arange(x_length), np.int64(x_length), y_length, np)
    if limits is not None and region.itakura is not None:
        first, last = limits
        if first[0] > 0 or last[-1] < y_length - 1 or (first > last).any() or (first[1:] > last[:-1] + 1).any():
            raise no_path(region.itakura, x_length, y_length)
    return limits


def _outside(limits: Limits, columns: int) -> np.ndarray:
    return (np.arange(columns) < np.asarray(limits.first)[:, None]) | (
        np.arange(columns) > np.asarray(limits.last)[:, None]
    )


def _one_pair(kernel: Any, x: Samples, y: Samples, limits: Any, rows: int, columns: int) -> np.ndarray:
    padded = None if limits is None else Limits(*(pad_to(limit, rows)[:, None] for limit in limits))  # type: ignore[arg-type]
    with jax.enable_x64(True):
        return np.asarray(
            kernel(pad_to(x, rows), pad_to(y, columns)[None], x_length=len(x), y_lengths=len(y), limits=padded)
        )[0]


def _path(x: Samples, y: Samples, limits: Any) -> Path:
    """A long pair is split where its path crosses the middle row (Hirschberg, 1975), so that no table is large."""
    length = bucket(max(len(x), len(y)), smallest=32)
    if length <= _LONGEST_TRACED:
        found = _one_pair(_paths, x, y, limits, length, length)
        return found[found[:, 0] >= 0].astype(int)
    if len(x) == 1:
        return np.column_stack([np.zeros(len(y), int), np.arange(len(y))])
    middle, end = len(x) // 2, len(y) - 1

    def part(rows: slice, shift: int, width: int) -> Any:
        return limits and Limits(*(np.clip(limit[rows] - shift, 0, width - 1) for limit in limits))

    def distances(x_part: Samples, y_part: Samples, own: Any) -> np.ndarray:
        costs = _one_pair(partial(_costs, whole=False), x_part, y_part, own, length, length)[0, : len(y)]
        return (
            costs
            if own is None
            else np.where(_outside(Limits(own.first[-1:], own.last[-1:]), len(y))[0], np.inf, costs)
        )

    above = distances(x[:middle], y, part(np.s_[:middle], 0, len(y)))
    mirrored = limits and Limits(end - limits.last[middle:][::-1], end - limits.first[middle:][::-1])
    below = distances(x[middle:][::-1], y[::-1], mirrored)[::-1]
    totals = np.hypot(above, [np.append(below[1:], np.inf), below])
    straight, leaves = np.unravel_index(totals.argmin(), totals.shape)
    enters = int(leaves + 1 - straight)
    upper = _path(x[:middle], y[: leaves + 1], part(np.s_[:middle], 0, int(leaves) + 1))
    lower = _path(x[middle:], y[enters:], part(np.s_[middle:], enters, len(y) - enters))
    return np.concatenate([upper, lower + np.array([middle, enters])])
