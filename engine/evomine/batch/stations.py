"""The places where tasks run: this process's devices, helper processes on its other cores, or a cluster."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import jax

from evomine.base.cluster import tasks_at_once
from evomine.base.devices import core_count, machine_memory, usable_devices
from evomine.base.threads import one_thread
from evomine.batch.helpers import Helper
from evomine.batch.tasks import ACCELERATOR_WIDTH, Outcome, Task, reason, run_tasks

Station = Callable[[list[Task]], list[Outcome]]

# A helper takes a few seconds to start, so a batch that will soon be over does without.
_SECONDS_WORTH_HELPERS = 8.0
_BYTES_A_PROCESS = 1.5e9


class Local:
    """A station for each device. Most of a CPU job is Python, so other cores need processes of their own."""

    def __init__(self, stack: ExitStack, workers: int | None, width: int | None) -> None:
        self._stack, self._width, self._devices = stack, width, usable_devices()
        on_cpu = self._devices[0].platform == "cpu"
        self.least_tasks = width or (1 if on_cpu else ACCELERATOR_WIDTH)
        affordable = max(1, int(min(core_count(), machine_memory() / _BYTES_A_PROCESS)))
        self._helpers = max(0, (workers or affordable) - len(self._devices)) if on_cpu else 0
        self._asked, self._shared = workers is not None, len(self._devices) > 1

    def more(self, running: int, seconds_left: float) -> list[Station]:
        """The stations to open beside those that are running."""
        own: list[Station] = [] if running else [partial(self._on_device, device) for device in self._devices]
        if not self._helpers or (seconds_left < _SECONDS_WORTH_HELPERS and not self._asked):
            return own
        count, self._helpers, self._shared = self._helpers, 0, True
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [0]
        helpers = [self._stack.enter_context(Helper(cores[~i % len(cores)])) for i in range(count)]
        return own + [partial(_elsewhere, partial(helper.call, run_tasks, width=self._width)) for helper in helpers]

    def _on_device(self, device: jax.Device, tasks: list[Task]) -> list[Outcome]:
        with jax.default_device(device), one_thread() if self._shared else nullcontext():
            return run_tasks(tasks, width=self._width)


class Cluster:
    """A station for each task that the cluster can have under way. Dask reruns the tasks of a worker that dies."""

    def __init__(self, client: Any, device: str, width: int | None) -> None:
        self._client, self._device, self._width = client, device, width
        self.least_tasks = width or (ACCELERATOR_WIDTH if device == "gpu" else 1)

    def more(self, running: int, seconds_left: float) -> list[Station]:
        return [partial(_elsewhere, self._call)] * (tasks_at_once(self._client) - running)

    def _call(self, tasks: list[Task]) -> list[Outcome]:
        # Inside a partial, the tasks are not searched for dask's own keys.
        return self._client.submit(partial(run_tasks, tasks, self._device, self._width), pure=False).result()


@contextmanager
def stations(client: Any, device: str, workers: int | None, width: int | None) -> Iterator[Local | Cluster]:
    with ExitStack() as stack:
        yield Local(stack, workers, width) if client is None else Cluster(client, device, width)


def _elsewhere(call: Station, tasks: list[Task]) -> list[Outcome]:
    """If tasks bring down the process that runs them, each is tried alone, so that only the culprit fails."""
    try:
        return call(tasks)
    except Exception as error:
        if type(error).__name__ not in ("KilledWorker", "TerminatedWorkerError"):
            raise
        if len(tasks) == 1:
            return [Outcome(tasks[0].key, f"its process died, perhaps for lack of memory ({reason(error)[:200]})")]
        return [outcome for task in tasks for outcome in _elsewhere(call, [task])]
