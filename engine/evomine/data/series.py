"""From whatever the user has to the long series in it."""

import re
from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.many_series import ManySeries, Remarks
from evomine.data.blocks.periods import in_period
from evomine.data.blocks.splitting import split_series
from evomine.data.layout.columns import left_out_notice, matching_columns, series_columns, state_columns
from evomine.data.layout.groups import group_rows
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.reading import as_panel

NO_VALUES = "there are no values to analyse"


def all_series(data: Any, options: SeriesOptions, *, finds_totals: bool = True, takes_logs: bool = True) -> ManySeries:
    """One for each numeric column and each id, on the scale that it is analysed on, with notices of what was done."""
    many = many_series(data, options, finds_totals=finds_totals)
    many = many.transformed(options.transform) if takes_logs else many
    gaps, breaks = many.gaps_and_breaks()
    Remarks.of(many, gaps, breaks, options.transform).tell(many.names)
    return many


def many_series(
    data: Any, options: SeriesOptions, *, with_states: bool = False, finds_totals: bool = True
) -> ManySeries:
    """Every series of the data, on a plain scale.

    Args:
        data: A file, data in memory, or a panel that was read from either.
        options: How to read it, and which series and period to take.
        with_states: Whether to keep the other columns of two numbers or of a few words.
        finds_totals: Whether transform="auto" takes the rate of a running total.
    """
    panel = as_panel(data, options)
    groups = group_rows(panel.frame, panel.ids, in_period(panel.clock, options))
    chosen = _chosen(panel.measured, groups.names, options)
    states = state_columns(panel.measured, chosen) if with_states else {}
    if options.transform == "auto" and not finds_totals:
        options = replace(options, transform="none")
    found = split_series(panel.frame, panel.clock, panel.unit, groups, chosen, states, options)
    if not len(found):
        raise InputError(NO_VALUES)
    names = found.columns + " [" + groups.names[found.groups] + "]" if panel.ids else found.columns
    return replace(found, names=names, origins=panel.origins[found.first_row[found.starts]])


def one_series(data: Any, options: SeriesOptions, preferred: str | None = None) -> LongSeries:
    """In its own units, even if it is a running total, unless its differences are asked for."""
    found = all_series(data, options, finds_totals=False)
    if len(found) > 1 and preferred not in found.names:
        raise InputError(f"there are {len(found):,} series: {listed(found.names)}; choose one with --column")
    return found[int((found.names == preferred).argmax())]


def announced_columns(frame: pd.DataFrame, asked: list[Hashable]) -> list[Hashable]:
    """The columns that are series, with a notice of the others."""
    kept, left_out = series_columns(frame, asked)
    if left_out:
        notify(left_out_notice(left_out))
    return kept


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
            pairs.append((announced_columns(frame, [column])[0], label))
        else:
            raise InputError(
                f"there is no column or id {name!r}; the columns are {listed(frame.columns)}, "
                f"and the ids are {listed(by_label)}"
            )
    taken: list[int] | None = [by_label[label] for label in dict.fromkeys(labels)] or None
    whole = announced_columns(frame, columns) if columns or labels or not pairs else []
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
