"""The elite population: distinct, non-dominated, acceptable rules, packed at the top of a fixed array."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool

from evomine.evolution import Population, pareto_elite
from evomine_kernels.pareto import dominates, nowhere_worse


def empty_archive(like: Population, capacity: int) -> Population:
    blank = like.take(jnp.zeros(capacity, jnp.int32))
    return blank._replace(fitness=jnp.full_like(blank.fitness, jnp.inf))


def is_held(archive: Population) -> Bool[Array, " capacity"]:
    return archive.fitness[:, 0] < 0


def admit(archive: Population, newcomers: Population) -> Population:
    """Rules with the same objectives count as one. A full archive sheds its most crowded quarter."""
    capacity, new = len(archive.fitness), newcomers.fitness
    beaten = dominates(new, new) | jnp.triu(nowhere_worse(new, new), 1)
    admitted = is_held(newcomers) & ~beaten.any(axis=0) & ~nowhere_worse(archive.fitness, new).any(axis=0)
    alive = jnp.concatenate([is_held(archive) & ~dominates(new, archive.fitness).any(axis=0), admitted])
    pool = archive.join(newcomers)

    def thinned() -> Array:
        kept = pareto_elite(jnp.where(alive[:, None], pool.fitness, jnp.inf), capacity * 3 // 4)
        return jnp.zeros_like(alive).at[kept].set(True)

    staying = lax.cond(alive.sum() > capacity, thinned, lambda: alive)
    packed = pool.take(jnp.flatnonzero(staying, size=capacity))
    return packed._replace(fitness=jnp.where((jnp.arange(capacity) < staying.sum())[:, None], packed.fitness, jnp.inf))
