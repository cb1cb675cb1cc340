"""Spreads the pieces or columns of a large file over the cores. Arrow does their work outside Python's lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def in_order(work: Callable[[Item], Answer], items: Iterable[Item], *, is_large: bool) -> Iterator[Answer]:
    """Not base.threads, which would make reading a file load JAX."""
    if not is_large:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        yield from pool.map(work, items)  # which drops the work not yet begun if the caller stops
