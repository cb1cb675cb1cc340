"""NumPy's .npy files."""

import io
import math
import sys
from tokenize import TokenError

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from evomine.base.errors import InputError
from evomine.data.formats.contents import Records, SeriesSet, channels_last
from evomine.data.formats.files import check_cells

_WIDEST_TABLE = 10_000


def read_npy(data: bytes, channels_first: bool | None) -> Records | SeriesSet:
    array = _load(data)
    if not array.size or array.ndim not in ((1,) if array.dtype.names else (1, 2, 3)):
        raise InputError(
            f"the array's shape is {array.shape}, not (time,), (time, channels), (series, time) "
            "or (series, time, channels)"
        )
    if array.dtype.names:
        columns = {name: _native(array[name]) for name in array.dtype.names}
        if any(column.ndim > 1 or column.dtype.names for column in columns.values()):
            raise InputError("the array has a field that holds several values in each row")
        return Records(pd.DataFrame(columns))
    array = channels_last(_native(array), channels_first, "the array")
    if array.ndim == 3 or (array.ndim == 2 and array.shape[1] > _WIDEST_TABLE):
        if array.dtype.kind not in "biuf":
            raise InputError(f"the array must hold real numbers, not {array.dtype}")
        return SeriesSet.of_array(array.astype(float, copy=False))
    rows = array.reshape(len(array), -1)
    names = ["value"] if rows.shape[1] == 1 else [f"column {number + 1}" for number in range(rows.shape[1])]
    return Records(pd.DataFrame(rows, columns=names, copy=False), is_array=True)


def _load(data: bytes) -> np.ndarray:
    """The header is read first, as NumPy would set aside all the memory that it claims."""
    stream = io.BytesIO(data)
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, kind = read_header(stream)
        if kind.hasobject:
            raise InputError("the array holds Python objects, which are unsafe to load; save numbers, padded with NaN")
        check_cells(math.prod(shape), 1)
        if math.prod(shape) * kind.itemsize > len(data):
            raise InputError(f"the file is cut short: it is too small for its shape, {shape}")
        return np.load(io.BytesIO(data), allow_pickle=False)
    except InputError:
        raise
    except (ValueError, TypeError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"the file cannot be read as .npy: {error}") from None


def _native(array: np.ndarray) -> np.ndarray:
    """pandas takes neither the other byte order nor bytes of a fixed width."""
    if (
        array.dtype.kind == "U"
        and np.ascontiguousarray(array).view(array.dtype.byteorder + "u4").max() > sys.maxunicode
    ):
        raise InputError("the array's text is damaged")
    if array.dtype.kind == "S":
        return array.astype(object)
    return array.astype(float if array.dtype.kind == "f" else array.dtype.newbyteorder("="), copy=False)
