"""The four warped distances, in tiles of one compiled shape, and their mixture."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Float32, Float64

from evomine.base.buckets import bucket
from evomine.base.devices import ONE_CORE, current_device
from evomine.base.programs import Program
from evomine.base.threads import in_threads, worker_count
from evomine.classify.frames import Means
from evomine_kernels.dtw.matrix import dtw_matrix
from evomine_kernels.frame_warps import shifted_distances

DISTANCES = ("shifted frames", "elastic frames", "DTW on means", "DTW on differences")
# From −1 to 1, and closest together near 0, where small shifts must be told apart.
OFFSETS = np.sinh(np.linspace(-2.5, 2.5, 17)) / np.sinh(2.5)
_WIDEST_RADIUS = 32
# Below this share of its usual value, one distance can no longer outvote the others.
_FLOOR = 0.01

Squares = Float32[np.ndarray, "distances queries stored"]


class Warp(NamedTuple):
    reach: float  # the largest shift, as a share of the length
    step_cost: float  # of moving one elastic frame by one offset
    usual: Float64[np.ndarray, " distances"]  # each squared distance's median, to the nearest training series
    shares: Float64[np.ndarray, " distances"]

    def logarithms(self, squares: Squares) -> Squares:
        return np.log1p(np.minimum(squares, 1e24) / (_FLOOR * self.usual[:, None, None]).astype(np.float32))

    def mix(self, squares: Squares) -> Float32[np.ndarray, "queries stored"]:
        """The weighted geometric mean: 0 for a copy, and near 1 for a usual nearest neighbour."""
        return _FLOOR * np.expm1((self.shares[:, None, None].astype(np.float32) * self.logarithms(squares)).sum(axis=0))


class Views(NamedTuple):
    """What the distances see of some series."""

    whitened: Float64[np.ndarray, "offsets series channels frames"]  # stored series have one offset
    levelled: Means


def tile_side(width: int) -> int:
    """How many series a tile takes, of queries and of stored series alike."""
    return (64 if current_device().platform == "cpu" else 512) // (1 if width <= 1024 else 4)


def warped_squares(queries: Iterator[Views], stored: Views, warp: Warp) -> Iterator[Squares]:
    """For each block of queries, which is at most a tile's side long."""
    count, channels, frames = stored.levelled.shape
    side, padded = tile_side(channels * frames), bucket(frames, smallest=32)
    radius = min(_WIDEST_RADIUS, int(np.ceil(warp.reach * frames)))
    settings = np.int32(frames), np.int32(radius), np.float32(warp.step_cost)
    tiles = [_tile(stored, first, side, padded) for first in range(0, count, side)]

    def run(size: int, left: "_Tile", right: "_Tile") -> np.ndarray:
        return np.asarray(_SQUARES(left, right, *settings))[:, :size]

    def jobs() -> Iterator[partial[np.ndarray]]:
        for block in queries:
            left = _tile(block, 0, side, padded)
            yield from (partial(run, len(block.levelled), left, right) for right in tiles)

    done = in_threads(jobs(), worker_count())
    for row in zip(*[done] * len(tiles), strict=True):
        yield np.concatenate(row, axis=2)[:, :, :count]


class _Tile(NamedTuple):
    whitened: Float[Array | np.ndarray, "frames channels offsets series"]
    shapes: Float[Array | np.ndarray, "2 series frames channels"]  # the means, and their differences


def _tile(views: Views, first: int, side: int, padded: int) -> _Tile:
    whitened, levelled = views.whitened[:, first : first + side], views.levelled[first : first + side].swapaxes(1, 2)
    offsets, count, channels, frames = whitened.shape
    tile = _Tile(
        np.zeros((padded, channels, offsets, side), np.float32), np.zeros((2, side, padded, channels), np.float32)
    )
    tile.whitened[:frames, :, :, :count] = whitened.transpose(3, 2, 0, 1)
    tile.shapes[0, :count, :frames], tile.shapes[1, :count, : frames - 1] = levelled, np.diff(levelled, axis=1)
    return tile


def _squares(queries: _Tile, stored: _Tile, frames: Any, radius: Any, step_cost: Any) -> Array:
    def dtw(pair: tuple[Array, Array, Array]) -> Array:
        x, y, length = pair
        return dtw_matrix(x, y, x_lengths=length, y_lengths=length, radius=radius) ** 2

    shifted = shifted_distances(jnp.asarray(queries.whitened), jnp.asarray(stored.whitened[:, :, 0]), frames, step_cost)
    lengths = jnp.stack([frames, jnp.maximum(frames - 1, 1)])
    return jnp.concatenate([shifted, lax.map(dtw, (queries.shapes, stored.shapes, lengths))])


_SQUARES = Program(_squares, ONE_CORE)
