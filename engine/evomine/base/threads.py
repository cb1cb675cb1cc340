"""Keeps every core, or a GPU, busy with compiled calls."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from evomine.base.devices import core_count, current_device

T = TypeVar("T")


def worker_count() -> int:
    """A compiled loop uses one core. On a GPU, a second thread prepares a job while the first waits."""
    return core_count() if current_device().platform == "cpu" else 2


def in_threads(jobs: Iterable[Callable[[], T]], workers: int) -> Iterator[T]:
    """The jobs' results, in order. Only a few jobs are taken up ahead of the one being waited for."""
    waiting = iter(jobs)
    opening = list(islice(waiting, 2))
    if workers == 1 or len(opening) < 2:
        yield from (job() for job in chain(opening, waiting))
        return
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[T]] = deque()
    try:
        for job in chain(opening, waiting):
            running.append(pool.submit(job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
