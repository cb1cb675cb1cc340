"""`em.run_batch`."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from evomine.base.blocks import Engine, device_for_blocks, engine_for
from evomine.base.cluster import connected
from evomine.base.devices import DEVICES, check_device, device_for, usable_devices
from evomine.base.errors import InputError, announcing, check_choice, check_integer
from evomine.base.progress import progress_bar
from evomine.batch.blocks import Blocks, matrix_file
from evomine.batch.manifest import publish
from evomine.batch.methods import METHODS
from evomine.batch.plan import Plan
from evomine.batch.result import Batch
from evomine.batch.store import WAITING, Store, opened
from evomine.batch.workers import Cluster, Local, outcomes_of

_MOST_WORKERS = 1024
_MOST_WIDTH = 2**16
# Writing the tables again takes at most a twentieth of the time, and a short batch does without.
_LEAST_WAIT_SECONDS = 5.0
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
    """Run a method on each input at each point of a grid. A job that fails is recorded, and raises nothing.

    Args:
        method: "summarize", "classify", "patterns", "forecast", "rules" or "dtw".
        inputs: Files, folders or patterns; one long table with an id column; or a list or mapping of series.
        out: The folder for the tables, where the same call later resumes.
        grid: Maps settings to lists of values.
        scheduler: The address of a dask.distributed cluster to send the jobs to, or a Client.
        device: "cpu", "gpu", or "auto" for the local GPUs only where the work repays starting them.
        workers: The most processes on this machine. By default one for each core.
        width: How many jobs make a block, which is solved and stored as one. By default it suits the device.
        progress: Whether to show a bar on standard error while work is long.
        **settings: The method's options, which all jobs share.

    Returns:
        The counts of the jobs, and their tables.
    """
    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out must name a folder; got {out!r}")
    workers = None if workers is None else check_integer("workers", workers, 1, _MOST_WORKERS)
    width = None if width is None else check_integer("width", width, 1, _MOST_WIDTH)
    device = check_device(device) if scheduler is None else check_choice("device", device, DEVICES)
    folder = Path(out).absolute()
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connected(scheduler))
        plan = Plan.of(method, inputs, settings, grid, folder)
        store = stack.enter_context(opened(folder, plan))
        for job in range(len(plan)) if method == "dtw" else ():
            if not matrix_file(plan, job, folder).exists():
                store.block_of[job] = WAITING
        wanted = store.block_of == WAITING
        if wanted.any():
            with ExitStack() as helpers, announcing(None):
                blocks, place = _arrange(plan, wanted, folder, _device(plan, device), client, workers, width, helpers)
                _work(blocks, place, store, progress)
        return Batch.of(Path(out), publish(plan, store, folder), skipped=int((~wanted).sum()))


def _device(plan: Plan, device: str) -> str:
    """By the size of the whole plan, so that a resumed batch chooses as the first run did."""
    if plan.method == "dtw":
        from evomine.distance.inputs import CELLS_A_SECOND

        cells = sum(source.samples**2 for source in plan.sources) * len(plan.points)
        return device_for(device, cells / CELLS_A_SECOND)
    seconds = 0.0  # the other methods' jobs are mostly Python, which a GPU cannot shorten
    if METHODS[plan.method].in_blocks:
        core_seconds = METHODS[plan.method].block_jobs.core_seconds
        samples = sum(source.samples for source in plan.sources)
        for points in plan.seed_groups:
            with suppress(InputError):  # each job will record it
                seconds += len(points) * core_seconds(plan.points[points[0]], int(plan.first_jobs[-1]), samples)
    return device_for_blocks(device, seconds)


def _arrange(
    plan: Plan,
    wanted: np.ndarray,
    folder: Path,
    device: str,
    client: Any,
    workers: int | None,
    width: int | None,
    stack: ExitStack,
) -> tuple[Blocks, Local | Cluster]:
    """The tasks, and where they run."""
    engine = Engine(width)
    if client is not None and plan.method == "dtw":
        # A matrix is written here, so its job stays here and sends the cluster its tiles.
        blocks = Blocks(plan, wanted, folder, engine, device, {"scheduler": client})
        return blocks, Local(stack, plan.method, engine, [], 1, reads_files=True)
    if client is not None:
        return Blocks(plan, wanted, folder, engine, device, {}), Cluster(client)
    gpus = []
    if device != "cpu":
        with engine_for(device, height=width) as engine:
            gpus = usable_devices() if engine.compiled else []
    reads_files = any(source.table is None and not isinstance(source.inputs[0], np.ndarray) for source in plan.sources)
    blocks = Blocks(plan, wanted, folder, engine, device if gpus else "cpu", {})
    return blocks, Local(stack, plan.method, engine, gpus, workers, reads_files)


def _work(blocks: Blocks, place: Local | Cluster, store: Store, progress: bool) -> None:
    def write_tables() -> float:
        """Returns when they are next due."""
        started = time.monotonic()
        publish(blocks.plan, store, blocks.folder)
        return time.monotonic() + max(_WAITS_BETWEEN_WRITES * (time.monotonic() - started), _LEAST_WAIT_SECONDS)

    if blocks.plan.method == "dtw":
        (blocks.folder / "matrices").mkdir(exist_ok=True)
    due = write_tables()  # at once, so that no earlier batch's rows are left
    left = int(blocks.wanted.sum())
    is_written = True
    with (
        progress_bar("Jobs", left, show=progress) as advance,
        closing(outcomes_of(blocks.tasks(), left, place)) as finishing,
    ):
        for outcomes in finishing:
            if outcomes:
                store.keep(outcomes)
                finished = sum(len(outcome.places) for outcome in outcomes)
                advance(finished)
                left -= finished
                is_written = False
            if left and not is_written and time.monotonic() >= due:
                due = write_tables()
                is_written = True
