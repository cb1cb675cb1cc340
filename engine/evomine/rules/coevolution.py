"""REM_MOCGA: a crossover population and a mutation population that share an elite one."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from evomine.evolution import AbstractAlgorithm, Population, State, Step, pareto_ranks, uniform_crossover
from evomine.rules.archive import admit, empty_archive, is_held
from evomine.rules.genes import Chromosomes, RuleSpace
from evomine_kernels.ordering import stable_order
from evomine_kernels.pareto import nowhere_worse


class Coevolution(AbstractAlgorithm):
    """The driver's population is the two working ones end to end. It returns the elite."""

    smallest_population: ClassVar[int] = 4
    multi_objective: ClassVar[bool] = True
    space: RuleSpace
    tie_breakers: tuple[int, ...] = (0,)  # the objectives whose sum orders a front
    highest_crossover_rate: float = 0.99
    lowest_crossover_rate: float = 0.5
    mutation_rate: float = 0.2
    suitors: int = 3

    def init(self, first: Population) -> State:
        return State(admit(empty_archive(first, 4 * len(first.fitness)), first), _halves(first))

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        cross_key, mutate_key = jax.random.split(key)
        crossing, mutating = (jax.tree.map(lambda a, half=half: a[half], state.memory) for half in (0, 1))
        return jnp.concatenate([self._cross(cross_key, crossing), self._mutate(mutate_key, mutating)]), state

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        archive, size = admit(state.population, scored), len(scored.fitness) // 2
        count = max(1, size // 10)
        draws = jax.random.uniform(key, (2, 2 * (size + count)))
        returning = archive.take((draws[:, :count] * is_held(archive).sum()).astype(jnp.int32))

        def survivors(
            children: Population, parents: Population, elites: Population, lots: Array, by_lot: Array
        ) -> Population:
            # Copies go last, or a few rules would take over.
            everyone = children.join(parents, elites)
            as_good = nowhere_worse(everyone.fitness, everyone.fitness)
            is_copy = jnp.tril(as_good & as_good.T, -1).any(axis=1)
            fronts = pareto_ranks(jnp.where(is_copy[:, None], jnp.inf, everyone.fitness), size)
            costs = everyone.fitness[:, list(self.tie_breakers)].sum(axis=1)
            return everyone.take(stable_order(fronts, jnp.where(by_lot, lots, costs))[:size])

        # Within a front, the crossover population presses on, and the mutation population draws lots to stay varied.
        lots, by_lot = draws[:, count:], jnp.array([False, True])
        return State(archive, jax.vmap(survivors)(_halves(scored), state.memory, returning, lots, by_lot))

    def _cross(self, key: PRNGKeyArray, members: Population) -> Chromosomes:
        """Each member mates with the least similar of a few suitors, and less readily the more alike they are."""
        size = len(members.fitness)
        draw_key, cross_key = jax.random.split(key)
        draws = jax.random.uniform(draw_key, (self.suitors + 1, size))
        suitors = (draws[1:] * size).astype(jnp.int32)

        def similarity(others: Population) -> Array:
            phenotype = 1 - jnp.minimum(jnp.abs(members.fitness - others.fitness), 1).mean(axis=1)
            return (self.space.similarity(members.genomes, others.genomes) + phenotype) / 2

        alike = jax.vmap(similarity)(members.take(suitors))
        mates = members.genomes[suitors[alike.argmin(axis=0), jnp.arange(size)]]
        rate = self.highest_crossover_rate - (self.highest_crossover_rate - self.lowest_crossover_rate) * alike.min(
            axis=0
        )
        children, _ = uniform_crossover(cross_key, members.genomes, mates)
        return jnp.where((draws[0] < rate)[:, None, None], children, members.genomes)

    def _mutate(self, key: PRNGKeyArray, members: Population) -> Chromosomes:
        """The level set, those above the mean quality, change one gene. The rest change two or more."""
        choice_key, change_key = jax.random.split(key)
        cost = members.fitness.mean(axis=1)
        draws = jax.random.uniform(choice_key, members.genomes.shape[:2])
        lowest = draws.min(axis=1, keepdims=True)
        second = jnp.where(draws == lowest, 1, draws).min(axis=1, keepdims=True)
        limit = jnp.where((cost < cost.mean())[:, None], lowest, jnp.maximum(second, self.mutation_rate))
        return self.space.mutate(change_key, members.genomes, draws <= limit)


def _halves(members: Population) -> Population:
    return jax.tree.map(lambda a: a.reshape(2, -1, *a.shape[1:]), members)
