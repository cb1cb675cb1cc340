"""Mutation: each gene changes with probability `rate`. Real genes lie in [0, 1] and stay there."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from evomine.evolution.spaces import short_of_one

Genomes = Float[Array, "population genes"]


def bit_mutation(key: PRNGKeyArray, genomes: Bool[Array, "population genes"], rate: ArrayLike) -> Array:
    return genomes ^ jax.random.bernoulli(key, rate, genomes.shape)


def gaussian_mutation(key: PRNGKeyArray, genomes: Genomes, rate: ArrayLike, sigma: float = 0.1) -> Genomes:
    choice_key, noise_key = jax.random.split(key)
    moved = jnp.clip(genomes + sigma * jax.random.normal(noise_key, genomes.shape, genomes.dtype), 0, 1)
    return jnp.where(jax.random.bernoulli(choice_key, rate, genomes.shape), moved, genomes)


def polynomial_mutation(key: PRNGKeyArray, genomes: Genomes, rate: ArrayLike, eta: float = 20.0) -> Genomes:
    """Deb and Goyal (1996). A larger `eta` makes smaller steps."""
    choice, draw = jax.random.uniform(key, (2, *genomes.shape), genomes.dtype)
    down = draw < 0.5
    share, room = jnp.where(down, 2 * draw, 2 - 2 * draw), jnp.where(down, genomes, 1 - genomes)
    step = 1 - (share + (1 - share) * (1 - room) ** (eta + 1)) ** (1 / (eta + 1))
    return jnp.where(choice < rate, short_of_one(genomes + jnp.where(down, -step, step)), genomes)
