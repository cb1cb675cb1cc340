"""Keeps every core, or a GPU, busy with calls that run outside Python's lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from evomine.base.devices import named_device, usable_devices
from evomine.base.machine import core_count

T = TypeVar("T")

_confined = ContextVar("confined", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a job that runs beside others, which keep the rest of the machine busy."""
    token = _confined.set(True)
    try:
        yield
    finally:
        _confined.reset(token)


def worker_count() -> int:
    """A compiled loop uses one core. On a GPU, a second thread prepares a job while the first waits."""
    devices = usable_devices()
    return 1 if _confined.get() else core_count() if devices[0].platform == "cpu" else 2 * len(devices)


def in_threads(jobs: Iterable[Callable[[], T]], workers: int) -> Iterator[T]:
    """The jobs' results, in order. Only a few jobs are taken up ahead of the one being waited for."""
    waiting = iter(jobs)
    opening = list(islice(waiting, 2))
    if workers == 1 or _confined.get() or len(opening) < 2:
        yield from (job() for job in chain(opening, waiting))
        return
    pool = _pool(workers, os.getpid())
    device = named_device()

    def as_in_this_thread(job: Callable[[], T]) -> T:
        with on_device(device), one_thread():  # a job that waited for the pool could block it
            return job()

    running: deque[Future[T]] = deque()
    try:
        for job in chain(opening, waiting):
            running.append(pool.submit(copy_context().run, as_in_this_thread, job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait([future for future in running if not future.cancel()])


class _OneBlasThread:
    """Keeps BLAS from starting threads of its own beside ours. Its setting is the process's, so users are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def on_device(device: Any) -> AbstractContextManager:
    """`jax.default_device`, which each thread has for itself. With no device, JAX is not imported."""
    if device is None:
        return nullcontext()
    import jax

    return jax.default_device(device)


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Kept, because a new thread's first calls to JAX are slow. A forked process has lost its parent's threads."""
    return ThreadPoolExecutor(workers, "evomine")
