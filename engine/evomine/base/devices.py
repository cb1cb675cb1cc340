"""Choosing a device, and compiling for it, without changing any setting of the user's process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax

from evomine.base.errors import InputError, check_choice

# XLA stops at 256-bit vectors unless asked. JAX accepts the request only on an outermost `jit`.
WIDE_VECTORS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}
# For programs that evomine runs one to a core, where XLA's own splitting of each step among threads only costs time.
ONE_CORE: dict[str, Any] = WIDE_VECTORS | {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"}


def current_device() -> jax.Device:
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    return chosen if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)[0]


def device_name() -> str:
    device = current_device()
    return "cpu" if device.platform == "cpu" else f"{device.platform} ({device.device_kind})"


@contextmanager
def using(device: str) -> Iterator[None]:
    """Run a block on "cpu", on "gpu", or on JAX's default device ("auto")."""
    check_choice("device", device, ("auto", "cpu", "gpu"))
    if device == "auto":
        yield
        return
    try:
        chosen = jax.local_devices(backend=device)[0]
    except RuntimeError:
        raise InputError(f"JAX finds no {device.upper()} here; for an NVIDIA card, install the 'gpu' extra") from None
    with jax.default_device(chosen):
        yield


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
