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

_WIDEST = {"cpu": 32, "other": 1024}
_ACCELERATOR_GAIN = 32


def each_member(function: Callable[[Any], T], stacked: Any) -> T:
    """Side by side on an accelerator. On a CPU one after another, which keeps each in the cache."""
    return by_platform(cpu=lambda: lax.map(function, stacked), accelerator=lambda: jax.vmap(function)(stacked))


def batch_width(count: int, cost: float) -> int:
    """The members in each call, if one member takes the share `cost` of what a CPU may do in a call."""
    cpu = current_device().platform == "cpu"
    most = max(1, min(_WIDEST["cpu" if cpu else "other"], int((1 if cpu else _ACCELERATOR_GAIN) / cost)))
    calls = max(-(-count // most), min(count, worker_count()) if cpu else 1)
    return -(-count // calls)


def in_batches(run: Callable[[Any], T], members: Iterable[Any], width: int) -> Iterator[T]:
    """What `run` gives for each member, when called on stacks of `width` of them."""
    device, waiting = current_device(), iter(members)

    def call(group: Sequence[Any]) -> list[T]:
        filled = [*group, *[group[-1]] * (width - len(group))]
        with jax.default_device(device):
            results = jax.device_get(run(jax.tree.map(lambda *parts: np.stack(parts), *filled)))
        return [jax.tree.map(lambda stack, place=place: stack[place], results) for place in range(len(group))]

    groups = iter(lambda: list(islice(waiting, width)), [])
    for results in in_threads((partial(call, group) for group in groups), worker_count()):
        yield from results
