"""The jobs of a method that is written for one input."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evomine.base.errors import collecting_notices
from evomine.batch.long_tables import Slab
from evomine.batch.methods import METHODS
from evomine.batch.tasks import JOB_SCHEMA, Outcome, Task, as_arrow, reason
from evomine.data.options import SeriesOptions, among
from evomine.display.export import flat_table


def run_one_by_one(task: Task) -> list[Outcome]:
    alike = defaultdict(list)
    for job in range(len(task.places)):
        record, tables = _attempt(task.only(np.array([job])))
        alike[tuple(table.schema for table in tables.values())].append((task.places[job], record, tables))
    return [_outcome(*zip(*jobs, strict=True)) for jobs in alike.values()]


def _outcome(places: tuple[int, ...], records: tuple[dict, ...], tables: tuple[dict[str, pa.Table], ...]) -> Outcome:
    joined = {}
    for name in tables[0]:
        jobs = np.arange(len(places), dtype=np.int32).repeat([len(own[name]) for own in tables])
        joined[name] = pa.concat_tables([own[name] for own in tables]).add_column(0, "", [jobs])
    return Outcome(np.array(places), pa.Table.from_pylist(list(records), JOB_SCHEMA), joined)


def _attempt(task: Task) -> tuple[dict[str, Any], dict[str, pa.Table]]:
    started = time.perf_counter()
    with collecting_notices() as notices:
        try:
            record, tables = _run(task)
        except Exception as error:
            inputs = () if isinstance(task.inputs, Slab) else task.inputs[0].inputs
            record = {"error": reason(error, inputs), "evaluations": 0}
            tables = {}
    return record | {"notices": "\n".join(notices), "seconds": time.perf_counter() - started}, tables


def _run(task: Task) -> tuple[dict[str, Any], dict[str, pa.Table]]:
    method = METHODS[task.method]
    assert callable(method.run)
    settings: dict[str, Any] = task.settings | {"seed": int(task.seeds[0]), "device": task.device}
    positions = None
    if isinstance(task.inputs, Slab):
        positions = task.inputs.positions
        for bound in () if task.inputs.shape.unit != "rows" else settings.keys() & {"start", "end"}:
            with suppress(TypeError, ValueError):  # the job will say what is wrong with it
                settings[bound] = int(positions.searchsorted(float(settings[bound])))
        panel = task.inputs.panel(SeriesOptions(**among(settings, SeriesOptions)))
        result = method.run(panel, **settings | {"id": "none"})
    else:
        result = method.run(*task.inputs[0].inputs, **settings)
        task.inputs[0].check_unchanged()
    frames = {"results": result.table} | {name: getattr(result, name) for name in method.more_tables}
    record = {"finding": next(iter(result.findings()), ""), "evaluations": result.run.evaluations}
    tables = {name: _as_table(_in_input_rows(frame, positions)) for name, frame in frames.items()}
    return record | {"device": result.run.device}, tables


def _in_input_rows(frame: pd.DataFrame, positions: np.ndarray | None) -> pd.DataFrame:
    if positions is None or not {"start", "end"} <= set(frame.columns):
        return frame
    start, end = (frame[name].to_numpy(int) for name in ("start", "end"))
    return frame.assign(start=positions[start], end=positions[end - 1] + 1)


def _as_table(frame: pd.DataFrame) -> pa.Table:
    return pa.table({str(name): as_arrow(column) for name, column in flat_table(frame).items()})
