"""Runs many small searches as one compiled computation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import jax
import numpy as np
from jax import lax

from evomine.base.devices import current_device
from evomine.base.threads import in_threads, worker_count
from evomine_kernels.platform import by_platform

T = TypeVar("T")


def each_member(function: Callable[[Any], T], stacked: Any) -> T:
    """Side by side on an accelerator. On a CPU one after another, which keeps each in the cache."""
    return by_platform(cpu=lambda: lax.map(function, stacked), accelerator=lambda: jax.vmap(function)(stacked))


def members_a_call(cost: float) -> int:
    """The most, perhaps none, if one member takes the share `cost` of what a CPU may do in a call."""
    return min(32, int(1 / cost)) if current_device().platform == "cpu" else min(1024, int(32 / cost))


def batch_width(count: int, cost: float) -> int:
    """Even stacks that, on a CPU, give every core some work."""
    calls = -(-count // max(1, members_a_call(cost)))
    return -(-count // (max(calls, worker_count()) if current_device().platform == "cpu" else calls))


def in_batches(run: Callable[[Any], T], members: Iterable[Any], width: int, *, threads: bool = True) -> Iterator[T]:
    """What `run` gives for each member, when called on stacks of `width` of them."""
    waiting = iter(members)

    def call(group: Sequence[Any]) -> list[T]:
        filled = [*group, *[group[-1]] * (width - len(group))]
        results = jax.device_get(run(jax.tree.map(lambda *parts: np.stack(parts), *filled)))
        return [jax.tree.map(lambda stack, place=place: stack[place], results) for place in range(len(group))]

    groups = iter(lambda: list(islice(waiting, width)), [])
    for results in in_threads((partial(call, group) for group in groups), worker_count() if threads else 1):
        yield from results
