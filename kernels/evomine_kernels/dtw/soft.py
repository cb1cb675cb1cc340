"""Soft-DTW of one pair, with its gradient derived by hand."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Float32, Int32

from evomine_kernels.dtw.cell import FAR
from evomine_kernels.dtw.pairs import as_packed
from evomine_kernels.dtw.region import Limits, Region, column_limits
from evomine_kernels.dtw.scaling import in_user_units, pair_scale
from evomine_kernels.dtw.sweep import Lanes, keep_cost, last_row, trace_cells

Samples = Float32[Array, "time channels"]


@jax.jit
def soft_dtw(
    x: ArrayLike,
    y: ArrayLike,
    gamma: ArrayLike = 1.0,
    *,
    x_length: ArrayLike | None = None,
    y_length: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    itakura: ArrayLike | None = None,
) -> Float[Array, ""]:
    """Soft-DTW between two series of shape (time,) or (time, channels). `jax.grad` works in x, y and gamma."""
    series = [jnp.asarray(side) for side in (x, y)]
    xs, ys = (as_packed(lax.stop_gradient(side)[None], n) for side, n in zip(series, (x_length, y_length), strict=True))
    if xs.centre.shape != ys.centre.shape:
        raise ValueError(f"x and y have {xs.centre.shape[1]} and {ys.centre.shape[1]} channels")
    unit = pair_scale(jax.tree.map(lambda a: a[0], xs), ys, jnp.asarray(gamma)).unit[0]

    def scaled(side: Array, length: Array) -> Samples:
        present = jnp.arange(len(side))[:, None] < length
        return (jnp.where(present, side.reshape(len(side), -1) - xs.centre, 0) / unit).astype(jnp.float32)

    rows = jnp.arange(len(series[0]), dtype=jnp.int32)[:, None]
    limits = column_limits(Region.of(radius, itakura), rows, xs.length[0], ys.length[None, :])
    cost = _soft_cost(
        scaled(series[0], xs.length[0]), scaled(series[1], ys.length[0]), xs.length[0], ys.length[0], limits
    )
    return in_user_units(cost, unit, soft=True)


@jax.jit
def soft_dtw_divergence(
    x: ArrayLike,
    y: ArrayLike,
    gamma: ArrayLike = 1.0,
    *,
    x_length: ArrayLike | None = None,
    y_length: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    itakura: ArrayLike | None = None,
) -> Float[Array, ""]:
    """s(x, y) − (s(x, x) + s(y, y)) / 2 (Blondel and others, 2021): a loss that is least, at 0, where x = y."""

    def between(a: ArrayLike, a_length: ArrayLike | None, b: ArrayLike, b_length: ArrayLike | None) -> Array:
        return soft_dtw(a, b, gamma, x_length=a_length, y_length=b_length, radius=radius, itakura=itakura)

    own = between(x, x_length, x, x_length) + between(y, y_length, y, y_length)
    return jnp.maximum(between(x, x_length, y, y_length) - own / 2, 0)


def _one_lane(x: Samples, y: Samples, x_length: Array, y_length: Array, limits: Limits | None) -> Lanes:
    return Lanes(x.T[:, :, None], y.T[:, :, None], x_length, y_length[None], limits)


@jax.custom_vjp
def _soft_cost(x: Samples, y: Samples, x_length: Array, y_length: Array, limits: Limits | None) -> Float32[Array, ""]:
    """With gamma = 1."""
    return last_row(_one_lane(x, y, x_length, y_length, limits), None, soft=True)[y_length - 1, 0]


def _forward(
    x: Samples, y: Samples, x_length: Int32[Array, ""], y_length: Int32[Array, ""], limits: Limits | None
) -> tuple[Array, tuple[Array, ...]]:
    costs = trace_cells(_one_lane(x, y, x_length, y_length, limits), None, keep_cost, soft=True)[:, :, 0]
    return costs[x_length + y_length - 2, x_length - 1], (x, y, x_length, y_length, costs)


def _backward(saved: tuple[Array, ...], cotangent: Array) -> tuple[Array | None, ...]:
    """The gradient is Σ E ∂(x_i − y_j)², where E is the chance that the path visits cell (i, j).

    From the last cell back, each cell shares its E among its three neighbours by the softmin's weights. They sum to
    1, so E stays within [0, 1] for any gamma; the published form subtracts large costs, and overflows in float32.
    """
    x, y, x_length, y_length, costs = saved
    rows, columns = len(x), len(y)
    facing = jnp.pad(y[::-1], ((rows, rows), (0, 0)))
    before = jnp.pad(costs, ((2, 0), (1, 0)), constant_values=FAR)  # cell (i, j) is at [i + j + 2, i + 1]

    def one_row_up(shares: Array) -> Array:
        return jnp.append(shares[1:], jnp.zeros(1, shares.dtype))

    def step(carry: tuple[Array, ...], diagonal: Array) -> tuple[tuple[Array, ...], None]:
        visits, next_visits, x_gradient, y_gradient = carry
        visits += (diagonal == x_length + y_length - 2) & (jnp.arange(rows) == x_length - 1)
        offset = rows + columns - 1 - diagonal
        pull = 2 * visits[:, None] * (x - lax.dynamic_slice_in_dim(facing, offset, rows))
        y_pull = lax.dynamic_slice_in_dim(y_gradient, offset, rows) - pull
        neighbours = jnp.stack([before[diagonal, :-1], before[diagonal + 1, 1:], before[diagonal + 1, :-1]])
        corner, left, up = visits[None, :] * jax.nn.softmax(-neighbours, axis=0)
        y_gradient = lax.dynamic_update_slice_in_dim(y_gradient, y_pull, offset, 0)
        return (next_visits + left + one_row_up(up), one_row_up(corner), x_gradient + pull, y_gradient), None

    start: tuple[Array, ...] = (
        jnp.zeros(rows, x.dtype),
        jnp.zeros(rows, x.dtype),
        jnp.zeros_like(x),
        jnp.zeros_like(facing),
    )
    (_, _, x_gradient, y_gradient), _ = lax.scan(step, start, jnp.arange(rows + columns - 1), reverse=True)
    return cotangent * x_gradient, cotangent * y_gradient[rows:-rows][::-1], None, None, None


_soft_cost.defvjp(_forward, _backward)
