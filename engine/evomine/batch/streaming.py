"""A long Parquet table that is never in memory all at once.

One pass counts each id's rows. If those follow one another, a second pass cuts the table into slabs as it is read.
If ids are interleaved, the second pass partitions the rows on disk, and a third reads each partition.
"""

import os
from collections.abc import Generator, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, filterfalse, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Int

from evomine.base.errors import InputError, collecting_notices
from evomine.base.saving import scratch_file
from evomine.batch.long_tables import LongTable, Shape, Slab
from evomine.data.formats.contents import Records
from evomine.data.formats.parquet import TEXT, ParquetStream, as_frame
from evomine.data.layout.arrangement import lay_out
from evomine.data.layout.columns import MOST_STATE_WORDS
from evomine.data.layout.groups import id_names
from evomine.data.layout.panel import Panel
from evomine.data.layout.time_axis import build_times
from evomine.data.options import Decisions, SeriesOptions, as_list
from evomine.data.typed.table import Table, typed_records

# The cells that a table's layout is decided on. Ids that the user has not named take more to be sure of.
_CELLS_TO_FIND_IDS = 2**23
_CELLS_TO_TYPE = 2**20
_PARTITION_CELLS = 2**23
_CELLS_IN_MEMORY = 2**25
_PROBED_IDS = 8
_MOST_REPEATS = 0.1  # of an id's times, as where exports overlap by a row or a day
Rows = tuple[pa.Table, Int[np.ndarray, " rows"]]  # and their positions


@dataclass(frozen=True, eq=False)
class StreamedTable(LongTable):
    stream: ParquetStream
    columns: list[str]  # that slabs have
    stamps: list[tuple[int, int]]  # of its files, when it was first read
    is_interleaved: bool

    @staticmethod
    def scan(stream: ParquetStream, options: SeriesOptions, *, may_decline: bool = False) -> "StreamedTable | None":
        """None if it has no ids. Parts that are tables by themselves, and only happen to share ids, are refused.

        With `may_decline`, also None for a table that has numbers or times as text, and is small enough to read whole.
        """
        stamps = [_stamp(part.path) for part in stream.parts]
        cells = _CELLS_TO_FIND_IDS if options.id is None else _CELLS_TO_TYPE
        sample = stream.sample(cells // len(stream.schema))
        panel = _panel(sample, options) if len(sample) else None
        shape = panel and Shape.of(panel, options)
        if not panel or not shape or not set(panel.frame.columns) <= set(stream.schema.names):
            return None
        # What text means, such as whether a day or a month comes first, is best judged on all of it.
        texts = {field.name for field in stream.schema if field.type in TEXT}
        reads_text = not texts.isdisjoint([*shape.axis.columns, *shape.numbers])
        if may_decline and reads_text and len(stream) * len(stream.schema) <= _CELLS_IN_MEMORY:
            return None
        panel.tell(options)
        census = _Census(stream, panel, sample)
        if census.probes and _starts_again(stream, census, shape, options):
            raise InputError("an id's times start again in another file")
        measured = panel.measured
        if census.novel:
            with collecting_notices():  # they have been given
                measured = _panel(pa.concat_tables([*census.novel, sample]), replace(options, id=shape.ids)).measured
        # A folder's name, such as day=3, is no measurement.
        unasked = [name for name in stream.folder_columns if name not in as_list(options.columns)]
        left_out = [name for name in unasked if name in measured.columns]
        columns = [name for name in stream.schema.names if name not in (*shape.ids, *left_out)]
        measured = measured.drop(columns=left_out)
        return StreamedTable(
            shape, measured, census.names, census.sizes, stream, columns, stamps, census.is_interleaved
        )

    def slabs(self, spans: Sequence[tuple[int, int]], scratch: Path) -> Iterator[Slab]:
        edges = np.append(0, self.sizes.cumsum())
        held: list[Rows] = []
        read = 0
        with closing(self._partitioned(scratch) if self.is_interleaved else self._in_order()) as stream:
            for first, end in spans:
                while read < edges[end]:
                    rows = next(stream)
                    read += len(rows[1])
                    held = [*held, rows] if read > edges[first] else []
                table = pa.concat_tables([rows for rows, _ in held])
                positions = np.concatenate([own for _, own in held]) if len(held) > 1 else held[0][1]
                passed = read - len(positions)
                wanted = slice(edges[first] - passed, edges[end] - passed)
                yield Slab(as_frame(table[wanted]), self.sizes[first:end], positions[wanted], self.shape)
                held = [(table[wanted.stop :], positions[wanted.stop :])]

    def _batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.RecordBatch, Int[np.ndarray, " rows"]]]:
        first = 0
        for part, batch in self.stream.batches(columns, self.shape.ids):
            if _stamp(self.stream.parts[part].path) != self.stamps[part]:
                raise InputError(f"{self.stream.parts[part].path} changed while it was being read; run the batch again")
            yield batch, np.arange(first, first + len(batch))
            first += len(batch)

    def _in_order(self) -> Generator[Rows, None, None]:
        return ((pa.Table.from_batches([batch]), positions) for batch, positions in self._batches(self.columns))

    def _partitioned(self, scratch: Path) -> Generator[Rows, None, None]:
        """Each batch is written with its rows in the order of their partitions, which are runs of whole ids."""
        partition_of = (self.sizes.cumsum() - self.sizes) // max(_PARTITION_CELLS // len(self.stream.schema), 1)
        partition_of = np.unique(partition_of, return_inverse=True)[1]
        partition_of = partition_of.astype(np.min_scalar_type(partition_of[-1]))
        known = pd.Index(self.names, object)
        # A file of batches can hold only one dictionary for each column.
        fields = [self.stream.schema.field(name) for name in self.columns]
        schema = pa.schema([f.with_type(f.type.value_type) if pa.types.is_dictionary(f.type) else f for f in fields])
        numbered = pa.schema([*schema, ("id", pa.int32()), ("position", pa.int64())])
        edges = []
        with scratch_file(scratch) as path:
            with pa.ipc.new_file(str(path), numbered) as writer:
                for batch, positions in self._batches(self.stream.schema.names):
                    runs = _Runs.of(batch, self.shape.ids)
                    ids = known.get_indexer(runs.names).astype(np.int32)[runs.numbers].repeat(runs.sizes)
                    partitions = partition_of[ids]
                    rows = pa.record_batch([*batch.select(schema.names).cast(schema).columns, ids, positions], numbered)
                    writer.write_batch(rows.take(partitions.argsort(kind="stable")))
                    edges.append(np.append(0, np.bincount(partitions, minlength=int(partition_of[-1]) + 1).cumsum()))
            for starts, ends in pairwise(np.transpose(edges)):
                yield _partition(path, starts, ends)


def _partition(path: Path, starts: np.ndarray, ends: np.ndarray) -> Rows:
    """The file is mapped for one partition at a time, so that the pages of the others do not count as memory."""
    with pa.memory_map(str(path)) as file:
        reader = pa.ipc.open_file(file)
        pieces = [reader.get_batch(n)[starts[n] : ends[n]] for n in np.flatnonzero(ends > starts)]
        table = pa.Table.from_batches(pieces)
        ids = table.column(table.num_columns - 2).to_numpy()
        ids = ids - ids.min()
        table = table.take(ids.astype(np.min_scalar_type(ids.max())).argsort(kind="stable"))
    return table.select(range(table.num_columns - 2)), table.column(table.num_columns - 1).to_numpy()


class _Runs(NamedTuple):
    """The stretches of a batch that have one id."""

    names: np.ndarray  # of the distinct ids, in the order in which they appear
    numbers: Int[np.ndarray, " runs"]  # among those
    sizes: Int[np.ndarray, " runs"]

    @staticmethod
    def of(batch: pa.RecordBatch, ids: Sequence[Hashable]) -> "_Runs":
        columns = [pc.dictionary_encode(getattr(batch[name], "storage", batch[name])) for name in ids]
        codes = [column.indices.fill_null(-1).to_numpy() for column in columns]
        heads = np.append(0, np.flatnonzero(np.logical_or.reduce([own[1:] != own[:-1] for own in codes])) + 1)
        numbers = np.zeros(len(heads), np.int64)
        for own, column in zip(codes, columns, strict=True):
            numbers = pd.factorize(numbers * (len(column.dictionary) + 1) + own[heads])[0]
        # A number first appears where the running maximum reaches it.
        firsts = heads[np.maximum.accumulate(numbers).searchsorted(np.arange(numbers.max() + 1))]
        values = pa.table([_plain(batch[name].take(firsts)) for name in ids], list(ids))
        # Spelt alike, two values are one id.
        places, names = pd.factorize(id_names(values.to_pandas(date_as_object=False, integer_object_nulls=True)))
        return _Runs(names, places[numbers], np.diff(heads, append=len(batch)))


class _Census:
    """One pass over a table's ids, and over the columns that have few values in its sample."""

    def __init__(self, stream: ParquetStream, panel: Panel, sample: pa.Table) -> None:
        self._numbers: dict[str, int] = {}  # of the ids, in the order in which they appear
        self.sizes = np.zeros(0, np.int64)
        self.is_interleaved = False
        self.probes: dict[int, pa.RecordBatch] = {}  # from some parts, a row of an id that an earlier one has too
        self.novel: list[pa.Table] = []  # rows that bring such a column a value that the sample lacks
        self._last = 0
        self._schema = stream.schema
        is_partial = len(sample) < len(stream)
        others = [name for name in panel.measured.columns if is_partial and name in sample.schema.names]
        seen = {name: _plain(pc.unique(sample[name])) for name in others}
        self._seen = {name: values for name, values in seen.items() if len(values) <= MOST_STATE_WORDS + 1}
        earlier = (0, 0)  # a part, and the number of ids before it
        for part, batch in stream.batches(stream.schema.names if self._seen else list(map(str, panel.ids)), panel.ids):
            earlier = earlier if part == earlier[0] else (part, len(self._numbers))
            self._count(batch, _Runs.of(batch, panel.ids), *earlier)
            self._watch(batch)

    @property
    def names(self) -> np.ndarray:
        return np.array(list(self._numbers), object)

    def _count(self, batch: pa.RecordBatch, runs: _Runs, part: int, in_earlier_parts: int) -> None:
        known = self._numbers
        known.update(zip(filterfalse(known.__contains__, runs.names), count(len(known))))
        numbers = np.fromiter(map(known.__getitem__, runs.names), np.int64, len(runs.names))
        numbers = numbers[runs.numbers]
        counts = np.bincount(numbers, runs.sizes, len(known)).astype(np.int64)
        self.sizes = counts + np.pad(self.sizes, (0, len(counts) - len(self.sizes)))
        self.is_interleaved |= bool((np.diff(numbers, prepend=self._last) < 0).any())
        self._last = numbers[-1]
        again = np.flatnonzero(numbers < in_earlier_parts)
        if len(again) and len(self.probes) < _PROBED_IDS and part not in self.probes:
            self.probes[part] = batch.take([runs.sizes[: again[part % len(again)]].sum()])

    def _watch(self, batch: pa.RecordBatch) -> None:
        for name, seen in list(self._seen.items()):
            column = _plain(batch[name])
            new = pc.unique(column.filter(pc.invert(pc.is_in(column, seen))))[: MOST_STATE_WORDS + 1]
            if len(new):
                self.novel.append(pa.Table.from_batches([batch.take(pc.index_in(new, column))]).cast(self._schema))
                self._seen[name] = pa.concat_arrays([seen, new])
            if len(self._seen[name]) > MOST_STATE_WORDS + 1:
                del self._seen[name]


def _starts_again(stream: ParquetStream, census: _Census, shape: Shape, options: SeriesOptions) -> bool:
    """Whether an id has the same times in several parts, as two sites' sensors of one name would."""
    ids = list(map(str, shape.ids))
    rows, parts = stream.matching([{name: _plain(probe[name])[0] for name in ids} for probe in census.probes.values()])
    with collecting_notices():
        times = build_times(_typed(rows, options).frame, shape.axis, options.timezone)
    if times is None:
        return census.is_interleaved
    runs = _Runs.of(rows.combine_chunks().to_batches()[0], ids)
    seen = (
        pd.DataFrame({"id": runs.numbers.repeat(runs.sizes), "time": times.index, "part": parts})
        .dropna()
        .drop_duplicates()
    )
    return bool(seen.duplicated(["id", "time"], keep=False).groupby(seen["id"]).mean().max() > _MOST_REPEATS)


def _typed(rows: pa.Table, options: SeriesOptions) -> Table:
    return typed_records(Records(as_frame(rows)), options, Decisions())


def _panel(rows: pa.Table, options: SeriesOptions) -> Panel:
    table = _typed(rows, options)
    return lay_out(table, options, table.decisions, None)


def _plain(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
