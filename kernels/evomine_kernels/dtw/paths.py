"""Warping paths from one series to several."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float32, Int32

from evomine_kernels.dtw.pairs import as_packed
from evomine_kernels.dtw.scaling import pair_scale
from evomine_kernels.dtw.sweep import all_costs, fill_lanes


@jax.jit
def warping_paths(
    x: ArrayLike, Y: ArrayLike, *, x_length: ArrayLike | None = None, y_lengths: ArrayLike | None = None
) -> Int32[Array, "y steps 2"]:
    """The cheapest path from x to each series of Y, as (position in x, position in y), padded in front with -1.

    Holds every cell of every pair, so keep Y to a few series.
    """
    one = jax.tree.map(lambda a: a[0], as_packed(jnp.asarray(x)[None], x_length))
    ys = as_packed(Y, y_lengths)
    costs = all_costs(fill_lanes(one, ys, pair_scale(one, ys, None), None))
    return jax.vmap(_walk_back, in_axes=(2, None, 0))(costs, one.length, ys.length)


def _walk_back(costs: Float32[Array, "diagonals rows"], x_length: Array, y_length: Array) -> Array:
    moves = jnp.array([[1, 1], [1, 0], [0, 1]], jnp.int32)  # the diagonal comes first, so it wins ties

    def step(cell: Array, _: None) -> tuple[Array, Array]:
        options = cell[None, :] - moves
        inside = (options >= 0).all(axis=1)
        best = jnp.where(inside, costs[options.sum(axis=1), options[:, 0]], jnp.inf).argmin()
        return jnp.where(inside.any(), options[best], -1), cell

    return lax.scan(step, jnp.stack([x_length, y_length]) - 1, length=len(costs) - 2, reverse=True)[1]
