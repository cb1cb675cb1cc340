"""Piecewise aggregate approximation of any stretches of many series, from running sums. It runs on NumPy or JAX."""

import numpy as np
from jaxtyping import Float, Float64

from evomine_kernels.arrays import AnyArray, namespace, take


def running_sums(values: Float[AnyArray, "series channels samples"]) -> Float64[AnyArray, "series channels samples+1"]:
    """The sum of the samples before each position."""
    xp = namespace(values)
    sums = values.cumsum(axis=-1, dtype=xp.float64)
    return xp.concatenate([xp.zeros_like(sums[..., :1]), sums], axis=-1)


def frame_means(
    sums: Float64[AnyArray, "series channels samples+1"], edges: Float[AnyArray, "series *stretches frames+1"]
) -> Float64[AnyArray, "series *stretches channels frames"]:
    """The mean between each two neighbouring edges.

    Args:
        sums: From `running_sums`.
        edges: Rising positions, which may lie inside samples. Beyond the ends, the first and last samples go on.
    """
    xp = namespace(sums)
    places = edges.reshape(len(edges), -1)
    sample = xp.clip(places, 0, sums.shape[-1] - 2).astype(xp.int32)
    before = take(sums, sample)
    area = before + (take(sums, sample + 1) - before) * (places - sample)[:, None, :]
    area = xp.moveaxis(area.reshape(*sums.shape[:2], *edges.shape[1:]), 1, -2)
    return xp.diff(area, axis=-1) / xp.diff(edges, axis=-1)[..., None, :]


def resampled(
    sums: Float64[AnyArray, "series channels samples+1"],
    starts: Float[AnyArray, "series *stretches"],
    lengths: Float[AnyArray, "series *stretches"],
    points: int,
) -> Float64[AnyArray, "series *stretches channels points"]:
    """Each stretch as the means of `points` equal frames. Its length must be above 0."""
    return frame_means(sums, starts[..., None] + lengths[..., None] * np.linspace(0, 1, points + 1))
