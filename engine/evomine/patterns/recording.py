"""The one series that is mined, with its channels on shared times."""

from dataclasses import replace
from functools import reduce
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.blocks.long_series import LongSeries
from evomine.data.layout.panel import Panel
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.series import all_series

Channels = tuple[LongSeries, ...]


def read_channels(data: Any, options: SeriesOptions) -> Channels:
    """Several columns are channels if they were named, or if the data is a block of numbers in memory."""
    many = all_series(data, options)
    if len(many) == 1:
        return (many[0],)
    side_by_side = (many.groups == many.groups[0]).all()
    if len(as_list(options.columns)) < len(many) and not (side_by_side and _is_block_of_numbers(data)):
        raise InputError(
            f"there are {len(many):,} series: {listed(many.names)}; "
            "choose one with --column, or several as the channels of one series"
        )
    found = list(many)
    times = reduce(pd.Index.intersection, (series.times for series in found))
    if not len(times):
        raise InputError(f"at no time do all of {listed(series.name for series in found)} have a value")
    if lacking := max(len(series.times) for series in found) - len(times):
        notify(f"{lacking:,} or more time(s) lack a value in some channel, and are left out of all")
    return tuple(_at(series, series.times.isin(times)) for series in found)


def name_of(channels: Channels) -> str:
    return listed((series.name for series in channels), 4).replace("'", "") if len(channels) > 1 else channels[0].name


def _is_block_of_numbers(data: Any) -> bool:
    if isinstance(data, Panel):
        data = data.measured
    if isinstance(data, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, data.dtypes))
    return not isinstance(data, str | PathLike) and not hasattr(data, "read")


def _at(series: LongSeries, kept: np.ndarray) -> LongSeries:
    parts = {name: getattr(series, name)[kept] for name in ("values", "times", "first_row", "last_row")}
    return replace(series, **parts)
