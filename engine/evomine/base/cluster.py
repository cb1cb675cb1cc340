"""Reaching a dask.distributed cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evomine.base.errors import InputError, notify

_SECONDS_TO_CONNECT = 15
_SECONDS_FOR_A_WORKER = 20


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A Client for an address such as tcp://host:8786. The user's own Client is passed through, and left open."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs dask.distributed: install evomine with its 'cluster' extra") from None
    if isinstance(scheduler, Client):
        yield _with_workers(scheduler)
        return
    if not scheduler:  # dask would start a cluster of its own
        raise InputError("the scheduler's address is empty")
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {scheduler}: {error}") from None
    with client:
        yield _with_workers(client)


def tasks_at_once(client: Any) -> int:
    """Enough that each of the workers now present has its next task waiting."""
    return 2 * max(1, sum(client.nthreads().values()))


def _with_workers(client: Any) -> Any:
    if client.nthreads():
        return client
    address = client.scheduler.address
    notify(f"the cluster at {address} has no workers yet; waiting up to {_SECONDS_FOR_A_WORKER} s for one")
    try:
        client.submit(bool, pure=False).result(_SECONDS_FOR_A_WORKER)  # a task makes an adaptive cluster grow
    except TimeoutError:
        raise InputError(
            f"the cluster at {address} has no workers; start some with `dask worker {address}`, and run this again"
        ) from None
    return client
