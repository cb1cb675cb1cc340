"""From whatever the user has to the long series in it."""

import os
import re
from collections.abc import Container, Hashable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import is_date, is_number, number_columns
from evomine.data.ids import find_id_columns, first_rows_in_set, group_rows
from evomine.data.long_series import LongSeries
from evomine.data.lookup import find_column, matching_columns, why_uninformative
from evomine.data.many_series import ManySeries, Remarks
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.periods import in_period
from evomine.data.splitting import split_series, state_values
from evomine.data.tables import as_table
from evomine.data.timeline import split_time
from evomine.data.zones import moments_of

NO_VALUES = "there are no values to analyse"
MOST_STATE_WORDS = 6
_MOST_STATE_COLUMNS = 16


def read_series(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A file with its timestamps, if it has any, as the index. Rows stay in the file's order.

    A set of series, such as a .tsf or UCR file, has a row for each sample, and a column "series" that tells them apart.
    Options: time, and those of `read_table`.
    """
    settings = SeriesOptions(**options)
    table = as_table(Path(path), settings)
    frame, times = split_time(table, settings)
    return frame.set_axis(times) if isinstance(times, pd.DatetimeIndex) else table


def all_series(data: Any, options: SeriesOptions) -> list[LongSeries]:
    """One for each numeric column, and for each value of an id column."""
    many = many_series(data, options).transformed(options.transform)
    found = list(many)
    gaps = np.array([len(series.run_edges) - 2 for series in found])
    breaks = np.array([series.axis.breaks[0, 0] for series in found])
    Remarks.of(many, gaps, breaks, options.transform).tell(many.names)
    return found


def many_series(data: Any, options: SeriesOptions, *, with_states: bool = False) -> ManySeries:
    """Every series of the data, on a plain scale. States are its other columns of two numbers or of a few words."""
    frame, times = split_time(as_table(data, options), options)
    ids = find_id_columns(frame, times, options)
    origins = first_rows_in_set(frame, ids)
    unit = time_unit(times)
    times = (pd.Index(np.arange(len(frame)) - origins) if times is None else times).rename("time")
    groups = group_rows(frame, ids, in_period(times, options))
    measured = frame.drop(columns=ids) if ids else frame
    chosen = _chosen(measured, groups.names, options)
    states = state_columns(measured, chosen) if with_states else {}
    found = split_series(frame, times, unit, groups, chosen, states, options.resample)
    if not len(found):
        raise InputError(NO_VALUES)
    names = found.columns + " [" + groups.names[found.groups] + "]" if ids else found.columns
    return replace(found, names=names, origins=origins[found.first_row[found.starts]])


def time_unit(times: pd.Index | None) -> str:
    if times is None:
        return "rows"
    return "seconds" if isinstance(times, pd.DatetimeIndex) else str(times.name or "seconds")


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


def one_series(data: Any, options: SeriesOptions, preferred: str | None = None) -> LongSeries:
    found = all_series(data, options)
    found = [series for series in found if series.name == preferred] or found
    if len(found) > 1:
        raise InputError(
            f"there are {len(found):,} series: {listed(series.name for series in found)}; choose one with --column"
        )
    return found[0]


def in_time_order(rows: np.ndarray, times: pd.Index) -> np.ndarray:
    moments = moments_of(times)[rows]
    return rows if (moments[1:] >= moments[:-1]).all() else rows[np.argsort(moments, kind="stable")]


def series_columns(frame: pd.DataFrame, asked: list[Hashable]) -> list[Hashable]:
    if named := list(dict.fromkeys(find_column(frame, name) for name in asked)):
        for name in named:
            if not is_number(frame[name]):
                raise InputError(f"column {name!r} is not numeric: it holds {listed(frame[name].dropna().unique(), 3)}")
        return named
    numeric = number_columns(frame)
    if not numeric:
        raise InputError(f"no column holds a numeric series; the columns are {listed(frame.columns) or 'all times'}")
    if frame.shape[1] == 1:
        return numeric
    reasons = {name: _why_not_a_series(frame, name) for name in frame.columns}
    # A lone column is what the user came for, however dull it is.
    kept = [name for name in numeric if not reasons[name]]
    kept = kept or [name for name in numeric if reasons[name] == "two-valued"][-1:] or numeric[-1:]
    if left_out := [f"{str(name)!r} ({reason})" for name, reason in reasons.items() if reason and name not in kept]:
        more = f" and {len(left_out) - 12:,} more" * (len(left_out) > 12)
        notify(f"not analysed as series: {', '.join(left_out[:12])}{more}")
    return kept


def _why_not_a_series(frame: pd.DataFrame, name: Hashable) -> str | None:
    column = frame[name]
    if not is_number(column):
        return "not numeric"
    may_be_two_valued = len(pd.unique(column.to_numpy()[:100])) <= 3 and len(column) > 2
    return why_uninformative(frame, name) or ("two-valued" if may_be_two_valued and column.nunique() == 2 else None)


def _chosen(frame: pd.DataFrame, ids: np.ndarray, options: SeriesOptions) -> dict[Hashable, list[int] | None]:
    """The ids to take from each column, or None for all.

    `columns` may name columns, ids such as T1, or series such as flow [T1].
    """
    asked = as_list(options.columns)
    by_label = dict(zip(ids, range(len(ids)), strict=True)) if asked else {}
    columns, labels, pairs = [], [], []
    for name in asked:
        column, label = _column_and_label(str(name), by_label)
        is_column = matching_columns(frame, name) and not (str(name).isdecimal() and str(name) in by_label)
        if is_column or "" in by_label:
            columns.append(name)
        elif str(name) in by_label:
            labels.append(str(name))
        elif label is not None and matching_columns(frame, column):
            pairs.append((series_columns(frame, [column])[0], label))
        else:
            raise InputError(
                f"there is no column or id {name!r}; the columns are {listed(frame.columns)}, "
                f"and the ids are {listed(by_label)}"
            )
    taken: list[int] | None = [by_label[label] for label in dict.fromkeys(labels)] or None
    whole = series_columns(frame, columns) if columns or labels or not pairs else []
    chosen: dict[Hashable, list[int] | None] = dict.fromkeys(whole, taken)
    for source, label in pairs:
        earlier = chosen.get(source, [])
        if earlier is not None:
            chosen[source] = list(dict.fromkeys([*earlier, by_label[label]]))
    return chosen


def _column_and_label(name: str, labels: Container[str]) -> tuple[str, str | None]:
    """Either part of a name such as flow [T1] may hold brackets of its own."""
    splits = (
        (name[: bracket.start()], name[bracket.end() :].removesuffix("]")) for bracket in re.finditer(r" \[", name)
    )
    return next((split for split in splits if split[1] in labels), (name, None))
