"""From a task's inputs to its series. An input that cannot be read fails alone."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from evomine.base.blocks import Members, ranges
from evomine.base.errors import InputError, collecting_notices
from evomine.batch.long_tables import Shape, Slab
from evomine.batch.methods import METHODS
from evomine.batch.tasks import Item, Roles, Task, reason
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.periods import in_period
from evomine.data.blocks.splitting import split_series
from evomine.data.layout.columns import state_columns
from evomine.data.layout.groups import Groups
from evomine.data.layout.time_axis import TimeColumns, Times
from evomine.data.options import SeriesOptions, as_list
from evomine.data.series import NO_VALUES, announced_columns, many_series
from evomine.data.typed.missing import suspect_rows
from evomine.data.typed.table import is_date, is_number


class Part(NamedTuple):
    series: ManySeries
    inputs: Int[np.ndarray, " series"]  # which each came from


@dataclass
class Read:
    parts: list[Part] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)  # by input
    notices: dict[int, list[str]] = field(default_factory=dict)
    seconds: float = 0.0

    def alike(self) -> list[Part]:
        """Parts of one kind, joined. Each input's ids have group numbers of their own."""
        kinds = defaultdict(list)
        for part in self.parts:
            kinds[part.series.kind].append(part)
        joined = []
        for parts in kinds.values():
            series = ManySeries.joined([part.series for part in parts])
            inputs = np.concatenate([part.inputs for part in parts])
            joined.append(Part(replace(series, groups=pair_numbers(inputs, series.groups)), inputs))
        return joined


def roles_of(measured: pd.DataFrame, options: SeriesOptions) -> Roles:
    try:
        series = announced_columns(measured, as_list(options.columns))
    except InputError as error:
        return Roles(error=str(error))
    states = state_columns(measured, series)
    return Roles(series, states, [name for name in measured.columns if name not in series and name not in states])


def read_series_of(task: Task) -> Read:
    started = time.perf_counter()
    options = METHODS[task.method].block_jobs.reading_options(task.settings)
    read = Read()
    if isinstance(task.inputs, Slab):
        assert task.roles is not None
        _read_slab(read, task.inputs, task.roles, options)
    else:
        _read_items(read, task.inputs, options)
    read.seconds = time.perf_counter() - started
    return read


def pair_numbers(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _read_items(read: Read, items: list[Item], options: SeriesOptions) -> None:
    def of_item(item: Item) -> ManySeries:
        series = many_series(item.inputs[0], options, with_states=True)
        item.check_unchanged()
        return series

    # Plain arrays have nothing to find out about, so together they are a long table.
    is_plain = np.array(
        [_is_plain(item.inputs[0]) and options.columns is options.time is options.id is None for item in items]
    )
    if is_plain.any():
        arrays = [items[number].inputs[0] for number in np.flatnonzero(is_plain)]
        sizes = np.array(list(map(len, arrays)))
        rows = pd.DataFrame({"series": np.concatenate(arrays)})
        slab = Slab(rows, sizes, ranges(np.zeros_like(sizes), sizes), Shape([], TimeColumns(), "rows", ["series"]))
        _read_slab(read, slab, Roles(["series"]), options, np.flatnonzero(is_plain))
    for number in np.flatnonzero(~is_plain).tolist():
        _read_alone(read, number, partial(of_item, items[number]), items[number].inputs)


def _is_plain(data: object) -> bool:
    return type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind == "f" and len(data) > 0


def _read_alone(read: Read, number: int, reader: Callable[[], ManySeries], inputs: tuple = ()) -> None:
    with collecting_notices() as notices:
        try:
            series = reader()
            if not len(series):
                raise InputError(NO_VALUES)
            read.parts.append(Part(series, np.full(len(series), number)))
        except Exception as error:
            read.errors[number] = reason(error, inputs)
    read.notices[number] = notices


def _read_slab(read: Read, slab: Slab, roles: Roles, options: SeriesOptions, numbers: Members | None = None) -> None:
    """Ids are read together, but for those that need a judgement or a notice of their own."""
    numbers = np.arange(len(slab.sizes)) if numbers is None else numbers
    if roles.error is not None:
        read.errors |= dict.fromkeys(numbers.tolist(), roles.error)
        return
    slab = slab._replace(rows=slab.rows.drop(columns=roles.unused, errors="ignore")) if roles.unused else slab

    def together(ids: Members) -> None:
        if len(ids) == 1:
            _read_alone(read, int(numbers[ids[0]]), lambda: _series_of(slab.only(ids), roles, options))
            return
        series = None
        with collecting_notices() as notices, suppress(Exception):  # the id that it comes from will raise it again
            series = _series_of(slab if len(ids) == len(numbers) else slab.only(ids), roles, options)
        # Times with offsets, if they are still text, would all be shown at one of those.
        if series is None or notices or (getattr(series.times, "tz", None) and _has_text_times(slab)):
            together(ids[: len(ids) // 2])
            together(ids[len(ids) // 2 :])
            return
        read.parts += [Part(series, numbers[ids[series.groups]])] * bool(len(series))
        for empty in np.setdiff1d(ids, ids[series.groups]):
            together(np.array([empty]))

    unusual = _unusual(slab, options)
    for ids in (np.flatnonzero(~unusual), *np.flatnonzero(unusual)[:, None]):
        if len(ids):
            together(ids)


def _has_text_times(slab: Slab) -> bool:
    return slab.times is None and any(slab.rows[name].dtype.kind == "O" for name in slab.shape.axis.columns)


def _unusual(slab: Slab, options: SeriesOptions) -> Bool[np.ndarray, " ids"]:
    """The ids that have a number that may stand for a missing one, or a row with no time."""
    rows = [] if slab.times is None or not slab.times.index.hasnans else [np.flatnonzero(slab.times.index.isna())]
    for _, column in slab.rows.items():
        if is_date(column) and column.hasnans:
            rows.append(np.flatnonzero(column.isna()))
        elif is_number(column):
            rows.append(suspect_rows(column.to_numpy(float, na_value=np.nan), options))
    unusual = np.zeros(len(slab.sizes), bool)
    unusual[slab.sizes.cumsum().searchsorted(np.concatenate([np.zeros(0, int), *rows]), "right")] = True
    return unusual


def _series_of(slab: Slab, roles: Roles, options: SeriesOptions) -> ManySeries:
    panel = slab.panel(options)
    starts = slab.sizes.cumsum() - slab.sizes
    kept = in_period(panel.times or Times(pd.Index(slab.positions)), options)
    # With no times, a period is in the whole table's rows, and a duration in the id's own.
    times = panel.times or Times(pd.Index(ranges(np.zeros_like(starts), slab.sizes)))
    if kept.all():
        groups = Groups(np.empty(0), slab.sizes, np.arange(len(kept)))
    else:
        groups = Groups(np.empty(0), np.add.reduceat(kept, starts, dtype=int), np.flatnonzero(kept))
    chosen = dict.fromkeys(roles.series)
    series = split_series(panel.frame, times, slab.shape.unit, groups, chosen, roles.states, options)
    first_row = slab.positions if series.first_row is groups.rows and kept.all() else slab.positions[series.first_row]
    last_row = first_row if series.last_row is series.first_row else slab.positions[series.last_row]
    return replace(series, first_row=first_row, last_row=last_row)
