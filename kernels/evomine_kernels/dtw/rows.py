"""The row sweep: one series against many of one length on a CPU, a pair in each lane and a cell of each a step.

The lanes alone fill a step, so no work is idle and a band needs no mask. A strip of rows advances together, and only
its last row is stored, which keeps the work in the first-level cache at any length. It serves hard DTW, where x has
the same scale in every lane and so is a scalar.
"""

from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float32, Int32

from evomine_kernels.dtw.cell import FAR, UNROLLED_CHANNELS, Cells, cheapest_step
from evomine_kernels.dtw.region import Band, band_offsets
from evomine_kernels.platform import as_one_cpu_kernel, least, unsigned

LANES = 128  # LLVM leaves a shorter step unvectorised
_HEIGHT = 4
_MOST_SAMPLES = 2**16
_LEAST_FILL = 0.55

# A strip's cells in one column, under the cell above them. XLA copies whatever a step reads of the buffer that it
# writes, so even and odd rows have a buffer each.
_Column = list[Float32[Array, " cells"]]


def suits_rows(length: int, channels: int, fill: float) -> bool:
    """Whether this sweep beats the diagonal one, when a share `fill` of its lanes holds pairs that are wanted."""
    return channels <= UNROLLED_CHANNELS and length * channels <= _MOST_SAMPLES and fill >= _LEAST_FILL


@sequential_vmap
def last_cells(
    x: Float32[Array, "rows channels"],
    y: Float32[Array, "channels columns lanes"],
    x_length: Int32[Array, ""],
    y_length: Int32[Array, ""],
    radius: Int32[Array, ""] | None,
) -> Float32[Array, " lanes"]:
    """The cost of aligning x with each lane's y."""
    problem = _Problem(
        jnp.pad(x, ((_HEIGHT, 0), (0, 0)), constant_values=jnp.inf),
        y.swapaxes(0, 1).ravel(),  # a column's channels side by side make one stream from memory
        x_length,
        y_length,
        None if radius is None else band_offsets(x_length, y_length, radius),
        jnp.int32(0),
    )
    blank = [jnp.zeros((_HEIGHT // 2 + 1) * LANES, jnp.float32)] * 2
    return as_one_cpu_kernel(_all_strips)(problem, jnp.full((y.shape[1] + 2) * LANES, FAR, jnp.float32), blank, blank)


class _Problem(NamedTuple):
    x: Float32[Array, "rows channels"]  # after rows that no path can use, which fill out the first strip
    y: Float32[Array, " cells"]
    x_length: Int32[Array, ""]
    y_length: Int32[Array, ""]
    band: Band | None
    zero: Int32[Array, ""]  # hides from XLA that a cell being read was just written, or it would compute it again

    def cell(self, row: Array, column: Array, *neighbours: Cells) -> Cells:
        channels = self.x.shape[1]
        # Read again in each column: hoisted out of the loop, each value would be shuffled through its state.
        values = list(lax.dynamic_index_in_dim(self.x, unsigned(row + _HEIGHT + (column & self.zero)), keepdims=False))
        if self.band is not None:
            inside = unsigned(column - row - self.band.low) <= unsigned(self.band.high - self.band.low)
            values[0] = jnp.where(inside, values[0], jnp.inf)
        gaps = (value - _read(self.y, column * channels + channel) for channel, value in enumerate(values))
        return reduce(jnp.add, (gap * gap for gap in gaps)) + cheapest_step(*neighbours, soft=False, least=least)

    def advance(self, top: Array, column: Array, edge: Array, left: _Column, spare: _Column) -> tuple[Array, _Column]:
        """`edge` is the row above the strip, from column -1. The strip's last row takes its place."""

        def at(side: _Column, depth: int) -> Cells:
            return _read(side[depth % 2], self.zero + depth // 2)

        new = [_write(spare[0], 0, _read(edge, column + 1)), spare[1]]
        for depth in range(1, _HEIGHT + 1):
            cells = self.cell(top + depth - 1, column, at(left, depth - 1), at(left, depth), at(new, depth - 1))
            new[depth % 2] = _write(new[depth % 2], depth // 2, cells)
        return _write(edge, column + 1, at(new, _HEIGHT)), new


def _all_strips(problem: _Problem, *buffers: Array | _Column) -> Cells:
    def strip(index: Array, buffers: tuple) -> tuple:
        top = index * _HEIGHT - (-problem.x_length & _HEIGHT - 1)
        first, last = jnp.int32(0), problem.y_length - 1
        if problem.band is not None:
            first = jnp.maximum(first, top + problem.band.low)
            last = jnp.minimum(last, top + _HEIGHT - 1 + problem.band.high)

        def two_columns(carry: tuple) -> tuple:
            column, edge, left, spare = carry
            edge, middle = problem.advance(top, column, edge, left, spare)
            return column + 2, *problem.advance(top, column + 1, edge, middle, left), middle

        edge, left, spare = buffers
        row = 2 * (jnp.arange(len(left[0]), dtype=jnp.int32) >> LANES.bit_length() - 1) + top - 1
        left = [jnp.where(row + parity == -1, jnp.float32(0), jnp.float32(FAR)) for parity in (0, 1)]
        left[0] = _write(left[0], problem.zero, jnp.where(top == 0, 0, _read(edge, first)))
        return lax.while_loop(lambda carry: carry[0] <= last, two_columns, (first, edge, left, spare))[1:]

    strips = (problem.x_length + _HEIGHT - 1) // _HEIGHT
    return _read(lax.fori_loop(jnp.int32(0), strips, strip, buffers)[0], problem.y_length)


def _read(buffer: Array, place: Array) -> Cells:
    return lax.dynamic_slice_in_dim(buffer, unsigned(place * LANES), LANES)


def _write(buffer: Array, place: Array | int, cells: Cells) -> Array:
    return lax.dynamic_update_slice_in_dim(buffer, cells, unsigned(jnp.asarray(place * LANES)), 0)
