"""Runs tiles on the device, several at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import jax
import numpy as np

from evomine.base.buckets import pad_to
from evomine.base.devices import WIDE_VECTORS, core_count, current_device
from evomine.base.progress import progress_bar
from evomine.data.collection import Collection
from evomine.distance.tiles import Part, Tile, TileShape, plan_tiles

Kernel = Callable[..., Any]


def run_tiles(
    kernel: Kernel,
    X: Collection,
    Y: Collection,
    part: Part = "all",
    *,
    progress: bool = False,
    **settings: float | None,
) -> Iterator[tuple[Tile, Any]]:
    """Each tile with what a matrix kernel gives for it, in a fixed order. Only a few are held at once."""
    device = current_device()
    scalars = {name: np.asarray(value) for name, value in settings.items() if value is not None}
    kinds = tuple((name, value.dtype) for name, value in scalars.items())

    def prepare(tile: Tile) -> Callable[[], tuple[Tile, Any]]:
        program = _program(kernel, tile.shape, X.channels, kinds, device)

        def compute() -> tuple[Tile, Any]:
            xs, x_lengths = X.padded(tile.rows, tile.shape.rows, tile.shape.length)
            ys, y_lengths = Y.padded(tile.columns, tile.shape.columns, tile.shape.length)
            with jax.enable_x64(True):
                blocks = program(xs, ys, x_lengths, y_lengths, pad_to(tile.wanted, tile.shape.rows), scalars)
            return tile, jax.tree.map(lambda block: np.asarray(block)[: len(tile.rows), : len(tile.columns)], blocks)

        return compute

    total = sum(tile.cells for tile in plan_tiles(X.lengths, Y.lengths, part)) if progress else 0
    # A compiled sweep uses one core. On a GPU, the second thread prepares a tile while the first waits.
    workers = min(len(X) * len(Y), core_count() if device.platform == "cpu" else 2)
    with progress_bar("Warping", total, show=progress) as advance:
        for tile, blocks in in_threads(map(prepare, plan_tiles(X.lengths, Y.lengths, part)), workers):
            yield tile, blocks
            advance(tile.cells)


def in_threads(jobs: Iterable[Callable[[], Any]], workers: int) -> Iterator[Any]:
    if workers == 1:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Any]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _program(
    kernel: Kernel, shape: TileShape, channels: int, kinds: tuple[tuple[str, np.dtype], ...], device: jax.Device
) -> Any:
    """Compiled ahead, so that two threads never compile the same tile.

    Series go to the device in float64. Each pair is centred and scaled there, and only then swept in float32.
    """

    def tile(xs: Any, ys: Any, x_lengths: Any, y_lengths: Any, wanted: Any, scalars: dict[str, Any]) -> Any:
        return kernel(xs, ys, x_lengths=x_lengths, y_lengths=y_lengths, wanted=wanted, **scalars)

    def array(dtype: Any, *dimensions: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(dimensions, dtype, sharding=jax.sharding.SingleDeviceSharding(device))

    with jax.enable_x64(True), jax.default_device(device):
        series = (array(np.float64, count, shape.length, channels) for count in shape[:2])
        lengths = (array(np.int32, count) for count in shape[:2])
        arguments = (*series, *lengths, array(np.int32, shape.rows, 2), {name: array(kind) for name, kind in kinds})
        return jax.jit(tile).lower(*arguments).compile(WIDE_VECTORS)
