"""Runs tiles on the local devices in turn, several at a time."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from evomine.base.buckets import pad_to
from evomine.base.devices import ONE_CORE, usable_devices
from evomine.base.progress import progress_bar
from evomine.base.threads import in_threads, worker_count
from evomine.data.blocks.collection import Collection
from evomine.distance.inputs import no_path
from evomine.distance.normalization import check_normalize, normalized
from evomine.distance.tiles import Part, Tile, TileShape, fills_rows, pair_tile, plan_tiles

Kernel = Callable[..., Any]


def run_tiles(
    kernel: Kernel,
    X: Collection,
    Y: Collection,
    part: Part = "all",
    *,
    normalize: str = "none",
    progress: bool = False,
    **settings: float | None,
) -> Iterator[tuple[Tile, Any]]:
    """Each tile with what a matrix kernel gives for it, in a fixed order. Only a few are held at once."""
    scalars = {name: np.asarray(value) for name, value in settings.items() if value is not None}
    kinds = tuple((name, value.dtype) for name, value in scalars.items())
    program_for = partial(_program, kernel, X.channels, check_normalize(normalize), kinds)
    devices = cycle(usable_devices())

    def compute(program: Any, tile: Tile) -> tuple[Tile, Any]:
        xs, x_lengths = X.padded(tile.rows, tile.shape.rows, tile.shape.x_length)
        ys, y_lengths = Y.padded(tile.columns, tile.shape.columns, tile.shape.y_length)
        with jax.enable_x64(True):
            lengths = x_lengths, y_lengths[0] if tile.shape.even else y_lengths
            blocks = program(xs, ys, *lengths, pad_to(tile.wanted, tile.shape.rows), scalars)
        blocks = jax.tree.map(lambda block: np.asarray(block)[: len(tile.rows), : len(tile.columns)], blocks)
        if "itakura" in scalars:
            for row, column in np.argwhere(np.isinf(blocks))[:1]:
                raise no_path(scalars["itakura"], x_lengths[row], y_lengths[column])
        return tile, blocks

    if len(X) == len(Y) == 1:
        tile = pair_tile(int(X.lengths[0]), int(Y.lengths[0]))
        yield compute(program_for(next(devices), tile.shape), tile)
        return
    even = scalars.keys() <= {"radius"} and fills_rows(Y.lengths, Y.channels, part)
    tiles = partial(plan_tiles, X.lengths, Y.lengths, part, even=even)
    jobs = (partial(compute, program_for(next(devices), tile.shape), tile) for tile in tiles())
    total = sum(tile.cells for tile in tiles()) if progress else 0
    with progress_bar("Warping", total, show=progress) as advance:
        for tile, blocks in in_threads(jobs, worker_count()):
            yield tile, blocks
            advance(tile.cells)


@cache
def _program(
    kernel: Kernel,
    channels: int,
    normalize: str,
    kinds: tuple[tuple[str, np.dtype], ...],
    device: jax.Device,
    shape: TileShape,
) -> Any:
    """Compiled ahead, so that two threads never compile the same tile.

    Series go to the device in float64. Each pair is centred and scaled there, and only then swept in float32.
    """

    def tile(xs: Any, ys: Any, x_lengths: Any, y_lengths: Any, wanted: Any, scalars: dict[str, Any]) -> Any:
        xs = normalized(xs, x_lengths, normalize, jnp)
        ys = normalized(ys, jnp.broadcast_to(y_lengths, len(ys)), normalize, jnp)
        return kernel(xs, ys, x_lengths=x_lengths, y_lengths=y_lengths, wanted=wanted, **scalars)

    def array(dtype: Any, *dimensions: int) -> jax.Array:
        return jax.device_put(np.zeros(dimensions, dtype), device)

    with jax.enable_x64(True), jax.default_device(device):
        lowered = jax.jit(tile).lower(
            array(np.float64, shape.rows, shape.x_length, channels),
            array(np.float64, shape.columns, shape.y_length, channels),
            array(np.int32, shape.rows),
            array(np.int32) if shape.even else array(np.int32, shape.columns),
            array(np.int32, shape.rows, 2),
            {name: array(kind) for name, kind in kinds},
        )
        return lowered.compile(ONE_CORE)
