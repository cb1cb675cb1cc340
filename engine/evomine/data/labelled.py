"""Any file as a set of series, with their labels."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, announce, notify
from evomine.data.blocks.collection import Collection, without_gaps
from evomine.data.blocks.periods import in_period
from evomine.data.blocks.splitting import in_time_order
from evomine.data.formats.contents import SeriesSet
from evomine.data.layout.arrangement import with_time_columns
from evomine.data.layout.groups import group_rows
from evomine.data.layout.panel import Panel, in_columns
from evomine.data.layout.rows import LABEL_NAME, chosen_label, find_label, is_numbered, rows_as_series, without_padding
from evomine.data.layout.unfolding import find_fold
from evomine.data.options import Decisions, SeriesOptions, as_list, listed
from evomine.data.reading import naming, typed
from evomine.data.series import announced_columns
from evomine.data.typed.missing import report_missing
from evomine.data.typed.table import Table, date_columns, is_number, number_columns
from evomine.data.typed.zones import moments_of


class Labelled(NamedTuple):
    series: Any  # an array of (series, time) or (series, time, channels), or a list if the lengths differ
    labels: np.ndarray | None


def read_collection(path: str | os.PathLike[str], *, label_column: Hashable | None = None, **options: Any) -> Labelled:
    """The series of a file, and their labels. Trailing gaps end a series; inner ones are interpolated.

    A table has a series in each row, as in the UCR archive; or one for each value of an id column; or, with a time
    column or a few named columns, one in each column.

    Args:
        path: The file.
        label_column: A name, a position from 0, or "none".
        **options: `id`, `time`, `columns`, `layout`, `start` and `end`, as for `summarize`, and those of `read_table`.
    """
    collection, labels = read_named(path, label_column=label_column, **options)
    values = np.require(collection.values[:, 0] if collection.channels == 1 else collection.values, None, ["W", "C"])
    if np.ptp(collection.lengths) == 0:
        return Labelled(values.reshape(len(collection), -1, *values.shape[1:]), labels)
    return Labelled(np.split(values, collection.starts[1:]), labels)


def read_named(path: str | os.PathLike[str], *, label_column: Hashable | None = None, **options: Any) -> Labelled:
    """As `read_collection`, but the series are a Collection, whose channels keep their names."""
    settings = SeriesOptions(**options)
    if settings.resample is not None or settings.transform != "auto" or settings.layout == "folded":
        raise InputError("resample, transform and a folded layout apply to long series, not to a set of series")
    decisions = Decisions()
    with naming(path):
        found = typed(Path(path), settings, decisions, ragged=True)
        if isinstance(found, SeriesSet) and _picks_from_a_table(settings):
            found = Table(without_padding(found, settings, decisions).long_table(), decisions)
        if isinstance(found, Table):
            found = _as_set(found, label_column, settings)
            label: Hashable | None = found.label
        else:
            announce("time axis: the order of each series' samples; ids: none, as the file lists its series")
            label = found.label if label_column is None else chosen_label(found.attributes, label_column)
        labels = None if label is None else _labels(found.attributes[label])
        found = without_padding(found, settings, decisions)
        report_missing(decisions)
        return Labelled(
            without_gaps(
                Collection(found.values, found.lengths, names=found.channel_names, steps=found.step_names), "the file"
            ),
            labels,
        )


def _picks_from_a_table(options: SeriesOptions) -> bool:
    chosen = (options.id, options.time, options.columns, options.start, options.end)
    return options.layout == "columns" or any(option is not None for option in chosen)


def _as_set(table: Table, asked: Hashable | None, options: SeriesOptions) -> SeriesSet:
    def by_rows(label: Hashable | None) -> SeriesSet:
        announce("time axis: the order of the columns; ids: none, as each row is a series")
        return rows_as_series(table, label, options.date_format)

    frame = table.frame
    may_be_rows = not _picks_from_a_table(options) and frame.shape[1] > 1
    has_samples_in_rows = may_be_rows and is_numbered(table)
    is_tall = len(frame) > 5 * frame.shape[1]
    is_archive = (
        has_samples_in_rows and not date_columns(frame) and (asked is not None or not (table.has_header or is_tall))
    )
    if options.layout == "rows" or is_archive:
        return by_rows(find_label(table, asked))
    _, axis = with_time_columns(table, options)
    if has_samples_in_rows and (not axis.parts or find_fold(frame, axis, is_asked=False)):
        return by_rows(find_label(table, asked))
    named = next((name for name in frame.columns if LABEL_NAME.fullmatch(str(name))), None)
    label = named if asked is None else chosen_label(frame, asked)
    panel = in_columns(table, axis, options, [label])
    if not panel.ids and may_be_rows:
        if panel.times is None:
            label = find_label(table, asked)
        elif asked is None and label is not None and is_number(frame[label]) and not is_numbered(table):
            label = None  # one series over time, whose values are called the target
        if label is not None or (panel.times is None and len(frame) <= frame.shape[1]):
            return by_rows(label)
    panel.tell(options)
    return _ids_as_series(panel, label, asked is None, options) if panel.ids else _columns_as_series(panel, options)


def _columns_as_series(panel: Panel, options: SeriesOptions) -> SeriesSet:
    names = announced_columns(panel.measured, as_list(options.columns))
    if len(names) > 1:
        notify(f"each of these columns is a series: {listed(names)}; --layout rows takes each row as one instead")
    groups = group_rows(panel.frame, [], in_period(panel.clock, options))
    values = panel.frame[names].to_numpy(float)[in_time_order(groups, moments_of(panel.clock.index))[0]].T
    # A column that starts later is a shorter series, as one that ends sooner is.
    members = [series[np.argmax(~np.isnan(series)) :] for series in values]
    return SeriesSet(np.concatenate(members)[:, None], np.array(list(map(len, members))), pd.DataFrame())


def _ids_as_series(panel: Panel, label: Hashable | None, may_guess: bool, options: SeriesOptions) -> SeriesSet:
    """A long table: its other numeric columns are channels, and text that is fixed for each id is its label."""
    frame = panel.measured
    groups = group_rows(panel.frame, panel.ids, in_period(panel.clock, options))
    moments = moments_of(panel.clock.index)
    rows = in_time_order(groups, moments)[0]
    starts = groups.sizes.cumsum() - groups.sizes

    def first_series_with(flags: np.ndarray) -> str | None:
        """Of flags for each step from one sample to the next."""
        flags = np.append(False, flags)
        flags[starts] = False
        return groups.names[np.searchsorted(starts, flags.argmax(), side="right") - 1] if flags.any() else None

    def varies_in(column: Hashable) -> str | None:
        return first_series_with(np.diff(pd.factorize(panel.frame[column])[0][rows]) != 0)

    repeating = first_series_with(moments[rows][1:] == moments[rows][:-1])
    if repeating is not None:
        raise InputError(f"series {repeating!r} has a time twice; name every column that tells series apart with --id")
    if label is not None and varies_in(label) is not None:
        if not (may_guess and is_number(panel.frame[label])):
            raise InputError(
                f"the label in {label!r} changes within series {varies_in(label)!r}; see --label-column and --id"
            )
        label = None  # forecasters call their values the target
    if label is None and may_guess:
        worded = [name for name in frame.columns if not is_number(frame[name]) and frame[name].nunique() > 1]
        label = next((name for name in worded if varies_in(name) is None), None)
    frame = frame.drop(columns=[label], errors="ignore")
    numeric = number_columns(frame) if options.columns is None else []
    fixed = [name for name in numeric if varies_in(name) is None]
    if 0 < len(fixed) < len(numeric):
        notify(f"not part of the series, being fixed for each id: {listed(fixed)}; --label-column may name one")
        frame = frame.drop(columns=fixed)
    channels = announced_columns(frame, as_list(options.columns))
    attributes = pd.DataFrame() if label is None else panel.frame[[label]].iloc[rows[starts]].rename(columns=str)
    values = frame[channels].to_numpy(float)[rows]
    return SeriesSet(
        values, groups.sizes, attributes, None if label is None else str(label), channel_names=list(map(str, channels))
    )


def _labels(column: pd.Series) -> np.ndarray:
    """Whole numbers if they all are, so that a set's labels are the same in each format."""
    if column.isna().any():
        raise InputError(f"series {column.isna().argmax()} has no label in {column.name!r}")
    labels = np.array(column.tolist())
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce") if labels.dtype.kind in "fU" else None
    if numbers is None or numbers.hasnans or numbers.nunique() < len(set(labels)) or numbers.abs().max() >= 2**53:
        return labels
    return numbers.to_numpy(int if (numbers % 1 == 0).all() else float)
