"""Simulated meters, as a long Parquet table of any size."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

_ROWS_AT_ONCE = 2**20


def readings(count: int, length: int, seed: int = 0) -> np.ndarray:
    """Hourly, a meter in each row: a daily cycle of any strength and phase, drift and noise."""
    rng = np.random.default_rng(seed)
    hours = np.arange(length) + rng.integers(0, 24, (count, 1))
    values = 20 + rng.uniform(0, 3, (count, 1)) * np.sin(2 * np.pi * hours / 24)
    return values + 0.1 * rng.normal(size=values.shape).cumsum(axis=1) + 0.2 * rng.normal(size=values.shape)


def write_fleet(path: Path, count: int, length: int = 1000, interleaved: bool = False) -> Path:
    """With the columns meter, time and kwh."""
    values = np.vstack([readings(min(1000, count - first), length, first) for first in range(0, count, 1000)])
    names = pa.array([f"m{number}" for number in range(count)])
    times = pd.date_range("2024-01-01", periods=length, freq="h").to_numpy()
    schema = pa.schema({"meter": pa.string(), "time": pa.from_numpy_dtype(times.dtype), "kwh": pa.float64()})
    with parquet.ParquetWriter(path, schema) as writer:
        for first in range(0, values.size, _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, values.size))
            meter, hour = np.divmod(rows, count)[::-1] if interleaved else np.divmod(rows, length)
            writer.write_table(pa.table([names.take(meter), times[hour], values[meter, hour]], schema=schema))
    return path
