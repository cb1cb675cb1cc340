"""From whatever the user has to the long series in it."""

import os
import re
from collections.abc import Container, Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.columns import is_number, number_columns
from evomine.data.ids import find_id_columns, first_rows_in_set, rows_by_id
from evomine.data.long_series import SKEW_NOTICE, LongSeries
from evomine.data.lookup import find_column, matching_columns, why_uninformative
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.periods import Samples, averaged, in_period, resampled
from evomine.data.tables import as_table
from evomine.data.timeline import split_time
from evomine.data.zones import moments_of

_NAMED_IN_FULL = 3
_LARGEST = 1e307  # differences of larger values overflow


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
    frame, times = split_time(as_table(data, options), options)
    ids = find_id_columns(frame, times, options)
    unit = (
        "rows" if times is None else "seconds" if isinstance(times, pd.DatetimeIndex) else str(times.name or "seconds")
    )
    origins = first_rows_in_set(frame, ids)
    times = (pd.Index(np.arange(len(frame)) - origins) if times is None else times).rename("time")
    groups = rows_by_id(frame, ids, in_period(times, options))
    found, repeats = [], {}
    for column, chosen in _chosen(frame.drop(columns=ids) if ids else frame, groups, options).items():
        values = frame[column].to_numpy(float)
        if (np.abs(values) > _LARGEST).any():
            raise InputError(
                f"column {column!r} has values beyond ±{_LARGEST:g}; if they mean missing, pass them to --na"
            )
        stem = "series" if frame.shape[1] == 1 and column == 0 else str(column)
        for label, rows in chosen:
            if len(rows := in_time_order(rows[~np.isnan(values[rows])], times)):
                name = f"{stem} [{label}]" if ids else stem
                samples = Samples(values[rows], times.take(rows), rows, rows)
                if options.resample is not None:
                    samples = resampled(samples, options.resample)
                elif count := int((np.diff(moments_of(samples.times)).astype(float) == 0).sum()):
                    samples, repeats[name] = averaged(samples), count
                series = LongSeries(name, *samples, unit, origin=int(origins[rows[0]]))
                found.append(series.transformed(options.transform, quietly=True))
    if not found:
        raise InputError("there are no values to analyse")
    _tell_what_was_done(found, repeats, options)
    return found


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


def _chosen(
    frame: pd.DataFrame, groups: list[tuple[str, np.ndarray]], options: SeriesOptions
) -> dict[Hashable, list[tuple[str, np.ndarray]]]:
    """The ids to take from each column. `columns` may name columns, ids such as T1, or series such as flow [T1]."""
    by_label = dict(groups)
    columns, labels, pairs = [], [], []
    for name in as_list(options.columns):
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
    taken = [(label, by_label[label]) for label in dict.fromkeys(labels)] or groups
    chosen = dict.fromkeys(series_columns(frame, columns) if columns or labels or not pairs else (), taken)
    for source, label in pairs:
        chosen[source] = list((dict(chosen.get(source, ())) | {label: by_label[label]}).items())
    return chosen


def _column_and_label(name: str, labels: Container[str]) -> tuple[str, str | None]:
    """Either part of a name such as flow [T1] may hold brackets of its own."""
    splits = (
        (name[: bracket.start()], name[bracket.end() :].removesuffix("]")) for bracket in re.finditer(r" \[", name)
    )
    return next((split for split in splits if split[1] in labels), (name, None))


def _tell_what_was_done(found: list[LongSeries], repeats: dict[str, int], options: SeriesOptions) -> None:
    """One notice of each kind, however many series there are."""

    def tell(counts: dict[str, int], what: str) -> None:
        if names := [name for name, count in counts.items() if count]:
            total = f"{sum(counts.values()):,}"
            notify(f"{listed(names, _NAMED_IN_FULL)} {'has' if len(names) == 1 else 'have'} {what.format(total)}")

    tell(repeats, "{} repeated time(s), whose values are averaged; --id separates series")
    gaps = {series.name: len(series.run_edges) - 2 for series in found}
    breaks = {series.name: int((np.diff(series.clock) > 1.5 * series.usual_steps).sum()) for series in found}
    tell(gaps, "{} gap(s), which nothing spans")
    tell({name: count - gaps[name] for name, count in breaks.items()}, "{} short break(s), which are bridged")
    if options.transform == "auto":
        tell({series.name: series.log_offset is not None for series in found}, SKEW_NOTICE)
