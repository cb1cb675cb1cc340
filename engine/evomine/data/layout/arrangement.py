"""The stage as a whole: whether a table's series run down its columns, along its rows, or on from row to row."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from evomine.base.errors import InputError, collecting_notices, notify
from evomine.data.cells.spelling import is_stamp
from evomine.data.formats.contents import Records, SeriesSet
from evomine.data.layout.columns import asked_columns
from evomine.data.layout.panel import Panel, in_columns
from evomine.data.layout.rows import ARCHIVE_NAME, find_label, rows_as_series, seems_to_hold_rows, without_padding
from evomine.data.layout.time_axis import TimeColumns, build_times
from evomine.data.layout.time_columns import find_time_columns
from evomine.data.layout.time_parts import is_time_name
from evomine.data.layout.unfolding import Fold, find_fold, unfolded
from evomine.data.options import Decisions, Reading, SeriesOptions, as_list, listed
from evomine.data.typed.table import Table, is_number, typed_records


def lay_out(found: Table | SeriesSet, options: SeriesOptions, decisions: Decisions, file_name: str | None) -> Panel:
    """Only a file is taken to have a series in each row without being asked."""
    if isinstance(found, SeriesSet):
        decisions.add("layout", "a set of series")
        return _of_set(found, options, decisions)
    table, axis = with_time_columns(found, options)
    is_open = options.layout == "auto" and not _has_any(table, options.columns)
    if options.layout == "folded" or (is_open and table.has_header):
        fold = find_fold(table.frame, axis, is_asked=not is_open)
        if fold is not None:
            return _of_fold(table, fold, options)
        if not is_open:
            raise InputError("--layout folded needs a date or a year in each row, and columns named by hours or months")
    is_open = is_open and options.time is None and not axis.is_dated and not _has_any(table, options.id)
    if options.layout == "rows" or (is_open and file_name and seems_to_hold_rows(table, file_name)):
        if is_open:
            notify("each row is taken as a series; --layout columns takes each column instead")
        decisions.add("layout", "a series in each row", "--layout")
        label = find_label(table, None, is_expected=bool(ARCHIVE_NAME.match(file_name or "")))
        return _of_set(rows_as_series(table, label, options.date_format), options, decisions)
    decisions.add("layout", "a series in each column", "--layout")
    return in_columns(table, axis, options)


def with_time_columns(table: Table, options: SeriesOptions) -> tuple[Table, TimeColumns]:
    """The table with whatever its index says as columns, and the columns of its time."""
    if not _is_informative(table.frame.index, options):
        return table, find_time_columns(table.frame, options, has_header=table.has_header)
    frame, names = _with_index_as_columns(table.frame)
    preferred = names[0] if len(names) == 1 else None
    axis = find_time_columns(frame, options, has_header=table.has_header, index=preferred)
    is_idle = preferred not in (None, *axis.columns, *table.frame.columns, *as_list(options.id))
    if is_idle and is_number(frame[preferred]):  # an index is no series
        frame = frame.drop(columns=[preferred])
    return replace(table, frame=frame), axis


def _is_informative(index: pd.Index, options: SeriesOptions) -> bool:
    """Whether it may hold times or ids."""
    if index.nlevels > 1 or index.dtype.kind in "Mm" or isinstance(index, pd.PeriodIndex) or is_stamp(str(index[0])):
        return True
    is_asked = index.name in as_list(options.time) + as_list(options.id)
    return index.name is not None and (index.dtype.kind == "O" or is_asked or is_time_name(index.name))


def _with_index_as_columns(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Hashable]]:
    index = frame.index
    frame = frame.reset_index(drop=True)
    names = [name or f"index {level or ''}".strip() for level, name in enumerate(index.names)]
    for place, name in enumerate(names):
        level = pd.Series(index.get_level_values(place).array)
        if not isinstance(index, pd.DatetimeIndex):
            level = typed_records(Records(level.to_frame(name)), Reading(), Decisions()).frame[name]
        if name in frame.columns and not frame[name].equals(level):
            names[place] = f"{name} (index)"
        if names[place] not in frame.columns:
            frame = pd.concat([level.rename(names[place]), frame], axis=1)
    return frame, names


def _of_set(found: SeriesSet, options: SeriesOptions, decisions: Decisions) -> Panel:
    table = Table(without_padding(found, options, decisions).long_table(with_attributes=False), decisions)
    if found.times is not None and options.time is None:
        options = replace(options, time=found.times.name or "time")
    return in_columns(table, find_time_columns(table.frame, options), options)


def _of_fold(table: Table, fold: Fold, options: SeriesOptions) -> Panel:
    """The ids are found among the folded rows, which one of the samples stands in for."""
    narrow = replace(table, frame=table.frame.drop(columns=fold.columns[1:]))
    with collecting_notices():
        rows = in_columns(narrow, fold.rows, replace(options, timezone=None), fold.columns[:1])
    frame, axis = unfolded(rows.frame, table.frame, fold._replace(rows=rows.axis), rows.ids)
    times = build_times(frame, axis, options.timezone)
    assert times is not None
    if "clock" in axis.parts:  # as rules would speak of it
        frame[axis.parts["clock"]] /= pd.Timedelta(hours=1)
    is_real = times.index.notna()  # as 30 February is not
    idle = [name for name in rows.measured.columns if name != fold.columns[0]]
    notify(
        f"the columns from {str(fold.columns[0])!r} to {str(fold.columns[-1])!r} are a series that runs on from row "
        f"to row{f', without {listed(idle)}' if idle else ''}; --layout columns takes each as its own"
    )
    table.decisions.add("layout", f"folded, with {len(fold.columns)} samples in each row", "--layout")
    table.decisions.add("time axis", f"{listed(fold.rows.columns)} and the names of the columns", "--time")
    return Panel(Table(frame[is_real].reset_index(drop=True), table.decisions), axis, times.take(is_real), rows.ids)


def _has_any(table: Table, names: Any) -> bool:
    """Whether an option names a column. A number may as well be a series of a set."""
    return bool(asked_columns(table.frame, [name for name in as_list(names) if not str(name).isdecimal()]))
