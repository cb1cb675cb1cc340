"""The one series that is mined, with its channels on shared times."""

from dataclasses import replace
from functools import reduce
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.series import all_series

Channels = tuple[LongSeries, ...]


def read_channels(data: Any, options: SeriesOptions) -> Channels:
    """Several columns are channels if they were named, or if the data is a block of numbers in memory."""
    found = all_series(data, options)
    if len(found) == 1:
        return (found[0],)
    named = len(as_list(options.columns))
    # The series of two ids share no row.
    side_by_side = all(np.isin(series.first_row, found[0].first_row).any() for series in found[1:])
    if named < len(found) and not (side_by_side and _is_block_of_numbers(data)):
        raise InputError(
            f"there are {len(found):,} series: {listed(series.name for series in found)}; "
            "choose one with --column, or several as the channels of one series"
        )
    times = reduce(pd.Index.intersection, (series.times for series in found))
    if not len(times):
        raise InputError(f"at no time do all of {listed(series.name for series in found)} have a value")
    if lacking := max(len(series.times) for series in found) - len(times):
        notify(f"{lacking:,} or more time(s) lack a value in some channel, and are left out of all")
    return tuple(_at(series, series.times.isin(times)) for series in found)


def name_of(channels: Channels) -> str:
    return listed((series.name for series in channels), 4).replace("'", "") if len(channels) > 1 else channels[0].name


def _is_block_of_numbers(data: Any) -> bool:
    if isinstance(data, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, data.dtypes))
    return not isinstance(data, str | PathLike) and not hasattr(data, "read")


def _at(series: LongSeries, kept: np.ndarray) -> LongSeries:
    parts = {name: getattr(series, name)[kept] for name in ("values", "times", "first_row", "last_row")}
    return replace(series, **parts)
