"""Finds a table's columns by name, and tells which are series, which are states, and which carry no information."""

import re
from collections.abc import Container, Hashable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.options import as_list, listed
from evomine.data.typed.table import is_date, is_number, number_columns

IDENTIFIER = re.compile(r"(.*[\W_])?(id|index|row|uuid|key)|.*[a-z](?-i:Id|ID)|#|no\.?|unnamed: \d+", re.IGNORECASE)
MOST_STATE_WORDS = 6
_MOST_STATE_COLUMNS = 16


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


def asked_columns(frame: pd.DataFrame, names: Any) -> list[Hashable]:
    """Those that an option names. It may name other things too, such as ids."""
    return [column for name in as_list(names) for column in matching_columns(frame, name)]


def is_whole(column: pd.Series) -> bool:
    values = column.to_numpy(float)
    return not any((np.trunc(part) < part).any() or (np.trunc(part) > part).any() for part in (values[:100], values))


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
    if distinct < len(frame) or not is_whole(column):
        return None
    if IDENTIFIER.fullmatch(str(name)):
        return "an identifier"
    counts_rows = distinct > 4 and column.min() in (0, 1) and (column.diff().abs().iloc[1:] == 1).all()
    return "row numbers" if counts_rows else None


def series_columns(frame: pd.DataFrame, asked: list[Hashable]) -> tuple[list[Hashable], dict[Hashable, str]]:
    """The columns that are series, and why each other one is not, unless the user chose."""
    named = list(dict.fromkeys(find_column(frame, name) for name in asked))
    for name in named:
        if not is_number(frame[name]):
            raise InputError(f"column {name!r} is not numeric: it holds {listed(frame[name].dropna().unique(), 3)}")
    numeric = named or number_columns(frame)
    if not numeric:
        raise InputError(f"no column holds a numeric series; the columns are {listed(frame.columns) or 'all times'}")
    if named or frame.shape[1] == 1:
        return numeric, {}
    reasons = {name: _why_not_a_series(frame, name) for name in frame.columns}
    # A lone column is what the user came for, however dull it is.
    kept = [name for name in numeric if not reasons[name]]
    kept = kept or [name for name in numeric if reasons[name] == "two-valued"][-1:] or numeric[-1:]
    return kept, {name: reason for name, reason in reasons.items() if reason and name not in kept}


def left_out_notice(reasons: dict[Hashable, str]) -> str:
    shown = [f"{str(name)!r} ({reason})" for name, reason in islice(reasons.items(), 12)]
    return f"not analysed as series: {', '.join(shown)}" + f" and {len(reasons) - 12:,} more" * (len(reasons) > 12)


def state_columns(frame: pd.DataFrame, series: Container[Hashable]) -> dict[Hashable, pd.Index]:
    """The values of each column, other than the series, that holds two numbers or a few words."""
    found = {}
    for name in frame.columns:
        if name in series or is_date(frame[name]):
            continue
        values = pd.Index(state_values(frame[name]).dropna().unique())
        if 2 <= len(values) <= (2 if is_number(frame[name]) else MOST_STATE_WORDS):
            found[name] = values.sort_values()
    return dict(islice(found.items(), _MOST_STATE_COLUMNS))


def state_values(column: pd.Series) -> pd.Series:
    return column if is_number(column) else column.astype("string")


def _why_not_a_series(frame: pd.DataFrame, name: Hashable) -> str | None:
    column = frame[name]
    if not is_number(column):
        return "not numeric"
    if re.fullmatch(r".*([\W_](?i:id)|[a-z]I[dD])", str(name)) and is_whole(column) and column.nunique() > 2:
        return "an identifier"
    may_be_two_valued = len(pd.unique(column.to_numpy()[:100])) <= 3 and len(column) > 2
    return why_uninformative(frame, name) or ("two-valued" if may_be_two_valued and column.nunique() == 2 else None)


def _has_varied_fractions(values: np.ndarray) -> bool:
    values = values[np.isfinite(values)]
    return bool((values % 1).any() and (values != values[0]).any())
