"""The rows that rules are about, with whatever time axis and ids they have."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.errors import InputError, announce, collecting_notices, notify
from evomine.data.layout.arrangement import with_time_columns
from evomine.data.layout.groups import codes_of
from evomine.data.layout.panel import Panel, in_columns
from evomine.data.layout.time_axis import TimeColumns
from evomine.data.options import Reading, SeriesOptions
from evomine.data.reading import as_table
from evomine.data.typed.table import Table

_TICKS = ("x", "y", "yes", "t", "true", "✓")


class Order(NamedTuple):
    """What may make a row like its neighbours."""

    times: pd.Index | None
    ids: Int[np.ndarray, " rows"]
    columns: list[Any]  # that hold those


def rows_of(data: Any, reading: Reading) -> pd.DataFrame:
    """With durations in seconds, and with a value for the blanks of a column that holds only 1 or a tick."""
    frame = as_table(data, reading).frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind == "m":
            frame[name] = column.dt.total_seconds()
        elif column.dtype.kind == "f" and column.head(100).fillna(1).eq(1).all() and column.dropna().eq(1).all():
            frame[name] = column.fillna(0) if column.notna().any() else column
        elif column.dtype.kind == "O" and _is_ticked(column):
            frame[name] = column.astype(object).where(column.notna(), "blank").astype(str)
    return frame


def _is_ticked(column: pd.Series) -> bool:
    words = column.dropna().unique() if column.head(100).nunique() <= 1 else []
    return len(words) == 1 and str(words[0]).lower() in _TICKS


def order_of(data: Any, table: Table, rows: Int[np.ndarray, " sample"], reading: Reading) -> Order:
    """Of some of the table's rows. Rules need no times, so a column that cannot be read as such is passed over."""
    options = SeriesOptions(**asdict(reading))
    panel = data.take(rows) if isinstance(data, Panel) else None
    if panel is None:
        sample = Table(table.frame.iloc[rows], table.decisions.copy(), table.has_header)
        try:
            with collecting_notices():
                panel = in_columns(*with_time_columns(sample, options), options)
        except InputError as error:
            notify(f"the rows are taken to have no times, since {error}")
            panel = in_columns(sample, TimeColumns(), options)
        if not isinstance(data, Table):  # which was made from a panel that has been announced
            announce(panel.summary)
    return Order(panel.times and panel.times.index, codes_of(panel.frame, panel.ids), [*panel.axis.columns, *panel.ids])
