"""Choosing a device, and compiling for it, without changing any setting of the user's process."""

import math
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


def usable_devices() -> list[jax.Device]:
    """All local devices of the default kind, unless `jax.default_device` names one."""
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    return [chosen] if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)


def current_device() -> jax.Device:
    return usable_devices()[0]


def device_memory() -> float:
    """In bytes: what JAX may use of an accelerator, or else all of the machine's."""
    return (current_device().memory_stats() or {}).get("bytes_limit") or machine_memory()


def machine_memory() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf


def device_name() -> str:
    device = current_device()
    return "cpu" if device.platform == "cpu" else f"{device.platform} ({device.device_kind})"


@contextmanager
def using(device: str) -> Iterator[None]:
    """Run a block on "cpu", on "gpu", or on JAX's default device ("auto")."""
    check_choice("device", device, ("auto", "cpu", "gpu"))
    if device in ("auto", current_device().platform):
        yield
        return
    try:
        jax.local_devices(backend=device)
    except RuntimeError:
        raise InputError(f"JAX finds no {device.upper()} here; for an NVIDIA card, install the 'gpu' extra") from None
    with jax.default_device(device):
        yield


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
