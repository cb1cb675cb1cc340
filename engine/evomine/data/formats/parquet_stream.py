"""A Parquet table of any size, as a file or a folder of parts, read a few rows at a time."""

import re
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, starmap
from operator import and_, or_
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from evomine.data.formats.parquet import reading_parquet

_BATCH_CELLS = 2**21
_SAMPLED_PLACES = 8
TEXT = (pa.string(), pa.large_string())
# Arrow cannot take rows from a view.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_ENCODED = pa.dictionary(pa.int32(), pa.string())
# Without a buffer, a whole row group would be held at once, however large.
_SCANNING = ds.ParquetFragmentScanOptions(use_buffered_stream=True, buffer_size=2**20, pre_buffer=False)


def is_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"
    except OSError:
        return False


@dataclass(frozen=True, eq=False)
class ParquetStream:
    parts: list[ds.ParquetFileFragment]
    schema: pa.Schema  # of all the parts, with any columns that their folders' names hold
    sizes: list[int]  # each part's rows
    folder_columns: list[str]

    @staticmethod
    def open(files: Sequence[Path], folder: Path | None = None) -> "ParquetStream":
        """Parts follow one another as their numbers do, so that part-10 comes after part-2."""
        paths = sorted(map(str, files), key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path))
        layout = {"partitioning": "hive", "partition_base_dir": str(folder)} if folder else {}
        with reading_parquet():
            dataset = ds.dataset(paths, format="parquet", **layout)
            parts = list(dataset.get_fragments())
            schemas = [dataset.schema, *(part.physical_schema for part in parts)]
            schema = pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
            # Row numbers that a filter left in a DataFrame.
            fields = [f for f in schema if not (f.name == "__index_level_0__" and pa.types.is_integer(f.type))]
            fields = [field.with_type(_WITHOUT_VIEWS.get(field.type, field.type)) for field in fields]
            stored = {name for own in schemas[1:] for name in own.names}
            sizes = [part.metadata.num_rows for part in parts]
            return ParquetStream(parts, pa.schema(fields), sizes, [name for name in schema.names if name not in stored])

    def __len__(self) -> int:
        return sum(self.sizes)

    def batches(
        self, columns: Sequence[str], encoded: Container[Hashable] = ()
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """All rows in order, each batch with the number of its part.

        Text in the `encoded` columns stays a dictionary, as it is stored, which spares spelling out each row.
        """
        texts = [field.name for field in self.schema if field.name in encoded and field.type in TEXT]
        schema = pa.schema([field.with_type(_ENCODED) if field.name in texts else field for field in self.schema])
        reader = ds.ParquetFileFormat(dictionary_columns=texts)
        for number, part in enumerate(self.parts):
            part = reader.make_fragment(part.path, part.filesystem, part.partition_expression)
            for batch in _scan(part, schema, columns, max(_BATCH_CELLS // len(columns), 1024)):
                if len(batch):
                    yield number, batch

    def sample(self, rows: int) -> pa.Table:
        """The whole table if it has no more rows, and otherwise stretches from all along it."""
        if len(self) <= rows:
            return pa.Table.from_batches([batch for _, batch in self.batches(self.schema.names)], self.schema)
        each = max(rows // _SAMPLED_PLACES, 1)
        counts = np.array([part.metadata.num_row_groups for part in self.parts])
        batches = []
        for group in np.unique(np.linspace(0, counts.sum() - 1, _SAMPLED_PLACES).astype(int)):
            number = counts.cumsum().searchsorted(group, "right")
            own = self.parts[number].subset(row_group_ids=[group - counts[:number].sum()])
            batches += list(islice(_scan(own, self.schema, self.schema.names, each), 1))
        return pa.Table.from_batches(batches, self.schema)

    def matching(self, choices: Sequence[Mapping[str, pa.Scalar]]) -> tuple[pa.Table, np.ndarray]:
        """The rows that have all the values of any of the choices, and the number of each one's part."""

        def has(name: str, value: pa.Scalar) -> ds.Expression:
            return ds.field(name) == value if value.is_valid else ds.field(name).is_null()

        with reading_parquet():
            wanted = reduce(or_, (reduce(and_, starmap(has, values.items())) for values in choices))
            tables = [part.to_table(self.schema, filter=wanted) for part in self.parts]
        return pa.concat_tables(tables), np.arange(len(tables)).repeat(list(map(len, tables)))


def _scan(
    part: ds.ParquetFileFragment, schema: pa.Schema, columns: Sequence[str], rows: int
) -> Iterator[pa.RecordBatch]:
    with reading_parquet():
        options = {"batch_size": rows, "batch_readahead": 1, "fragment_scan_options": _SCANNING}
        yield from part.to_batches(schema, columns=list(columns), **options)


def as_frame(rows: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    return rows.to_pandas(date_as_object=False, split_blocks=True, use_threads=False)
