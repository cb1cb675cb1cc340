"""A long table, whose ids are a batch's jobs. It is handed out in slabs: the rows of some consecutive ids."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int, Shaped

from evomine.base.blocks import Members, ranges
from evomine.base.errors import collecting_notices, notify
from evomine.data.ids import Groups, find_id_columns, first_rows_in_set, group_rows
from evomine.data.options import SeriesOptions, as_list
from evomine.data.series import time_unit
from evomine.data.tables import as_table
from evomine.data.timeline import split_time


class Slab(NamedTuple):
    rows: pd.DataFrame  # by id, without the id columns
    sizes: Int[np.ndarray, " jobs"]
    positions: Int[np.ndarray, " rows"]  # as results give them: rows of the whole table

    def only(self, jobs: Members) -> "Slab":
        starts = (self.sizes.cumsum() - self.sizes)[jobs]
        sizes = self.sizes[jobs]
        is_run = (np.diff(jobs) == 1).all()
        taken = slice(starts[0], starts[0] + sizes.sum()) if is_run else ranges(starts, sizes)
        return Slab(rows_of(self.rows, taken), sizes, self.positions[taken])


class Shape(NamedTuple):
    """What is decided once for a whole table, so that every slab is read alike."""

    ids: list[Hashable]
    time: Hashable | None  # the option that finds the same times again
    unit: str  # of those times
    dated: bool  # whether they are timestamps
    measured: pd.DataFrame  # the other columns, typed: all of their rows, or enough to tell what each column is
    notices: list[str]  # that finding the times gave, and will give again for each slab

    @staticmethod
    def of(table: pd.DataFrame, options: SeriesOptions) -> "Shape | None":
        """None if the table has no ids, or if the options choose among its series rather than its columns."""
        with collecting_notices() as notices:
            frame, times = split_time(table, options)
        for notice in notices:
            notify(notice)
        ids = find_id_columns(frame, times, options)
        if not ids or any(name not in table.columns for name in (*ids, *as_list(options.columns))):
            return None
        used = [name for name in table.columns if name not in frame.columns]
        time = "none" if times is None else used[0] if len(used) == 1 else None
        time = time if options.time is None else options.time
        return Shape(ids, time, time_unit(times), isinstance(times, pd.DatetimeIndex), frame.drop(columns=ids), notices)


@dataclass(frozen=True, eq=False)
class LongTable(ABC):
    shape: Shape
    names: Shaped[np.ndarray, " ids"]
    sizes: Int[np.ndarray, " ids"]

    @abstractmethod
    def slabs(self, spans: Sequence[tuple[int, int]], scratch: Path) -> Iterator[Slab]:
        """One for each span of ids, from a first up to an end. Spans are in order, and do not overlap."""


@dataclass(frozen=True, eq=False)
class TableInMemory(LongTable):
    table: pd.DataFrame
    groups: Groups
    origins: Int[np.ndarray, " rows"]

    @staticmethod
    def read(data: Any, options: SeriesOptions) -> "TableInMemory | None":
        table = as_table(data, options)
        if isinstance(table.index, pd.MultiIndex) and not set(table.index.names) & {None, *table.columns}:
            with collecting_notices():  # they have been given
                table = as_table(table.reset_index(), options)
        shape = Shape.of(table, options)
        if shape is None:
            return None
        groups = group_rows(table, shape.ids, np.ones(len(table), bool))
        origins = first_rows_in_set(table, shape.ids)
        return TableInMemory(shape, groups.names, groups.sizes, table.drop(columns=shape.ids), groups, origins)

    def slabs(self, spans: Sequence[tuple[int, int]], scratch: Path) -> Iterator[Slab]:
        edges = np.append(0, self.sizes.cumsum())
        for first, end in spans:
            rows = self.groups.rows[edges[first] : edges[end]]
            yield Slab(rows_of(self.table, rows), self.sizes[first:end], rows - self.origins[rows])


def rows_of(table: pd.DataFrame, rows: np.ndarray | slice) -> pd.DataFrame:
    taken = table.iloc[rows]
    return taken.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else taken
