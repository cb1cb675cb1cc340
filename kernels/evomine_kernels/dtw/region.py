"""Which cells a warping path may use."""

from types import ModuleType
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int


class Region(NamedTuple):
    radius: Int[Array, ""] | None = None  # Sakoe and Chiba's band
    itakura: Float[Array, ""] | None = None  # the steepest slope of Itakura's parallelogram

    @staticmethod
    def of(radius: Any, itakura: Any) -> "Region":
        band = None if radius is None else jnp.minimum(jnp.asarray(radius), 2**30).astype(jnp.int32)
        return Region(band, None if itakura is None else jnp.asarray(itakura))


class Limits(NamedTuple):
    """Each row's first and last column."""

    first: Int[Array, "rows *lanes"]
    last: Int[Array, "rows *lanes"]


class Band(NamedTuple):
    """The least and greatest column minus row."""

    low: Int[Array, "*lanes"]
    high: Int[Array, "*lanes"]


def band_offsets(x_length: Any, y_length: Any, radius: Any, xp: ModuleType = jnp) -> Band:
    """The radius, widened by the difference in length."""
    excess = y_length - x_length
    return Band(xp.minimum(excess, 0) - radius, xp.maximum(excess, 0) + radius)


def column_limits(region: Region, row: Any, x_length: Any, y_length: Any, xp: ModuleType = jnp) -> Limits | None:
    """For rows that broadcast against the lengths, or None if every cell is allowed. `xp` may be NumPy."""
    if region.radius is None and region.itakura is None:
        return None
    first, last = 0 * row, y_length - 1 + 0 * row
    if region.radius is not None:
        low, high = band_offsets(x_length, y_length, xp.minimum(region.radius, x_length + y_length), xp)
        first, last = xp.maximum(first, row + low), xp.minimum(last, row + high)
    if region.itakura is not None:
        # Slopes are relative to the diagonal. The margin keeps a cell that lies on an edge from rounding out.
        pace = y_length / x_length
        slope = xp.minimum(region.itakura, x_length + y_length) * (1 + 4 * xp.finfo(pace.dtype).eps)
        to_go = x_length - 1 - row
        earliest = xp.maximum(xp.ceil(row * pace / slope), y_length - 1 - xp.floor(to_go * pace * slope))
        latest = xp.minimum(xp.floor(row * pace * slope), y_length - 1 - xp.ceil(to_go * pace / slope))
        first, last = xp.maximum(first, earliest), xp.minimum(last, latest)
    return Limits(first.astype(xp.int32), last.astype(xp.int32))
