"""Differential evolution (Storn and Price, 1997)."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray

from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step, check_settings


class DE(AbstractAlgorithm):
    """rand/1/bin: the donor a + scale × (b − c) is crossed with its target, and replaces it when no worse."""

    smallest_population: ClassVar[int] = 4
    real_genes_only: ClassVar[bool] = True
    scale: float = 0.9
    crossover_rate: float = 0.5

    def __check_init__(self) -> None:
        check_settings(2, scale=self.scale)
        check_settings(1, crossover_rate=self.crossover_rate)

    def init(self, first: Population) -> State:
        return State(first)

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        targets = state.population.genomes
        donor_key, cross_key = jax.random.split(key)
        a, b, c = targets[three_others(donor_key, len(targets))]
        draws = jax.random.uniform(cross_key, targets.shape)
        # The gene with the lowest draw always crosses, so that no trial merely repeats its target.
        crossed = (draws < self.crossover_rate) | (draws == draws.min(axis=1, keepdims=True))
        return jnp.where(crossed, jnp.clip(a + self.scale * (b - c), 0, 1), targets), state

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        return State(state.population.replace_where(scored.fitness <= state.population.fitness, scored))


def three_others(key: PRNGKeyArray, size: int) -> Int[Array, "3 size"]:
    """For each member, three others that differ from it and from one another."""
    first, second, third = jax.random.randint(key, (3, size), 1, size - jnp.arange(3)[:, None])
    second += second >= first
    third += third >= jnp.minimum(first, second)
    third += third >= jnp.maximum(first, second)
    return (jnp.arange(size)[None, :] + jnp.stack([first, second, third])) % size
