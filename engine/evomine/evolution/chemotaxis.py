"""How bacteria move (Passino, 2002). Every cell makes one move at a time, so no evaluation is spent on waiting."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Bool, Float, Int32, PRNGKeyArray

Cells = Float[Array, "cells genes"]


class Heading(NamedTuple):
    direction: Cells
    moves: Int32[Array, " cells"]  # made in this direction; 0 means that the cell tumbles next

    @staticmethod
    def at_rest(cells: Cells) -> "Heading":
        return Heading(jnp.zeros_like(cells), jnp.zeros(len(cells), jnp.int32))


def chemotaxis(key: PRNGKeyArray, cells: Cells, heading: Heading, step: ArrayLike) -> tuple[Cells, Heading]:
    """Move each cell by `step`: on along its heading, or after a tumble along Δ/‖Δ‖, with Δ uniform in [−1, 1]."""
    delta = jax.random.uniform(key, cells.shape, cells.dtype, -1, 1)
    tumbled = delta / jnp.maximum(jnp.linalg.norm(delta, axis=1, keepdims=True), jnp.finfo(cells.dtype).tiny)
    direction = jnp.where(heading.moves[:, None] == 0, tumbled, heading.direction)
    return (cells + step * direction).astype(cells.dtype), Heading(direction, heading.moves + 1)


def swim_on(heading: Heading, improved: Bool[Array, " cells"], swims: int = 4) -> Heading:
    """A cell keeps its heading while it improves, for at most `swims` moves after the tumble."""
    return heading._replace(moves=jnp.where(improved & (heading.moves <= swims), heading.moves, 0))


def swarming(cells: Cells) -> Float[Array, " cells"]:
    """The cost of each cell's company: others attract it from afar and repel it from close by."""
    squared = ((cells[:, None, :] - cells[None, :, :]) ** 2).sum(axis=2)
    return (0.1 * jnp.exp(-10 * squared) - 0.1 * jnp.exp(-0.2 * squared)).sum(axis=1)
