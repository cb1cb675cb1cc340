"""The genetic algorithm, for one objective and for several."""

from typing import ClassVar

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from evomine.base.errors import check_integer
from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step
from evomine.evolution.breeding import Breeding
from evomine.evolution.selection import elite, pareto_elite


class GA(AbstractAlgorithm):
    """Children replace their parents, except that the best `elites` parents compete with them for a place."""

    breeding: Breeding = eqx.field(default_factory=Breeding)
    elites: int = 1

    def __check_init__(self) -> None:
        check_integer("elites", self.elites, 0)

    def init(self, first: Population) -> State:
        return State(first)

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        return self.breeding(key, *state.population), state

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        return State(fittest_of(scored, state.population.take(elite(state.population.fitness, self.elites))))


class NSGA2(AbstractAlgorithm):
    """Deb and others (2002): the better half of parents and children survives, by front and then by crowding."""

    multi_objective: ClassVar[bool] = True
    breeding: Breeding = eqx.field(default_factory=Breeding)
    cuts: int = 2  # in which the last front is thinned; the paper makes one

    def __check_init__(self) -> None:
        check_integer("cuts", self.cuts, 1)

    def init(self, first: Population) -> State:
        return State(first.take(pareto_elite(first.fitness, len(first.fitness))))

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        # The population is kept best first, so a member's place serves as its fitness.
        genomes = state.population.genomes
        return self.breeding(key, genomes, jnp.arange(len(genomes), dtype=jnp.float32)), state

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        everyone = scored.join(state.population)
        return State(everyone.take(pareto_elite(everyone.fitness, len(scored.fitness), self.cuts)))


def fittest_of(children: Population, parents: Population) -> Population:
    """As many as there are children. A child wins a tie, which lets the search drift across a plateau."""
    everyone = children.join(parents)
    return everyone.take(elite(everyone.fitness, len(children.fitness)))
