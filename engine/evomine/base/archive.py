"""The file that every saved model shares: a NumPy .npz of plain arrays, with a JSON header. It holds no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evomine.base.errors import InputError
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
            arrays = {name[:-4]: np.lib.format.read_array(file.open(name), allow_pickle=False) for name in names}
            return Archive(str(header["kind"]), int(header["format"]), header["fields"], arrays)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, MemoryError) as error:
        raise InputError(f"{path} was not saved by evomine, or is damaged: {error}") from None
