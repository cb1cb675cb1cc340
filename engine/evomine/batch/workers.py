"""Where tasks run: in threads of this process, in helper processes on its other cores, or on a cluster.

Each worker is a thread here that takes a task, waits for its outcomes, and hands them back.
"""

import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, nullcontext, suppress
from contextvars import copy_context
from functools import partial
from itertools import cycle
from typing import Any

from evomine.base.blocks import MOST_THREADS, Engine
from evomine.base.cluster import tasks_at_once
from evomine.base.machine import core_count, machine_memory
from evomine.base.threads import on_device, one_thread
from evomine.batch.helpers import Helper
from evomine.batch.jobs.in_blocks import run_in_blocks
from evomine.batch.jobs.one_by_one import run_one_by_one
from evomine.batch.jobs.reading import Read, read_series_of
from evomine.batch.methods import METHODS
from evomine.batch.plan import code_digest
from evomine.batch.tasks import Outcome, Task, reason

Worker = Callable[[Task], list[Outcome]]

# A helper takes some seconds to start, most of them for JAX. So a batch that will soon be over does without.
_SECONDS_WORTH_HELPERS = {"with JAX": 8.0, "without": 3.0}
_BYTES_A_PROCESS = 1.5e9
_SECONDS_TO_REVIEW = 0.25


def run_task(task: Task, read: Callable[[Task], Read] = read_series_of) -> list[Outcome]:
    if task.code != code_digest():
        why = "this worker's evomine is not the one that started the batch; install the same one on every machine"
        return [Outcome.of_failures(task.places, [why] * len(task.places))]
    return run_in_blocks(task, read(task)) if METHODS[task.method].in_blocks else run_one_by_one(task)


class Local:
    """This machine's workers.

    Args:
        stack: Ends the helper processes.
        method: The batch's.
        engine: For a method on the block engine.
        gpus: The devices to use, if the work is for GPUs.
        processes: How many the user asked for.
        reads_files: Whether the inputs are read one by one, which is mostly Python.
    """

    def __init__(
        self, stack: ExitStack, method: str, engine: Engine, gpus: list[Any], processes: int | None, reads_files: bool
    ) -> None:
        self._stack = stack
        self._gpus = gpus
        self._asked = processes is not None
        in_blocks = METHODS[method].in_blocks
        self._patience = _SECONDS_WORTH_HELPERS["without" if in_blocks else "with JAX"]
        cores = processes or max(int(min(core_count(), machine_memory() / _BYTES_A_PROCESS)), 1)
        if gpus:
            self._threads = engine.workers if in_blocks else len(gpus)
            self._helpers = cores - 1 if in_blocks and reads_files else 0
        else:
            self._threads = min(cores, MOST_THREADS) if in_blocks and not reads_files and not self._asked else 1
            self._helpers = cores - self._threads
        self._shared = self._threads > 1

    def more(self, running: int, seconds_left: float) -> list[Worker]:
        """The workers to start beside those that are running."""
        devices = cycle(self._gpus or [None])
        workers: list[Worker] = [] if running else [partial(self._here, next(devices)) for _ in range(self._threads)]
        if not self._helpers or (seconds_left < self._patience and not self._asked):
            return workers
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [0]
        for number in range(self._helpers):
            helper = self._stack.enter_context(Helper(cores[~number % len(cores)]))
            # One process owns the GPUs, so beside them a helper only reads.
            reader = partial(self._here, next(devices), read=partial(helper.call, read_series_of))
            workers.append(partial(_surviving, reader if self._gpus else partial(helper.call, run_task)))
        self._helpers = 0
        self._shared = True
        return workers

    def _here(self, device: Any, task: Task, read: Callable[[Task], Read] = read_series_of) -> list[Outcome]:
        with on_device(device), one_thread() if self._shared else nullcontext():
            return run_task(task, read)


class Cluster:
    """A worker for each task that the cluster can have under way. Dask reruns the tasks of a machine that dies."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def more(self, running: int, seconds_left: float) -> list[Worker]:
        return [partial(_surviving, self._call)] * (tasks_at_once(self._client) - running)

    def _call(self, task: Task) -> list[Outcome]:
        # Inside a partial, the task is not searched for dask's own keys.
        return self._client.submit(partial(run_task, task), pure=False).result()


def outcomes_of(tasks: Iterator[Task], jobs: int, place: Local | Cluster) -> Generator[list[Outcome], None, None]:
    """Each task's outcomes as it finishes, and an empty list now and then while none does."""
    finished: queue.Queue[list[Outcome] | BaseException] = queue.Queue(core_count())
    taking = threading.Lock()
    stopped = threading.Event()

    def hand_back(news: list[Outcome] | BaseException) -> None:
        while not stopped.is_set():
            with suppress(queue.Full):
                finished.put(news, timeout=_SECONDS_TO_REVIEW)
                return

    def work(worker: Worker) -> None:
        try:
            while not stopped.is_set():
                with taking:
                    task = next(tasks, None)
                if task is None:
                    return
                hand_back(worker(task))
        except BaseException as error:
            hand_back(error)

    running = 0
    review = 0.0
    quickest = None  # of the jobs so far, since the others may have waited for a compilation
    try:
        while jobs:
            if time.monotonic() >= review and jobs > running:
                for worker in place.more(running, jobs * (quickest or 0)):
                    # Not a daemon: XLA aborts a process that exits in the middle of a call.
                    threading.Thread(target=copy_context().run, args=(work, worker)).start()
                    running += 1
                review = time.monotonic() + _SECONDS_TO_REVIEW
            try:
                outcomes = finished.get(timeout=_SECONDS_TO_REVIEW)
            except queue.Empty:
                outcomes = []
            if isinstance(outcomes, BaseException):
                raise outcomes
            for outcome in outcomes:
                jobs -= len(outcome.places)
                if outcome.tables:
                    seconds = float(outcome.jobs["seconds"].to_numpy().min())
                    quickest = min(quickest or seconds, seconds)
            yield outcomes
    finally:
        stopped.set()


def _surviving(worker: Worker, task: Task) -> list[Outcome]:
    """If a task brings down the process that runs it, its halves are tried, so that only the culprit fails."""
    try:
        return worker(task)
    except Exception as error:
        if type(error).__name__ not in ("KilledWorker", "TerminatedWorkerError"):
            raise
        if len(task.places) == 1:
            why = f"its process died, perhaps for lack of memory ({reason(error)[:200]})"
            return [Outcome.of_failures(task.places, [why])]
        return [outcome for half in task.halves() for outcome in _surviving(worker, half)]
