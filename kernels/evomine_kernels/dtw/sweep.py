"""The anti-diagonal sweep: one series against several, a pair in each lane.

A diagonal is a flat buffer, rows major and lanes minor, under one extra row for the top boundary. Three such
buffers rotate in place. Each step reads two and writes the third, so XLA never has to copy one.

With a `stride`, a diagonal is walked that many rows at a time, only where the lengths and the limits need it, and a
long x is cut into strips whose diagonals stay in the first-level cache: right for a CPU. With none, each step does a
whole diagonal: right for a GPU.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float32, Int32, Shaped

from evomine_kernels.dtw.cell import FAR, UNROLLED_CHANNELS, Cells, cheapest_step
from evomine_kernels.dtw.region import Band, Limits, Region, band_offsets, column_limits
from evomine_kernels.dtw.scaling import Packed, PairScale
from evomine_kernels.platform import as_one_cpu_kernel, least, unsigned

# What to keep of each cell, from its cost and those of its neighbours: corner, left and up.
Trace = Callable[[Cells, Cells, Cells, Cells], Array]

_STRIP_FLOATS = 2048


class Lanes(NamedTuple):
    x: Float32[Array, "channels rows lanes"]
    y: Float32[Array, "channels columns lanes"]
    x_length: Int32[Array, ""]
    y_length: Int32[Array, " lanes"]
    limits: Limits | Band | None = None


def fill_lanes(x: Packed, ys: Packed, scale: PairScale, region: Region) -> Lanes:
    rows = jnp.arange(len(x.shape), dtype=jnp.int32)[:, None]
    return Lanes(
        x.shape.T[:, :, None] * scale.x_gain[None, None, :],
        scale.applied_to(ys),
        x.length,
        ys.length,
        band_offsets(x.length, ys.length, region.radius)
        if region.radius is not None and region.itakura is None
        else column_limits(region, rows, x.length, ys.length[None, :]),
    )


def last_row(
    lanes: Lanes, stride: int | None, *, soft: bool = False, open_start: bool = False
) -> Float32[Array, "columns lanes"]:
    """The cost of aligning all of x with each prefix of y or, with `open_start`, with any stretch that ends there.

    Entries past a lane's length or outside its limits are unspecified.
    """
    (_, rows, width), columns = lanes.x.shape, lanes.y.shape[1]
    height = max(_STRIP_FLOATS // width, 1)

    def whole(lanes: Lanes, above: _Above | None = None) -> Array:
        by_diagonal = _sweep(lanes, stride=stride, soft=soft, open_start=open_start, above=above)
        return lax.dynamic_slice_in_dim(by_diagonal, lanes.x_length - 1, columns)

    def in_strips(lanes: Lanes) -> Array:
        x = jnp.pad(lanes.x, ((0, 0), (0, -rows % height), (0, 0)))

        def strip(index: Array, costs: Array) -> Array:
            top = index * height
            part = lanes._replace(
                x=lax.dynamic_slice_in_dim(x, top, height, 1), x_length=jnp.minimum(lanes.x_length - top, height)
            )
            return whole(part, _Above(costs, jnp.where(index == 0, 0, costs[0])))

        first = jnp.full((columns, width), 0 if open_start else FAR, jnp.float32)
        return lax.fori_loop(jnp.int32(0), (lanes.x_length + height - 1) // height, strip, first)

    return _run(in_strips if stride and lanes.limits is None and rows > 2 * height else whole, lanes, stride)


def trace_cells(
    lanes: Lanes, stride: int | None, trace: Trace, *, soft: bool = False
) -> Shaped[Array, "diagonals padded_rows lanes"]:
    """What `trace` keeps of cell (i, j), at [i + j, i]. With a stride, cells that no path can use are unspecified."""
    kept = _run(partial(_sweep, stride=stride, soft=soft, trace=trace), lanes, stride)
    return kept.reshape(len(kept), -1, lanes.x.shape[2])


def keep_cost(cost: Cells, corner: Cells, left: Cells, up: Cells) -> Cells:
    return cost


def _run(sweep: Callable[[Lanes], Array], lanes: Lanes, stride: int | None) -> Array:
    # Under vmap, loops whose length depends on the data would all run as long as the longest, and through gathers.
    return sweep(lanes) if stride is None else sequential_vmap(sweep)(lanes)


class _Above(NamedTuple):
    """What a strip takes from the strips before it."""

    costs: Float32[Array, "columns lanes"]
    entry: Float32[Array, " lanes"]  # the cost of reaching its first cell


class _Flat(NamedTuple):
    """The lanes, laid out like the diagonals."""

    x: Float32[Array, "channels cells"]
    y: Float32[Array, "channels cells"]  # reversed, so that the columns facing a run of rows are a slice too
    x_length: Int32[Array, ""]
    y_length: Int32[Array, ""]  # the longest
    fence: "_Fence | None"
    above: Float32[Array, " cells"] | None


def _sweep(
    lanes: Lanes,
    *,
    stride: int | None,
    soft: bool,
    open_start: bool = False,
    above: _Above | None = None,
    trace: Trace | None = None,
) -> Array:
    channels, rows, width = lanes.x.shape
    columns, span, overhang = lanes.y.shape[1], stride or rows, stride or 0

    def window(buffer: Array, row: Array, size: int = span, channel: int | None = None) -> Array:
        start = unsigned(row * width)
        if channel is None:
            return lax.dynamic_slice_in_dim(buffer, start, size * width, axis=-1)
        return lax.dynamic_slice(buffer, (jnp.uint32(channel), start), (1, size * width))[0]

    def squared_gap(flat: _Flat, x_row: Array, y_row: Array, size: int = span) -> Array:
        if channels > UNROLLED_CHANNELS:
            return ((window(flat.x, x_row, size) - window(flat.y, y_row, size)) ** 2).sum(axis=0)
        gaps = (window(flat.x, x_row, size, c) - window(flat.y, y_row, size, c) for c in range(channels))
        return reduce(jnp.add, (gap * gap for gap in gaps))

    def allowed(fence: _Fence, row: Array, diagonal: Array) -> Array:
        if isinstance(lanes.limits, Band):
            return (fence.opens <= diagonal - 2 * row) & (diagonal - 2 * row <= fence.closes)
        return (window(fence.opens, row) <= diagonal) & (diagonal <= window(fence.closes, row))

    def fill(flat: _Flat, older: Array, old: Array, new: Array, kept: Array, diagonal: Array) -> tuple[Array, Array]:
        def advance(row: Array, new: Array, kept: Array) -> tuple[Array, Array, Array]:
            neighbours = window(older, row), window(old, row + 1), window(old, row)
            cost = squared_gap(flat, row, row - diagonal + (span + columns + 1))
            cost += cheapest_step(*neighbours, soft=soft, least=least)
            if flat.fence is not None:
                cost = jnp.where(allowed(flat.fence, row, diagonal), cost, FAR)
            if trace is not None:
                place = unsigned(diagonal), unsigned(row * width)
                kept = lax.dynamic_update_slice(kept, trace(cost, *neighbours)[None], place)
            return row + span, lax.dynamic_update_slice_in_dim(new, cost, unsigned((row + 1) * width), 0), kept

        if stride is None:
            return advance(jnp.int32(0), new, kept)[1:]
        first, last = jnp.maximum(0, diagonal - flat.y_length + 1), jnp.minimum(flat.x_length - 1, diagonal)
        if flat.fence is not None:
            first, last = flat.fence.narrow(first, last, diagonal)
        return lax.while_loop(lambda at: at[0] <= last, lambda at: advance(*at), (first, new, kept))[1:]

    def all_diagonals(flat: _Flat, *buffers: Array) -> Array:
        def three_diagonals(turn: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            older, old, spare, kept = carry
            for diagonal in (3 * turn + 1, 3 * turn + 2, 3 * turn + 3):
                new, kept = fill(flat, older, old, spare, kept, diagonal)
                if flat.above is not None:
                    new = lax.dynamic_update_slice_in_dim(new, window(flat.above, diagonal + 1, 1), 0, 0)
                older, old, spare = old, new, older
                if trace is None:
                    kept = lax.dynamic_update_index_in_dim(kept, window(new, flat.x_length, 1), unsigned(diagonal), 0)
            return older, old, spare, kept

        turns = (rows + columns) // 3 if stride is None else (flat.x_length + flat.y_length) // 3
        return lax.fori_loop(jnp.int32(0), jnp.int32(turns), three_diagonals, buffers)[-1]

    flat = _Flat(
        jnp.pad(lanes.x.reshape(channels, -1), ((0, 0), (0, overhang * width))),
        jnp.pad(lanes.y[:, ::-1].reshape(channels, -1), ((0, 0), ((span + 2) * width, span * width))),
        lanes.x_length,
        lanes.y_length.max(),
        None if lanes.limits is None else _Fence.of(lanes, lanes.limits, span, overhang),
        None if above is None else above.costs.ravel(),
    )
    blank = jnp.full((rows + overhang + 1) * width, FAR, jnp.float32).at[:width].set(0 if open_start else FAR)
    origin = blank.at[width : 2 * width].set(squared_gap(flat, jnp.int32(0), jnp.int32(span + columns + 1), 1))
    before = blank
    if above is not None:
        before = blank.at[:width].set(above.costs[0])
        origin = origin.at[: 2 * width].set(
            jnp.concatenate([above.costs[min(1, columns - 1)], origin[width : 2 * width] + above.entry])
        )
    first_kept = trace(origin[width:], *[blank[width:]] * 3) if trace else window(origin, lanes.x_length, 1)
    kept = jnp.zeros((rows + columns + 1, len(first_kept)), first_kept.dtype).at[0].set(first_kept)
    run = as_one_cpu_kernel(all_diagonals) if stride and channels <= UNROLLED_CHANNELS else all_diagonals
    return run(flat, before, origin, blank, kept)


class _Fence(NamedTuple):
    """The diagonals on which each cell is allowed, and the band of columns minus rows that holds them all.

    A band looks the same from every row, so its fence is one window long and slides with the window.
    """

    opens: Int32[Array, " cells"]
    closes: Int32[Array, " cells"]
    lowest: Int32[Array, ""]
    highest: Int32[Array, ""]

    @staticmethod
    def of(lanes: Lanes, limits: Limits | Band, span: int, overhang: int) -> "_Fence":
        if isinstance(limits, Band):
            drift = 2 * jnp.arange(span, dtype=jnp.int32)[:, None]
            opens, closes = ((offset[None, :] + drift).ravel() for offset in limits)
            return _Fence(opens, closes, limits.low.min(), limits.high.max())
        row = jnp.arange(len(limits.first), dtype=jnp.int32)[:, None]
        opens, closes = (
            jnp.pad(jnp.broadcast_to(column + row, lanes.x.shape[1:]), ((0, overhang), (0, 0))).ravel()
            for column in limits
        )
        real = row < lanes.x_length
        lowest, highest = jnp.where(real, limits.first - row, 0).min(), jnp.where(real, limits.last - row, 0).max()
        return _Fence(opens, closes, lowest, highest)

    def narrow(self, first: Array, last: Array, diagonal: Array) -> tuple[Array, Array]:
        # One row before the band is written too, to wipe what the buffer held three diagonals ago.
        return jnp.maximum(first, (diagonal - self.highest - 1) >> 1), jnp.minimum(last, (diagonal - self.lowest) >> 1)
