"""`em.run_batch`."""

import os
import time
from collections.abc import Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from evomine.base.cluster import connected
from evomine.base.devices import using
from evomine.base.errors import InputError, check_choice, check_integer
from evomine.base.progress import progress_bar
from evomine.batch.feeding import outcomes_of
from evomine.batch.manifest import publish
from evomine.batch.plan import Job, Plan
from evomine.batch.result import Batch
from evomine.batch.stations import stations
from evomine.batch.store import Store, opened
from evomine.batch.tasks import Task

# Writing the tables again takes at most a twentieth of the time.
_WAITS_BETWEEN_WRITES = 20


def run_batch(
    method: str,
    inputs: Any,
    *,
    out: str | os.PathLike[str],
    grid: Mapping[str, Any] | None = None,
    scheduler: Any = None,
    device: str = "auto",
    workers: int | None = None,
    width: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Batch:
    """Run "summarize", "classify", "patterns", "rules" or "dtw" on each input at each point of `grid`.

    `inputs` are files, folders or patterns; one long table with an id column; or a list or mapping of series. `grid`
    maps settings to lists of values, and other keywords are settings that all jobs share. Tables go to the folder
    `out`, where the same call later resumes. A job that fails is recorded, and raises nothing.

    `scheduler` is a dask.distributed address or Client. Otherwise jobs run on every local GPU or in up to `workers`
    processes. `width` is how many jobs share a vmapped call: by default 64 on a GPU, and 1 on a CPU.
    """
    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out must name a folder; got {out!r}")
    workers, width = (
        n if n is None else check_integer(k, n, 1, 1024) for k, n in (("workers", workers), ("width", width))
    )
    check_choice("device", device, ("auto", "cpu", "gpu"))
    folder = Path(out).absolute()
    with (
        using(device if scheduler is None else "cpu"),
        nullcontext() if scheduler is None else connected(scheduler) as client,
    ):
        plan = Plan.of(method, inputs, settings, grid, folder)
        with opened(folder, method) as store:
            store.forget_failures()
            wanted = bytes(not _is_finished(plan, job, store, folder) for job in plan.jobs())
            if any(wanted):
                # A matrix is written here, so its job stays here and sends the cluster its tiles.
                by_tiles = method == "dtw" and client is not None
                with stations(None if by_tiles else client, device, 1 if by_tiles else workers, width) as places:
                    _work(plan, wanted, store, folder, places, {"scheduler": client} if by_tiles else {}, progress)
            return Batch.of(Path(out), publish(plan, store, folder), skipped=wanted.count(0))


def _work(plan: Plan, wanted: bytes, store: Store, folder: Path, places: Any, more: dict, progress: bool) -> None:
    def task(job: Job) -> Task:
        return Task.of(plan.method, job, more | {"out": _matrix_file(job, folder)} if plan.method == "dtw" else {})

    def write_tables() -> float:
        started = time.monotonic()
        publish(plan, store, folder)
        return time.monotonic() + _WAITS_BETWEEN_WRITES * (time.monotonic() - started)

    if plan.method == "dtw":
        (folder / "matrices").mkdir(exist_ok=True)
    due, unwritten, count = write_tables(), False, sum(wanted)  # at once, so that no earlier batch's rows are left
    tasks = (task(job) for job, is_wanted in zip(plan.jobs(), wanted, strict=True) if is_wanted)
    with progress_bar("Jobs", count, show=progress) as advance, closing(outcomes_of(tasks, count, places)) as finishing:
        for outcomes in finishing:
            if outcomes:
                store.keep(outcomes)
                advance(len(outcomes))
                unwritten, count = True, count - len(outcomes)
            if unwritten and count and time.monotonic() >= due:
                due, unwritten = write_tables(), False


def _is_finished(plan: Plan, job: Job, store: Store, folder: Path) -> bool:
    return store.outcome(job.key) is not None and (plan.method != "dtw" or _matrix_file(job, folder).exists())


def _matrix_file(job: Job, folder: Path) -> Path:
    return folder / "matrices" / f"{job.key}.npy"
