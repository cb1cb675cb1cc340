"""Cuts a typed table into its series, with no Python for each id."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from evomine.base.blocks import ranges
from evomine.data.columns import is_number
from evomine.data.ids import Groups
from evomine.data.many_series import ManySeries, State
from evomine.data.periods import averaged, resampled
from evomine.data.zones import moments_of

_LARGEST = 1e307  # differences of larger values overflow


def split_series(
    frame: pd.DataFrame,
    times: pd.Index,
    unit: str,
    groups: Groups,
    chosen: Mapping[Hashable, list[int] | None],
    states: Mapping[Hashable, pd.Index],
    resample: str | float | None,
) -> ManySeries:
    """A series for each chosen column and id that has any values. Each is named by its column.

    Args:
        frame: The table.
        times: Each row's time.
        unit: The unit of those.
        groups: The rows of each id.
        chosen: The ids to take from each column, by their places in `groups`, or None for all.
        states: The columns to keep as states, with their possible values.
        resample: The period to average over, if any.
    """
    rows, is_whole_table, has_repeats = _in_time_order(groups, moments_of(times))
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
        plain = np.full(len(ids), np.nan)
        kept = {name: State(state.words, state.shares[:, index]) for name, state in shares.items()}
        return ManySeries(names, names, ids, zeros, zeros, plain, sizes, values, times[index], own, own, unit, kept)

    found = ManySeries.joined([of_column(column, asked) for column, asked in chosen.items()])
    if not len(found):
        return found
    found.refuse(
        np.maximum(found.highest, -found.lowest) > _LARGEST,
        lambda name: f"column {name!r} has values beyond ±{_LARGEST:g}; if they mean missing, pass them to --na",
    )
    if resample is not None:
        return resampled(found, resample)
    if not has_repeats:
        return found
    distinct = averaged(found)
    return replace(distinct, repeats=found.sizes - distinct.sizes)


def state_values(column: pd.Series) -> pd.Series:
    return column if is_number(column) else column.astype("string")


def _state(column: pd.Series, values: pd.Index) -> State:
    words = tuple(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return State(words, values.get_indexer(state_values(column)) == np.arange(len(values))[:, None])


def _in_time_order(groups: Groups, moments: np.ndarray) -> tuple[np.ndarray, bool, bool]:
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
