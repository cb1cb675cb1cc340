"""The finished work in a batch's folder, a block at a time. SQLite keeps it whole through a kill or a full disk."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from evomine.base.blocks import groups_of
from evomine.base.errors import InputError
from evomine.base.saving import remove_unfinished
from evomine.batch.plan import Plan
from evomine.batch.tasks import Outcome

FORMAT = 2
WAITING = -1
_DATABASE = ".evomine-batch.sqlite"
_LOCK = ".evomine-batch.lock"
_OUTPUTS = ("results", "segments", "occurrences", "jobs", "matrices", "manifest.json", "index.html")
# Format 1 had the same `batch`, and a row for each job in two other tables. Those are left as they are.
# `done` has, for each key, which of its ids a block holds and in which rows. A failure is not listed there.
_SET_UP = f"""
PRAGMA page_size = 65536;
BEGIN;
CREATE TABLE IF NOT EXISTS batch (method TEXT);
CREATE TABLE blocks (block INTEGER, name TEXT, length INTEGER, schema BLOB, rows BLOB, PRIMARY KEY (block, name));
CREATE TABLE done (key TEXT, block INTEGER, ids BLOB, rows BLOB);
CREATE INDEX done_by_key ON done (key);
PRAGMA user_version = {FORMAT};
"""
_INDICES = np.dtype("<i4")


class Store:
    """A folder's work, and where in it each job of one plan is."""

    def __init__(self, database: sqlite3.Connection, plan: Plan) -> None:
        self._database = database
        self._plan = plan
        self.block_of = np.full(len(plan), WAITING)
        self.row_of = np.zeros(len(plan), np.int32)
        with database:  # failures are tried again
            database.execute("DELETE FROM blocks WHERE block NOT IN (SELECT block FROM done)")
        self._blocks = database.execute("SELECT coalesce(max(block) + 1, 0) FROM blocks").fetchone()[0]
        for source, point in np.ndindex(len(plan.sources), len(plan.points)) if self._blocks else ():
            query = "SELECT block, ids, rows FROM done WHERE key = ? ORDER BY block"
            for block, ids, rows in database.execute(query, (plan.key(source, point),)):
                places = (plan.first_jobs[source] + np.frombuffer(ids, _INDICES)) * len(plan.points) + point
                self.block_of[places] = block
                self.row_of[places] = np.frombuffer(rows, _INDICES)

    def keep(self, outcomes: Sequence[Outcome]) -> None:
        with self._database as database:
            for block, outcome in enumerate(outcomes, self._blocks):
                for name, table in ({"jobs": outcome.jobs} | outcome.tables).items():
                    batch = pa.record_batch(list(map(_whole, table.columns)), table.schema)
                    stored = (table.schema.serialize(), batch.serialize())
                    database.execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", (block, name, len(table), *stored))
                if outcome.tables:
                    database.executemany("INSERT INTO done VALUES (?, ?, ?, ?)", self._entries(block, outcome.places))
        for outcome in outcomes:
            self.block_of[outcome.places] = self._blocks
            self.row_of[outcome.places] = np.arange(len(outcome.places))
            self._blocks += 1

    def contents(self, name: str) -> dict[int, tuple[int, bytes, int]]:
        """For each of the plan's blocks that has this table: its length, its schema and its size in bytes."""
        used = set(np.unique(self.block_of).tolist())
        query = "SELECT block, length, schema, length(rows) FROM blocks WHERE name = ?"
        return {block: tuple(own) for block, *own in self._database.execute(query, (name,)) if block in used}

    def table(self, block: int, name: str) -> pa.RecordBatch:
        query = "SELECT schema, rows FROM blocks WHERE (block, name) = (?, ?)"
        schema, rows = self._database.execute(query, (block, name)).fetchone()
        return pa.ipc.read_record_batch(pa.py_buffer(rows), pa.ipc.read_schema(pa.py_buffer(schema)))

    def _entries(self, block: int, places: np.ndarray) -> Iterator[tuple[str, int, bytes, bytes]]:
        plan = self._plan
        jobs, points = np.divmod(places, len(plan.points))
        sources = plan.first_jobs.searchsorted(jobs, "right") - 1
        ids = (jobs - plan.first_jobs[sources]).astype(_INDICES)
        for rows in groups_of(sources, points):
            yield (
                plan.key(sources[rows[0]], points[rows[0]]),
                block,
                ids[rows].tobytes(),
                rows.astype(_INDICES).tobytes(),
            )


@contextmanager
def opened(folder: Path, plan: Plan) -> Iterator[Store]:
    """Holds the folder's lock, which the system lets go of however this process ends."""
    _check_ours(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    try:
        with _locked(folder), closing(sqlite3.connect(folder / _DATABASE)) as database:
            _check_format(database, folder, plan.method)
            for place in (folder, *(folder / name for name in _OUTPUTS)):
                with suppress(NotADirectoryError, FileNotFoundError):
                    remove_unfinished(place)
            yield Store(database, plan)
    except sqlite3.DatabaseError as error:
        raise OSError(f"cannot keep the batch's work in {folder / _DATABASE}: {error}") from None


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which always copies


def _locked(folder: Path) -> ExitStack:
    stack = ExitStack()
    try:
        # A lock that is only a file would outlive a kill, and SQLite needs real ones anyway.
        stack.enter_context(FileLock(folder / _LOCK, timeout=0, fallback_to_soft=False))
    except Timeout:
        raise InputError(f"another batch is running in {folder}") from None
    except (OSError, NotImplementedError) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot lock the folder {folder} ({why}); choose one that you can write to, on a disk that has file locks"
        ) from None
    return stack


def _check_ours(folder: Path) -> None:
    taken = [name for name in _OUTPUTS if (folder / name).exists() or (folder / name).is_symlink()]
    if taken and not (folder / _DATABASE).exists():
        raise InputError(f"{folder} holds {taken[0]}, which a batch would overwrite; choose a new or empty folder")


def _check_format(database: sqlite3.Connection, folder: Path, method: str) -> None:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise InputError(f"{folder} was written by a later evomine (format {version}); upgrade")
    earlier = database.execute("SELECT method FROM batch").fetchone()[0] if version else method
    if earlier != method:
        raise InputError(f"{folder} holds a batch of {earlier}; choose another folder for {method}")
    if version < FORMAT:
        with database:
            database.executescript(_SET_UP)
            if not version:
                database.execute("INSERT INTO batch VALUES (?)", (method,))
