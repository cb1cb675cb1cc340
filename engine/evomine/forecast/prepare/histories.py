"""The series that are forecast, each with its context on its own times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.blocks import Members, ranges
from evomine.base.errors import InputError
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.periods import resampled
from evomine.data.blocks.rates import with_rates
from evomine.data.layout.columns import matching_columns
from evomine.data.layout.panel import Panel
from evomine.data.options import SeriesOptions, listed
from evomine.data.series import many_series

_OF_SERIES = ("names", "columns", "groups", "origins", "repeats", "is_rate", "log_offsets")


@dataclass(frozen=True, eq=False)
class Histories:
    series: ManySeries  # on a plain scale
    context: Float64[np.ndarray, "columns samples"]  # NaN before a column's first value
    context_names: tuple[str, ...]

    @staticmethod
    def of(series: ManySeries, others: ManySeries | None, names: Sequence[str], options: SeriesOptions) -> "Histories":
        """From what was read with `plain_reading(options)`.

        Args:
            series: Those to forecast.
            others: Their context, whose `groups` are numbered as theirs are.
            names: The columns of the context.
            options: The user's.
        """
        if options.transform == "diff":
            series = _resampled(with_rates(series, "diff"), options.resample)
            others = None if others is None else _resampled(others, options.resample)
        context = np.empty((len(names), len(series.values)))
        for row, name in enumerate(names):
            assert others is not None
            context[row] = _latest(others.take(np.flatnonzero(others.columns == name)), series, name)
        return Histories(series, context, tuple(names))

    def __len__(self) -> int:
        return len(self.series)

    def take(self, kept: Members) -> "Histories":
        samples = ranges(self.series.starts[kept], self.series.sizes[kept])
        return replace(self, series=self.series.take(kept), context=self.context[:, samples])

    def prefixes(self, owners: Members, sizes: Int[np.ndarray, " prefixes"]) -> "Histories":
        """The first `sizes` samples of each of `owners`, as series of their own that know nothing of the rest."""
        samples = ranges(self.series.starts[owners], sizes)
        fields = {name: getattr(self.series, name)[owners] for name in _OF_SERIES}
        series = replace(self.series.at_samples(samples), **fields, sizes=sizes)
        return replace(self, series=series, context=self.context[:, samples])


def plain_reading(options: SeriesOptions) -> SeriesOptions:
    """A running total stays as it is. Differences, and then averages, are taken later, since context has none."""
    return replace(options, transform="none", resample=None if options.transform == "diff" else options.resample)


def read_one(
    panel: Panel, options: SeriesOptions, context: Sequence[Any], preferred: str | None = None
) -> tuple[ManySeries, ManySeries | None, list[str]]:
    """The one series of a table and its context, as `Histories.of` takes them. Of several, it is the `preferred`."""
    plain = plain_reading(options)
    series = many_series(panel, plain)
    others = many_series(panel, replace(plain, columns=context)) if context else None
    names = [] if others is None else context_columns(others, context)
    kept = np.flatnonzero(~np.isin(series.columns, names))
    if not len(kept):
        raise InputError(f"no column is left to forecast beside the context, {listed(names)}")
    if len(kept) > 1:
        if preferred not in series.names[kept]:
            raise InputError(f"there are {len(kept):,} series: {listed(series.names[kept])}; choose one with --column")
        kept = kept[series.names[kept] == preferred][:1]
    return series.take(kept), others, names


def context_columns(series: ManySeries, context: Sequence[Any]) -> list[str]:
    """The columns that were asked for, as the series spell them."""
    columns = pd.DataFrame(columns=pd.unique(series.columns))
    found = [next(iter(matching_columns(columns, name)), name) for name in context]
    return list(dict.fromkeys(map(str, found)))


def _resampled(series: ManySeries, size: str | float | None) -> ManySeries:
    return series if size is None else resampled(series, size)


def _latest(column: ManySeries, series: ManySeries, name: str) -> Float64[np.ndarray, " samples"]:
    """At each of the series' samples, the column's latest value for the same id. A later one is never used."""
    series.refuse(
        ~np.isin(series.groups, column.groups),
        lambda own: f"{own!r} has no values of its context {name!r}; if that is no series, also pass --column",
    )
    column = column.take(column.groups.argsort(kind="stable"))
    distinct, ranks = np.unique(np.concatenate([column.moments, series.moments]), return_inverse=True)
    theirs = column.groups.repeat(column.sizes)
    ours = series.groups.repeat(series.sizes)
    keys = np.concatenate([theirs, ours]) * len(distinct) + ranks
    latest = keys[: len(theirs)].searchsorted(keys[len(theirs) :], "right") - 1
    return np.where((latest >= 0) & (theirs[latest] == ours), column.values[latest], np.nan)
