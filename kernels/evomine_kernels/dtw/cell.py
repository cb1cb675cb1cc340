"""The DTW recurrence, shared by every layout."""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Float

# Stands for an unreachable cell. Finite, because the soft minimum subtracts one cell from another.
FAR = 1e33
# Up to this many, a sum over channels is written out, which fuses with the rest of the cell; a reduction would not.
UNROLLED_CHANNELS = 16

Cells = Float[Array, "*cells"]


def cheapest_step(
    corner: Cells, left: Cells, up: Cells, *, soft: bool, least: Callable[[Cells, Cells], Cells] = jnp.minimum
) -> Cells:
    """The cost of reaching a cell from its three neighbours. Soft costs are in units of gamma."""
    lower = least(corner, left)
    lowest = least(lower, up)
    if not soft:
        return lowest
    # The lowest term is exp(0), which saves one of three exponentials.
    others = jnp.exp(lowest - jnp.maximum(corner, left)) + jnp.exp(lowest - jnp.maximum(lower, up))
    return lowest - jnp.log(1 + others)
