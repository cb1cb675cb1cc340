"""Sorting built on XLA's one fast path: a single integer array. Its argsort is several times slower on a CPU."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int32

# A digit and a position share 32 bits.
MAX_POINTS = 2**16 - 1


def stable_order(groups: Int32[Array, " n"], values: Float[Array, " n"]) -> Int32[Array, " n"]:
    """The indices that sort by group, from 0 to n, then by value, and then by position. NaN is not allowed."""
    if len(groups) > MAX_POINTS:
        raise ValueError(f"at most {MAX_POINTS} points can be sorted, got {len(groups)}")
    order = positions = jnp.arange(len(groups), dtype=jnp.uint32)
    for digits in (*_digits(values), groups):
        order = order[lax.sort(digits[order].astype(jnp.uint32) << 16 | positions, is_stable=False) & 0xFFFF]
    return order.astype(jnp.int32)


def _digits(values: Float[Array, " n"]) -> list[Array]:
    """Sixteen bits at a time, the least significant first, of unsigned integers that sort as the values do."""
    width = jnp.finfo(values.dtype).bits
    unsigned = jnp.dtype(f"uint{width}")
    magnitude, middle = lax.bitcast_convert_type(jnp.abs(values), unsigned), unsigned.type(1 << (width - 1))
    in_order = jnp.where(values < 0, middle - magnitude, middle + magnitude)
    return [in_order >> shift for shift in range(0, width, 16)]
