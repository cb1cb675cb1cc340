"""The contract between an algorithm and the driver."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, Shaped

from evomine.base.errors import InputError, check_number


class Population(NamedTuple):
    genomes: Shaped[Array, "population ..."]
    fitness: Float[Array, "population *objectives"]  # lower is better; +inf stands for any non-finite value

    def take(self, indices: Int[Array, " count"] | slice) -> "Population":
        return Population(self.genomes[indices], self.fitness[indices])

    def join(self, *others: "Population") -> "Population":
        return jax.tree.map(lambda *parts: jnp.concatenate(parts), self, *others)

    def replace_where(self, replaced: Bool[Array, " population"], other: "Population") -> "Population":
        return jax.tree.map(lambda a, b: jnp.where(jnp.expand_dims(replaced, range(1, a.ndim)), b, a), self, other)


class State(NamedTuple):
    population: Population  # what the history describes and the search returns
    memory: Any = None  # whatever else the algorithm carries between steps


class Step(NamedTuple):
    generation: Int[Array, ""]  # from 0
    generations: Int[Array, ""]
    round: Int[Array, ""]  # within the generation


class AbstractAlgorithm(eqx.Module):
    """Immutable settings and three pure functions. `ask` and `tell` alternate, `rounds` times a generation."""

    smallest_population: ClassVar[int] = 2
    multi_objective: ClassVar[bool] = False
    real_genes_only: ClassVar[bool] = False

    @property
    def rounds(self) -> int:
        return 1

    @abstractmethod
    def init(self, first: Population) -> State:
        """The state before the first generation, from a scored random population."""

    @abstractmethod
    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        """As many genomes to score as the first population had."""

    @abstractmethod
    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        """The state once the genomes that were asked for have their fitness."""


def check_suited(algorithm: AbstractAlgorithm, first: Population) -> None:
    name, (size, *objectives) = type(algorithm).__name__, (len(first.genomes), *first.fitness.shape[1:])
    if first.fitness.shape[:1] != (size,) or len(objectives) != algorithm.multi_objective:
        needs = "a vector of objectives" if algorithm.multi_objective else "one number"
        raise InputError(f"{name} needs {needs} for each candidate; {size} gave fitness of shape {first.fitness.shape}")
    if algorithm.real_genes_only and not jnp.issubdtype(first.genomes.dtype, jnp.floating):
        raise InputError(f"{name} searches a Box, not genes of type {first.genomes.dtype}")


def check_settings(high: float, **settings: Any) -> None:
    """Each setting lies from 0 to `high`. Arrays pass unchecked, because a user may be mapping over them."""
    for name, value in settings.items():
        if value is not None and not isinstance(value, jax.Array):
            check_number(name, value, 0, high)
