"""The table of a series' trends."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import check_choice, check_number
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions
from evomine.data.series import all_series
from evomine.trends.bottom_up import bottom_up
from evomine.trends.moments import Moments

_NOISE_BUDGET = 25
_LEAST_NOISE = 0.02  # in standard deviations


def segment(series: Any, *, method: str = "bottom_up", max_error: float | None = None, **options: Any) -> pd.DataFrame:
    """The straight trends of a series, one a row: series, start, end, slope, duration and variability.

    `max_error` bounds each trend's residual sum of squares, in the data's units; by default it is estimated from
    the noise. With timestamps, durations and slopes are in seconds. Other options are those of `summarize`.
    """
    check_choice("method", method, ("bottom_up",))
    found = series_to_segment(series, max_error, SeriesOptions(**options))
    return pd.concat([trend_table(one, trend_starts(one, max_error)) for one in found], ignore_index=True)


def series_to_segment(data: Any, max_error: float | None, options: SeriesOptions) -> list[LongSeries]:
    if max_error is not None:
        check_number("max_error", max_error, 0)
        if options.transform == "auto":  # a bound in the data's units means nothing on a log scale
            options = replace(options, transform="none")
    return all_series(data, options)


def trend_starts(series: LongSeries, max_error: float | None) -> Int[np.ndarray, " trends"]:
    values, scale = series.standardised, series.spread
    tolerance = _tolerance(values) if max_error is None else max_error / scale / scale
    return bottom_up(series.clock / series.step, values, series.run_edges, tolerance)


def _tolerance(values: Float64[np.ndarray, " samples"]) -> float:
    """What pure noise would leave over 25 samples. A quantised or smooth series gets a floor on its noise."""
    if len(values) < 4:
        return np.inf
    # The median of a second difference's size is 0.6745 × √6 standard deviations of the noise.
    noise = np.median(np.abs(np.diff(values, 2))) / (0.6745 * 6**0.5)
    levels = np.unique(values)
    resolution = np.diff(levels).min() if len(levels) > 10 else 0
    return _NOISE_BUDGET * max(noise, resolution / 2, _LEAST_NOISE) ** 2


def trend_table(series: LongSeries, starts: Int[np.ndarray, " trends"]) -> pd.DataFrame:
    ends = np.append(starts[1:], len(series.values))
    # A trend lasts until the next begins, or for one more step if a gap or the end comes first.
    follows = np.append(series.clock, 0)[ends]
    finish = np.where(np.isin(ends, series.run_edges), series.clock[ends - 1] + series.step, follows)
    return pd.DataFrame(
        {"series": series.name}
        | series.locate(starts, ends)
        | {
            "slope": Moments.of(series.clock, series.values, starts).slope,
            "duration": finish - series.clock[starts],
            "variability": _interquartile_ranges(series.values, starts, ends),
        }
    )


def _interquartile_ranges(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Float64[np.ndarray, " trends"]:
    in_order = values[np.lexsort((values, np.repeat(np.arange(len(starts)), ends - starts)))]

    def quantile(share: float) -> np.ndarray:
        whole, part = np.divmod(share * (ends - starts - 1), 1)
        lower = starts + whole.astype(int)
        return in_order[lower] - in_order[starts] + part * (in_order[np.minimum(lower + 1, ends - 1)] - in_order[lower])

    return quantile(0.75) - quantile(0.25)
