"""What is measured on each trend. A trend runs from its start up to the next trend's."""

import numpy as np
from jaxtyping import Float64, Int

from evomine.base.errors import InputError
from evomine.data.long_series import LongSeries
from evomine.trends.moments import Moments

VARIABILITIES = ("iqr", "range", "variance", "std")
Starts = Int[np.ndarray, " trends"]
PerTrend = Float64[np.ndarray, " trends"]


def sample_durations(series: LongSeries) -> Float64[np.ndarray, " samples"]:
    """A sample lasts until the next, or for one step if a gap or the end comes first."""
    durations = np.diff(series.clock, append=0)
    durations[series.run_edges[1:] - 1] = series.step
    return durations


def fitted_lines(clock: np.ndarray, values: np.ndarray, starts: Starts) -> Float64[np.ndarray, " samples"]:
    lines, sizes = Moments.of(clock, values, starts), np.diff(starts, append=len(values))
    return np.repeat(lines.value, sizes) + np.repeat(lines.slope, sizes) * (clock - np.repeat(lines.time, sizes))


def check_measurable(series: LongSeries, measure: str) -> None:
    if measure == "variance" and not 1e-150 < (np.ptp(series.values) or 1) < 1e150:
        raise InputError(f"the variance of {series.name!r} is beyond a 64-bit float; use std for its variability")


def variability_of(values: np.ndarray, starts: Starts, measure: str) -> PerTrend:
    sizes = np.diff(starts, append=len(values))
    lowest = np.minimum.reduceat(values, starts)
    extent = np.maximum.reduceat(values, starts) - lowest
    if measure == "range":
        return extent
    above = values - np.repeat(lowest, sizes)
    scaled = above / np.repeat(np.where(extent > 0, extent, 1), sizes)
    if measure != "iqr":
        centred = scaled - np.repeat(np.add.reduceat(scaled, starts) / sizes, sizes)
        deviation = extent * np.sqrt(np.add.reduceat(centred**2, starts) / sizes)
        return deviation if measure == "std" else deviation**2
    # One key orders by trend and then by value, several times faster than two.
    in_order = above[np.argsort(np.repeat(np.arange(len(starts)), sizes) + scaled / 2)]

    def quantile(share: float) -> np.ndarray:
        whole, part = np.divmod(share * (sizes - 1), 1)
        lower = starts + whole.astype(int)
        return in_order[lower] + part * (in_order[np.minimum(lower + 1, starts + sizes - 1)] - in_order[lower])

    return np.maximum(quantile(0.75) - quantile(0.25), 0)
