"""A block of jobs as it travels to whoever runs it, and what comes back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from jaxtyping import Int

from evomine.base.blocks import Members
from evomine.base.errors import InputError
from evomine.batch.long_tables import Slab
from evomine.batch.sources import digest_of

JOB_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("error", "finding", "notices")]
    + [("evaluations", pa.int64()), ("seconds", pa.float64()), ("device", pa.string())]
)


class Item(NamedTuple):
    """An input that is read by itself."""

    inputs: tuple[Any, ...]  # paths, or data in memory
    digest: str  # when the batch was planned

    def check_unchanged(self) -> None:
        if isinstance(self.inputs[0], Path) and digest_of(self.inputs) != self.digest:
            raise InputError("the file changed after the batch began, or differs on this worker; run the batch again")


class Roles(NamedTuple):
    """What the columns of a long table are to a method on the block engine, as decided for the whole of it."""

    series: Sequence[Any] = ()
    states: Mapping[Any, pd.Index] = {}
    unused: Sequence[Any] = ()
    error: str | None = None  # why it has no series


class Task(NamedTuple):
    """Its jobs have the same settings but for the seed. An input may serve several of them."""

    method: str
    settings: dict[str, Any]
    inputs: Slab | list[Item]
    roles: Roles | None  # for a slab
    places: Int[np.ndarray, " jobs"]  # in the plan
    input_of: Int[np.ndarray, " jobs"]  # in order
    seeds: Int[np.ndarray, " jobs"]
    device: str
    height: int | None  # of a block, if it is not left to the device
    code: str  # the digest of the source that planned it

    def only(self, jobs: Members) -> "Task":
        used, input_of = np.unique(self.input_of[jobs], return_inverse=True)
        inputs = self.inputs.only(used) if isinstance(self.inputs, Slab) else [self.inputs[n] for n in used]
        return self._replace(inputs=inputs, places=self.places[jobs], input_of=input_of, seeds=self.seeds[jobs])

    def halves(self) -> list["Task"]:
        """For finding the job that brings the others down."""
        return [self.only(jobs) for jobs in np.array_split(np.arange(len(self.places)), 2)]


class Outcome(NamedTuple):
    """Of jobs whose tables have the same columns. It is stored as one block."""

    places: Int[np.ndarray, " jobs"]
    jobs: pa.Table  # of JOB_SCHEMA
    tables: dict[str, pa.Table]  # the first column is the job, as a row of `jobs`, and rises

    @staticmethod
    def of_failures(places: np.ndarray, errors: Sequence[str], **more: Any) -> "Outcome":
        return Outcome(places, job_table(len(places), error=list(errors), **more), {})


def job_table(count: int, **columns: Any) -> pa.Table:
    """A single value stands for all jobs."""
    columns = {
        "error": None,
        "finding": None,
        "notices": "",
        "evaluations": 0,
        "seconds": 0.0,
        "device": None,
    } | columns
    arrays = [
        pa.repeat(pa.scalar(value, field.type), count) if isinstance(value, str | float | int | None) else value
        for field, value in zip(JOB_SCHEMA, columns.values(), strict=True)
    ]
    return pa.table(arrays, schema=JOB_SCHEMA)


def reason(error: BaseException, inputs: Sequence[Any] = ()) -> str:
    """With files by their names alone, since the folder's index gets passed on."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    for path in (data for data in inputs if isinstance(data, Path)):
        text = text.replace(str(path), path.name)
    return text.encode(errors="backslashreplace").decode()


def as_arrow(values: Any) -> pa.Array:
    """Values of mixed kinds become text."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array([None if value is None else str(value) for value in values], pa.string())
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
