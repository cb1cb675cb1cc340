"""The table of a series' trends."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import check_choice, check_number
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions
from evomine.data.series import all_series
from evomine.trends.attributes import VARIABILITIES, Starts, check_measurable, sample_durations, variability_of
from evomine.trends.bottom_up import bottom_up
from evomine.trends.moments import Moments
from evomine.trends.one_pass import sklansky_gonzalez, sliding_window
from evomine.trends.tolerance import noise_tolerance
from evomine.trends.top_down import top_down

METHODS: dict[str, Any] = {
    "bottom_up": bottom_up,
    "top_down": top_down,
    "sliding_window": sliding_window,
    "sklansky_gonzalez": sklansky_gonzalez,
}


def segment(
    series: Any, *, method: str = "bottom_up", max_error: float | None = None, variability: str = "iqr", **options: Any
) -> pd.DataFrame:
    """The straight trends of a series, one a row: series, start, end, slope, duration, variability and level.

    `method` is "bottom_up", "top_down", "sliding_window" or "sklansky_gonzalez". `max_error` bounds each trend's
    residual sum of squares, in the data's units; by default it is estimated from the noise. `variability` is "iqr",
    "range", "variance" or "std". With timestamps, durations and slopes are in seconds. Other options are those of
    `summarize`.
    """
    check_choice("method", method, METHODS)
    check_choice("variability", variability, VARIABILITIES)
    found = series_to_segment(series, max_error, SeriesOptions(**options))
    tables = [trend_table(one, trend_starts(one, max_error, method), variability) for one in found]
    return pd.concat(tables, ignore_index=True)


def series_to_segment(data: Any, max_error: float | None, options: SeriesOptions) -> list[LongSeries]:
    if max_error is not None:
        check_number("max_error", max_error, 0)
        if options.transform == "auto":  # a bound in the data's units means nothing on a log scale
            options = replace(options, transform="none")
    return all_series(data, options)


def trend_starts(series: LongSeries, max_error: float | None, method: str = "bottom_up") -> Starts:
    values, scale = series.standardised, series.spread
    tolerance = noise_tolerance(values) if max_error is None else max_error / scale / scale
    return METHODS[method](series.clock / series.step, values, series.run_edges, tolerance)


def trend_table(series: LongSeries, starts: Starts, variability: str = "iqr") -> pd.DataFrame:
    check_measurable(series, variability)
    size = float(np.abs(series.values).max())
    unit = 2.0 ** np.floor(np.log2(size or 1))  # exact to divide by, and keeps squares in range
    lines = Moments.of(series.clock, series.values / unit, starts)
    return pd.DataFrame(
        {"series": series.name}
        | series.locate(starts, np.append(starts[1:], len(series.values)))
        | {
            "slope": lines.slope * unit,
            "duration": np.add.reduceat(sample_durations(series), starts),
            "variability": variability_of(series.values, starts, variability),
            "level": lines.value * unit,
        }
    )
