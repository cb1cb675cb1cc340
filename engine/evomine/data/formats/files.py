"""A file's bytes, unpacked and within the limits on size, and those bytes as text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from evomine.base.errors import InputError

MAX_BYTES = 2**30
MAX_CELLS = 2**27
MAX_COLUMNS = 200_000
_ENCODINGS = ("utf-8", "cp1252", "utf-16le", "utf-16be", "utf-32le", "utf-32be")
_PIECE = 2**24
_DECOMPRESSORS = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_piped: ContextVar[dict[Path, bytes] | None] = ContextVar("piped", default=None)


@contextmanager
def rereading() -> Iterator[None]:
    """In this block a pipe can be read more than once, since what it gave is kept."""
    token = _piped.set({})
    try:
        yield
    finally:
        _piped.reset(token)


def read_bytes(path: Path) -> bytes:
    kept = _piped.get()
    if kept is None or path.is_file():
        return _read_once(path)
    if path not in kept:
        kept[path] = _read_once(path)
    return kept[path]


def _read_once(path: Path) -> bytes:
    """The content tells the packing, so that a pipe or a wrongly named file reads as well."""
    try:
        if str(path) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("nothing is piped to standard input")
            return _unpacked(_read_to_limit(sys.stdin.buffer))
        if path.is_file():
            check_bytes(path.stat().st_size)
            return _unpacked(path.read_bytes())
        with path.open("rb") as stream:
            return _unpacked(_read_to_limit(stream))
    except InputError:
        raise
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}") from None


def decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding: the one named, or else by a byte-order mark, or strict UTF-8, or Windows-1252."""
    if encoding is not None:
        try:
            return data.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"the file cannot be read as {encoding}: {error}") from None
    from bs4 import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = found.unicode_markup or ""
    if found.original_encoding not in _ENCODINGS or found.contains_replacement_characters or "\0" in text:
        raise InputError("the file is not UTF-8, UTF-16 or Windows-1252 text; if it is text, name its --encoding")
    return text, str(found.original_encoding)


def check_bytes(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(f"the file holds more than the limit of {limit / 2**20:,g} MiB, unpacked; split it")


def check_cells(rows: int, columns: int, limit: int | None = None) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}; save long series as .npy")
    if rows * columns > (limit := limit or MAX_CELLS):
        raise InputError(f"{rows:,} rows by {columns:,} columns are over the limit of {limit:,} cells; split the file")


def _read_to_limit(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(_PIECE):
        check_bytes(content.tell() + len(piece))
        content.write(piece)
    return content.getvalue()


def _unpacked(data: bytes) -> bytes:
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, data):
            with decompressor(io.BytesIO(data)) as stream:  # type: ignore[operator]
                return _read_to_limit(stream)
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return data
        members = [m for m in archive.infolist() if not (m.is_dir() or re.search(r"(^|/)(\.|__MACOSX)", m.filename))]
        if len(members) != 1:
            names = ", ".join(member.filename for member in members[:4])
            raise InputError(f"the archive holds {len(members):,} files ({names}); unpack it and name one")
        check_bytes(members[0].file_size)
        with archive.open(members[0]) as stream:
            return _read_to_limit(stream)
