"""The finished work in a batch's folder. SQLite keeps it whole through a kill or a full disk."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from evomine.base.errors import InputError
from evomine.base.saving import remove_unfinished
from evomine.batch.tasks import Outcome

FORMAT = 1
_DATABASE, _LOCK = ".evomine-batch.sqlite", ".evomine-batch.lock"
_OUTPUTS = ("results", "segments", "occurrences", "jobs", "matrices", "manifest.json", "index.html")
_SET_UP = f"""
BEGIN;
CREATE TABLE batch (method TEXT);
CREATE TABLE outcomes (key TEXT PRIMARY KEY, error, finding, notices, evaluations, seconds, device);
CREATE TABLE tables (key TEXT, name TEXT, schema BLOB, rows BLOB, PRIMARY KEY (key, name));
PRAGMA user_version = {FORMAT};
"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def keep(self, outcomes: Sequence[Outcome]) -> None:
        with self._database as database:
            for outcome in outcomes:
                database.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?)", outcome[:-1])
                tables = [(outcome.key, name, *table) for name, table in (outcome.tables or {}).items()]
                database.executemany("INSERT OR REPLACE INTO tables VALUES (?, ?, ?, ?)", tables)

    def forget_failures(self) -> None:
        with self._database as database:
            database.execute("DELETE FROM tables WHERE key IN (SELECT key FROM outcomes WHERE error IS NOT NULL)")
            database.execute("DELETE FROM outcomes WHERE error IS NOT NULL")

    def outcome(self, key: str) -> Outcome | None:
        """Without its tables."""
        row = self._database.execute("SELECT * FROM outcomes WHERE key = ?", (key,)).fetchone()
        return row and Outcome(*row)

    def table(self, key: str, name: str) -> tuple[bytes, bytes | None] | None:
        return self._database.execute(
            "SELECT schema, rows FROM tables WHERE (key, name) = (?, ?)", (key, name)
        ).fetchone()


@contextmanager
def opened(folder: Path, method: str) -> Iterator[Store]:
    """Holds the folder's lock, which the system lets go of however this process ends."""
    _check_ours(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    try:
        with FileLock(folder / _LOCK, timeout=0), closing(sqlite3.connect(folder / _DATABASE)) as database:
            _check_format(database, folder, method)
            for place in (folder, *(folder / name for name in _OUTPUTS)):
                with suppress(NotADirectoryError, FileNotFoundError):
                    remove_unfinished(place)
            yield Store(database)
    except Timeout:
        raise InputError(f"another batch is running in {folder}") from None
    except sqlite3.DatabaseError as error:
        raise OSError(f"cannot keep the batch's work in {folder / _DATABASE}: {error}") from None


def _check_ours(folder: Path) -> None:
    taken = [name for name in _OUTPUTS if (folder / name).exists() or (folder / name).is_symlink()]
    if taken and not (folder / _DATABASE).exists():
        raise InputError(f"{folder} holds {taken[0]}, which a batch would overwrite; choose a new or empty folder")


def _check_format(database: sqlite3.Connection, folder: Path, method: str) -> None:
    if not (version := database.execute("PRAGMA user_version").fetchone()[0]):
        with database:
            database.executescript(_SET_UP).execute("INSERT INTO batch VALUES (?)", (method,))
    if version > FORMAT:
        raise InputError(f"{folder} was written by a later evomine (format {version}); upgrade")
    if (earlier := database.execute("SELECT method FROM batch").fetchone()[0]) != method:
        raise InputError(f"{folder} holds a batch of {earlier}; choose another folder for {method}")
