"""What a search ranges over. Algorithms see genes that are bits or lie in [0, 1]; a space gives them meaning."""

from abc import abstractmethod

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from jaxtyping import Array, Float, PRNGKeyArray

from evomine.base.errors import InputError, check_integer


def short_of_one(genes: Float[Array, "*genes"]) -> Array:
    """Clip to [0, 1). A step that only approaches a bound can round onto it, where many a fitness is singular."""
    return jnp.clip(genes, 0, 1 - jnp.finfo(genes.dtype).epsneg)


class AbstractSpace(eqx.Module):
    @abstractmethod
    def sample(self, key: PRNGKeyArray, count: int) -> Array:
        """The first population's genomes."""

    @abstractmethod
    def decode(self, genomes: Array) -> Array:
        """What the fitness function and the user see of the genomes, which may have any leading axes."""


class Box(AbstractSpace):
    """Real vectors between `low` and `high`: `Box(-5, 5, size=10)` or `Box([0, 1], [1, 100])`."""

    low: Float[Array, " genes"]
    high: Float[Array, " genes"]

    def __init__(self, low: ArrayLike, high: ArrayLike, size: int | None = None) -> None:
        traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves((low, high)))
        xp = jnp if traced else np
        shape = (1 if size is None else check_integer("size", size, 1),)
        try:
            bounds = xp.broadcast_arrays(xp.asarray(low, float), xp.asarray(high, float), np.empty(shape))
        except ValueError:
            raise InputError(f"low, high and size do not agree: {low!r}, {high!r} and {size!r}") from None
        self.low, self.high, _ = bounds
        if self.low.ndim != 1 or not (traced or np.all(np.isfinite(self.high - self.low) & (self.low <= self.high))):
            raise InputError(f"low and high must be finite numbers or vectors with low ≤ high; got {low!r}, {high!r}")

    def sample(self, key: PRNGKeyArray, count: int) -> Array:
        return jax.random.uniform(key, (count, len(self.low)))

    def decode(self, genomes: Array) -> Array:
        low, high = (jnp.broadcast_to(bound, genomes.shape) for bound in (self.low, self.high))
        return jnp.clip(low + genomes * (high - low), low, high)


class Bits(AbstractSpace):
    """Boolean vectors of one length."""

    size: int

    def __check_init__(self) -> None:
        check_integer("size", self.size, 1)

    def sample(self, key: PRNGKeyArray, count: int) -> Array:
        return jax.random.bernoulli(key, shape=(count, self.size))

    def decode(self, genomes: Array) -> Array:
        return genomes
