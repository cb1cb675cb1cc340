"""The file that every saved model shares: a NumPy .npz of plain arrays, with a JSON header. It holds no pickle."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evomine.base.errors import InputError, check_integer
from evomine.base.saving import atomic_path, check_writable
from evomine.base.version import __version__

MAX_ARCHIVE_BYTES = 2**34
_HEADER = "evomine.json"


class Archive(NamedTuple):
    kind: str
    version: int  # of this kind's format
    fields: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]


def write_archive(path: str | PathLike[str], archive: Archive) -> None:
    check_writable(path := Path(path))
    header = {"kind": archive.kind, "format": archive.version, "evomine": __version__, "fields": archive.fields}
    header["sha256"] = _digest(json.loads(json.dumps(archive.fields)), archive.arrays)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        file.writestr(_HEADER, json.dumps(header, indent=1))
        for name, array in archive.arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: str | PathLike[str]) -> Archive:
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MAX_ARCHIVE_BYTES:
                raise ValueError(f"it unpacks to over {MAX_ARCHIVE_BYTES >> 30} GiB")
            header = json.loads(file.read(_HEADER))
            names = [name for name in file.namelist() if name.endswith(".npy")]
            # Each member is read to its end, where the zip's own checksum is tested.
            arrays = {name[:-4]: np.load(io.BytesIO(file.read(name)), allow_pickle=False) for name in names}
        if "sha256" in header and header["sha256"] != _digest(header["fields"], arrays):
            raise ValueError("its contents do not match their checksum")
        return Archive(str(header["kind"]), check_integer("format", header["format"], 1), header["fields"], arrays)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # damage can surface from the zip, JSON or NumPy readers as nearly any class
        raise InputError(f"{path} was not saved by evomine, or is damaged: {error}") from None


def _digest(fields: Any, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
