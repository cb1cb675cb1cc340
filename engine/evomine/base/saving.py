"""Writing a file so that it is either whole or untouched."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evomine.base.errors import InputError

unfinished: set[Path] = set()  # temporary files now being written, for a process that must leave at once


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder is read-only")


def is_same_file(one: Path, other: Path) -> bool:
    """Or, for an input that is a folder of Parquet files, inside it."""
    return one.resolve().is_relative_to(other.resolve()) or (one.exists() and other.exists() and one.samefile(other))


def check_destination(out: Path | None, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> None:
    if out is None:
        return
    if any(path is not None and is_same_file(out, path) for path in inputs):
        raise InputError(f"--out {out} would overwrite the input")
    if out.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {', '.join(suffixes)}; got {out}")
    check_writable(out)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remove_unfinished(folder: Path) -> None:
    """What a killed process left of its writing."""
    for path in folder.iterdir():
        if re.match(r"\.evomine-[0-9a-f]{32}", path.name):
            path.unlink()


@contextmanager
def scratch_file(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A path in `folder` for a file that is gone when the block ends, however that happens."""
    path = folder / f".evomine-{uuid.uuid4().hex}{suffix}"
    unfinished.add(path)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
        unfinished.discard(path)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`, and moves it into place if the block succeeds."""
    target = path.resolve()
    with scratch_file(target.parent, target.suffix) as temporary:
        yield temporary
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
