"""Breeding for a space of discrete sentences, in which a plain search would mostly score the same ones again."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, UInt32

from evomine.evolution import AbstractAlgorithm, Population, State, Step
from evomine.summaries.genomes import Choices, decode

_HASH_BITS = 22
_BROODS = 6


def redraw(key: PRNGKeyArray, genomes: Float[Array, "population genes"], rate: float) -> Array:
    """Labels have no order, so a mutated gene is drawn afresh."""
    chance, fresh = jax.random.uniform(key, (2, *genomes.shape), genomes.dtype)
    return jnp.where(chance < rate, fresh, genomes)


class Unrepeated(AbstractAlgorithm):
    """Has an algorithm breed several broods, and takes the first children whose sentences have not been scored."""

    algorithm: AbstractAlgorithm
    choices: Choices

    @property
    def multi_objective(self) -> bool:  # type: ignore[override]
        return self.algorithm.multi_objective

    def init(self, first: Population) -> State:
        met = jnp.zeros(2**_HASH_BITS, bool).at[self._slots(first.genomes)[0]].set(True)
        return State(self.algorithm.init(first).population, met)

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        broods = jax.vmap(lambda key: self.algorithm.ask(key, State(state.population), step)[0])
        children = jnp.concatenate(broods(jax.random.split(key, _BROODS)))
        slots, valid = self._slots(children)
        order = jnp.arange(len(slots))
        eldest = jnp.full(8 * len(slots), len(slots)).at[slots % (8 * len(slots))].min(order)
        novel = valid & ~state.memory[slots] & (eldest[slots % (8 * len(slots))] == order)
        taken = jnp.sort(jnp.where(novel, order, order + len(slots)))[: len(slots) // _BROODS] % len(slots)
        return children[taken], State(state.population, state.memory.at[slots[taken]].set(True))

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        return State(self.algorithm.tell(key, State(state.population), scored, step).population, state.memory)

    def _slots(self, genomes: Array) -> tuple[UInt32[Array, " genomes"], Array]:
        _, sides, valid = decode(genomes, self.choices)
        mixed = jnp.zeros(len(sides), jnp.uint32)
        for labels in sides.T:
            mixed = ((mixed ^ mixed >> 15) * np.uint32(257) + (labels + 1).astype(jnp.uint32)) * np.uint32(0x9E3779B1)
        return mixed >> (32 - _HASH_BITS), valid
