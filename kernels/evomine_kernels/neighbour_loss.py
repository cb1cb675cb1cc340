"""A smooth stand-in for the leave-one-out 1-NN error, as in neighbourhood components analysis."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

ABSENT, OTHER_CLASS, SAME_CLASS = -1, 0, 1
# Caps what one mislabelled series can cost.
_LEAST_CHANCE = 0.02


def neighbour_loss(
    distances: Float[Array, "candidates series"], kinship: Int[Array, "candidates series"]
) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """Each series picks a candidate with odds exp(−distance). Gives the summed −log chance that it picks its own
    class, and the mean chance that it does not. A series whose candidates are all ABSENT is padding."""
    picks = jax.nn.softmax(jnp.where(kinship == ABSENT, -1e30, -distances), axis=0)
    chances = jnp.where(kinship == SAME_CLASS, picks, 0).sum(axis=0)
    real = kinship[0] != ABSENT
    losses = -jnp.log((chances + _LEAST_CHANCE) / (1 + _LEAST_CHANCE))
    return jnp.where(real, losses, 0).sum(), 1 - chances.sum() / real.sum()


def neighbour_error(
    distances: Float[Array, "candidates series"], kinship: Int[Array, "candidates series"]
) -> Float[Array, ""]:
    """The share of series that have no candidate of their own class nearer than every other."""
    hit, miss = (jnp.where(kinship == kind, distances, jnp.inf).min(axis=0) for kind in (SAME_CLASS, OTHER_CLASS))
    real = kinship[0] != ABSENT
    return (real & (miss <= hit)).sum() / real.sum()
