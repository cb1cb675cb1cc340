"""Parquet: a file, or a folder of its parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evomine.base.errors import InputError
from evomine.data.files import MAX_BYTES, check_bytes, check_cells


def read_parquet(source: bytes | Path) -> pd.DataFrame:
    with reading_parquet():
        dataset = pq.ParquetDataset(pa.BufferReader(source) if isinstance(source, bytes) else source)
        parts = [fragment.metadata for fragment in dataset.fragments]
        check_cells(sum(part.num_rows for part in parts), len(dataset.schema))
        groups = [part.row_group(number) for part in parts for number in range(part.num_row_groups)]
        check_bytes(sum(group.total_byte_size for group in groups), 2 * MAX_BYTES)
        frame = dataset.read(use_pandas_metadata=True).to_pandas(date_as_object=False)
    if frame.empty:
        raise InputError("the file holds no data")
    if frame.index.names == [None] and frame.index.dtype.kind in "iu":  # row numbers left by a filter
        return frame.reset_index(drop=True)
    repeated = [name for name in frame.index.names if name is not None and name in frame.columns]
    return frame.drop(columns=repeated).reset_index()


@contextmanager
def reading_parquet() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the file cannot be read as Parquet: {error}") from None
