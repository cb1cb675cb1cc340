"""Any file as a set of series, with their labels."""

import os
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.collection import Collection, without_gaps
from evomine.data.columns import by_columns, date_columns, is_number, number_columns
from evomine.data.contents import SeriesSet, Table
from evomine.data.ids import find_id_columns, rows_by_id
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.periods import in_period
from evomine.data.rows import LABEL_NAME, chosen_label, find_label, is_numbered, rows_as_series
from evomine.data.series import in_time_order, series_columns
from evomine.data.sources import naming, read_file
from evomine.data.timeline import split_time
from evomine.data.zones import moments_of


class Labelled(NamedTuple):
    series: np.ndarray | list[np.ndarray]  # (series, time) or (series, time, channels); a list if the lengths differ
    labels: np.ndarray | None


def read_collection(path: str | os.PathLike[str], *, label_column: Hashable | None = None, **options: Any) -> Labelled:
    """The series of a file, and their labels. Trailing gaps end a series; inner ones are interpolated.

    A table has a series in each row, as in the UCR archive; or one for each value of an id column; or, with a time
    column or a few named columns, one in each column. `label_column` is a name, a position from 0, or "none".
    Other options: id, time, columns, start, end, and those of `read_table`.
    """
    settings = SeriesOptions(**options)
    if settings.resample is not None or settings.transform != "auto":
        raise InputError("resample and transform apply to long series, not to a set of series")
    with naming(file := Path(path)):
        found = read_file(file, settings, ragged=True)
        if isinstance(found, SeriesSet) and _picks_from_a_table(settings):
            found = Table(found.cleaned(settings).long_table(), True, found.missing)
        if isinstance(found, Table):
            found = _as_set(found, label_column, settings)
            label: Hashable | None = found.label
        else:
            label = found.label if label_column is None else chosen_label(found.attributes, label_column)
        labels = None if label is None else _labels(found.attributes[label])
        return Labelled(_members(found.cleaned(settings)), labels)


def _picks_from_a_table(options: SeriesOptions) -> bool:
    return any(option is not None for option in (options.id, options.time, options.columns, options.start, options.end))


def _as_set(table: Table, asked: Hashable | None, options: SeriesOptions) -> SeriesSet:
    frame, is_chosen = table.frame, _picks_from_a_table(options)
    has_dates, is_tall = bool(date_columns(frame)), len(frame) > 5 * frame.shape[1]
    may_be_rows = not (is_chosen or has_dates) and frame.shape[1] > 1 and is_numbered(table)
    if may_be_rows and (
        asked is not None or not (table.has_header or is_tall) or split_time(frame, options)[1] is None
    ):
        return rows_as_series(table, find_label(table, asked), options.date_format)
    named = next((name for name in frame.columns if LABEL_NAME.fullmatch(str(name))), None)
    label = named if asked is None else chosen_label(frame, asked)
    rest, times = split_time(frame, options)
    not_ids = replace(options, columns=[*as_list(options.columns), label])
    if ids := find_id_columns(rest, times, not_ids):
        return _ids_as_series(table, label, asked is None, ids, options)
    if asked is None and times is not None and label is not None and is_number(frame[label]) and not is_numbered(table):
        label = None  # one series over time, whose values are called the target
    if not is_chosen and frame.shape[1] > 1:
        label = find_label(table, asked) if times is None else label
        if label is not None or (times is None and len(frame) <= frame.shape[1]):
            return rows_as_series(table, label, options.date_format)
    return _columns_as_series(table, options)


def _columns_as_series(table: Table, options: SeriesOptions) -> SeriesSet:
    frame, times = split_time(by_columns(table), options)
    names = series_columns(frame, as_list(options.columns))
    if len(names) > 1:
        notify(f"each of these columns is a series: {listed(names)}; --label-column takes each row as one instead")
    times = pd.RangeIndex(len(frame)) if times is None else times
    rows = in_time_order(np.flatnonzero(in_period(times, options)), times)
    values = frame[names].to_numpy(float)[rows].T
    # A column that starts later is a shorter series, as one that ends sooner is.
    members = [series[np.argmax(~np.isnan(series)) :] for series in values]
    return SeriesSet(np.concatenate(members)[:, None], np.array(list(map(len, members))), pd.DataFrame())


def _ids_as_series(
    table: Table, label: Hashable | None, may_guess: bool, ids: list[Hashable], options: SeriesOptions
) -> SeriesSet:
    """A long table: its other numeric columns are channels, and text that is fixed for each id is its label."""
    whole = by_columns(table)
    frame, times = split_time(whole if label is None or label in ids else whole.drop(columns=[label]), options)
    times = pd.RangeIndex(len(frame)) if times is None else times
    groups = {name: in_time_order(rows, times) for name, rows in rows_by_id(frame, ids, in_period(times, options))}
    rows, lengths = np.concatenate(list(groups.values())), np.array(list(map(len, groups.values())))
    starts, names = lengths.cumsum() - lengths, list(groups)

    def first_series_with(flags: np.ndarray) -> str | None:
        """Of flags for each step from one sample to the next."""
        flags = np.append(False, flags)
        flags[starts] = False
        return names[np.searchsorted(starts, flags.argmax(), side="right") - 1] if flags.any() else None

    def varies_in(column: Hashable) -> str | None:
        return first_series_with(np.diff(pd.factorize(whole[column])[0][rows]) != 0)

    moments = moments_of(times)[rows]
    if (name := first_series_with(moments[1:] == moments[:-1])) is not None:
        raise InputError(f"series {name!r} has a time twice; name every column that tells series apart with --id")
    if label is not None and (name := varies_in(label)) is not None:
        if not (may_guess and is_number(whole[label])):
            raise InputError(f"the label in {label!r} changes within series {name!r}; see --label-column and --id")
        frame, label = frame.assign(**{str(label): whole[label]}), None  # forecasters call their values the target
    frame = frame.drop(columns=ids)
    if label is None and may_guess:
        worded = [name for name in frame.columns if not is_number(frame[name]) and frame[name].nunique() > 1]
        label = next((name for name in worded if name in whole and varies_in(name) is None), None)
        frame = frame if label is None else frame.drop(columns=[label])
    numeric = number_columns(frame) if options.columns is None else []
    if 0 < len(fixed := [name for name in numeric if varies_in(name) is None]) < len(numeric):
        notify(f"not part of the series, being fixed for each id: {listed(fixed)}; --label-column may name one")
        frame = frame.drop(columns=fixed)
    values = frame[series_columns(frame, as_list(options.columns))].to_numpy(float)[rows]
    attributes = pd.DataFrame() if label is None else whole[[label]].iloc[rows[starts]].rename(columns=str)
    return SeriesSet(values, lengths, attributes, None if label is None else str(label))


def _members(found: SeriesSet) -> np.ndarray | list[np.ndarray]:
    collection = without_gaps(Collection(found.values, found.lengths), "the file")
    values = collection.values[:, 0] if collection.channels == 1 else collection.values
    values = np.require(values, requirements=["W", "C"])
    if np.ptp(collection.lengths) == 0:
        return values.reshape(len(collection), -1, *values.shape[1:])
    return np.split(values, collection.starts[1:])


def _labels(column: pd.Series) -> np.ndarray:
    """Whole numbers if they all are, so that a set's labels are the same in each format."""
    if column.isna().any():
        raise InputError(f"series {column.isna().argmax()} has no label in {column.name!r}")
    labels = np.array(column.tolist())
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce") if labels.dtype.kind in "fU" else None
    if numbers is None or numbers.hasnans or numbers.nunique() < len(set(labels)) or numbers.abs().max() >= 2**53:
        return labels
    return numbers.to_numpy(int if (numbers % 1 == 0).all() else float)
