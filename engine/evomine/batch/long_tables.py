"""A long table, whose ids are a batch's jobs. It is handed out in slabs: the rows of some consecutive ids."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int, Shaped

from evomine.base.blocks import Members, ranges
from evomine.data.formats.contents import Records
from evomine.data.layout.columns import matching_columns
from evomine.data.layout.groups import Groups, group_rows
from evomine.data.layout.measurements import numbers_by_id
from evomine.data.layout.panel import Panel
from evomine.data.layout.time_axis import TimeColumns, Times, build_times
from evomine.data.options import Decisions, SeriesOptions, as_list
from evomine.data.reading import as_panel
from evomine.data.typed.missing import report_missing
from evomine.data.typed.table import Table, number_columns, typed_records


class Shape(NamedTuple):
    """What is decided once for a whole table, so that every slab is read alike."""

    ids: list[Hashable]
    axis: TimeColumns
    unit: str  # of the times
    numbers: list[Hashable]  # the columns of measurements, even if they are stored as text or durations

    @staticmethod
    def of(panel: Panel, options: SeriesOptions) -> "Shape | None":
        """None if the table has no ids, or if the options choose among its series rather than its columns."""
        if not panel.ids or not all(matching_columns(panel.frame, name) for name in as_list(options.columns)):
            return None
        return Shape(panel.ids, panel.axis, panel.unit, number_columns(panel.measured))


class Slab(NamedTuple):
    rows: pd.DataFrame  # by id, without the id columns
    sizes: Int[np.ndarray, " jobs"]
    positions: Int[np.ndarray, " rows"]  # as results give them: rows of the whole table
    shape: Shape
    times: Times | None = None  # if they are built already

    def only(self, jobs: Members) -> "Slab":
        starts = (self.sizes.cumsum() - self.sizes)[jobs]
        sizes = self.sizes[jobs]
        is_run = (np.diff(jobs) == 1).all()
        taken = slice(starts[0], starts[0] + sizes.sum()) if is_run else ranges(starts, sizes)
        rows = self.rows.iloc[taken].reset_index(drop=True)
        return Slab(rows, sizes, self.positions[taken], self.shape, self.times and self.times.take(taken))

    def panel(self, options: SeriesOptions) -> Panel:
        """Its rows as the whole table's decisions make them, with each id's codes judged."""
        table = Table(self.rows, Decisions())
        if self.times is None and any(kind not in (np.float64, "datetime64[us]") for kind in self.rows.dtypes):
            table = typed_records(Records(self.rows), replace(options, text=()), Decisions())

        def owners() -> np.ndarray:
            return np.arange(len(self.sizes)).repeat(self.sizes)

        for name, kind in table.frame.dtypes.items():
            if name in self.shape.numbers and kind.kind == "m":
                table.frame[name] = table.frame[name].dt.total_seconds()
            elif name in self.shape.numbers and kind.kind == "O":
                numbers, has_numbers, _ = numbers_by_id(table.frame[name], owners(), options)
                table.frame[name] = np.where(has_numbers[owners()], numbers, np.nan)
        table = table.without_codes(options, owners, self.shape.axis.columns)
        report_missing(table.decisions)
        times = self.times or build_times(table.frame, self.shape.axis, options.timezone)
        return Panel(table, self.shape.axis, times, [])


@dataclass(frozen=True, eq=False)
class LongTable(ABC):
    shape: Shape
    measured: pd.DataFrame  # the columns that are neither ids nor times: all rows, or enough to tell what each is
    names: Shaped[np.ndarray, " ids"]
    sizes: Int[np.ndarray, " ids"]

    @abstractmethod
    def slabs(self, spans: Sequence[tuple[int, int]], scratch: Path) -> Iterator[Slab]:
        """One for each span of ids, from a first up to an end. Spans are in order, and do not overlap."""


@dataclass(frozen=True, eq=False)
class TableInMemory(LongTable):
    panel: Panel
    groups: Groups

    @staticmethod
    def read(data: Any, options: SeriesOptions) -> "TableInMemory | None":
        panel = as_panel(data, options, judges_codes=False)
        shape = Shape.of(panel, options)
        if shape is None:
            return None
        groups = group_rows(panel.frame, panel.ids, np.ones(len(panel.frame), bool))
        return TableInMemory(shape, panel.measured, groups.names, groups.sizes, panel, groups)

    def slabs(self, spans: Sequence[tuple[int, int]], scratch: Path) -> Iterator[Slab]:
        edges = np.append(0, self.sizes.cumsum())
        frame = self.panel.frame.drop(columns=self.shape.ids)
        times = self.panel.times
        for first, end in spans:
            rows = self.groups.rows[edges[first] : edges[end]]
            own = frame.iloc[rows].reset_index(drop=True)
            yield Slab(
                own, self.sizes[first:end], rows - self.panel.origins[rows], self.shape, times and times.take(rows)
            )
