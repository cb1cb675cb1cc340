"""Bacterial foraging (Passino, 2002)."""

from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from evomine.base.errors import check_integer
from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step, check_settings
from evomine.evolution.chemotaxis import Heading, chemotaxis, swarming, swim_on
from evomine.evolution.selection import elite


class Colony(NamedTuple):
    heading: Heading
    felt: Float[Array, " cells"]  # fitness plus swarming, after the last move
    toll: Float[Array, " cells"]  # the sum of `felt` since the last reproduction: low is healthy


class BacterialForaging(AbstractAlgorithm):
    """A generation is one move of every cell, by `step` as a share of a gene's range.

    After `lifetime` moves, the healthier half is copied over the rest. After `reproductions` of those, each cell
    restarts at random with probability `dispersal`.
    """

    real_genes_only: ClassVar[bool] = True
    step: float = 0.02
    swims: int = 4
    lifetime: int = 20
    reproductions: int = 4
    dispersal: float = 0.25

    def __check_init__(self) -> None:
        check_integer("swims", self.swims, 0)
        check_integer("lifetime", self.lifetime, 1)
        check_integer("reproductions", self.reproductions, 1)
        check_settings(1, step=self.step, dispersal=self.dispersal)

    def init(self, first: Population) -> State:
        felt = first.fitness + swarming(first.genomes)
        return State(first, Colony(Heading.at_rest(first.genomes), felt, jnp.zeros_like(felt)))

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        move_key, choice_key, place_key = jax.random.split(key, 3)
        moved, heading = chemotaxis(move_key, state.population.genomes, state.memory.heading, self.step)
        due = (step.generation > 0) & (step.generation % (self.lifetime * self.reproductions) == 0)
        dispersed = due & jax.random.bernoulli(choice_key, self.dispersal, (len(moved), 1))
        cells = jnp.where(dispersed, jax.random.uniform(place_key, moved.shape, moved.dtype), jnp.clip(moved, 0, 1))
        return cells, state._replace(memory=state.memory._replace(heading=heading))

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        colony, size = state.memory, len(scored.fitness)
        felt = scored.fitness + swarming(scored.genomes)
        colony = Colony(swim_on(colony.heading, felt < colony.felt, self.swims), felt, colony.toll + felt)

        def reproduce() -> State:
            return self.init(scored.take(jnp.tile(elite(colony.toll, (size + 1) // 2), 2)[:size]))

        return lax.cond((step.generation + 1) % self.lifetime == 0, reproduce, lambda: State(scored, colony))
