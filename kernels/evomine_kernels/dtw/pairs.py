"""Runs a solver for one series against several over a whole matrix of pairs, laid out for the device."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Int32

from evomine_kernels.dtw.scaling import Packed, pack
from evomine_kernels.platform import by_platform

# (x, ys, stride) -> arrays with one entry for each of ys
Solver = Callable[[Packed, Packed, int | None], Any]

_CPU_STEP_FLOATS = 256
_CPU_DIAGONAL_FLOATS = 2**18
_CPU_BUFFER_FLOATS = 2**22
_WIDE_DIAGONAL_FLOATS = 2**24


def as_packed(series: ArrayLike, lengths: ArrayLike | None) -> Packed:
    values = jnp.asarray(series)
    if values.ndim not in (2, 3) or 0 in values.shape:
        raise ValueError(f"series must have shape (count, time) or (count, time, channels), got {values.shape}")
    if values.dtype != jnp.float64:
        values = values.astype(jnp.float32)
    given = values.shape[1] if lengths is None else lengths
    return pack(jnp.atleast_3d(values), jnp.broadcast_to(jnp.asarray(given, jnp.int32), values.shape[:1]))


def over_pairs(
    solve: Solver,
    xs: Packed,
    ys: Packed,
    wanted: Int32[Array, "x 2"] | None,
    *,
    narrow: bool = False,
    by_rows: Callable[[], Any] | None = None,
    fused: Callable[[], Any] | None = None,
) -> Any:
    """`wanted` gives each row's first and past-the-last column that matter; other entries are unspecified.

    `narrow` says that a band will keep the diagonals short. `by_rows` takes the solver's place on a CPU, and
    `fused` on an accelerator.
    """
    if xs.shape.shape[2] != ys.shape.shape[2]:
        raise ValueError(f"the two sets have {xs.shape.shape[2]} and {ys.shape.shape[2]} channels")
    return by_platform(
        cpu=by_rows or (lambda: in_cache(solve, xs, ys, wanted, cpu_lanes(xs, ys, narrow=narrow))),
        accelerator=fused or (lambda: all_at_once(solve, xs, ys)),
    )


def cpu_lanes(xs: Packed, ys: Packed, *, narrow: bool) -> int:
    """A vector's worth of pairs: more for short diagonals, to spread the set-up; fewer if they leave the cache."""
    (_, rows, channels), (count, columns, _) = xs.shape.shape, ys.shape.shape
    length, diagonal = max(rows, columns), min(rows, columns)
    wished = 8 if channels >= 4 else min(128, max(16, (8192 if narrow else 4096) // length))
    fitting = min(wished, _CPU_DIAGONAL_FLOATS // diagonal, _CPU_BUFFER_FLOATS // length, 2 * count - 1)
    return 1 << (max(1, fitting).bit_length() - 1)


def cpu_stride(channels: int, rows: int, lanes: int) -> int:
    return max(1, min(rows, _CPU_STEP_FLOATS // min(channels, 2) // lanes))


def in_cache(solve: Solver, xs: Packed, ys: Packed, wanted: Int32[Array, "x 2"] | None, lanes: int) -> Any:
    """One x against a few ys at a time."""
    y_count, stride = len(ys.length), cpu_stride(xs.shape.shape[2], xs.shape.shape[1], lanes)
    blocks = jax.tree.map(lambda a: in_blocks(a, lanes), ys)
    # Turned once into the sweep's own order, so that XLA cancels the solver's transposition of each block.
    blocks = blocks._replace(shape=lax.optimization_barrier(blocks.shape.transpose(0, 3, 2, 1)))

    def solve_block(row: Array, block: Array) -> Any:
        chosen = jax.tree.map(lambda a: a[block], blocks)
        return solve(jax.tree.map(lambda a: a[row], xs), chosen._replace(shape=chosen.shape.T), stride)

    def solve_row(row: Array, results: Any) -> Any:
        def store(block: Array, results: Any) -> Any:
            return jax.tree.map(lambda done, new: done.at[row, block].set(new), results, solve_block(row, block))

        return lax.fori_loop(spans[row, 0] // lanes, (spans[row, 1] + lanes - 1) // lanes, store, results)

    spans, shapes = column_spans(xs, ys, wanted), jax.eval_shape(solve_block, jnp.int32(0), jnp.int32(0))
    empty = jax.tree.map(lambda s: jnp.zeros((len(spans), len(blocks.length), *s.shape), s.dtype), shapes)
    # An empty span alone would not spare a padding row: XLA hoists a lone block's work out of its loop.
    rows = jnp.where(spans[:, 0] < spans[:, 1], jnp.arange(len(spans), dtype=jnp.int32) + 1, 0).max()
    results = lax.fori_loop(jnp.int32(0), rows, solve_row, empty)
    return jax.tree.map(lambda a: a.reshape(len(a), -1)[:, :y_count], results)


def all_at_once(solve: Solver, xs: Packed, ys: Packed) -> Any:
    """As many pairs in each step as memory comfortably holds."""
    floats_per_x = ys.shape[:, 0].size * max(xs.shape.shape[1], ys.shape.shape[1])
    batch = min(len(xs.length), max(1, _WIDE_DIAGONAL_FLOATS // floats_per_x))
    return lax.map(lambda x: solve(x, ys, None), xs, batch_size=batch)


def column_spans(xs: Packed, ys: Packed, wanted: Int32[Array, "x 2"] | None) -> Int32[Array, "x 2"]:
    return jnp.tile(jnp.array([[0, len(ys.length)]], jnp.int32), (len(xs.length), 1)) if wanted is None else wanted


def in_blocks(array: Array, size: int) -> Array:
    # Repeating the last series, rather than adding an empty one, leaves the block's band as narrow as it was.
    padding = [(0, -len(array) % size)] + [(0, 0)] * (array.ndim - 1)
    return jnp.pad(array, padding, mode="edge").reshape(-1, size, *array.shape[1:])
