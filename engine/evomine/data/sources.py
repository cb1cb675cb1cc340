"""Opens any file: its content tells its format, and that format's reader gives a table or a set of series."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evomine.base.errors import InputError
from evomine.data.columns import typed_cells, typed_frame
from evomine.data.contents import SeriesSet, Table
from evomine.data.delimited import split_cells
from evomine.data.files import decoded, read_bytes
from evomine.data.formats import usgs
from evomine.data.formats.npy import read_npy
from evomine.data.formats.tagged import is_tagged, split_tagged
from evomine.data.formats.ts import read_ts
from evomine.data.formats.tsf import read_tsf
from evomine.data.options import Reading

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\{\s*"|\[[-\d"][^\]]*(\]\s*)?\Z)',
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)",
    "a pointer to a file in Git LFS": rb"version https://git-lfs",
    "a PDF": rb"%PDF-",
    "HDF5": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d",
    "Feather": rb"ARROW1",
    "a pickle": rb"\x80[\x02-\x05]",
    "a tar archive": rb"(?s).{257}ustar",
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{'standard input' if str(path) == '-' else path}: {error}") from None


def read_file(path: Path, reading: Reading, *, ragged: bool = False) -> Table | SeriesSet:
    """With `ragged`, even a few short rows of text may differ in length."""
    is_dataset = path.is_dir() and next(path.rglob("*.parquet"), None) is not None
    data = b"" if is_dataset else read_bytes(path)
    if data.startswith(_WORKBOOKS):
        from evomine.data.formats.excel import read_workbook

        return typed_cells(read_workbook(data, reading), reading)
    if is_dataset or (data.startswith(b"PAR1") and data[4:5] in b"\x15\0"):
        from evomine.data.formats.parquet import read_parquet

        return typed_frame(read_parquet(path if is_dataset else data), reading)
    if data.startswith(b"\x93NUMPY"):
        return read_npy(data, reading)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, data[:1024]):
            raise InputError(f"the file is {name}, which cannot be read; save the data as CSV, Excel, Parquet or .npy")
    # Each form of a large file is let go as soon as the next is made, so that only two are ever in memory.
    text = decoded(data, reading.encoding)
    del data
    for ending in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
        text = text.replace(ending, "\n")
    text = text.replace("\ufeff", "")  # files joined end to end each bring a byte-order mark
    if is_tagged(text):
        return _read_tagged(text, path, reading)
    parts = [split_cells(section, reading, ragged=ragged) for section in usgs.sections(text)]
    del text
    tables = [typed_cells(cells, reading) for cells in parts]
    return tables[0] if len(tables) == 1 else usgs.joined(tables)


def _read_tagged(text: str, path: Path, reading: Reading) -> Table | SeriesSet:
    file = split_tagged(text)
    tags = {tag for tag, _ in file.tags}
    if not tags & {"attribute", "relation"}:
        return read_ts(file, reading)
    is_listed = re.fullmatch(r"[^,'\"]*:[^:'\"]*,[^'\"]*", file.records[0]) and ".arff" not in path.suffixes
    if ".tsf" in path.suffixes or tags & {"frequency", "horizon", "equallength", "missing"} or is_listed:
        return read_tsf(file)
    from evomine.data.formats.arff import read_arff

    return read_arff(file, reading)
