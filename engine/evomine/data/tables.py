"""Tables from files and from Python, and the columns in them that carry no information."""

import os
import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.columns import is_date, is_number, typed
from evomine.data.contents import Table
from evomine.data.options import Reading
from evomine.data.sources import naming, read_file

_IDENTIFIER = re.compile(r"(.*[\W_])?(id|index|row|uuid|key)|.*[a-z](?-i:Id|ID)|#|no\.?|unnamed: \d+", re.IGNORECASE)


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A CSV or TSV file as numbers, dates and text. Options: na, decimal, date_format, timezone and encoding."""
    return as_table(Path(path), Reading(**options))


def as_table(data: Any, reading: Reading) -> pd.DataFrame:
    if isinstance(data, str | os.PathLike):
        with naming(path := Path(data)):
            found = read_file(path, reading)
            return found.frame if isinstance(found, Table) else found.long_table()
    if isinstance(data, pd.Series):
        data = data.to_frame("series" if data.name is None else data.name)
    try:
        if not isinstance(data, pd.DataFrame | Mapping | np.ndarray | list):
            data = np.asarray(data)
        frame = pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"the data must be a table or a series, with one or two dimensions: {error}") from None
    if frame.empty:
        raise InputError("the data is empty")
    return typed(frame, reading)


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable:
    matches = [column for column in frame.columns if str(column) == str(name)]
    if not matches:
        raise InputError(f"there is no column {name!r}; the columns are {listed(frame.columns)}")
    return matches[0]


def listed(names: Any, most: int = 12) -> str:
    shown = [repr(str(name)) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def why_uninformative(frame: pd.DataFrame, name: Hashable) -> str | None:
    column = frame[name].dropna()
    distinct = column.nunique()
    if distinct <= 1:
        return "constant" if distinct else "empty"
    if is_date(column):
        return None
    if not is_number(column):
        return "an identifier" if distinct > 10 and distinct > 0.9 * len(column) else None
    if distinct < len(frame) or (column % 1 != 0).any():
        return None
    if _IDENTIFIER.fullmatch(str(name)):
        return "an identifier"
    return (
        "row numbers" if distinct > 4 and column.min() in (0, 1) and (column.diff().abs().iloc[1:] == 1).all() else None
    )
