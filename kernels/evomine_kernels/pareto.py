"""Non-dominated sorting and crowding distance (Deb and others, 2002). Every objective is minimised."""

from collections.abc import Callable
from functools import reduce

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int32

from evomine_kernels.bits import WORD, pack_bits
from evomine_kernels.ordering import stable_order


def nowhere_worse(a: Float[Array, "a objectives"], b: Float[Array, "b objectives"]) -> Bool[Array, "a b"]:
    return _on_every_objective(jnp.less_equal, a, b)


def dominates(a: Float[Array, "a objectives"], b: Float[Array, "b objectives"]) -> Bool[Array, "a b"]:
    """Whether each point of `a` is nowhere worse than each point of `b`, and somewhere better."""
    return nowhere_worse(a, b) & ~_on_every_objective(jnp.equal, a, b)


def _on_every_objective(compare: Callable[[Array, Array], Array], a: Array, b: Array) -> Bool[Array, "a b"]:
    return reduce(
        jnp.logical_and, (compare(mine[:, None], theirs[None, :]) for mine, theirs in zip(a.T, b.T, strict=True))
    )


@jax.jit
def pareto_ranks(objectives: ArrayLike, needed: ArrayLike | None = None) -> Int32[Array, " points"]:
    """Each point's front, from 0. Points with a non-finite objective share a front after all the others.

    With `needed`, ranking stops once that many points have a front, and the rest share the next one.
    """
    points = _as_points(objectives)
    count = len(points)
    finite = jnp.isfinite(points).all(axis=1)
    dominators = pack_bits(dominates(jnp.pad(points, ((0, -count % WORD), (0, 0))), points))
    spare = 0 if needed is None else jnp.maximum(finite.sum() - jnp.asarray(needed), 0)

    def peel(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        ranks, left = carry
        dominated = (dominators & pack_bits(left)[:, None]).any(axis=0)
        return ranks + ((left & dominated) | ~finite), left & dominated

    return lax.while_loop(lambda carry: carry[1].sum() > spare, peel, (jnp.zeros(count, jnp.int32), finite))[0]


@jax.jit
def crowding_distance(objectives: ArrayLike, ranks: ArrayLike | None = None) -> Float[Array, " points"]:
    """The mean, over the objectives, of the gap between a point's neighbours as a share of its front's range.

    As in pymoo: a front's ends, and fronts of one or two, are infinitely far; an objective on which a whole front
    ties adds nothing; tied points keep their order. With no `ranks`, all points are one front. A non-finite
    point gets 0 and is nobody's neighbour.
    """
    points = _as_points(objectives)
    count = len(points)
    finite = jnp.isfinite(points).all(axis=1)
    fronts = jnp.where(finite, 0 if ranks is None else jnp.asarray(ranks), count).astype(jnp.int32)
    sizes = jnp.zeros(count + 1, jnp.int32).at[fronts].add(1)
    in_order = lax.sort(fronts, is_stable=False)
    last = jnp.cumsum(sizes)[in_order] - 1
    first = last - sizes[in_order] + 1
    place = jnp.arange(count)

    def gaps(values: Array) -> Array:
        order = stable_order(fronts, values)
        line = values[order]
        extent = line[last] - line[first]
        gap = jnp.where((place == first) | (place == last), jnp.inf, (jnp.roll(line, -1) - jnp.roll(line, 1)) / extent)
        return jnp.zeros_like(line).at[order].set(jnp.where(extent > 0, gap, 0), unique_indices=True)

    distance = jax.vmap(gaps)(jnp.where(finite[None, :], points.T, 0)).mean(axis=0)
    return jnp.where(finite, jnp.where(sizes[fronts] <= 2, jnp.inf, distance), 0)


def _as_points(objectives: ArrayLike) -> Float[Array, "points objectives"]:
    points = jnp.asarray(objectives)
    if points.ndim != 2:
        raise ValueError(f"objectives must have shape (points, objectives), got {points.shape}")
    return points.astype(jnp.promote_types(points.dtype, jnp.float32))
