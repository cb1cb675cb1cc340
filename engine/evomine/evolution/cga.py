"""The chemo-inspired genetic algorithm (Das and Mishra, 2013)."""

from typing import ClassVar

import equinox as eqx
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, PRNGKeyArray

from evomine.base.errors import check_integer
from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step, check_settings
from evomine.evolution.breeding import Breeding
from evomine.evolution.chemotaxis import Heading, chemotaxis, swim_on
from evomine.evolution.crossover import uniform_crossover
from evomine.evolution.genetic import fittest_of
from evomine.evolution.mutation import gaussian_mutation


class CGA(AbstractAlgorithm):
    """Each generation breeds, keeps the better half of parents and children, and then makes `moves` of chemotaxis.

    Adaptive step: over those moves the step falls from `first_step` to `last_step`, as shares of a gene's range.
    Squeezed space: a move stays within the population's bounding box. Fitness criterion: a worse move is undone.
    """

    real_genes_only: ClassVar[bool] = True
    breeding: Breeding = eqx.field(
        default_factory=lambda: Breeding(crossover=uniform_crossover, mutation=gaussian_mutation)
    )
    moves: int = 8
    swims: int = 4
    first_step: float = 0.3
    last_step: float = 0.01

    def __check_init__(self) -> None:
        check_integer("moves", self.moves, 1)
        check_integer("swims", self.swims, 0)
        check_settings(1, first_step=self.first_step, last_step=self.last_step)

    @property
    def rounds(self) -> int:
        return 1 + self.moves

    def init(self, first: Population) -> State:
        return State(first, Heading.at_rest(first.genomes))

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        cells = state.population.genomes

        def move() -> tuple[Array, State]:
            along = (step.round - 1) / max(self.moves - 1, 1)
            moved, heading = chemotaxis(
                key, cells, state.memory, self.first_step ** (1 - along) * self.last_step**along
            )
            squeezed = jnp.clip(moved, cells.min(axis=0, keepdims=True), cells.max(axis=0, keepdims=True))
            return squeezed, state._replace(memory=heading)

        return lax.cond(step.round == 0, lambda: (self.breeding(key, *state.population), state), move)

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        before = state.population

        def after_move() -> State:
            heading = swim_on(state.memory, scored.fitness < before.fitness, self.swims)
            return State(before.replace_where(scored.fitness <= before.fitness, scored), heading)

        return lax.cond(step.round == 0, lambda: self.init(fittest_of(scored, before)), after_move)
