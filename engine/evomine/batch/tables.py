"""Writes the Parquet tables of a plan's finished jobs, in the plan's order and a few blocks at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from evomine.base.blocks import Members, groups_of, ranges
from evomine.base.saving import atomic_path
from evomine.batch.plan import Plan
from evomine.batch.store import WAITING, Store
from evomine.batch.tasks import JOB_SCHEMA, as_arrow
from evomine.display.result import plain

_BYTES_AT_ONCE = 2**25
_JOBS_AT_ONCE = 2**18

# Jobs' places in the plan, one for each row, and those rows.
_Rows = tuple[np.ndarray, pa.Table]


def write_results(plan: Plan, store: Store, folder: Path, name: str) -> None:
    contents = store.contents(name)
    # An empty table's types mean little.
    filled = {block: own for block, own in contents.items() if own[0]}
    texts = dict.fromkeys(schema for _, schema, _ in (filled or contents).values())
    schema = _common([pa.ipc.read_schema(pa.py_buffer(text)).remove(0) for text in texts])

    def of_block(block: int, places: Members) -> _Rows:
        batch = store.table(block, name)
        edges = batch[0].to_numpy().searchsorted([store.row_of[places], store.row_of[places] + 1])
        sizes = edges[1] - edges[0]
        is_whole = sizes.sum() == len(batch) and (edges[0, 1:] == edges[1, :-1]).all()
        batch = batch.remove_column(0) if is_whole else batch.remove_column(0).take(ranges(edges[0], sizes))
        columns = [
            batch[field.name].cast(field.type, safe=False)
            if field.name in batch.schema.names
            else pa.nulls(len(batch), field.type)
            for field in schema
        ]
        return places.repeat(sizes), pa.table(columns, schema=schema)

    places = np.flatnonzero(np.isin(store.block_of, list(filled)))
    windows = _windows(places, store, {block: size for block, (*_, size) in filled.items()})
    _write(plan, folder / name, schema, (_in_order([of_block(*own) for own in window]) for window in windows))


def write_jobs(plan: Plan, store: Store, folder: Path) -> None:
    schema = JOB_SCHEMA.insert(0, pa.field("status", pa.string()))

    def of_block(block: int, places: Members) -> _Rows:
        if block == WAITING:
            nothing = [pa.nulls(len(places), kind) for kind in JOB_SCHEMA.types]
            return places, pa.table([pa.repeat("waiting", len(places)), *nothing], schema=schema)
        jobs = store.table(block, "jobs").take(store.row_of[places])
        return places, pa.table([pc.if_else(jobs["error"].is_null(), "done", "failed"), *jobs.columns], schema=schema)

    windows = _windows(np.arange(len(plan)), store, {block: own[-1] for block, own in store.contents("jobs").items()})
    _write(plan, folder / "jobs", schema, (_in_order([of_block(*own) for own in window]) for window in windows))


def _windows(places: Members, store: Store, sizes: dict[int, int]) -> Iterator[list[tuple[int, Members]]]:
    """Runs of places whose blocks fit in memory together. Each is a list of blocks, with their places."""
    blocks, firsts = np.unique(store.block_of[places], return_index=True)
    new_bytes = np.full(len(places), _BYTES_AT_ONCE // _JOBS_AT_ONCE)
    new_bytes[firsts] += np.array([sizes.get(block, 0) for block in blocks.tolist()], int)
    # A window ends only where a block begins, unless the jobs are waiting.
    windows = new_bytes.cumsum() // _BYTES_AT_ONCE
    may_begin = store.block_of[places] == WAITING
    may_begin[firsts] = True
    for window in groups_of(np.maximum.accumulate(windows * may_begin)) if len(places) else ():
        own = places[window]
        groups = sorted(groups_of(store.block_of[own]), key=lambda group: group[0])
        yield [(int(store.block_of[own[group[0]]]), own[group]) for group in groups]


def _in_order(parts: list[_Rows]) -> _Rows:
    places = np.concatenate([places for places, _ in parts])
    table = pa.concat_tables([table for _, table in parts])
    if (places[1:] >= places[:-1]).all():
        return places, table
    order = places.argsort(kind="stable")
    return places[order], table.take(order)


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
    sources = np.arange(len(plan.sources)).repeat(np.diff(plan.first_jobs))
    of_job = {"file": pa.array([source.file for source in plan.sources]).take(sources)}
    if any(source.table for source in plan.sources):
        names = [source.table.names if source.table else np.array([None]) for source in plan.sources]
        of_job["id"] = pa.array(np.concatenate(names), pa.string())
    points = zip(*product(*(plain(values) for values in plan.grid.values())), strict=True)
    of_point = {name: as_arrow(list(values)) for name, values in zip(plan.grid, points, strict=True)}
    labels = of_job | of_point
    own = [field.with_name(f"{field.name}_found") if field.name in labels else field for field in schema]
    whole = pa.schema([*((name, column.type) for name, column in labels.items()), *own])
    # Floats seldom repeat, so a dictionary or compression would cost their time for nothing.
    repeating = [
        field.name for field in whole if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
    ]
    rising = [field.name for field in whole if pa.types.is_int64(field.type) or pa.types.is_timestamp(field.type)]
    encoding: dict[str, Any] = {
        "use_dictionary": repeating,
        "column_encoding": dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
    }
    encoding["compression"] = {field.name: "snappy" if field.name in repeating else "none" for field in whole}
    folder.mkdir(exist_ok=True)
    with (
        atomic_path(folder / "all.parquet") as temporary,
        parquet.ParquetWriter(temporary, whole, **encoding) as writer,
        ThreadPoolExecutor(1) as encoder,  # which writes each part while the next is read
    ):
        written = encoder.submit(bool)
        for places, table in rows:
            job, point = np.divmod(places, len(plan.points))
            columns = [column.take(job) for column in of_job.values()] + [c.take(point) for c in of_point.values()]
            written.result()
            written = encoder.submit(writer.write_table, pa.table([*columns, *table.columns], schema=whole))
        written.result()
