"""What is measured on each trend."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from evomine.data.blocks.many_series import ManySeries, SeriesBlock
from evomine.trends.moments import Fit, PerSample, PerTrend
from evomine_kernels.arrays import AnyArray, namespace, take
from evomine_kernels.pieces import Pieces

VARIABILITIES = ("iqr", "range", "variance", "std")


class Attributes(NamedTuple):
    """In the user's units."""

    edges: Int[AnyArray, "series trends+1"]
    slope: PerTrend
    duration: PerTrend
    variability: PerTrend
    level: PerTrend

    @staticmethod
    def of(block: SeriesBlock, trends: Pieces, measure: str) -> "Attributes":
        xp = namespace(block.values)
        size = xp.abs(block.values).max(axis=1, keepdims=True)
        unit = 2.0 ** xp.floor(xp.log2(xp.where(size > 0, size, 1)))  # exact to divide by, and keeps squares in range
        fit = Fit.of(block.axis.clock, block.values / unit, trends)
        return Attributes(
            trends.edges,
            fit.lines.slope * unit / block.axis.step,
            trends.total(block.axis.durations) * block.axis.step,
            variability_of(fit.values, fit, measure) * unit ** power_of(measure),
            fit.lines.value * unit,
        )


def power_of(measure: str) -> int:
    """How a variability grows with the scale of the values."""
    return 2 if measure == "variance" else 1


def check_measurable(series: ManySeries, measure: str, chosen: np.ndarray | bool = True) -> None:
    if measure == "variance":
        extent = series.highest - series.lowest
        series.refuse(
            chosen & (extent > 0) & ((extent <= 1e-150) | (extent >= 1e150)),
            lambda name: f"the variance of {name!r} is beyond a 64-bit float; use std for its variability",
        )


def variability_of(centred: PerSample, fit: Fit, measure: str) -> PerTrend:
    """Of a fit's centred values, or of its residuals."""
    xp = namespace(centred)
    trends = fit.pieces
    if measure in ("variance", "std"):
        variance = trends.mean(centred * centred)
        return variance if measure == "variance" else xp.sqrt(variance)
    # One key orders by trend and then by value, several times faster than two.
    reach = 3 * xp.sqrt(fit.lines.value_value) + 1e-300
    key = trends.owner + centred / trends.repeat(reach)
    key = xp.where(xp.arange(key.shape[1]) < trends.edges[:, -1:], key, np.inf)
    ordered = take(centred, key.argsort(axis=1, stable=False))
    last = xp.maximum(trends.sizes - 1, 0)

    def quantile(share: float) -> PerTrend:
        below = (share * last).astype(last.dtype)
        lower = take(ordered, trends.starts + below)
        upper = take(ordered, trends.starts + xp.minimum(below + 1, last))
        return lower + (share * last - below) * (upper - lower)

    tail = 0.25 if measure == "iqr" else 0.0
    return xp.maximum(quantile(1 - tail) - quantile(tail), 0)
