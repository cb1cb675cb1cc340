"""Hard and soft DTW between every two series of two padded arrays."""

from functools import partial

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int32

from evomine_kernels.dtw.fused import can_fuse, fused_matrix
from evomine_kernels.dtw.pairs import as_packed, over_pairs
from evomine_kernels.dtw.scaling import Packed, in_user_units, pair_scale
from evomine_kernels.dtw.sweep import fill_lanes, last_row


@jax.jit
def dtw_matrix(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    x_lengths: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    wanted: Int32[Array, "x 2"] | None = None,
) -> Float[Array, "x y"]:
    """The root of the least summed squared cost of warping each series of X onto each of Y.

    X and Y are (count, time) or (count, time, channels), padded with anything past their lengths. `radius` is an
    inclusive Sakoe-Chiba radius, widened by a pair's difference in length. `wanted` gives each row's first and
    past-the-last column that matter; its other entries are unspecified. A non-finite series gives NaN.
    """
    return _matrix(as_packed(X, x_lengths), as_packed(Y, y_lengths), None, radius, wanted)


@jax.jit
def soft_dtw_matrix(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    gamma: ArrayLike = 1.0,
    x_lengths: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    wanted: Int32[Array, "x 2"] | None = None,
) -> Float[Array, "x y"]:
    """Soft-DTW (Cuturi and Blondel, 2017): the minimum becomes −γ log Σ exp(−·/γ). Signed, with no root.

    The other arguments are those of `dtw_matrix`.
    """
    return _matrix(as_packed(X, x_lengths), as_packed(Y, y_lengths), jnp.asarray(gamma), radius, wanted)


def _matrix(xs: Packed, ys: Packed, gamma: Array | None, radius: ArrayLike | None, wanted: Array | None) -> Array:
    soft = gamma is not None
    longest = max(xs.shape.shape[1], ys.shape.shape[1])
    band = None if radius is None else jnp.minimum(radius, longest).astype(jnp.int32)

    def solve(x: Packed, block: Packed, stride: int | None) -> Array:
        scale = pair_scale(x, block, gamma)
        costs = last_row(fill_lanes(x, block, scale, band), stride=stride, soft=soft)
        return in_user_units(jnp.take_along_axis(costs, block.length[None, :] - 1, axis=0)[0], scale.unit, soft=soft)

    fused = partial(fused_matrix, xs, ys, gamma, band, wanted) if can_fuse(xs.shape.shape[2]) else None
    return over_pairs(solve, xs, ys, wanted, fused)
