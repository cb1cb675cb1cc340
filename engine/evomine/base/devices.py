"""Choosing a device, and compiling for it, without changing any setting of the user's process.

JAX is imported only where it is needed, since small work does without it.
"""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from evomine.base.errors import InputError, check_choice
from evomine.base.machine import core_count, machine_memory

if TYPE_CHECKING:
    import jax

DEVICES = ("auto", "cpu", "gpu")
# XLA stops at 256-bit vectors unless asked. JAX accepts the request only on an outermost `jit`.
WIDE_VECTORS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}
# For programs that evomine runs one to a core, where XLA's own splitting of each step among threads only costs time.
ONE_CORE: dict[str, Any] = WIDE_VECTORS | {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"}
# What starting an H100 and compiling for it added to a small command: 1.2 s with its programs kept, and 3.8 s without.
GPU_START_SECONDS = 2.0

# Set by the command line, which alone may keep its whole process off the GPU.
owns_process = ContextVar("owns_process", default=False)


def check_device(device: Any) -> str:
    """Refuses a GPU that is not there, before any work is done."""
    if check_choice("device", device, DEVICES) == "gpu":
        _check_present(device)
    return device


def device_for(device: str, saving: float, start: float = GPU_START_SECONDS) -> str:
    """Turns "auto" into "cpu" for work that is too small for a GPU, unless `jax.default_device` has named a device.

    Args:
        device: "cpu", "gpu", or "auto".
        saving: How much quicker a running GPU would be, in seconds of one CPU core.
        start: How many seconds it takes to get the work running there.
    """
    check_choice("device", device, DEVICES)
    is_small = saving / core_count() < start
    return "cpu" if device == "auto" and is_small and named_device() is None and _has_cpu() else device


@contextmanager
def using(device: str, saving: float = math.inf) -> Iterator[None]:
    """Run a block on "cpu", on "gpu", or on JAX's default device. The arguments are those of `device_for`."""
    import jax

    device = device_for(device, saving)
    if device == "cpu" and owns_process.get() and not jax.config.jax_platforms:  # type: ignore[attr-defined]
        # JAX starts every platform at once. CUDA would take a second, and most of a card's memory.
        jax.config.update("jax_platforms", "cpu")
    if device in ("auto", current_device().platform):
        yield
        return
    _check_present(device)
    with jax.default_device(device):
        yield


def named_device() -> Any:
    """The device or the platform that `jax.default_device` has set, if any."""
    return jax_setting("jax_default_device")


def usable_devices() -> list["jax.Device"]:
    """All local devices of the default kind, unless `jax.default_device` names one."""
    import jax

    chosen = named_device()
    return [chosen] if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)


def current_device() -> "jax.Device":
    return usable_devices()[0]


def device_memory() -> float:
    """In bytes: what JAX may use of an accelerator, or else all of the machine's."""
    return (current_device().memory_stats() or {}).get("bytes_limit") or machine_memory()


def device_name() -> str:
    device = current_device()
    return "cpu" if device.platform == "cpu" else f"{device.platform} ({device.device_kind})"


def _check_present(platform: str) -> None:
    import jax

    try:
        jax.local_devices(backend=platform)
    except RuntimeError:
        raise InputError(f"JAX finds no {platform.upper()} here; for an NVIDIA card, install the 'gpu' extra") from None


def _has_cpu() -> bool:
    return "cpu" in (jax_setting("jax_platforms") or "cpu")


def jax_setting(name: str) -> Any:
    """None until JAX has been imported, before which nobody can have set it in Python."""
    with suppress(KeyError, AttributeError):
        return getattr(sys.modules["jax"].config, name)
    return None
