"""`em.segment`, and the table of trends."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.blocks import Members, host_engine, map_arrays
from evomine.base.errors import check_choice, check_number
from evomine.data.blocks.long_series import locate
from evomine.data.blocks.many_series import ManySeries, Remarks, SeriesBlock
from evomine.data.options import SeriesOptions
from evomine.data.series import many_series
from evomine.trends.attributes import VARIABILITIES, Attributes, check_measurable
from evomine.trends.segmentation import METHODS, segment_block


class Trends(NamedTuple):
    """The trends of many series, end to end."""

    series: Int[np.ndarray, " trends"]
    first: Int[np.ndarray, " trends"]  # samples of that series
    end: Int[np.ndarray, " trends"]
    slope: Float64[np.ndarray, " trends"]
    duration: Float64[np.ndarray, " trends"]
    variability: Float64[np.ndarray, " trends"]
    level: Float64[np.ndarray, " trends"]

    @staticmethod
    def of(members: Members, attributes: Attributes) -> "Trends":
        starts = attributes.edges[:, :-1]
        ends = attributes.edges[:, 1:]
        used = ends > starts
        return Trends(members.repeat(used.sum(axis=1)), *(part[used] for part in (starts, ends, *attributes[1:])))

    def columns(self, series: ManySeries) -> dict[str, Any]:
        """Those of `segment`'s table, but for the series' names."""
        offsets = series.starts[self.series]
        place = locate(series, offsets + self.first, offsets + self.end, series.origins[self.series])
        return place | {name: getattr(self, name) for name in Attributes._fields[1:]}

    def table(self, series: ManySeries) -> pd.DataFrame:
        return pd.DataFrame({"series": pd.Index(series.names).take(self.series)} | self.columns(series), copy=False)


def segment(
    series: Any, *, method: str = "bottom_up", max_error: float | None = None, variability: str = "iqr", **options: Any
) -> pd.DataFrame:
    """The straight trends of each series, one a row: series, start, end, slope, duration, variability and level.

    With timestamps, durations and slopes are in seconds.

    Args:
        series: An array, a pandas object or a file, with any number of series.
        method: "bottom_up", "top_down", "sliding_window" or "sklansky_gonzalez".
        max_error: The most residual sum of squares in a trend, in the data's units. By default it is estimated from
            the noise.
        variability: "iqr", "range", "variance" or "std".
        **options: How to read the data, as for `summarize`.
    """
    check_choice("method", method, METHODS)
    check_choice("variability", variability, VARIABILITIES)
    max_error = None if max_error is None else check_number("max_error", max_error, 0)
    reading = for_max_error(SeriesOptions(**options), max_error)
    many = many_series(series, reading).transformed(reading.transform)
    check_measurable(many, variability)
    trends, gaps, breaks = trends_of(many, method, max_error, variability)
    Remarks.of(many, gaps, breaks, reading.transform).tell(many.names)
    return trends.table(many)


def for_max_error(options: SeriesOptions, max_error: float | None) -> SeriesOptions:
    """A bound in the data's units means nothing for a rate or on a log scale, so it turns "auto" off."""
    if max_error is None:
        return options
    return replace(options, transform="none") if options.transform == "auto" else options


def trends_of(
    series: ManySeries, method: str = "bottom_up", max_error: float | None = None, variability: str = "iqr"
) -> tuple[Trends, Int[np.ndarray, " series"], Int[np.ndarray, " series"]]:
    """The trends, and how many gaps and short breaks each series has."""
    engine = host_engine()
    gaps, breaks = np.zeros((2, len(series)), int)

    def solve(members: Members, height: int) -> Trends:
        block = series.block(members)
        gaps[members] = block.axis.gaps[:, 0]
        breaks[members] = block.axis.breaks[:, 0]
        return Trends.of(members, engine.solve(_attributes, block, (method, max_error, variability), height))

    return by_series(list(engine.map(solve, engine.blocks(series.sizes)))), gaps, breaks


def by_series(parts: Sequence[Any]) -> Any:
    """The rows that several blocks gave, as one set of columns in the order of the first, their series."""
    whole = parts[0] if len(parts) == 1 else map_arrays(lambda *columns: np.concatenate(columns), *parts)
    if (whole[0][1:] >= whole[0][:-1]).all():
        return whole
    order = whole[0].argsort(kind="stable")
    return map_arrays(lambda column: column[order], whole)


def _attributes(block: SeriesBlock, settings: tuple[str, float | None, str]) -> Attributes:
    method, max_error, variability = settings
    return Attributes.of(block, segment_block(block, method, max_error).trends, variability)
