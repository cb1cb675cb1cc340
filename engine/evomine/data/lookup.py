"""Finds a table's columns by name, and those that carry no information."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.columns import is_date, is_number
from evomine.data.options import listed

IDENTIFIER = re.compile(r"(.*[\W_])?(id|index|row|uuid|key)|.*[a-z](?-i:Id|ID)|#|no\.?|unnamed: \d+", re.IGNORECASE)


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable:
    matches = matching_columns(frame, name)
    if not matches:
        raise InputError(f"there is no column {name!r}; the columns are {listed(frame.columns)}")
    return matches[0]


def matching_columns(frame: pd.DataFrame, name: Hashable) -> list[Hashable]:
    """The column of that name or, failing that, the only one that differs from it in case and spaces alone."""
    exact = [column for column in frame.columns if str(column) == str(name)]
    exact.sort(key=lambda column: column != name)  # a table may have both 1 and "1"
    close = [column for column in frame.columns if str(column).lower().split() == str(name).lower().split()]
    return exact or (close if len(close) == 1 else [])


def why_uninformative(frame: pd.DataFrame, name: Hashable) -> str | None:
    column = frame[name]
    if column.dtype == float and _has_varied_fractions(column.to_numpy()[:100]):  # spares a pass over a long column
        return None
    column = column.dropna()
    distinct = column.nunique()
    if distinct <= 1:
        return "constant" if distinct else "empty"
    if is_date(column):
        return None
    if not is_number(column):
        return "an identifier" if distinct > 10 and distinct > 0.9 * len(column) else None
    if distinct < len(frame) or (column % 1 != 0).any():
        return None
    if IDENTIFIER.fullmatch(str(name)):
        return "an identifier"
    return (
        "row numbers" if distinct > 4 and column.min() in (0, 1) and (column.diff().abs().iloc[1:] == 1).all() else None
    )


def _has_varied_fractions(values: np.ndarray) -> bool:
    values = values[np.isfinite(values)]
    return bool((values % 1).any() and (values != values[0]).any())
