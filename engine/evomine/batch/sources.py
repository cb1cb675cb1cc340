"""From a batch's inputs to its sources: the files, pairs of files, or series of a long table that each make a job."""

import glob
import hashlib
import os
import pickle
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from evomine.base.errors import InputError, collecting_notices, notify
from evomine.base.saving import checksum
from evomine.batch.methods import METHODS
from evomine.data.ids import find_id_columns, first_rows_in_set, rows_by_id
from evomine.data.options import SeriesOptions, among, as_list
from evomine.data.tables import as_table
from evomine.data.timeline import split_time

_SPLIT = re.compile(r"_(TRAIN|TEST)(?=\.|$)")


class Source(NamedTuple):
    file: str  # as the user named it
    inputs: tuple[Any, ...]  # paths, or data in memory
    digest: str
    id: str | None = None
    rows: np.ndarray | None = None  # of a long table, those with this id
    origin: int = 0  # the row that its positions count from
    timed: bool = True  # or else a period is given in those positions


def find_sources(method: str, inputs: Any, settings: Mapping[str, Any], out: Path) -> list[Source]:
    named = list(_named(inputs, out, method))
    if not named:
        raise InputError("the batch has no inputs")
    grouped = _paired(named) if method == "classify" else [(name, (data,)) for name, data in named]
    sources = [Source(name, data, digest_of(data)) for name, data in grouped]
    splits = "id" in settings or (METHODS[method].long_series and len(sources) == 1)
    if splits and method in ("summarize", "patterns", "rules"):
        return [part for source in sources for part in _by_id(source, settings)]
    return sources


def digest_of(inputs: tuple[Any, ...]) -> str:
    return " ".join(map(_digest, inputs))


def _digest(data: Any) -> str:
    if isinstance(data, Path):
        with suppress(OSError):
            if data.is_file():
                return checksum(data)
            if data.is_dir():  # of Parquet files, whose paths may hold values too
                parts = sorted(path for path in data.rglob("*") if path.is_file())
                return _digest([f"{path.relative_to(data)} {checksum(path)}" for path in parts])
        return "unreadable"
    try:
        return hashlib.sha256(pickle.dumps(_contents(data), protocol=4)).hexdigest()
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(f"a batch takes files, tables and series of plain values; got another kind: {error}") from None


def _contents(data: Any) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):  # a pickle would vary with how the table lies in memory
        frame = pd.DataFrame(data)
        layout = repr([list(frame.dtypes.items()), frame.index.dtype, frame.index.names])
        return layout, pd.util.hash_pandas_object(frame).to_numpy().tobytes()
    if isinstance(data, np.ndarray) and data.dtype != object and not np.ma.is_masked(data):
        return data.dtype.str, data.shape, data.tobytes()
    return data


def _named(inputs: Any, out: Path, method: str) -> Iterator[tuple[str, Any]]:
    if isinstance(inputs, str | os.PathLike | pd.DataFrame | pd.Series):
        inputs = [inputs]
    elif isinstance(inputs, DataFrameGroupBy | SeriesGroupBy):
        inputs = {", ".join(map(str, as_list(name))): group for name, group in inputs}
    elif isinstance(inputs, list | tuple) and inputs and all(isinstance(value, Real) for value in inputs):
        inputs = [inputs]
    elif hasattr(inputs, "ndim") and np.asarray(inputs).dtype.kind in "biuf":
        inputs = np.asarray(inputs) if inputs.ndim > 1 and METHODS[method].long_series else [np.asarray(inputs)]
    elif not hasattr(inputs, "__iter__"):
        raise InputError(f"inputs must be files, a table, or a list or mapping of series; got {inputs!r}")
    if isinstance(inputs, Mapping):
        for name, data in inputs.items():
            yield str(name), Path(data).absolute() if isinstance(data, str | os.PathLike) else data
        return
    seen = set()
    for position, data in enumerate(inputs):
        if not isinstance(data, str | os.PathLike):
            yield str(position), data
            continue
        for name in _files(os.fspath(data), out.resolve()):
            if (real := os.path.realpath(name)) not in seen:
                seen.add(real)
                yield name.encode(errors="backslashreplace").decode(), Path(name).absolute()


def _files(name: str, out: Path) -> list[str]:
    """A folder or a pattern stands for its files, since a shell cannot pass very many."""
    if name == "-":
        raise InputError("a batch cannot read standard input, because it could not resume; save the data to a file")
    pattern = os.path.join(glob.escape(name), "**") if os.path.isdir(name) else None if os.path.exists(name) else name
    if pattern is None or not glob.has_magic(pattern):
        return [name]
    if Path(name).resolve() == out:
        raise InputError(f"{name} is the batch's own folder; choose another for the results")
    found = (path for path in glob.iglob(pattern, recursive=True) if os.path.isfile(path))
    return sorted(path for path in found if out not in Path(path).resolve().parents) or [name]


def _paired(named: list[tuple[str, Any]]) -> list[tuple[str, tuple[Any, ...]]]:
    """X_TRAIN goes with the X_TEST beside it, listed or not."""

    def twin(path: Path, split: str) -> Path:
        return path.with_name(_SPLIT.sub(f"_{split}", path.name))

    def stem(path: Path) -> tuple[Path, str]:
        return path.parent, _SPLIT.split(path.name)[0]

    paths = [data for _, data in named if isinstance(data, Path)]
    trains, tests = ({stem(p): p for p in paths if _SPLIT.findall(p.name) == [split]} for split in ("TRAIN", "TEST"))
    grouped = []
    for name, data in named:
        if not isinstance(data, Path):
            raise InputError("a batch of classifiers takes labelled files; for arrays, fit a WPAAClassifier on each")
        if (split := _SPLIT.findall(data.name)) == ["TRAIN"]:
            beside = (twin(data, "TEST"), tests.get(stem(data)), Path(f"{twin(data, 'TEST')}.gz"))
            grouped.append((name, (data, *[test for test in beside if test and test.exists()][:1])))
        elif split != ["TEST"] or stem(data) not in trains:
            grouped.append((name, (data,)))
    return grouped


def _by_id(source: Source, settings: Mapping[str, Any]) -> list[Source]:
    options = SeriesOptions(**among(settings, SeriesOptions))
    try:
        with collecting_notices() as notices:
            table = as_table(source.inputs[0], options)
            if isinstance(table.index, pd.MultiIndex) and not set(table.index.names) & {None, *table.columns}:
                table = as_table(table.reset_index(), options)
            frame, times = split_time(table, options)
            ids = find_id_columns(frame, times, options)
    except InputError:  # its job will fail for the same reason, and record it
        return [source]
    if not ids or any(name not in table.columns for name in (*ids, *as_list(options.columns))):
        return [source]
    for notice in notices:
        notify(f"{source.file}: {notice}")
    if digest_of(source.inputs) != source.digest:
        raise InputError(f"{source.file} changed while it was being read")
    origins, whole = first_rows_in_set(table, ids), source._replace(inputs=(table.drop(columns=ids),))
    return [
        whole._replace(id=name, rows=rows, origin=int(origins[rows[0]]), timed=times is not None)
        for name, rows in rows_by_id(table, ids, np.ones(len(table), bool))
    ]
