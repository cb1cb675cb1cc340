"""Chooses between two layouts of one computation."""

from collections.abc import Callable
from typing import TypeVar

import jax
from jax import lax

T = TypeVar("T")


def by_platform(*, cpu: Callable[[], T], accelerator: Callable[[], T]) -> T:
    """Run the layout for the platform that the program is compiled for, tracing only the CPU's if it is alone."""
    if jax.default_backend() == "cpu":
        return cpu()
    return lax.platform_dependent(cpu=cpu, default=accelerator)
