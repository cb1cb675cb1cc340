"""Sorting built on XLA's one fast path: a single integer array. Its argsort is several times slower on a CPU."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int32

# A key and a position share 32 bits.
MAX_POINTS = 2**16 - 1


def ordinals(values: Float[Array, " n"]) -> Int32[Array, " n"]:
    """How many values are smaller than each, so that ties stay ties. NaN is not allowed."""
    info = jnp.finfo(values.dtype)
    bits = lax.bitcast_convert_type(values, jnp.dtype(f"int{info.bits}"))
    magnitude = bits & jnp.iinfo(bits.dtype).max
    keys = jnp.where(bits < 0, -magnitude, magnitude)
    return jnp.searchsorted(lax.sort(keys, is_stable=False), keys).astype(jnp.int32)


def stable_order(*keys: Int32[Array, " n"]) -> Int32[Array, " n"]:
    """The indices that sort by the first key, then the next, and then by position. Keys lie in 0..n."""
    count = len(keys[0])
    if count > MAX_POINTS:
        raise ValueError(f"at most {MAX_POINTS} points can be sorted, got {count}")
    positions = jnp.arange(count, dtype=jnp.uint32)
    order = positions
    for key in reversed(keys):
        order = order[lax.sort(key[order].astype(jnp.uint32) << 16 | positions, is_stable=False) & 0xFFFF]
    return order.astype(jnp.int32)
