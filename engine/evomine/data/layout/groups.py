"""The rows of each id, and its name."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int, Shaped

from evomine.data.formats.contents import SERIES_COLUMN, bytes_as_text

Codes = Int[np.ndarray, " rows"]


class Groups(NamedTuple):
    names: Shaped[np.ndarray, " ids"]
    sizes: Int[np.ndarray, " ids"]
    rows: Int[np.ndarray, " rows"]  # the first id's, then the second's, and so on


def codes_of(frame: pd.DataFrame, ids: Sequence[Hashable]) -> Codes:
    """Each row's id, as a number from 0."""
    codes = value_codes(frame[ids[0]]) if ids else np.zeros(len(frame), int)
    for name in ids[1:]:
        codes = paired(codes, value_codes(frame[name]))
    return codes


def group_rows(frame: pd.DataFrame, ids: list[Hashable], kept: np.ndarray) -> Groups:
    """The rows that are kept, by id. Ids are in the order in which they first appear."""
    rows = np.flatnonzero(kept)
    if not ids:
        return Groups(np.array([""], object), np.array([len(rows)]), rows)
    codes = codes_of(frame, ids)[rows]
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        rows = rows[order]
        codes = codes[order]
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    return Groups(id_names(frame[ids].iloc[rows[starts]]), np.diff(starts, append=len(rows)), rows)


def id_names(ids: pd.DataFrame) -> Shaped[np.ndarray, " rows"]:
    """Each row of the id columns, as text."""
    names, *others = (_spelled(column) for _, column in ids.items())
    for other in others:
        names = names + ", " + other
    return names


def first_rows_in_set(frame: pd.DataFrame, ids: list[Hashable]) -> Int[np.ndarray, " rows"]:
    """For each row of a set of series that was read as a table, the row where its series starts. Otherwise 0."""
    if ids == [SERIES_COLUMN] and is_of_a_set(frame[SERIES_COLUMN]):
        codes = frame[SERIES_COLUMN].cat.codes.to_numpy()
        return np.searchsorted(codes, codes)
    return np.broadcast_to(0, len(frame))


def is_of_a_set(column: pd.Series) -> bool:
    is_declared = column.name == SERIES_COLUMN and isinstance(column.dtype, pd.CategoricalDtype)
    return is_declared and column.cat.codes.is_monotonic_increasing


def _spelled(column: pd.Series) -> Shaped[np.ndarray, " rows"]:
    cells = column.tolist()
    is_binary = column.dtype == object and pd.api.types.infer_dtype(column) == "bytes"
    words = np.array([bytes_as_text(cell or b"") for cell in cells] if is_binary else list(map(str, cells)), object)
    if column.dtype.kind == "f":
        values = column.to_numpy(float)
        whole = np.isfinite(values) & (values == np.floor(values))
        words[whole] = list(map(str, map(int, values[whole].tolist())))
    words[column.isna().to_numpy()] = "blank"
    return words


def value_codes(column: pd.Series) -> Codes:
    return pd.factorize(column, use_na_sentinel=False)[0]


def paired(first: Codes, second: Codes) -> Codes:
    """Codes from 0 for the pairs that occur, in the order of the first and then the second."""
    keys = first * (second.max() + 1) + second
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    occurs = np.zeros(keys.max() + 1, bool)
    occurs[keys] = True
    return (occurs.cumsum() - 1)[keys]
