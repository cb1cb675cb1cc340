"""Where a large matrix goes: into memory or into a file, if it fits."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from jaxtyping import Float64

from evomine.base.errors import InputError
from evomine.base.machine import machine_memory
from evomine.base.saving import atomic_path, check_writable

Matrix = Float64[np.ndarray, "x y"]
Destination = str | os.PathLike[str] | None

_NEAREST = "dtw_nearest finds each series' neighbours without it"


def check_memory(what: str, size: float, alternative: str) -> None:
    memory = machine_memory()
    if size > 0.9 * memory:
        raise InputError(
            f"{what} needs {size / 1e9:,.1f} GB, and this machine has {memory / 1e9:,.1f} GB; {alternative}"
        )


def stored(shape: tuple[int, int], out: Destination, fill: Callable[[Matrix], None]) -> Matrix:
    what, size = f"a {shape[0]:,} × {shape[1]:,} matrix", 8 * shape[0] * shape[1]
    if out is None:
        check_memory(what, size, f"out='m.npy' streams it to a file, and {_NEAREST}")
        fill(matrix := np.zeros(shape))
        return matrix
    check_writable(path := Path(out))
    if path.suffix.lower() != ".npy":
        raise InputError(f"the matrix is saved as NumPy's .npy; got {path}")
    if size > (free := shutil.disk_usage(path.resolve().parent).free):
        raise InputError(f"{what} needs {size / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} GB free; {_NEAREST}")
    with atomic_path(path) as temporary:
        mapped = np.lib.format.open_memmap(temporary, "w+", float, shape)
        fill(mapped)
        mapped.flush()
        del mapped
    return np.load(path, mmap_mode="r")
