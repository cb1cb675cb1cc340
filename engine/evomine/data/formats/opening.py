"""Opens any file. Its content tells its format, so that a pipe or a wrongly named file reads as well."""

import re
from pathlib import Path

from evomine.base.errors import InputError
from evomine.data.formats.arff import read_arff
from evomine.data.formats.contents import Contents, Text
from evomine.data.formats.files import decoded, read_bytes
from evomine.data.formats.json_records import is_json, read_json
from evomine.data.formats.npy import read_npy
from evomine.data.formats.tagged import is_tagged, split_tagged
from evomine.data.formats.ts import read_ts
from evomine.data.formats.tsf import read_tsf
from evomine.data.options import Decisions, Reading

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)",
    "a pointer to a file in Git LFS": rb"version https://git-lfs",
    "a PDF": rb"%PDF-",
    "HDF5": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d",
    "Feather": rb"ARROW1",
    "a pickle": rb"\x80[\x02-\x05]",
    "a tar archive": rb"(?s).{257}ustar",
}


def open_file(path: Path, reading: Reading, decisions: Decisions) -> Contents:
    is_folder = path.is_dir() and next(path.rglob("*.parquet"), None) is not None
    data = b"" if is_folder else read_bytes(path)
    if data.startswith(_WORKBOOKS):
        from evomine.data.formats.excel import read_workbook

        decisions.add("format", "a workbook")
        return read_workbook(data, reading, decisions)
    if is_folder or (data.startswith(b"PAR1") and data[4:5] in b"\x15\0"):
        from evomine.data.formats.parquet import read_parquet

        decisions.add("format", "Parquet")
        return read_parquet(path if is_folder else data)
    if data.startswith(b"\x93NUMPY"):
        decisions.add("format", "a NumPy array")
        return read_npy(data, reading.channels_first)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, data[:1024]):
            raise InputError(f"the file is {name}, which cannot be read; save the data as CSV, Excel, Parquet or .npy")
    if not data:
        raise InputError("the file holds no data")
    text, encoding = decoded(data, reading.encoding)
    del data  # so that only two forms of a large file are ever in memory
    for ending in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
        text = text.replace(ending, "\n")
    text = text.replace("\ufeff", "")  # files joined end to end each bring a byte-order mark
    name, contents = _read_text(text, path, reading)
    decisions.add("format", name)
    decisions.add("encoding", encoding, "--encoding")
    return contents


def _read_text(text: str, path: Path, reading: Reading) -> tuple[str, Contents]:
    if is_json(text):
        return "JSON", read_json(text)
    if not is_tagged(text):
        return "delimited text", Text(text)
    file = split_tagged(text)
    tags = {tag for tag, _ in file.tags}
    if not tags & {"attribute", "relation"}:
        return ".ts", read_ts(file)
    is_listed = re.fullmatch(r"[^,'\"]*:[^:'\"]*,[^'\"]*", file.records[0]) and ".arff" not in path.suffixes
    if ".tsf" in path.suffixes or tags & {"frequency", "horizon", "equallength", "missing"} or is_listed:
        return ".tsf", read_tsf(file)
    return "ARFF", read_arff(file, reading.channels_first)
