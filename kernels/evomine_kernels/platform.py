"""What differs between a CPU and an accelerator."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jaxtyping import Array

T = TypeVar("T")


def by_platform(*, cpu: Callable[[], T], accelerator: Callable[[], T]) -> T:
    """Run the layout for the platform that the program is compiled for, tracing only the CPU's if it is alone."""
    if jax.default_backend() == "cpu":
        return cpu()
    return lax.platform_dependent(cpu=cpu, default=accelerator)


def as_one_cpu_kernel(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Have XLA compile a whole loop to machine code, as it does for tiny ones, rather than dispatch each step.

    The loop must take every array as an argument and use it, return one array, and hold no sort, scatter, reduction
    or matrix product.
    """

    def kernel(*arrays: Any) -> Any:
        # XLA aborts on an unused argument, and would make one by folding a constant into the loop.
        result = jax.jit(loop)(*lax.optimization_barrier(arrays))
        return set_xla_metadata(result, xla_cpu_small_call="true", inlineable="false")

    return kernel


def least(a: Array, b: Array) -> Array:
    """The minimum as one CPU instruction: `jnp.minimum` also pays to propagate NaN."""
    return jnp.where(a < b, a, b)


def unsigned(index: Array) -> Array:
    """An unsigned index needs no wrapping and half the clamping."""
    return index.astype(jnp.uint32)
