"""Hard and soft DTW between every two series of two padded arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int32

from evomine_kernels.dtw.fused import can_fuse, fused_matrix
from evomine_kernels.dtw.pairs import as_packed, in_cache, over_pairs
from evomine_kernels.dtw.region import Region
from evomine_kernels.dtw.rows import LANES, last_cells, suits_rows
from evomine_kernels.dtw.scaling import Packed, in_user_units, pair_scale
from evomine_kernels.dtw.soft import soft_dtw
from evomine_kernels.dtw.sweep import fill_lanes, last_row

_GRADIENT_CELLS = 2**23


@jax.jit
def dtw_matrix(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    x_lengths: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    itakura: ArrayLike | None = None,
    wanted: Int32[Array, "x 2"] | None = None,
) -> Float[Array, "x y"]:
    """The root of the least summed squared cost of warping each series of X onto each of Y.

    X and Y are (count, time) or (count, time, channels), padded with anything past their lengths. `radius` is an
    inclusive Sakoe-Chiba radius, widened by a pair's difference in length; `itakura` is the steepest slope of a
    parallelogram. `wanted` gives each row's first and past-the-last column that matter; its other entries are
    unspecified. A non-finite series gives NaN, and a pair with no path gives infinity. On a CPU, many
    series of one length run fastest if `y_lengths` is a single number, or None.
    """
    xs, ys, region = as_packed(X, x_lengths), as_packed(Y, y_lengths), Region.of(radius, itakura)
    count, length, channels = ys.shape.shape
    even = itakura is None and (y_lengths is None or jnp.ndim(y_lengths) == 0)

    def solve(x: Packed, block: Packed, _: int | None) -> Array:
        scale = pair_scale(x, block, None)
        costs = last_cells(x.shape, scale.applied_to(block), x.length, block.length[0], region.radius)
        return in_user_units(costs, scale.unit, soft=False)

    suited = even and suits_rows(length, channels, count / (count + -count % LANES))
    return _matrix(xs, ys, None, region, wanted, partial(in_cache, solve, xs, ys, wanted, LANES) if suited else None)


@jax.jit
def soft_dtw_matrix(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    gamma: ArrayLike = 1.0,
    x_lengths: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    itakura: ArrayLike | None = None,
    wanted: Int32[Array, "x 2"] | None = None,
) -> Float[Array, "x y"]:
    """Soft-DTW (Cuturi and Blondel, 2017): the minimum becomes −γ log Σ exp(−·/γ). Signed, with no root.

    `jax.grad` works in X, Y and gamma. The other arguments are those of `dtw_matrix`.
    """
    X, Y, gamma = (jnp.asarray(a) * 1.0 for a in (X, Y, gamma))
    return _soft_matrix(X, Y, gamma, (x_lengths, y_lengths, Region.of(radius, itakura), wanted))


def _matrix(
    xs: Packed, ys: Packed, gamma: Array | None, region: Region, wanted: Array | None, by_rows: Callable | None = None
) -> Array:
    soft = gamma is not None

    def solve(x: Packed, block: Packed, stride: int | None) -> Array:
        scale = pair_scale(x, block, gamma)
        costs = last_row(fill_lanes(x, block, scale, region), stride, soft=soft)
        return in_user_units(jnp.take_along_axis(costs, block.length[None, :] - 1, axis=0)[0], scale.unit, soft=soft)

    fusable = region.itakura is None and can_fuse(xs.shape.shape[2])
    fused = partial(fused_matrix, xs, ys, gamma, region.radius, wanted) if fusable else None
    return over_pairs(solve, xs, ys, wanted, narrow=region.radius is not None, by_rows=by_rows, fused=fused)


@jax.custom_vjp
def _soft_matrix(X: Array, Y: Array, gamma: Array, fixed: Any) -> Array:
    x_lengths, y_lengths, region, wanted = fixed
    return _matrix(as_packed(X, x_lengths), as_packed(Y, y_lengths), gamma, region, wanted)


def _soft_matrix_backward(saved: Any, cotangent: Float[Array, "x y"]) -> Any:
    """A few pairs at a time are swept again, so that no pair's table outlives its own gradient."""
    X, Y, gamma, (x_lengths, y_lengths, region, _) = saved
    lengths = as_packed(X, x_lengths).length, as_packed(Y, y_lengths).length
    batch = max(1, min(len(Y), _GRADIENT_CELLS // (X.shape[1] * (X.shape[1] + Y.shape[1]))))

    def add_row(total: tuple[Array, Array], row: tuple[Array, Array, Array]) -> tuple[tuple[Array, Array], Array]:
        x, x_length, weights = row

        def pair(column: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            y, y_length, weight = column
            value = partial(soft_dtw, x_length=x_length, y_length=y_length, **region._asdict())
            return jax.vjp(value, x, y, gamma)[1](weight)

        x_parts, y_parts, gamma_parts = lax.map(pair, (Y, lengths[1], weights), batch_size=batch)
        return (total[0] + y_parts, total[1] + gamma_parts.sum()), x_parts.sum(axis=0)

    (y_gradient, gamma_gradient), x_gradient = lax.scan(
        add_row, (jnp.zeros_like(Y), jnp.zeros_like(gamma)), (X, lengths[0], cotangent)
    )
    return x_gradient, y_gradient, gamma_gradient, None


_soft_matrix.defvjp(lambda *inputs: (_soft_matrix(*inputs), inputs), _soft_matrix_backward)
