"""Writes the Parquet tables of a plan's finished jobs, in the plan's order and a few jobs at a time."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, product
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from evomine.base.saving import atomic_path
from evomine.batch.plan import Plan
from evomine.batch.store import Store
from evomine.batch.tasks import Outcome, as_arrow
from evomine.display.result import plain

_JOBS_AT_ONCE, _BYTES_AT_ONCE = 1024, 2**26
_JOB_COLUMNS = pa.schema(
    [(name, pa.string()) for name in ("status", "error", "finding", "notices")]
    + [("evaluations", pa.int64()), ("seconds", pa.float64()), ("device", pa.string())]
)

# Jobs' places in the plan, one for each row, and those rows.
_Rows = tuple[np.ndarray, pa.Table]


def write_results(plan: Plan, store: Store, folder: Path, name: str) -> None:
    def stored() -> Iterator[tuple[int, bytes, bytes | None]]:
        return ((place, *found) for place, job in enumerate(plan.jobs()) if (found := store.table(job.key, name)))

    def rows() -> Iterator[_Rows]:
        for text, alike in groupby((part for part in stored() if part[2]), key=lambda part: part[1]):
            while parts := list(_a_few(alike)):
                batches = [pa.ipc.read_record_batch(part[2], schemas[text, True]) for part in parts]
                yield np.repeat([part[0] for part in parts], list(map(len, batches))), pa.Table.from_batches(batches)

    kinds = dict.fromkeys((text, found is not None) for _, text, found in stored())
    schemas = {kind: pa.ipc.read_schema(pa.py_buffer(kind[0])) for kind in kinds}
    # An empty table's types mean little.
    telling = [schema for (_, has_rows), schema in schemas.items() if has_rows] or list(schemas.values())
    _write(plan, folder / name, _common(telling), rows())


def write_jobs(plan: Plan, store: Store, folder: Path) -> None:
    def rows() -> Iterator[_Rows]:
        jobs = enumerate(plan.jobs())
        while few := list(islice(jobs, _JOBS_AT_ONCE)):
            outcomes = [store.outcome(job.key) for _, job in few]
            records = [{"status": status(outcome)} | (outcome._asdict() if outcome else {}) for outcome in outcomes]
            yield np.array([place for place, _ in few]), pa.Table.from_pylist(records, _JOB_COLUMNS)

    _write(plan, folder / "jobs", _JOB_COLUMNS, rows())


def status(outcome: Outcome | None) -> str:
    return "waiting" if outcome is None else "done" if outcome.error is None else "failed"


def _a_few(parts: Iterator[tuple]) -> Iterator[tuple]:
    size = 0
    for part in islice(parts, _JOBS_AT_ONCE):
        yield part
        if (size := size + len(part[2])) > _BYTES_AT_ONCE:
            return


def _common(schemas: list[pa.Schema]) -> pa.Schema:
    """Every column of any job. One that is a time in one job and a number in another becomes text."""
    columns = []
    for name in dict.fromkeys(name for schema in schemas for name in schema.names):
        versions = [pa.schema([schema.field(name)]) for schema in schemas if name in schema.names]
        try:
            columns.append(pa.unify_schemas(versions, promote_options="permissive").field(0))
        except pa.ArrowException:
            columns.append(pa.field(name, pa.string()))
    return pa.schema(columns)


def _write(plan: Plan, folder: Path, schema: pa.Schema, rows: Iterable[_Rows]) -> None:
    of_source = {"file": pa.array([source.file for source in plan.sources])}
    if any(source.id is not None for source in plan.sources):
        of_source["id"] = pa.array([source.id for source in plan.sources])
    points = zip(*product(*(plain(values) for values in plan.grid.values())), strict=True)
    of_point = {name: as_arrow(list(values)) for name, values in zip(plan.grid, points, strict=True)}
    labels = of_source | of_point
    own = [field.with_name(f"{field.name}_found") if field.name in labels else field for field in schema]
    whole = pa.schema([*((name, column.type) for name, column in labels.items()), *own])
    folder.mkdir(exist_ok=True)
    with atomic_path(folder / "all.parquet") as temporary, parquet.ParquetWriter(temporary, whole) as writer:
        for places, table in rows:
            source, point = np.divmod(places, len(plan.points))
            columns = [c.take(source) for c in of_source.values()] + [c.take(point) for c in of_point.values()]
            columns += [
                table[f.name].cast(f.type, safe=False) if f.name in table.schema.names else pa.nulls(len(table), f.type)
                for f in schema
            ]
            writer.write_table(pa.table(columns, schema=whole))
