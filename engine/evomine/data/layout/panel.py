"""A panel: a table whose rows each have a time and belong to a series."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.errors import announce, notify
from evomine.data.formats.contents import SERIES_COLUMN
from evomine.data.layout.columns import asked_columns, find_column
from evomine.data.layout.groups import codes_of, first_rows_in_set
from evomine.data.layout.ids import find_ids
from evomine.data.layout.measurements import with_measurements
from evomine.data.layout.time_axis import TimeColumns, Times, build_times, restates, time_unit
from evomine.data.options import Decisions, Reading, SeriesOptions, as_list, listed
from evomine.data.typed.dates import NO_YEARS
from evomine.data.typed.table import Table
from evomine.data.typed.words import trimmed


@dataclass(frozen=True, eq=False)
class Panel:
    table: Table
    axis: TimeColumns
    times: Times | None
    ids: list[Hashable]

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The columns that are neither ids nor parts of the time."""
        return _without(self.frame, [*self.ids, *self.axis.columns, *self.axis.others])

    @cached_property
    def origins(self) -> Int[np.ndarray, " rows"]:
        """The row that each row's position counts from."""
        return first_rows_in_set(self.frame, self.ids)

    @property
    def unit(self) -> str:
        return time_unit(self.times)

    @property
    def summary(self) -> str:
        return "; ".join(f"{subject}: {self.table.decisions.made[subject].choice}" for subject in ("time axis", "ids"))

    @property
    def clock(self) -> Times:
        """The times or, if there are none, the rows' positions."""
        return self.times or Times(pd.Index(np.arange(len(self.frame)) - self.origins))

    def take(self, rows: np.ndarray | slice) -> "Panel":
        table = replace(self.table, frame=self.frame.iloc[rows], digits={})
        return replace(self, table=table, times=self.times and self.times.take(rows))

    def without_codes(self, reading: Reading) -> "Panel":
        """Each code, such as -9999, is judged against the series of its own id."""
        owners = (lambda: codes_of(self.frame, self.ids)) if self.ids else None
        return replace(self, table=self.table.without_codes(reading, owners, [*self.ids, *self.axis.columns]))

    def tell(self, options: SeriesOptions) -> None:
        """Says which time axis and ids are used."""
        made = self.table.decisions.made
        notices = []
        if len(self.axis.parts.keys() - {"zone"}) > 1 and options.time is None:
            notices.append(f"the time axis is put together from {made['time axis'].choice}")
        if self.ids and options.id is None and self.ids != [SERIES_COLUMN]:
            notices.append(f"each value of {listed(self.ids)} is a separate series; --id names another column, or none")
        announce(self.summary, notices)


def in_columns(table: Table, axis: TimeColumns, options: SeriesOptions, not_ids: Sequence[Hashable] = ()) -> Panel:
    """The panel of a table whose series run down its columns."""
    frame = table.frame.copy(deep=False)
    asked = asked_columns(frame, options.columns)
    ids = _asked_ids(frame, options.id)
    times = build_times(frame, axis, options.timezone)
    if times is not None:
        unasked = [name for name in axis.others if name in frame and name not in (*asked, *(ids or ()))]
        restating = {name: axis.others[name] for name in unasked if restates(frame[name], axis.others[name], times)}
        axis = replace(axis, others=restating, date_format=times.date_format or axis.date_format)
    rest = _without(frame, [*axis.columns, *axis.others])
    if ids is None:
        ids = find_ids(rest, times and times.index, [*asked, *not_ids])
    for name in table.digits.keys() & ids:
        frame[name] = trimmed(table.digits[name]).to_pandas().array
    frame = with_measurements(frame, [name for name in rest.columns if name not in ids], ids, options)
    _record(table.decisions, axis, times, ids)
    return Panel(replace(table, frame=frame), axis, times, ids)


def _record(decisions: Decisions, axis: TimeColumns, times: Times | None, ids: list[Hashable]) -> None:
    decisions.add("time axis", listed(axis.columns) or "none, so the rows as they come", "--time")
    if times is not None and times.date_format is not None:
        decisions.add(f"dates in {str(axis.parts['date'])!r}", times.date_format, "--date-format")
    if times is not None and axis.is_dated:
        zone = "each row's own" if times.offsets is not None else times.index.tz
        decisions.add("time zone", str(zone or "none"), "--timezone")
        if times.index.min().year in NO_YEARS:
            notify(f"the dates have no year, so they are shown in {times.index.min().year}, and weekdays are unknown")
    decisions.add("ids", listed(ids) or "none", "--id")


def _asked_ids(frame: pd.DataFrame, asked: Any) -> list[Hashable] | None:
    if asked is None:
        return None
    names = [] if as_list(asked) == ["none"] and "none" not in frame.columns else as_list(asked)
    return list(dict.fromkeys(find_column(frame, name) for name in names))


def _without(frame: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """Unlike `drop`, this never copies the other columns."""
    frame = frame.copy(deep=False)
    for name in set(names).intersection(frame.columns):
        del frame[name]
    return frame
