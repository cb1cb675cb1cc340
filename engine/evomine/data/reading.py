"""Takes a file, or data in memory, through the stages, as far as a table or a panel."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.cells.grid import cells_of
from evomine.data.formats.contents import Contents, Records, SeriesSet, Sheet, Text, channels_last
from evomine.data.formats.opening import open_file
from evomine.data.layout.arrangement import lay_out
from evomine.data.layout.panel import Panel
from evomine.data.layout.rows import without_padding
from evomine.data.options import Decisions, Reading, SeriesOptions
from evomine.data.typed.missing import report_missing
from evomine.data.typed.table import OFFSET_COLUMN, Table, date_columns, typed_cells, typed_records
from evomine.data.typed.words import UNREAD_DATES
from evomine.data.typed.zones import in_timezone, offset_names


def read_table(
    path: str | os.PathLike[str],
    *,
    na: Sequence[str | float] | str | float = (),
    keep: Sequence[str | float] | str | float = (),
    text: Sequence[Hashable] | Hashable = (),
    decimal: str | None = None,
    date_format: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: str | int | None = None,
    delimiter: str | None = None,
    channels_first: bool | None = None,
) -> pd.DataFrame:
    """A file as columns of numbers, dates and text. A set of series, such as a .ts file, has a row for each sample.

    Args:
        path: The file, or a folder of Parquet parts. "-" is standard input.
        na: More words or numbers that mean missing.
        keep: Words or numbers that are data, though they look missing, such as -9999.
        text: Columns to keep as they are written.
        decimal: The decimal mark, "." or ",", if the file leaves it open.
        date_format: Such as "%d/%m/%Y", for a whole time or its day alone; or "excel" for day numbers.
        timezone: Such as "Europe/Paris". Times with an offset are converted to it, and others are placed in it.
        encoding: If it is not UTF-8, UTF-16 or Windows-1252.
        sheet: A workbook's sheet, by name or by position from 0.
        header: The header's line, from 1, or "none".
        delimiter: A mark of punctuation, "tab" or "space".
        channels_first: Whether an array has its channels before its time steps, as in aeon.
    """
    reading = Reading(
        na, keep, text, decimal, date_format, timezone, encoding, sheet, header, delimiter, channels_first
    )
    return as_table(Path(path), reading).frame


def read_series(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A file with its timestamps, if it has any, as the index. Rows stay in the file's order.

    A set of series, such as a .tsf or UCR file, has a row for each sample, and a column "series" that tells them apart.

    Args:
        path: The file.
        **options: `time`, `id` and `layout`, as for `summarize`, and those of `read_table`.
    """
    panel = as_panel(Path(path), SeriesOptions(**options))
    if panel.times is None or not isinstance(panel.times.index, pd.DatetimeIndex):
        return panel.frame
    frame = panel.frame.drop(columns=panel.axis.columns).set_axis(panel.times.index)
    if panel.times.offsets is not None:  # so that each row keeps its own clock when this is analysed
        frame[OFFSET_COLUMN.format(frame.index.name)] = offset_names(panel.times.offsets)
    return frame


def as_table(data: Any, reading: Reading) -> Table:
    """The rows as they are, with no time axis or ids."""
    if isinstance(data, Panel):
        return data.table
    if isinstance(data, Table):
        return data
    decisions = Decisions()
    with naming(data):
        found = typed(data, reading, decisions)
        if isinstance(found, SeriesSet):
            records = Records(without_padding(found, reading, decisions).long_table(), untyped=["time"])
            found = typed_records(records, reading, decisions)
        table = found.without_codes(reading)
        for name in date_columns(table.frame) if reading.timezone else ():
            table.frame[name] = in_timezone(pd.DatetimeIndex(table.frame[name]), reading.timezone).array
            table = replace(table, frame=table.frame.drop(columns=OFFSET_COLUMN.format(name), errors="ignore"))
    report_missing(table.decisions)
    for decision in decisions.made.values():
        if decision.subject.startswith(UNREAD_DATES):
            notify(f"a column stays {decision.choice}")
    return table


def as_panel(data: Any, options: SeriesOptions, *, judges_codes: bool = True) -> Panel:
    """Without `judges_codes`, codes such as -9999 are left for whoever takes each id's rows."""
    if isinstance(data, Panel):
        return data
    decisions = data.decisions.copy() if isinstance(data, Table) else Decisions()
    with naming(data):
        found = (
            replace(data, decisions=decisions)
            if isinstance(data, Table)
            else typed(data, options, decisions, ragged=options.layout == "rows")
        )
        panel = lay_out(found, options, decisions, Path(data).name if is_path(data) else None)
        panel = panel.without_codes(options) if judges_codes else panel
    if not isinstance(data, Table):
        report_missing(panel.table.decisions)
    panel.tell(options)
    return panel


def typed(data: Any, reading: Reading, decisions: Decisions, *, ragged: bool = False) -> Table | SeriesSet:
    """With `ragged`, even a few short rows of text may differ in length."""
    contents = open_file(Path(data), reading, decisions) if is_path(data) else _in_memory(data, reading)
    is_array = isinstance(contents, SeriesSet) or (isinstance(contents, Records) and contents.is_array)
    if reading.channels_first and not (is_array or ragged):  # of two sets, one may be an array
        raise InputError("channels_first applies to arrays; --layout rows takes each row of a table as a series")
    if isinstance(contents, SeriesSet):
        return contents
    if isinstance(contents, Text | Sheet):
        cells = cells_of(contents, reading, decisions, ragged=ragged)
        del contents  # so that only two forms of a large file are ever in memory
        return typed_cells(cells, reading, decisions)
    return typed_records(contents, reading, decisions)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


@contextmanager
def naming(data: Any) -> Iterator[None]:
    """Puts a file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        if not is_path(data):
            raise
        raise InputError(f"{'standard input' if str(data) == '-' else Path(data)}: {error}") from None


def _is_list_of_series(data: list[Any]) -> bool:
    """And not the rows of a table, which are of one length, and outnumber its columns."""
    if not data or not all(isinstance(one, np.ndarray | pd.Series | list) and np.size(one) for one in data):
        return False
    lengths = set(map(len, data))
    return np.asarray(data[0]).dtype.kind in "fiu" and (len(lengths) > 1 or max(lengths) > len(data))


def _in_memory(data: Any, reading: Reading) -> Contents:
    if isinstance(data, pd.Series):
        data = data.to_frame("series" if data.name is None else data.name)
    is_array = not isinstance(data, pd.DataFrame | Mapping | list)
    try:
        if isinstance(data, list) and _is_list_of_series(data):
            members = [channels_last(np.asarray(one, float), bool(reading.channels_first), "") for one in data]
            values = np.concatenate([one.reshape(len(one), -1) for one in members])
            return SeriesSet(values, np.array(list(map(len, members))), pd.DataFrame())
        data = np.asanyarray(data) if is_array else data
        if is_array and data.ndim == 3 and data.size:
            return SeriesSet.of_array(channels_last(data, reading.channels_first, "the array").astype(float))
        frame = pd.DataFrame(channels_last(data, reading.channels_first, "the array") if is_array else data)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"the data must be a table, a series or a set of series: {error}") from None
    if frame.empty:
        raise InputError("the data is empty")
    return Records(frame, is_array=is_array and not data.dtype.names)
