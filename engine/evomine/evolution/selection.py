"""Choosing parents and survivors. Lower fitness is better, and a non-finite one ranks last."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from evomine_kernels.ordering import stable_order
from evomine_kernels.pareto import crowding_distance, pareto_ranks

Fitness = Float[Array, " population"]
Chosen = Int[Array, " count"]


def worst_if_not_finite(fitness: Float[Array, "population *objectives"]) -> Array:
    """One non-finite objective makes all of a candidate's objectives +inf."""
    fitness = fitness.astype(jnp.promote_types(fitness.dtype, jnp.float32))
    finite = jnp.isfinite(fitness).all(axis=tuple(range(1, fitness.ndim)), keepdims=True)
    return jnp.where(finite, fitness, jnp.inf)


def roulette_selection(key: PRNGKeyArray, fitness: Fitness, count: int) -> Chosen:
    """Chances in proportion to each candidate's lead over the worst finite one."""
    finite = jnp.isfinite(fitness)
    lead = jnp.where(finite, jnp.where(finite, fitness, -jnp.inf).max() / 2 - fitness / 2, 0)
    even = jnp.where(finite.any(), finite, True)
    return _draw(key, jnp.where(lead.max() > 0, lead / lead.max(), even), count)


def tournament_selection(key: PRNGKeyArray, fitness: Fitness, count: int, size: int = 2) -> Chosen:
    """The best of `size` candidates drawn at random, `count` times."""
    entrants = jax.random.randint(key, (count, size), 0, len(fitness))
    return entrants[jnp.arange(count), worst_if_not_finite(fitness)[entrants].argmin(axis=1)]


def rank_selection(key: PRNGKeyArray, fitness: Fitness, count: int) -> Chosen:
    """Chances in proportion to the number of candidates that are no better."""
    fitness = worst_if_not_finite(fitness)
    eligible = jnp.isfinite(fitness) | ~jnp.isfinite(fitness).any()
    return _draw(
        key,
        jnp.where(eligible, eligible.sum() - jnp.searchsorted(jnp.sort(fitness), fitness), 0).astype(jnp.float32),
        count,
    )


def elite(fitness: Fitness, count: int) -> Chosen:
    """The `count` best, best first. Of equals, the earlier wins."""
    return jnp.argsort(worst_if_not_finite(fitness), stable=True)[:count]


def pareto_elite(objectives: Float[Array, "population objectives"], count: int, cuts: int = 1) -> Chosen:
    """The `count` best by front and then by crowding distance, best first.

    One cut drops both of two close neighbours, and leaves a hole. With more `cuts`, crowding is measured afresh
    after each, and the survivors are spread more evenly.
    """
    ranks, size = pareto_ranks(objectives, count), len(objectives)

    def cut(fronts: Array) -> Array:
        return stable_order(fronts, -crowding_distance(objectives, fronts))

    if cuts == 1:
        return cut(ranks)[:count]
    surplus = (ranks <= lax.sort(ranks, is_stable=False)[count - 1]).sum() - count

    def cut_again(index: Array, order: Array) -> Array:
        dropped = (index > 0) & (jnp.arange(size) >= count + surplus * (cuts - index) // cuts)
        return cut(jnp.where(jnp.zeros(size, bool).at[order].set(dropped), size, ranks))

    return lax.fori_loop(0, cuts, cut_again, jnp.arange(size, dtype=jnp.int32))[:count]


def _draw(key: PRNGKeyArray, weights: Float[Array, " population"], count: int) -> Chosen:
    return jax.random.choice(key, len(weights), (count,), p=weights / weights.sum())
