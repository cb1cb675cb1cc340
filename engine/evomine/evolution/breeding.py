"""Selection, crossover and mutation in a row: the step that the genetic algorithms share."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from evomine.evolution.algorithm import check_settings
from evomine.evolution.crossover import one_point_crossover, sbx_crossover
from evomine.evolution.mutation import bit_mutation, polynomial_mutation
from evomine.evolution.selection import tournament_selection


class Breeding(eqx.Module):
    """By default, bits get one-point crossover and bit mutation, and real genes SBX and polynomial mutation."""

    selection: Callable[..., Array] = tournament_selection
    crossover: Callable[..., tuple[Array, Array]] | None = None
    mutation: Callable[..., Array] | None = None
    crossover_rate: float = 0.9  # for each pair
    mutation_rate: float | None = None  # for each gene; by default, one gene a genome

    def __check_init__(self) -> None:
        check_settings(1, crossover_rate=self.crossover_rate, mutation_rate=self.mutation_rate)

    def __call__(self, key: PRNGKeyArray, genomes: Array, fitness: Float[Array, " population"]) -> Array:
        size, genes = genomes.shape[:2]
        pairs, bits = (size + 1) // 2, genomes.dtype == bool
        select_key, cross_key, rate_key, mutate_key = jax.random.split(key, 4)
        crossover = self.crossover or (one_point_crossover if bits else sbx_crossover)
        mutation = self.mutation or (bit_mutation if bits else polynomial_mutation)

        parents = genomes[self.selection(select_key, fitness, 2 * pairs)]
        crossed = jnp.concatenate(crossover(cross_key, parents[:pairs], parents[pairs:]))
        mated = jnp.tile(jax.random.bernoulli(rate_key, self.crossover_rate, (pairs,)), 2)
        children = jnp.where(jnp.expand_dims(mated, range(1, genomes.ndim)), crossed, parents)[:size]
        return mutation(mutate_key, children, min(0.5, 1 / genes) if self.mutation_rate is None else self.mutation_rate)
