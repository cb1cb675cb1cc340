"""The columns that tell a long table's series apart, and the rows of each."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int, Shaped

from evomine.base.errors import notify
from evomine.data.columns import number_columns
from evomine.data.contents import SERIES_COLUMN
from evomine.data.lookup import find_column
from evomine.data.options import SeriesOptions, as_list, listed

_SOURCES = "series|ts|unique|item|sensor|device|station|site|meter|subject|patient|instance|ticker|symbol"
_ID_NAME = re.compile(rf"(?:{_SOURCES})[ _]?name|{_SOURCES}|(?P<numeric>(?:{_SOURCES})[ _]?(?:id|no)|id)", re.I)
_FEWEST_SAMPLES = 3

Codes = Int[np.ndarray, " rows"]


class Groups(NamedTuple):
    names: Shaped[np.ndarray, " ids"]
    sizes: Int[np.ndarray, " ids"]
    rows: Int[np.ndarray, " rows"]  # the first id's, then the second's, and so on


def find_id_columns(frame: pd.DataFrame, times: pd.Index | None, options: SeriesOptions) -> list[Hashable]:
    """Those named as a series' source is, such as sensor_id, and then those that account for repeated times."""
    if options.id is not None:
        if as_list(options.id) == ["none"] and "none" not in frame.columns:
            return []
        return list(dict.fromkeys(find_column(frame, name) for name in as_list(options.id)))
    if frame.shape[1] == 1:
        return []
    numeric = number_columns(frame)
    labels = [name for name in frame.columns if name not in numeric or (numeric != [name] and _is_whole(frame[name]))]
    labels = [name for name in labels if name not in as_list(options.columns)]
    found = [name for name in labels if _is_named_as_id(frame[name], name in numeric)][:1]
    if times is not None and labels and times.notna().any() and not times.is_unique:
        found = _accounting_for_repeats(frame[labels], times, numeric, found)
    if found and found != [SERIES_COLUMN]:
        notify(f"each value of {listed(found)} is a separate series; --id names another column, or none")
    return found


def group_rows(frame: pd.DataFrame, ids: list[Hashable], kept: np.ndarray) -> Groups:
    """The rows that are kept, by id. Ids are in the order in which they first appear."""
    rows = np.flatnonzero(kept)
    if not ids:
        return Groups(np.array([""], object), np.array([len(rows)]), rows)
    codes = _codes(frame[ids[0]])
    for name in ids[1:]:
        codes = _paired(codes, _codes(frame[name]))
    codes = codes[rows]
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        rows = rows[order]
        codes = codes[order]
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    return Groups(id_names(frame[ids].iloc[rows[starts]]), np.diff(starts, append=len(rows)), rows)


def rows_by_id(frame: pd.DataFrame, ids: list[Hashable], kept: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Each id's name, and those of its rows that are kept."""
    groups = group_rows(frame, ids, kept)
    return list(zip(groups.names, np.split(groups.rows, groups.sizes.cumsum()[:-1]), strict=True))


def id_names(ids: pd.DataFrame) -> Shaped[np.ndarray, " rows"]:
    """Each row of the id columns, as text."""
    names, *others = (_spelled(column) for _, column in ids.items())
    for other in others:
        names = names + ", " + other
    return names


def first_rows_in_set(frame: pd.DataFrame, ids: list[Hashable]) -> Int[np.ndarray, " rows"]:
    """For each row of a set of series that was read as a table, the row where its series starts. Otherwise 0."""
    if ids == [SERIES_COLUMN] and _is_of_a_set(column := frame[SERIES_COLUMN]):
        codes = column.cat.codes.to_numpy()
        return np.searchsorted(codes, codes)
    return np.broadcast_to(0, len(frame))


def _is_of_a_set(column: pd.Series) -> bool:
    is_declared = column.name == SERIES_COLUMN and isinstance(column.dtype, pd.CategoricalDtype)
    return is_declared and column.cat.codes.is_monotonic_increasing


def _spelled(column: pd.Series) -> Shaped[np.ndarray, " rows"]:
    words = np.array(list(map(str, column.tolist())), object)
    values = np.asarray(column)
    if values.dtype.kind == "f":
        whole = np.isfinite(values) & (values == np.floor(values))
        words[whole] = list(map(str, map(int, values[whole].tolist())))
    words[column.isna().to_numpy()] = "blank"
    return words


def _is_whole(column: pd.Series) -> bool:
    values = column.to_numpy(float)
    return not any((part % 1 > 0).any() for part in (values[:100], values))


def _is_named_as_id(column: pd.Series, is_numeric: bool) -> bool:
    name = _ID_NAME.fullmatch(str(column.name))
    if not name or (is_numeric and not name["numeric"] and not column.is_monotonic_increasing):
        return False
    return _is_of_a_set(column) or 1 < column.nunique() <= len(column) / _FEWEST_SAMPLES


def _accounting_for_repeats(
    labels: pd.DataFrame, times: pd.Index, numeric: list[Hashable], named: list[Hashable]
) -> list[Hashable]:
    """Columns with few values are tried first, and each is kept if it parts a good share of the repeats."""
    known = times.notna()
    moments, rows = pd.factorize(times[known])[0], int(known.sum())
    keys = _paired(moments, _codes(labels[named[0]][known])) if named else moments
    if _repeats(keys) < max(2, 0.01 * rows):
        return named
    codes = {name: _codes(labels[name][known]) for name in labels.columns if name not in named}
    most_values = min(rows / 2, 2 * np.bincount(moments).max())
    found, at_first = list(named), _repeats(keys)
    for name in sorted(codes, key=lambda name: codes[name].max()):
        is_last_number = set(numeric) <= {name, *found}
        if (before := _repeats(keys)) < max(2, 0.01 * rows) or codes[name].max() >= most_values or is_last_number:
            continue
        after = _repeats(finer := _paired(keys, codes[name]))
        if after <= 0.7 * before or rows - after >= 1.5 * (rows - before):
            found, keys = [*found, name], finer
    # Whole numbers may be readings, which part some repeats by chance, so with them few may be left.
    if _repeats(keys) > 0.3 * at_first:
        found = [name for name in found if name in named or name not in numeric]
    # One that a later one implies, as a country is by its town, adds nothing.
    return [
        name
        for place, name in enumerate(found)
        if name in named
        or not any(_paired(codes[later], codes[name]).max() == codes[later].max() for later in found[place + 1 :])
    ]


def _codes(column: pd.Series) -> Codes:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _paired(first: Codes, second: Codes) -> Codes:
    """Codes from 0 for the pairs that occur, in the order of the first and then the second."""
    keys = first * (second.max() + 1) + second
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    occurs = np.zeros(keys.max() + 1, bool)
    occurs[keys] = True
    return (occurs.cumsum() - 1)[keys]


def _repeats(codes: Codes) -> int:
    return len(codes) - 1 - int(codes.max(initial=-1))
