"""The fused DTW kernel, in Pallas for Mosaic GPU.

A block takes one x against 128 ys, a pair in each lane. A lane holds a strip of rows in registers and walks it along
the columns. The strip's bottom row goes to the block's `edge` in device memory, where the next strip picks it up,
so that length has no limit. The first strip starts above row 0, so that the last one ends on the last row.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jaxtyping import Array, Float32, Int32

from evomine_kernels.dtw.cell import FAR, cheapest_step
from evomine_kernels.dtw.region import band_offsets


class Operands(NamedTuple):
    x: Float32[Array, "x rows channels"]
    x_length: Int32[Array, " x"]
    y: Float32[Array, "groups columns+1 channels lanes"]
    y_length: Int32[Array, "groups lanes"]
    y_limits: Int32[Array, "groups 2"]  # the shortest and longest of each group
    factors: Float32[Array, "x 2+channels groups lanes"]  # x's gain, y's gain, and y's shifts
    spans: Int32[Array, "x 2"]
    radius: Int32[Array, " 1"]


def sweep_pairs(*refs: Any, strip: int, soft: bool, banded: bool) -> None:
    *inputs, costs, edges = refs
    data = Operands(*inputs)
    (x_count, groups, lanes), blocks = costs.shape, edges.shape[0]
    block = lax.axis_index("block")

    def take_turn(turn: Array, _: None) -> None:
        task = turn * blocks + block
        row, group = lax.rem(task, jnp.int32(x_count)), lax.div(task, jnp.int32(x_count))

        @pl.when((group * lanes < data.spans[row, 1]) & ((group + 1) * lanes > data.spans[row, 0]))
        def _solve() -> None:
            costs[row, group] = _sweep(data, edges.at[block], row, group, strip, soft, banded)

    lax.fori_loop(jnp.int32(0), lax.div(x_count * groups - block + (blocks - 1), jnp.int32(blocks)), take_turn, None)


def _sweep(data: Operands, edge: Any, row: Array, group: Array, strip: int, soft: bool, banded: bool) -> Array:
    channels, lanes = data.y.shape[2:]
    x_length, y_length = data.x_length[row], data.y_length[group]
    shortest, longest = data.y_limits[group, 0], data.y_limits[group, 1]
    x_gain, y_gain, *y_shifts = (data.factors[row, part, group] for part in range(2 + channels))
    low, high = band_offsets(x_length, y_length, data.radius[0])
    lowest, highest = (
        band_offsets(x_length, shortest, data.radius[0])[0],
        band_offsets(x_length, longest, data.radius[0])[1],
    )
    strips = lax.div(x_length + (strip - 1), jnp.int32(strip))
    layout = plgpu.Layout.WG_STRIDED((lanes,), 1)
    far = plgpu.layout_cast(jnp.full(lanes, FAR, jnp.float32), layout)

    def everywhere(index: Array) -> Array:
        return plgpu.layout_cast(jnp.full(lanes, index), layout)

    def before_first_column(i: Array) -> Array:
        return far * (i != -1).astype(jnp.float32)

    def x_row(i: Array) -> list[Array]:
        # Rows above the first lie so far from any y that no path can use them.
        barred = (i < 0).astype(jnp.float32) * jnp.float32(FAR**0.5)
        return [data.x[row, jnp.maximum(i, 0), channel] * x_gain + barred for channel in range(channels)]

    def walk_strip(index: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        written, result = carry
        top = x_length - (strips - index) * strip
        first = jnp.maximum(top + lowest, 0) if banded else jnp.int32(0)
        stop = jnp.minimum(top + strip + highest, longest) if banded else longest
        rows = [x_row(top + k) for k in range(strip)]

        def fetch(j: Array) -> tuple[Array, list[Array]]:
            return edge[j], [data.y[group, j, channel] for channel in range(channels)]

        def walk_column(j: Array, carry: Any) -> Any:
            corner, left, (above, shapes), result = carry
            ahead = fetch(j + 1)  # asked for now, it arrives while this column is computed
            above = jnp.where(everywhere(j) < written, above, far)
            y = [shape * y_gain + shift for shape, shift in zip(shapes, y_shifts, strict=True)]
            up, column = above, []
            for k in range(strip):
                up = cheapest_step(corner, left[k], up, soft=soft)
                for x_value, y_value in zip(rows[k], y, strict=True):
                    up += (x_value - y_value) * (x_value - y_value)
                if banded:
                    up = jnp.where((j - top - high <= k) & (j - top - low >= k), up, far)
                corner = left[k]
                column.append(up)
            edge[j] = up
            return above, column, ahead, jnp.where(y_length == j + 1, up, result)

        corner = jnp.where(everywhere(first) > 0, edge[jnp.maximum(first - 1, 0)], before_first_column(top - 1))
        start = (corner, [before_first_column(top + k) for k in range(strip)], fetch(first), result)
        return stop, lax.fori_loop(first, stop, walk_column, start)[-1]

    return lax.fori_loop(jnp.int32(0), strips, walk_strip, (jnp.int32(0), far))[1]
