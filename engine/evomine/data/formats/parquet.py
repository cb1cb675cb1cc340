"""Parquet: a file or a folder of parts, read whole or a few rows at a time."""

import re
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import islice, starmap
from operator import and_, or_
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from evomine.base.errors import InputError
from evomine.data.formats.contents import Records
from evomine.data.formats.files import MAX_BYTES, check_bytes, check_cells

_BATCH_CELLS = 2**21
_SAMPLED_PLACES = 8
TEXT = (pa.string(), pa.large_string())
# Arrow cannot take rows from a view.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_ENCODED = pa.dictionary(pa.int32(), pa.string())
# Without a buffer, a whole row group would be held at once, however large.
_SCANNING = ds.ParquetFragmentScanOptions(use_buffered_stream=True, buffer_size=2**20, pre_buffer=False)


def read_parquet(source: bytes | Path) -> Records:
    """A stored index becomes columns."""
    with _reading_parquet():
        if isinstance(source, bytes):
            parts = [ds.ParquetFileFormat().make_fragment(pa.py_buffer(source))]
            schema = parts[0].physical_schema
            folder_columns = []
        else:
            files = [path for path in source.rglob("*") if path.is_file() and not _is_mark(path.relative_to(source))]
            stream = ParquetStream.open(files, source)
            parts = stream.parts
            schema = stream.schema
            folder_columns = stream.folder_columns
        check_cells(sum(part.metadata.num_rows for part in parts), len(schema))
        check_bytes(sum(group.total_byte_size for part in parts for group in part.row_groups), 2 * MAX_BYTES)
        frame = as_frame(pa.concat_tables([part.to_table(schema) for part in parts]), use_threads=True)
    if frame.empty:
        raise InputError("the file holds no data")
    if frame.index.names == [None] and frame.index.dtype.kind in "iu":  # row numbers left by a filter
        return Records(frame.reset_index(drop=True), untyped=folder_columns)
    repeated = [name for name in frame.index.names if name is not None and name in frame.columns]
    return Records(frame.drop(columns=repeated).reset_index(), untyped=folder_columns)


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
        with _reading_parquet():
            layout = {"partitioning": _partitioning(files, folder), "partition_base_dir": str(folder)} if folder else {}
            dataset = ds.dataset(paths, format="parquet", **layout)
            parts = list(dataset.get_fragments())
            schemas = _with_one_kind_of_text([dataset.schema, *(part.physical_schema for part in parts)])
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

        with _reading_parquet():
            wanted = reduce(or_, (reduce(and_, starmap(has, values.items())) for values in choices))
            tables = [part.to_table(self.schema, filter=wanted) for part in self.parts]
        return pa.concat_tables(tables), np.arange(len(tables)).repeat(list(map(len, tables)))


def _scan(
    part: ds.ParquetFileFragment, schema: pa.Schema, columns: Sequence[str], rows: int
) -> Iterator[pa.RecordBatch]:
    with _reading_parquet():
        options = {"batch_size": rows, "batch_readahead": 1, "fragment_scan_options": _SCANNING}
        yield from part.to_batches(schema, columns=list(columns), **options)


def as_frame(rows: pa.Table | pa.RecordBatch, *, use_threads: bool = False) -> pd.DataFrame:
    """Whole numbers that a float would change keep their digits, even beside blanks."""
    types = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    has_blanks = any(column.null_count and column.type in types for column in rows.columns)
    mapper = types.get if has_blanks else None
    return rows.to_pandas(
        date_as_object=False, split_blocks=not use_threads, use_threads=use_threads, types_mapper=mapper
    )


def _with_one_kind_of_text(schemas: list[pa.Schema]) -> list[pa.Schema]:
    """Arrow does not join a column of categories in one part to plain text in another."""
    plain = {field.name for schema in schemas for field in schema if field.type in TEXT}

    def decoded(field: pa.Field) -> pa.Field:
        return (
            field.with_type(field.type.value_type)
            if field.name in plain and pa.types.is_dictionary(field.type)
            else field
        )

    return [pa.schema(map(decoded, schema)) for schema in schemas] if plain else schemas


def _is_mark(path: Path) -> bool:
    """Tools leave files such as _SUCCESS among the parts."""
    return any(name.startswith(("_", ".")) and "=" not in name for name in path.parts)


def _partitioning(files: Sequence[Path], folder: Path) -> ds.Partitioning:
    """Folders named like site=007 give a column. Arrow would take that for the number 7."""
    types: dict[str, pa.DataType] = {}
    for name in (name for file in files for name in file.parent.relative_to(folder).parts if "=" in name):
        key, value = name.split("=", 1)
        is_number = re.fullmatch(r"0|-?[1-9]\d{0,14}|__HIVE_DEFAULT_PARTITION__", value)
        types[key] = types.get(key, pa.int64()) if is_number else pa.string()
    stored = ds.dataset(files[0], format="parquet").schema.names if types else []
    return ds.partitioning(pa.schema({key: kind for key, kind in types.items() if key not in stored}), flavor="hive")


@contextmanager
def _reading_parquet() -> Iterator[None]:
    # pandas tells Arrow of its periods only once it has converted some.
    pa.array(pd.array([], "period[D]"))
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the file cannot be read as Parquet: {error}") from None
