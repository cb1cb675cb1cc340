"""Warping paths and cost matrices from one series to several."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int8, Int32

from evomine_kernels.dtw.cell import Cells
from evomine_kernels.dtw.pairs import as_packed, cpu_stride
from evomine_kernels.dtw.region import Limits, Region
from evomine_kernels.dtw.scaling import in_user_units, pair_scale
from evomine_kernels.dtw.sweep import Lanes, fill_lanes, keep_cost, last_row, trace_cells
from evomine_kernels.platform import by_platform

_CORNER, _UP, _LEFT = 0, 1, 2


@jax.jit
def warping_paths(
    x: ArrayLike,
    Y: ArrayLike,
    *,
    x_length: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    limits: Limits | None = None,
) -> Int32[Array, "y steps 2"]:
    """The cheapest path from x to each series of Y, as (position in x, position in y), padded in front with -1.

    `limits` gives the first and last position in each y for each position in x. This holds two bytes for each
    cell of each pair, so keep Y to a few series.
    """
    lanes, _ = _lanes(x, Y, x_length, y_lengths, limits)
    steps = lanes.x.shape[1] + lanes.y.shape[1] - 1

    def trace(stride: int | None) -> Array:
        moves = trace_cells(lanes, stride, _keep_move)

        def walk(lane: Array) -> Array:
            return _walk_back(moves, lane, lanes.x_length, lanes.y_length[lane], steps)

        every = jnp.arange(len(lanes.y_length), dtype=jnp.int32)
        return jax.vmap(walk)(every) if stride is None else lax.map(walk, every)

    return by_platform(cpu=lambda: trace(cpu_stride(*lanes.x.shape)), accelerator=lambda: trace(None))


@partial(jax.jit, static_argnames="whole")
def accumulated_costs(
    x: ArrayLike,
    Y: ArrayLike,
    *,
    x_length: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    limits: Limits | None = None,
    whole: bool = True,
) -> Float[Array, "y rows columns"]:
    """The DTW distance between each prefix of x and each of y; unless `whole`, only in the row for all of x.

    Cells outside the lengths or the limits are unspecified.
    """
    lanes, unit = _lanes(x, Y, x_length, y_lengths, limits)
    row, column = jnp.ogrid[: lanes.x.shape[1], : lanes.y.shape[1]]

    def costs(stride: int | None) -> Array:
        return trace_cells(lanes, stride, keep_cost)[row + column, row] if whole else last_row(lanes, stride)[None]

    found = by_platform(cpu=lambda: costs(cpu_stride(*lanes.x.shape)), accelerator=lambda: costs(None))
    return in_user_units(found.transpose(2, 0, 1), unit[:, None, None], soft=False)


def _lanes(
    x: ArrayLike, Y: ArrayLike, x_length: ArrayLike | None, y_lengths: ArrayLike | None, limits: Limits | None
) -> tuple[Lanes, Array]:
    one, ys = jax.tree.map(lambda a: a[0], as_packed(jnp.asarray(x)[None], x_length)), as_packed(Y, y_lengths)
    scale = pair_scale(one, ys, None)
    return fill_lanes(one, ys, scale, Region())._replace(limits=limits), scale.unit


def _keep_move(cost: Cells, corner: Cells, left: Cells, up: Cells) -> Int8[Array, "*cells"]:
    """The corner wins a tie, and then the cell above."""
    sideways = jnp.where(up <= left, jnp.int8(_UP), jnp.int8(_LEFT))
    return jnp.where((corner <= left) & (corner <= up), jnp.int8(_CORNER), sideways)


def _walk_back(
    moves: Int8[Array, "diagonals rows lanes"], lane: Array, x_length: Array, y_length: Array, steps: int
) -> Int32[Array, "steps 2"]:
    def step(cell: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        row, column = cell
        move = lax.dynamic_slice(moves, (row + column, row, lane), (1, 1, 1), allow_negative_indices=False)[0, 0, 0]
        up, left = (row > 0) & ((move != _LEFT) | (column == 0)), (column > 0) & ((move != _UP) | (row == 0))
        return (jnp.where(up | left, row - up, -1), jnp.where(up | left, column - left, -1)), jnp.stack(cell)

    return lax.scan(step, (x_length - 1, y_length - 1), length=steps, reverse=True)[1]
