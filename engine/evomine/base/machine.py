"""The cores and the memory that this process may use, within any limits of its cgroup or its Slurm job."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
_MALLOC_SETTINGS = {-1: 2**29, -2: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def core_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = _number(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE"))
    return max(math.ceil(min(allowed, granted, _core_quota())), 1)


def machine_memory() -> float:
    """In bytes."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf
    granted = min(
        _number(os.environ.get("SLURM_MEM_PER_NODE")), _number(os.environ.get("SLURM_MEM_PER_CPU")) * core_count()
    )
    limits = [_number(text) for name in ("memory.max", "memory.limit_in_bytes") for text in _limits("memory", name)]
    return min(physical, 2**20 * granted, *limits)


def keep_freed_memory() -> None:
    """For a process of evomine's own. Else glibc returns each large array to the system, and faults the next one in."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, size)


@cache
def _core_quota() -> float:
    """Version 2 of cgroups keeps a quota and its period in one file, and version 1 in two."""
    pairs = [tuple(text.split()) for text in _limits("cpu", "cpu.max")]
    pairs += zip(_limits("cpu", "cpu.cfs_quota_us"), _limits("cpu", "cpu.cfs_period_us"), strict=False)
    return min((_number(quota) / float(period) for quota, period in pairs), default=math.inf)


def _limits(controller: str, name: str) -> Iterator[str]:
    """One setting of this process's cgroup, and of each group above it."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controllers and controller not in controllers.split(","):
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError):
                yield (_CGROUPS / controllers / group / name).read_text()


def _number(text: str | None) -> float:
    """Infinite for whatever stands for no limit: nothing, "max", -1, or Slurm's 0."""
    return int(text) or math.inf if text and text.strip().isdecimal() else math.inf
