"""Squared distances between stored frames and queries that were framed at several offsets in time."""

from functools import reduce

import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float

from evomine_kernels.dtw.cell import FAR, cheapest_step

# Frames that move one by one can match almost anything, so they leave out the widest offsets on each side.
RIGID_ONLY = 2
_UNROLLED_CHANNELS = 8


def shifted_distances(
    queries: Float[Array, "frames channels offsets queries"],
    stored: Float[Array, "frames channels stored"],
    frames: ArrayLike,
    step_cost: ArrayLike,
) -> Float[Array, "2 queries stored"]:
    """The least cost over the first `frames` frames: with one offset for all, and with an offset for each.

    In the second, neighbouring frames have the same offset, or adjacent ones for `step_cost`.
    """
    _, channels, offsets, count = queries.shape

    def costs(query: Array, frame: Array) -> Array:
        gaps = query[:, :, :, None] - frame[:, None, None, :]
        if channels > _UNROLLED_CHANNELS:
            return (gaps * gaps).sum(axis=0)
        return reduce(jnp.add, (gaps[channel] ** 2 for channel in range(channels)))

    def add_frame(index: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
        rigid, elastic = totals
        fenced = jnp.pad(elastic, ((1, 1), (0, 0), (0, 0)), constant_values=FAR) + step_cost
        reached = cheapest_step(elastic, fenced[:-2], fenced[2:], soft=False)
        query, frame = queries[index], stored[index]
        return rigid + costs(query, frame), reached + costs(query[:, RIGID_ONLY:-RIGID_ONLY], frame)

    start = jnp.zeros((offsets, count, stored.shape[2]), jnp.float32)
    totals = lax.fori_loop(0, frames, add_frame, (start, start[RIGID_ONLY:-RIGID_ONLY]))
    return jnp.stack([total.min(axis=0) for total in totals])
