"""Cuts a typed table into its series, with no Python for each id."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from evomine.base.blocks import ranges
from evomine.data.blocks.many_series import ManySeries, State
from evomine.data.blocks.periods import averaged, resampled
from evomine.data.blocks.rates import with_rates
from evomine.data.layout.columns import state_values
from evomine.data.layout.groups import Groups
from evomine.data.layout.time_axis import Times
from evomine.data.options import SeriesOptions
from evomine.data.typed.zones import moments_of

_LARGEST = 1e307  # differences of larger values overflow


def split_series(
    frame: pd.DataFrame,
    times: Times,
    unit: str,
    groups: Groups,
    chosen: Mapping[Hashable, list[int] | None],
    states: Mapping[Hashable, pd.Index],
    options: SeriesOptions,
) -> ManySeries:
    """A series for each chosen column and id that has any values. Each is named by its column.

    Args:
        frame: The table.
        times: Each row's time.
        unit: The unit of those.
        groups: The rows of each id.
        chosen: The ids to take from each column, by their places in `groups`, or None for all.
        states: The columns to keep as states, with their possible values.
        options: Whether to take rates, and the period to average over.
    """
    rows, is_whole_table, has_repeats = in_time_order(groups, moments_of(times.index))
    starts = groups.sizes.cumsum() - groups.sizes
    shares = {str(name): _state(frame[name], values) for name, values in states.items()}

    def of_column(column: Hashable, asked: list[int] | None) -> ManySeries:
        ids = np.flatnonzero(groups.sizes) if asked is None else np.array(asked)
        sizes = groups.sizes[ids]
        own = rows if asked is None else rows[ranges(starts[ids], sizes)]
        index = slice(None) if is_whole_table and asked is None else own
        values = frame[column].to_numpy(float)[index]
        missing = np.isnan(values)
        if missing.any():
            sizes = np.add.reduceat(~missing, sizes.cumsum() - sizes, dtype=int)
            ids = ids[sizes > 0]
            sizes = sizes[sizes > 0]
            values = values[~missing]
            index = own = own[~missing]
        names = np.full(len(ids), "series" if frame.shape[1] == 1 and column == 0 else str(column), object)
        zeros = np.zeros(len(ids), int)
        clock = times.take(index)
        return ManySeries(
            names=names,
            columns=names,
            groups=ids,
            origins=zeros,
            repeats=zeros,
            is_rate=zeros > 0,
            log_offsets=np.full(len(ids), np.nan),
            sizes=sizes,
            values=values,
            times=clock.index.rename("time"),
            first_row=own,
            last_row=own,
            unit=unit,
            states={name: State(state.words, state.shares[:, index]) for name, state in shares.items()},
            offsets=clock.offsets,
        )

    found = ManySeries.joined([of_column(column, asked) for column, asked in chosen.items()])
    if not len(found):
        return found
    found.refuse(
        np.maximum(found.highest, -found.lowest) > _LARGEST,
        lambda name: f"column {name!r} has values beyond ±{_LARGEST:g}; if they mean missing, pass them to --na",
    )
    if has_repeats and options.resample is None:
        distinct = averaged(found)
        found = replace(distinct, repeats=found.sizes - distinct.sizes)
    found = with_rates(found, options.transform)
    return found if options.resample is None else resampled(found, options.resample)


def _state(column: pd.Series, values: pd.Index) -> State:
    words = tuple(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return State(words, values.get_indexer(state_values(column)) == np.arange(len(values))[:, None])


def in_time_order(groups: Groups, moments: np.ndarray) -> tuple[np.ndarray, bool, bool]:
    """The rows of each id by time; whether that is the whole table as it stands; and whether a time may repeat."""
    rows = groups.rows
    is_whole_table = len(rows) == len(moments) and bool((rows[1:] > rows[:-1]).all())
    moments = moments.view(np.int64) if moments.dtype.kind == "M" else moments
    moments = moments if is_whole_table else moments[rows]
    ends = groups.sizes.cumsum()
    stalls = np.setdiff1d(np.flatnonzero(moments[1:] <= moments[:-1]) + 1, ends)
    if (moments[stalls] == moments[stalls - 1]).all():
        return rows, is_whole_table, bool(len(stalls))
    ids = np.arange(len(ends)).repeat(groups.sizes)
    return rows[np.lexsort((moments, ids))], False, True
