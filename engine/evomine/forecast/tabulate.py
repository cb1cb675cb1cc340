"""The tables and sentences of any number of forecasts, whole columns at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.base.blocks import Members
from evomine.data.blocks.long_series import locate
from evomine.data.blocks.many_series import ManySeries, remark_on
from evomine.display.text import counted
from evomine.forecast.solve.program import Retrieved

Columns = dict[str, Any]

_UNLIKE = 8.0  # the cost at which similarity is 0
_DIGITS = 4


def forecast_columns(values: Float64[np.ndarray, "series 3 steps"], times: pd.Index | None) -> tuple[Members, Columns]:
    """Each row's series, and the columns."""
    count, _, horizon = values.shape
    columns: Columns = {"step": np.tile(np.arange(1, horizon + 1), count)}
    if times is not None:
        columns["time"] = times
    columns |= zip(("value", "low", "high"), values.swapaxes(0, 1).reshape(3, -1), strict=True)
    return np.arange(count).repeat(horizon), columns


def nearest_first(retrieved: Retrieved) -> tuple[Members, np.ndarray, np.ndarray]:
    """Each case's series, the last sample of its episode, and its cost."""
    order = retrieved.costs.round(9).argsort(axis=1, kind="stable")
    costs = np.take_along_axis(retrieved.costs, order, axis=1)
    found = np.isfinite(costs)
    return found.nonzero()[0], np.take_along_axis(retrieved.ends, order, axis=1)[found], costs[found]


def case_columns(series: ManySeries, retrieved: Retrieved, length: np.ndarray) -> tuple[Members, Columns]:
    """Each row's series, and the columns."""
    owners, lasts, costs = nearest_first(retrieved)
    ends = series.starts[owners] + lasts + 1
    similarity = 1 - np.sqrt(np.clip(costs.round(9) / _UNLIKE, 0, 1))
    return owners, locate(series, ends - length[owners], ends, series.origins[owners]) | {"similarity": similarity}


def forecast_sentences(
    names: np.ndarray, now: np.ndarray, values: Float64[np.ndarray, "series 3 steps"], coverage: float
) -> list[str]:
    """Each forecast's last step."""
    value, low, high = values[:, :, -1].T
    template = (
        f"{{}}: from {{:,.7g}} now to about {{:,.12g}} in {counted(values.shape[2], 'step')} "
        f"({coverage:.0%} range: {{:,.12g}} to {{:,.12g}})."
    )
    shown = rounded(np.stack([value, low, high]), np.maximum(high - low, np.abs(value - now)))
    return list(map(template.format, names, now.tolist(), *shown.tolist()))


def short_present(names: Sequence[str], missing: int) -> str:
    """The notice for a present that began too lately."""
    return remark_on(names, "a present episode that is {:,} sample(s) short, so its first value is repeated", missing)


def rounded(numbers: np.ndarray, width: Any = np.inf) -> np.ndarray:
    """To a few significant digits, or to more where those would hide a difference of `width`."""
    with np.errstate(all="ignore"):
        size = np.abs(numbers)
        size = np.where(width > 1e-9 * size, np.minimum(size, 100 * width), size)
        unit = 10.0 ** (np.floor(np.log10(np.clip(size, 1e-290, None))) + 1 - _DIGITS)
        return np.where(np.isfinite(numbers), (numbers / unit).round() * unit + 0.0, numbers)
