"""Brings each pair near 1 before the float32 sweep, so that no series' magnitude harms another's."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Float32, Int32

from evomine_kernels.dtw.cell import FAR

# A gamma below this share of a pair's squared range is raised to it, which keeps costs far under FAR.
_SOFTNESS_FLOOR = 1e-20
_NEGLIGIBLE = 2.0**-34


class Packed(NamedTuple):
    """Series as centre + spread × shape. The centre and spread keep the precision of the input."""

    shape: Float32[Array, "*series time channels"]
    centre: Float[Array, "*series channels"]
    spread: Float[Array, "*series"]
    length: Int32[Array, "*series"]


class PairScale(NamedTuple):
    """A pair is swept as x.shape × x_gain against y.shape × y_gain + y_shift, in multiples of `unit`."""

    x_gain: Float32[Array, "*pairs"]
    y_gain: Float32[Array, "*pairs"]
    y_shift: Float32[Array, "*pairs channels"]
    unit: Float[Array, "*pairs"]

    def applied_to(self, ys: Packed) -> Float32[Array, "channels time pairs"]:
        return ys.shape.T * self.y_gain[None, None, :] + self.y_shift.T[:, None, :]


def pack(values: Float[Array, "series time channels"], lengths: Int32[Array, " series"]) -> Packed:
    """Whatever lies past a series' length is ignored. A series with a non-finite value gets a NaN spread."""
    present = (jnp.arange(values.shape[1])[None, :] < lengths[:, None])[:, :, None]
    low = jnp.where(present, values, jnp.inf).min(axis=1) / 2
    high = jnp.where(present, values, -jnp.inf).max(axis=1) / 2
    sound = (jnp.isfinite(values) | ~present).all(axis=(1, 2))
    centre, spread = low + high, _power_of_two_below((high - low).max(axis=1))
    shape = jnp.where(present, values - centre[:, None, :], 0) / jnp.where(spread > 0, spread, 1)[:, None, None]
    return Packed(shape.astype(jnp.float32), centre, jnp.where(sound, spread, jnp.nan), lengths)


def pair_scale(x: Packed, ys: Packed, gamma: Float[Array, ""] | None) -> PairScale:
    """Scale one series against several. With a gamma, the unit is its root, so the sweep needs none.

    With no gamma, the unit is x's own spread, so that x_gain can be taken as 1: it is less only where y is so much
    larger that x is lost in its rounding either way.
    """
    gap = ys.centre - x.centre[None, :]
    reach = jnp.maximum(jnp.maximum(x.spread, ys.spread), jnp.abs(gap).max(axis=1))
    if gamma is None:
        unit = jnp.maximum(x.spread, _power_of_two_below(reach * _NEGLIGIBLE))
        unit = jnp.where(unit > 0, unit, jnp.where(reach > 0, _power_of_two_below(reach), 1))
    else:
        unit = jnp.maximum(jnp.sqrt(jnp.asarray(gamma, reach.dtype)), _power_of_two_below(reach * _SOFTNESS_FLOOR**0.5))
    x_gain, y_gain, y_shift = (a.astype(jnp.float32) for a in (x.spread / unit, ys.spread / unit, gap / unit[:, None]))
    return PairScale(x_gain, y_gain, y_shift, jnp.where(jnp.isnan(reach), jnp.nan, unit))


def in_user_units(cost: Float32[Array, "*pairs"], unit: Float[Array, "*pairs"], *, soft: bool) -> Array:
    """Hard DTW is the root of the cost; soft-DTW is the signed cost itself. No path is infinitely far."""
    cost = jnp.where(cost > FAR / 2, jnp.inf, cost).astype(unit.dtype)
    return cost * unit * unit if soft else jnp.sqrt(cost) * unit


def _power_of_two_below(values: Array) -> Array:
    """Scaling by a power of two is exact, which makes a series' distance from itself exactly 0."""
    info = jnp.finfo(values.dtype)
    bits = lax.bitcast_convert_type(values, jnp.dtype(f"int{info.bits}"))
    return lax.bitcast_convert_type(bits >> info.nmant << info.nmant, values.dtype)
