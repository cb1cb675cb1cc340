"""The anti-diagonal sweep: one series against several, a pair in each lane.

A diagonal is a flat buffer, rows major and lanes minor, under one extra row for the top boundary. Three such
buffers rotate in place. Each step reads two and writes the third, so XLA never has to copy one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jax.experimental.xla_metadata import set_xla_metadata
from jaxtyping import Array, Float32, Int32

from evomine_kernels.dtw.cell import FAR, band_limits, cheapest_step
from evomine_kernels.dtw.scaling import Packed, PairScale

_UNROLLED_CHANNELS = 16


class Lanes(NamedTuple):
    x: Float32[Array, "channels rows lanes"]
    y: Float32[Array, "channels columns lanes"]
    x_length: Int32[Array, ""]
    y_length: Int32[Array, " lanes"]
    radius: Int32[Array, ""] | None


def fill_lanes(x: Packed, ys: Packed, scale: PairScale, radius: Int32[Array, ""] | None) -> Lanes:
    return Lanes(
        x.shape.T[:, :, None] * scale.x_gain[None, None, :],
        ys.shape.T * scale.y_gain[None, None, :] + scale.y_shift.T[:, None, :],
        x.length,
        ys.length,
        radius,
    )


def last_row(
    lanes: Lanes, *, stride: int | None, soft: bool = False, open_start: bool = False
) -> Float32[Array, "columns lanes"]:
    """The cost of aligning all of x with each prefix of y or, with `open_start`, with any stretch that ends there.

    With a `stride`, a diagonal is walked that many rows at a time, and only where the lengths and the band need
    it: right for a CPU. With none, each step does a whole diagonal: right for a GPU.
    """
    run = partial(_sweep, stride=stride, soft=soft, open_start=open_start, keep_all=False)
    by_diagonal = run(lanes) if stride is None else sequential_vmap(run)(lanes)
    return lax.dynamic_slice_in_dim(by_diagonal, lanes.x_length - 1, lanes.y.shape[1])


def all_costs(lanes: Lanes) -> Float32[Array, "diagonals rows lanes"]:
    """Every cell's hard cost, with cell (i, j) at [i + j, i]."""
    kept = _sweep(lanes, stride=None, soft=False, open_start=False, keep_all=True)
    return kept.reshape(len(kept), *lanes.x.shape[1:])


def _sweep(lanes: Lanes, *, stride: int | None, soft: bool, open_start: bool, keep_all: bool) -> Array:
    channels, rows, width = lanes.x.shape
    columns = lanes.y.shape[1]
    span = stride or rows
    x = jnp.pad(lanes.x, ((0, 0), (0, span), (0, 0))).reshape(channels, -1)
    # Reversed, the columns that face a run of rows are a contiguous slice too.
    y = jnp.pad(lanes.y[:, ::-1], ((0, 0), (span + 2, span), (0, 0))).reshape(channels, -1)
    x_length, y_length = lanes.x_length, lanes.y_length.max()
    band = None if lanes.radius is None else _Band.of(lanes, lanes.radius, span)

    def window(buffer: Array, row: Array, size: int = span) -> Array:
        return lax.dynamic_slice_in_dim(buffer, _unsigned(row * width), size * width, axis=-1)

    def advance(older: Array, old: Array, new: Array, diagonal: Array, row: Array) -> Array:
        cost = _squared_gap(window(x, row), window(y, row - diagonal + (span + columns + 1)))
        cost += cheapest_step(window(older, row), window(old, row + 1), window(old, row), soft=soft, least=_least)
        if band is not None:
            cost = jnp.where(band.holds(diagonal - 2 * row), cost, FAR)
        return lax.dynamic_update_slice_in_dim(new, cost, _unsigned((row + 1) * width), 0)

    def fill(older: Array, old: Array, new: Array, diagonal: Array) -> Array:
        if stride is None:
            return advance(older, old, new, diagonal, jnp.int32(0))
        first, last = jnp.maximum(0, diagonal - y_length + 1), jnp.minimum(x_length - 1, diagonal)
        if band is not None:
            first, last = band.narrow(first, last, diagonal)
        return lax.while_loop(
            lambda at: at[0] <= last,
            lambda at: (at[0] + stride, advance(older, old, at[1], diagonal, at[0])),
            (first, new),
        )[1]

    def record(kept: Array, buffer: Array, diagonal: Array) -> Array:
        part = buffer[width : (rows + 1) * width] if keep_all else window(buffer, x_length, 1)
        return lax.dynamic_update_index_in_dim(kept, part, _unsigned(diagonal), 0)

    def three_diagonals(turn: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        older, old, spare, kept = carry
        for diagonal in (3 * turn + 1, 3 * turn + 2, 3 * turn + 3):
            older, old, spare = old, fill(older, old, spare, diagonal), older
            kept = record(kept, old, diagonal)
        return older, old, spare, kept

    def all_diagonals(*carry: Array) -> Array:
        turns = (rows + columns) // 3 if stride is None else (x_length + y_length) // 3
        return lax.fori_loop(jnp.int32(0), jnp.int32(turns), three_diagonals, carry)[-1]

    blank = jnp.full((rows + span + 1) * width, FAR, jnp.float32).at[:width].set(0 if open_start else FAR)
    origin = blank.at[width : 2 * width].set(_squared_gap(lanes.x[:, 0], lanes.y[:, 0]))
    kept = jnp.zeros((rows + columns + 1, rows * width if keep_all else width), jnp.float32)
    run = _as_one_cpu_kernel(all_diagonals) if stride and channels <= _UNROLLED_CHANNELS else all_diagonals
    return run(blank, origin, blank, record(kept, origin, jnp.int32(0)))


class _Band(NamedTuple):
    """Each lane's limits on column minus row, laid out like a window of a diagonal, and the widest of them."""

    low: Int32[Array, " cells"]
    high: Int32[Array, " cells"]
    lowest: Int32[Array, ""]
    highest: Int32[Array, ""]

    @staticmethod
    def of(lanes: Lanes, radius: Int32[Array, ""], span: int) -> "_Band":
        low, high = band_limits(lanes.x_length, lanes.y_length, radius)
        drift = 2 * jnp.arange(span, dtype=jnp.int32)[:, None]
        return _Band((low[None, :] + drift).ravel(), (high[None, :] + drift).ravel(), low.min(), high.max())

    def holds(self, offset_of_first_row: Array) -> Array:
        return (self.low <= offset_of_first_row) & (offset_of_first_row <= self.high)

    def narrow(self, first: Array, last: Array, diagonal: Array) -> tuple[Array, Array]:
        # One row before the band is written too, to wipe what the buffer held three diagonals ago.
        return jnp.maximum(first, (diagonal - self.highest - 1) >> 1), jnp.minimum(last, (diagonal - self.lowest) >> 1)


def _squared_gap(x: Float32[Array, "channels cells"], y: Float32[Array, "channels cells"]) -> Array:
    squares = (x - y) ** 2
    if len(squares) > _UNROLLED_CHANNELS:
        return squares.sum(axis=0)
    # Written out, the sum fuses with the rest of the cell; a reduction would not.
    return sum(squares[1:], start=squares[0])


def _least(a: Array, b: Array) -> Array:
    """The minimum as one CPU instruction: `jnp.minimum` also pays to propagate NaN."""
    return jnp.where(a < b, a, b)


def _unsigned(index: Array) -> Array:
    """An unsigned index needs no wrapping and half the clamping."""
    return index.astype(jnp.uint32)


def _as_one_cpu_kernel(loop: Callable[..., Array]) -> Callable[..., Any]:
    """Have XLA compile a whole loop to machine code, as it does for tiny ones, rather than dispatch each step."""
    return lambda *arrays: set_xla_metadata(jax.jit(loop)(*arrays), xla_cpu_small_call="true", inlineable="false")
