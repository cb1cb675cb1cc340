"""A file's bytes as text."""

import gzip
import sys
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from evomine.base.errors import InputError

MAX_BYTES = 2**30
_NOT_DELIMITED = {".xlsx", ".xls", ".ods", ".parquet", ".npy", ".npz", ".zip", ".json", ".arff", ".ts", ".tsf"}


def read_text(path: Path, encoding: str | None) -> str:
    if path.suffix.lower() in _NOT_DELIMITED:
        raise InputError(f"{path.suffix} files are not supported; save the data as CSV or TSV")
    return _decoded(_read_bytes(path), encoding)


def _decoded(data: bytes, encoding: str | None) -> str:
    try:
        if encoding is not None:
            return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"the file cannot be read as {encoding}: {error}") from None
    decoded = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("the file is not UTF-8, UTF-16 or Windows-1252 text; if it is text, name its --encoding")
    return text


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"the file holds more than the limit of {MAX_BYTES / 2**30:g} GiB of text")
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif path.is_file() and path.stat().st_size > MAX_BYTES:
            raise too_large
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data
