"""One job as it travels to whoever runs it, and what comes back."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from evomine.base.devices import current_device, device_name, using
from evomine.base.errors import InputError, collecting_notices
from evomine.base.programs import side_by_side
from evomine.base.version import __version__
from evomine.batch.methods import METHODS
from evomine.batch.plan import Job
from evomine.batch.sources import digest_of
from evomine.display.export import flat_table

ACCELERATOR_WIDTH = 64


class Task(NamedTuple):
    key: str
    method: str
    inputs: tuple[Any, ...]
    settings: dict[str, Any]
    digest: str | None  # of its files, when the batch was planned
    positions: np.ndarray | None  # of its rows, in the table that they came from
    version: str = __version__

    @staticmethod
    def of(method: str, job: Job, more: dict[str, Any]) -> "Task":
        source, settings = job.source, job.settings | more
        if source.rows is None:
            digest = source.digest if isinstance(source.inputs[0], Path) else None
            return Task(job.key, method, source.inputs, settings, digest, None)
        rows = source.inputs[0].take(source.rows)
        rows = rows.reset_index(drop=True) if isinstance(source.inputs[0].index, pd.RangeIndex) else rows
        positions = source.rows - source.origin
        for bound in () if source.timed else settings.keys() & {"start", "end"}:
            with suppress(TypeError, ValueError):  # the job will say what is wrong with it
                settings[bound] = int(positions.searchsorted(float(settings[bound])))
        return Task(job.key, method, (rows,), settings | {"id": "none"}, None, positions)


class Outcome(NamedTuple):
    key: str
    error: str | None = None
    finding: str | None = None
    notices: str = ""
    evaluations: int = 0
    seconds: float = 0.0
    device: str | None = None
    tables: dict[str, tuple[bytes, bytes | None]] | None = None  # Arrow's schema and, if there are any, rows


def run_tasks(tasks: Sequence[Task], device: str = "auto", width: int | None = None) -> list[Outcome]:
    """On a CPU a wide vmap leaves the cache and loses to a loop, so there jobs run one at a time unless asked."""
    with using(device):
        width = width or (1 if current_device().platform == "cpu" else ACCELERATOR_WIDTH)
        if width == 1:
            return list(map(_attempt, tasks))
        groups = (tasks[first : first + width] for first in range(0, len(tasks), width))
        return [done for group in groups for done in side_by_side([partial(_attempt, task) for task in group], width)]


def _attempt(task: Task) -> Outcome:
    started = time.perf_counter()
    with collecting_notices() as notices:
        try:
            outcome = _run(task)
        except Exception as error:
            outcome = Outcome(task.key, _without_folders(reason(error), task.inputs))
    return outcome._replace(notices="\n".join(notices), seconds=time.perf_counter() - started, device=device_name())


def reason(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _without_folders(text: str, inputs: tuple[Any, ...]) -> str:
    for path in (data for data in inputs if isinstance(data, Path)):
        text = text.replace(str(path), path.name)
    return text.encode(errors="backslashreplace").decode()


def _run(task: Task) -> Outcome:
    if task.version != __version__:
        raise InputError(f"this worker has evomine {__version__}, but the batch was started by {task.version}")
    method = METHODS[task.method]
    result = method.run(*task.inputs, **task.settings)
    if task.digest not in (None, task.digest and digest_of(task.inputs)):
        raise InputError("the file changed after the batch began, or differs on this worker; run the batch again")
    frames = {"results": result.table} | {name: getattr(result, name) for name in method.more_tables}
    tables = {name: _serialised(_in_input_rows(frame, task.positions)) for name, frame in frames.items()}
    return Outcome(task.key, None, next(iter(result.findings()), ""), "", result.run.evaluations, tables=tables)


def _in_input_rows(frame: pd.DataFrame, positions: np.ndarray | None) -> pd.DataFrame:
    if positions is None or not {"start", "end"} <= set(frame.columns):
        return frame
    start, end = (frame[name].to_numpy(int) for name in ("start", "end"))
    return frame.assign(start=positions[start], end=positions[end - 1] + 1)


def _serialised(frame: pd.DataFrame) -> tuple[bytes, bytes | None]:
    rows = pa.record_batch({str(name): as_arrow(column) for name, column in flat_table(frame).items()})
    return rows.schema.serialize().to_pybytes(), rows.serialize().to_pybytes() if len(frame) else None


def as_arrow(values: Any) -> pa.Array:
    """Values of mixed kinds become text."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array([None if value is None else str(value) for value in values], pa.string())
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
