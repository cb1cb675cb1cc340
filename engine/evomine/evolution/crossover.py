"""Crossover: each row of `mothers` mates with the same row of `fathers`, and gives two children."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Shaped

from evomine.evolution.spaces import short_of_one

Parents = Shaped[Array, "pairs genes *parts"]
Children = tuple[Parents, Parents]


def one_point_crossover(key: PRNGKeyArray, mothers: Parents, fathers: Parents) -> Children:
    """Swap the genes after a random cut between two genes."""
    pairs, genes = mothers.shape[:2]
    cut = jax.random.randint(key, (pairs, 1), 1, max(genes, 2))
    return swap_genes(jnp.arange(genes)[None, :] >= cut, mothers, fathers)


def two_point_crossover(key: PRNGKeyArray, mothers: Parents, fathers: Parents) -> Children:
    """Swap the genes between two different random cuts."""
    pairs, genes = mothers.shape[:2]
    if genes < 3:
        return one_point_crossover(key, mothers, fathers)
    first_key, second_key = jax.random.split(key)
    first = jax.random.randint(first_key, (pairs, 1), 1, genes)
    second = jax.random.randint(second_key, (pairs, 1), 1, genes - 1)
    place = jnp.arange(genes)[None, :]
    return swap_genes((place >= first) != (place >= second + (second >= first)), mothers, fathers)


def uniform_crossover(key: PRNGKeyArray, mothers: Parents, fathers: Parents, rate: float = 0.5) -> Children:
    """Swap each gene with probability `rate`."""
    return swap_genes(jax.random.bernoulli(key, rate, mothers.shape[:2]), mothers, fathers)


def sbx_crossover(
    key: PRNGKeyArray, mothers: Float[Array, "pairs genes"], fathers: Float[Array, "pairs genes"], eta: float = 15.0
) -> Children:
    """Simulated binary crossover (Deb and Agrawal, 1995) of half the genes, which lie in [0, 1].

    A larger `eta` keeps children nearer their parents.
    """
    draw, coin = jax.random.uniform(key, (2, *mothers.shape), mothers.dtype)
    low, high = jnp.minimum(mothers, fathers), jnp.maximum(mothers, fathers)
    gap = jnp.maximum(high - low, jnp.finfo(mothers.dtype).tiny)

    def reach(room: Array) -> Array:
        # The spread's distribution is cut off where a child would leave the range.
        share = draw * (2 - (1 + 2 * room / gap) ** -(eta + 1))
        return gap / 2 * jnp.where(share <= 1, share, 1 / (2 - share)) ** (1 / (eta + 1))

    middle = (low + high) / 2
    below, above = short_of_one(middle - reach(low)), short_of_one(middle + reach(1 - high))
    first, second = swap_genes(coin < 0.25, below, above)
    return jnp.where(coin < 0.5, first, mothers), jnp.where(coin < 0.5, second, fathers)


def swap_genes(swapped: Bool[Array, "pairs #genes"], mothers: Parents, fathers: Parents) -> Children:
    swapped = jnp.expand_dims(swapped, range(2, mothers.ndim))
    return jnp.where(swapped, fathers, mothers), jnp.where(swapped, mothers, fathers)
