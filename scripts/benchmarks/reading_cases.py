"""Reading simulated files, beside pandas told the layout. Its default floats are exact for so few digits."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import evomine as em
from benchmarks.case import Case
from evomine.data.options import SeriesOptions
from evomine.data.series import all_series

Peers = dict[str, Callable[[], Any]]


def _written(parts: Iterable[dict[str, Any]], delimiter: str = ",", header: bool = True) -> Path:
    """A part at a time, so that the peak memory is the reader's."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    with (path := folder / "data.csv").open("wb") as file:
        for number, part in enumerate(parts):
            options = csv.WriteOptions(include_header=header and not number, delimiter=delimiter, quoting_style="none")
            csv.write_csv(pa.table(part), file, options)
    return path


def table_case() -> Case:
    rng, rows = np.random.default_rng(0), 1_000_000
    path = _written({f"x{c}": rng.normal(size=rows // 20).round(5) for c in range(30)} for _ in range(20))

    def peers() -> Peers:
        return {"pandas.read_csv": lambda: pd.read_csv(path)}

    return Case(lambda: em.read_table(path), peers, np.array_equal, "rows", rows, rows)


def ucr_case() -> Case:
    rng, rows = np.random.default_rng(0), 10_000
    columns = {"label": rng.integers(1, 5, rows)} | {str(c): rng.normal(size=rows).round(7) for c in range(512)}
    path = _written([columns], "\t", header=False)

    def peers() -> Peers:
        return {"pandas.read_csv": lambda: pd.read_csv(path, sep="\t", header=None).to_numpy()[:, 1:]}

    return Case(lambda: em.read_collection(path).series, peers, np.array_equal, "series", rows, rows)


def _readings(rng: np.random.Generator, series: int, length: int) -> dict[str, Any]:
    times = np.datetime64("2024-01-01", "s") + 3600 * np.tile(np.arange(length), series)
    return {"time": times, "value": rng.normal(20, 3, series * length).round(3)}


def small_file_case() -> Case:
    path = _written([_readings(np.random.default_rng(0), 1, 1000)])

    def peers() -> Peers:
        return {"pandas.read_csv": lambda: pd.read_csv(path, parse_dates=["time"], index_col="time")["value"]}

    return Case(lambda: all_series(path, SeriesOptions())[0].values, peers, np.array_equal, "files", 1, 1)


def long_table_case() -> Case:
    rng, count, length = np.random.default_rng(0), 10_000, 1000
    ids = np.array([f"meter {number}" for number in range(count)], object).reshape(20, -1)
    path = _written({"source": part.repeat(length)} | _readings(rng, len(part), length) for part in ids)

    def with_pandas() -> list[pd.Series]:
        table = pd.read_csv(path, parse_dates=["time"], index_col="time")
        return [series for _, series in table.groupby("source", sort=False)["value"]]

    def agree(ours: Any, theirs: Any) -> bool:
        return all(np.array_equal(one.values, other) for one, other in zip(ours, theirs, strict=True))

    def peers() -> Peers:
        return {"pandas.read_csv, groupby": with_pandas}

    return Case(lambda: all_series(path, SeriesOptions()), peers, agree, "series", count, count)


# A target is a floor that shows a slowdown. The last two also find the layout and the ids, and prepare each series.
CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "read CSV, 1,000,000 x 30": (1, table_case),
    "read UCR, 10,000 x 512": (0.5, ucr_case),
    "read a series of 1,000 rows": (0.3, small_file_case),
    "read 10,000 ids of 1,000 rows": (0.4, long_table_case),
}
