"""A process of its own for one core. It loads no JAX until it has been confined to that core."""

import os
import signal
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from evomine.base.devices import jax_setting
from evomine.base.machine import keep_freed_memory

T = TypeVar("T")

_SHARED_SETTINGS = (
    "jax_compilation_cache_dir",
    "jax_compilation_cache_max_size",
    "jax_persistent_cache_min_compile_time_secs",
    "jax_enable_x64",
)


class Helper:
    """Loky, unlike multiprocessing, needs no `if __name__ == "__main__"` in the user's script."""

    def __init__(self, core: int) -> None:
        self._core, self._lock, self._closed = core, threading.Lock(), False
        self._pool: Any = None

    def call(self, function: Callable[..., T], *arguments: Any, **named: Any) -> T:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise RuntimeError("the batch has stopped")
            if self._pool is None:
                settings = {
                    name.upper(): str(value) for name in _SHARED_SETTINGS if (value := jax_setting(name)) is not None
                }
                self._pool = ProcessPoolExecutor(1, initializer=_settle, initargs=(self._core, os.getpid(), settings))
            future = self._pool.submit(function, *arguments, **named)
        try:
            return future.result()
        except BrokenProcessPool:
            self._pool = None
            raise

    def __enter__(self) -> "Helper":
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
            if (pool := self._pool) is not None:
                pool.shutdown(kill_workers=True)


def _settle(core: int, parent: int, settings: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if hasattr(os, "sched_setaffinity"):  # or each process would start a thread for every core
        os.sched_setaffinity(0, {core})
    keep_freed_memory()
    # As variables, so that a helper whose work needs no JAX never loads it.
    os.environ.update(settings | {"JAX_PLATFORMS": "cpu"})


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
