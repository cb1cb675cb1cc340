"""Sends a matrix to a cluster in blocks, each of which a worker cuts into tiles for its own device."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from itertools import islice
from typing import Any

import numpy as np

from evomine.base.cluster import connected, tasks_at_once
from evomine.base.devices import using
from evomine.base.progress import progress_bar
from evomine.data.blocks.collection import Collection
from evomine.distance.dispatch import Kernel
from evomine.distance.storage import Matrix
from evomine.distance.tiles import Part

# A block's side: at most some seconds of a CPU's work, and 8 MB of results.
_BLOCK_SAMPLES, _BLOCK_SERIES = 2**18, 1024


def fill_on_cluster(
    scheduler: Any,
    device: str,
    fill: Callable[..., None],
    matrix: Matrix,
    kernel: Kernel,
    xs: Collection,
    ys: Collection,
    own_part: Part,
    options: dict[str, Any],
) -> None:
    """`fill` is what would fill the matrix here. It takes the arguments that follow it. `device` is the workers'."""
    tops, lefts = list(_sides(xs)), list(_sides(ys))
    places = [(rows, columns) for rows in tops for columns in lefts if ys is not xs or rows.start <= columns.start]
    waiting, running = iter(places), dict[Any, tuple[slice, slice]]()
    with connected(scheduler) as client, progress_bar("Warping", len(places), show=options["progress"]) as advance:
        # Unlike dask's own `wait`, an executor needs no default Client.
        executor = client.get_executor(pure=False)
        while True:
            for rows, columns in islice(waiting, max(0, tasks_at_once(client) - len(running))):
                others = None if ys is xs and rows == columns else _part(ys, columns)
                arguments = fill, kernel.__name__, _part(xs, rows), others, own_part, options | {"progress": False}
                running[executor.submit(_block, device, *arguments)] = rows, columns
            if not running:
                return
            for future in wait(list(running), return_when=FIRST_COMPLETED).done:
                rows, columns = running.pop(future)
                matrix[rows, columns] = block = future.result()
                if ys is xs:
                    matrix[columns, rows] = block.T
                advance(1)


def _sides(series: Collection) -> Iterator[slice]:
    ends, first = series.lengths.cumsum(), 0
    while first < len(series):
        fitting = int(np.searchsorted(ends, ends[first] + _BLOCK_SAMPLES // series.channels))
        yield slice(first, first := min(max(fitting, first + 1), first + _BLOCK_SERIES))


def _part(series: Collection, members: slice) -> Collection:
    return Collection(np.concatenate([series[i] for i in range(members.start, members.stop)]), series.lengths[members])


def _block(
    device: str, fill: Callable[..., None], kernel: str, xs: Collection, ys: Collection | None, *more: Any
) -> Matrix:
    """The kernel travels by name: an unpickled copy would be compiled again for each block."""
    from evomine_kernels.dtw import matrix as kernels

    ys = xs if ys is None else ys
    block = np.zeros((len(xs), len(ys)))
    with using(device):
        fill(block, getattr(kernels, kernel), xs, ys, *more)
    return block
