"""From a batch's inputs to its sources: the files, pairs of files, or series of a long table that each make a job."""

import glob
import hashlib
import os
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from evomine.base.errors import InputError, announcer, announcing, collecting_notices, notify
from evomine.base.saving import checksum
from evomine.batch.long_tables import LongTable, TableInMemory
from evomine.batch.methods import METHODS
from evomine.batch.streaming import StreamedTable
from evomine.data.formats.parquet import ParquetStream, is_parquet
from evomine.data.labelled import read_named
from evomine.data.options import SeriesOptions, among, as_list, given
from evomine.data.reading import as_panel

T = TypeVar("T")

_SPLIT = re.compile(r"_(TRAIN|TEST)(?=\.|$)")
_TIME_KEY = re.compile(r"year|month|week|day|hour|d[st]|.*date", re.I)
_BYTES_A_SAMPLE = 16  # in a file of text, about


class Source(NamedTuple):
    """One job, or one for each id of a long table."""

    file: str  # as the user named it
    inputs: tuple[Any, ...]  # paths, or data in memory
    digest: str
    table: LongTable | None = None

    @property
    def jobs(self) -> int:
        return 1 if self.table is None else len(self.table.names)

    @property
    def samples(self) -> int:
        """Known for a long table, and otherwise a guess from the size of the inputs."""
        return sum(map(_samples, self.inputs)) if self.table is None else int(self.table.sizes.sum())


def find_sources(method: str, inputs: Any, settings: Mapping[str, Any], out: Path) -> list[Source]:
    listed = list(_given(inputs, method))
    options = SeriesOptions(**among(settings, SeriesOptions))
    by_id = METHODS[method].takes_ids and "id" in settings
    finds_ids = METHODS[method].long_series and len(listed) == 1
    named: list[tuple[str, Any]] = []
    folders = {}
    seen = set()
    for name, data in listed:
        if name is not None:
            named.append((name, data))
            continue
        files = _files(data, out.resolve())
        whole = _parquet_folder(data, files, options) if (by_id or finds_ids) and os.path.isdir(data) else None
        if whole is not None:
            folders[whole.file] = whole
        for file in files if whole is None else [data]:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                named.append((_printable(file), Path(file).absolute()))
    if not named:
        raise InputError("the batch has no inputs")
    grouped = _paired(named) if method == "classify" else [(name, (data,)) for name, data in named]
    if by_id or (finds_ids and len(grouped) == 1):
        return [folders.get(name) or _with_ids(name, data[0], options) for name, data in grouped]
    _announce_first(method, *grouped[0], options)
    return [Source(name, data, digest_of(data)) for name, data in grouped]


def _announce_first(method: str, name: str, inputs: tuple[Any, ...], options: SeriesOptions) -> None:
    """For a command, since its jobs are read where no one would see what they say."""
    say = announcer.get()
    if say is not None:
        with announcing(lambda line: say(f"{name}: {line}")), collecting_notices(), suppress(InputError):
            if METHODS[method].takes_ids:
                as_panel(inputs[0], options)
            else:
                read_named(inputs[0], **given(options))


def digest_of(inputs: tuple[Any, ...]) -> str:
    return " ".join(map(_digest, inputs))


def _digest(data: Any) -> str:
    if isinstance(data, Path):
        with suppress(OSError):
            if data.is_file():
                return checksum(data)
            if data.is_dir():  # of Parquet files, whose paths may hold values too
                return _folder_digest(data, [path for path in data.rglob("*") if path.is_file()])
        return "unreadable"
    try:
        return hashlib.sha256(pickle.dumps(_contents(data), protocol=4)).hexdigest()
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(f"a batch takes files, tables and series of plain values; got another kind: {error}") from None


def _folder_digest(folder: Path, files: list[Path]) -> str:
    return _digest([f"{path.relative_to(folder)} {checksum(path)}" for path in sorted(files)])


def _contents(data: Any) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):  # a pickle would vary with how the table lies in memory
        frame = pd.DataFrame(data)
        layout = repr([list(frame.dtypes.items()), frame.index.dtype, frame.index.names])
        return layout, pd.util.hash_pandas_object(frame).to_numpy().tobytes()
    if isinstance(data, np.ndarray) and data.dtype != object and not np.ma.is_masked(data):
        return data.dtype.str, data.shape, data.tobytes()
    return data


def _samples(data: Any) -> int:
    if isinstance(data, Path):
        return data.stat().st_size // _BYTES_A_SAMPLE if data.is_file() else 0
    return int(getattr(data, "size", 0)) or (len(data) if isinstance(data, list | tuple) else 0)


def _given(inputs: Any, method: str) -> Iterator[tuple[str | None, Any]]:
    """Each input with its name. A file, a folder or a pattern is text, and has no name yet."""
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
    for position, data in enumerate(inputs):
        yield (None, os.fspath(data)) if isinstance(data, str | os.PathLike) else (str(position), data)


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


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


def _with_ids(name: str, data: Any, options: SeriesOptions) -> Source:
    if isinstance(data, Path) and is_parquet(data):
        with ThreadPoolExecutor(1) as hasher:  # a stream notices by itself if its file changes
            hashed = hasher.submit(digest_of, (data,))
            streamed = _attempt(name, lambda: StreamedTable.scan(ParquetStream.open([data]), options, may_decline=True))
        # The ordinary reader has the rest, such as a table with a series in each row.
        if streamed is not None:
            return Source(name, (data,), hashed.result(), streamed)
    digest = digest_of((data,))
    table = _attempt(name, lambda: TableInMemory.read(data, options))
    if table is not None and isinstance(data, Path) and digest_of((data,)) != digest:
        raise InputError(f"{name} changed while it was being read")
    return Source(name, (data,), digest, table)


def _parquet_folder(folder: str, files: list[str], options: SeriesOptions) -> Source | None:
    """The folder as one long table, if it is the parts of one. Tools leave marks such as _SUCCESS among those."""
    root = Path(folder).absolute()
    parts = [Path(file).absolute() for file in files if not Path(file).name.startswith("_")]
    if not parts or not all(map(is_parquet, parts)):
        return None

    # Unless ids are named, or may be in the names of folders, a first file with none means a series in each file.
    if options.id is None and not any("=" in str(part.parent.relative_to(root)) for part in parts):
        with collecting_notices():
            streams = (_attempt(folder, partial(ParquetStream.open, [part])) for part in parts)
            first = next(filter(None, streams), None)  # that has rows
            if first is None or _attempt(folder, partial(StreamedTable.scan, first, options)) is None:
                return None

    def scan() -> StreamedTable | None:
        table = StreamedTable.scan(ParquetStream.open(parts, root), options)
        if table is not None and len(parts) > 1:
            notify(f"its {len(parts):,} files are read as one table; a pattern such as '*.parquet' keeps them apart")
        return table

    keys = {name.partition("=")[0] for name in parts[0].parent.relative_to(root).parts if "=" in name}
    is_cut_by_time = bool(keys) and all(map(_TIME_KEY.fullmatch, keys))  # so one table, even with no ids
    table = _attempt(folder, scan, if_refused="" if is_cut_by_time else "each file is read by itself")
    if table is None and not is_cut_by_time:
        return None
    return Source(_printable(folder), (root,), _folder_digest(root, parts) if table else digest_of((root,)), table)


def _attempt(file: str, read: Callable[[], T | None], if_refused: str = "") -> T | None:
    """None for what is no long table. If it cannot be read, its job will fail for the same reason, and record it."""
    try:
        with collecting_notices() as notices:
            table = read()
    except (InputError, pa.ArrowException) as error:
        if if_refused:
            notify(f"{file}: {if_refused}, because {error}")
        return None
    for notice in notices if table else ():
        notify(f"{file}: {notice}")
    return table
