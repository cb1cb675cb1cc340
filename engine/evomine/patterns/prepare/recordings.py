"""A recording is what is mined as one: a series, or several side by side as its channels."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from evomine.base.blocks import Engine, Members
from evomine.base.errors import BadJobs, notify
from evomine.data.blocks.many_series import ManySeries
from evomine.data.layout.panel import Panel
from evomine.data.options import SeriesOptions, as_list, listed

LACKING_NOTICE = "{:,} or more time(s) lack a value in some channel, and are left out of all"
_MEMORY = 4  # that a sample takes between the solvers, in the engine's samples


class Recordings(NamedTuple):
    series: ManySeries  # the channels of a recording have the same times
    firsts: Int[np.ndarray, " recordings"]  # each one's first series
    channels: Int[np.ndarray, " recordings"]
    lacking: Int[np.ndarray, " recordings"]  # the most samples that a channel lost

    @staticmethod
    def of(
        series: ManySeries,
        firsts: Int[np.ndarray, " recordings"],
        options: SeriesOptions,
        is_block: Bool[np.ndarray, " recordings"],
    ) -> "Recordings":
        """Several series are channels if they were named, or if they are of one id and `is_block` of numbers."""
        channels = np.diff(firsts, append=len(series))
        owner = np.arange(len(firsts)).repeat(channels)

        def refuse(bad: Bool[np.ndarray, " recordings"], message: str) -> None:
            if bad.any():
                names = [series.names[owner == recording] for recording in np.flatnonzero(bad)]
                reasons = [message.format(count=len(own), names=listed(own)) for own in names]
                raise BadJobs.of(series.groups[firsts[bad]].tolist(), reasons)

        is_one_id = np.minimum.reduceat(series.groups, firsts) == np.maximum.reduceat(series.groups, firsts)
        refuse(
            (channels > max(len(as_list(options.columns)), 1)) & ~(is_one_id & is_block),
            "there are {count:,} series: {names}; choose one with --column, or several as the channels of one series",
        )
        if (channels == 1).all() or series.share_times:
            return Recordings(series, firsts, channels, np.zeros(len(firsts), int))
        owners = owner.repeat(series.sizes)
        moments, distinct = pd.factorize(series.moments)
        keys = pd.factorize(owners * len(distinct) + moments)[0]
        is_shared = np.bincount(keys)[keys] == channels[owners]
        shared = np.add.reduceat(is_shared, series.starts, dtype=int)
        refuse(shared[firsts] == 0, "at no time do all of {names} have a value")
        lacking = np.maximum.reduceat(series.sizes - shared, firsts)
        return Recordings(series.only_samples(is_shared), firsts, channels, lacking)

    @staticmethod
    def alone(series: ManySeries, options: SeriesOptions, data: Any) -> "Recordings":
        """The one recording that all the series of `data` make."""
        recordings = Recordings.of(series, np.zeros(1, int), options, np.array([is_block_of_numbers(data)]))
        if recordings.lacking[0]:
            notify(LACKING_NOTICE.format(recordings.lacking[0]))
        return recordings

    def blocks(self, engine: Engine) -> Iterator[tuple[Members, Int[np.ndarray, "recordings channels"]]]:
        """Recordings of like length and the same number of channels, with their series."""
        sizes = self.series.sizes[self.firsts]
        costs = _MEMORY * self.channels * 2 ** np.ceil(np.log2(sizes)).astype(int)
        for chosen, _ in engine.blocks(sizes, self.channels, costs=costs):
            yield chosen, self.firsts[chosen, None] + np.arange(self.channels[chosen[0]])


def is_block_of_numbers(data: Any) -> bool:
    """Whether it is in memory, and holds nothing else."""
    if isinstance(data, Panel):
        data = data.measured
    if isinstance(data, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, data.dtypes))
    return not isinstance(data, str | PathLike) and not hasattr(data, "read")
