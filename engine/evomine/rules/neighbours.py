"""Rows that resemble their neighbours: the order in which they do, and how much less they then prove."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.columns import is_date
from evomine.rules.attributes import Attribute

Series = Float64[np.ndarray, " rows"]
BLOCKS = (1, 4, 16, 64)
_LAGS = 64
_MOST_PANELS = 8
_FEWEST_BLOCKS = 16


def row_order(
    table: pd.DataFrame, attributes: Sequence[Attribute], rows: Int[np.ndarray, " sample"]
) -> Int[np.ndarray, " sample"]:
    """`rows` in the order that makes neighbours most alike: as given, or by a time, alone or within an id."""
    part = table.iloc[rows]
    keys = [part.index.get_level_values(level) for level in range(part.index.nlevels)]
    keys += [part[name] for name in part.columns]
    times = [key for key in keys if is_date(key) or isinstance(key.dtype, pd.PeriodDtype) or _is_clock(key)]
    ids = sorted((key for key in keys if _may_be_id(key)), key=lambda key: key.nunique())[:_MOST_PANELS]
    time_codes, id_codes = [pd.factorize(key, sort=True)[0] for key in times], [pd.factorize(key)[0] for key in ids]
    choices = [[codes] for codes in time_codes[:_MOST_PANELS]]
    choices += [[codes, panel] for codes in time_codes[:2] for panel in id_codes if codes.max() < len(rows) / 1.5]
    orders = [np.arange(len(rows)), *(np.lexsort(choice) for choice in choices)]
    if len(orders) == 1:
        return rows
    sort_keys = {key.name for key in (*times, *ids)}
    columns = [a.take(rows).ranks for a in attributes if a.name not in sort_keys]
    columns = columns or [a.take(rows).ranks for a in attributes]
    return rows[max(orders, key=lambda order: sum(correlation(c[order[1:]], c[order[:-1]]) for c in columns))]


def _is_clock(key: pd.Series | pd.Index) -> bool:
    return str(key.name).lower() in _CLOCK_NAMES and pd.api.types.is_numeric_dtype(key)


_CLOCK_NAMES = frozenset(
    ("t", "time", "timestamp", "ts", "date", "epoch", "unix", "year", "step", "elapsed", "seconds")
)


def _may_be_id(key: pd.Series | pd.Index) -> bool:
    if is_date(key) or _is_clock(key) or (pd.api.types.is_float_dtype(key) and (key.dropna()[:100] % 1 != 0).any()):
        return False
    return 1 < key.nunique() <= len(key) / 4


def correlation(a: Series, b: Series) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (math.sqrt((a @ a) * (b @ b)) or 1))


def persistence(attribute: Attribute) -> float:
    """The strongest autocorrelation at a short lag, or 0 if it could be chance."""
    values = attribute.ranks - attribute.ranks.mean()
    if len(values) < 8 or not values.any():
        return 0.0
    lagged = np.fft.irfft(np.abs(np.fft.rfft(values, _padded(len(values) + _LAGS))) ** 2)
    sizes = np.abs(lagged[1 : min(_LAGS, len(values) // 4) + 1] / lagged[0])
    # The first lag is where dependence nearly always shows, so it needs less proof than the many others.
    needed = np.maximum(np.where(np.arange(len(sizes)) == 0, 2.5, 4) / math.sqrt(len(values)), 0.05)
    return float(np.max(sizes * (sizes > needed)))


def _padded(size: int) -> int:
    return 1 << (size - 1).bit_length()


def shift_inflation(a: Series, b: Series) -> float:
    """The variance of the two series' product sum over all circular shifts of one, as a multiple of shuffled rows'."""
    a, b, size = a - a.mean(), b - b.mean(), _padded(2 * len(a))
    if not (scale := (a @ a) * (b @ b)):
        return 1.0
    # A transform of a power of two is quick whatever the length. Its two ends, added, are the circular shifts.
    lagged = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())
    shifted = lagged[1 : len(a)] + lagged[size - len(a) + 1 :]
    return max(float(shifted @ shifted / scale), 1.0)


def residual_inflation(side: Series, predictors: Sequence[Series], outcome: Series) -> float:
    """The same, against what is left of `outcome` after a linear fit. Infinite if too little is left to tell.

    A table sorted by one column has trends in all that depend on it, but what is left of them is noise. What is
    left of a drifting series still drifts, though by less than chance would, since the fit takes some away.
    """
    design = np.array([np.ones(len(side)), side, *predictors])
    left = outcome - np.linalg.lstsq(design @ design.T, design @ outcome, rcond=1e-10)[0] @ design
    squares = left**2
    if squares.sum() <= 1e-12 * (outcome @ outcome):
        return math.inf
    spread_over, inflation = squares.sum() ** 2 / (squares @ squares), shift_inflation(side, left)
    return inflation if spread_over / inflation >= (8 if inflation <= 2 else 30) else math.inf


def comovement(a: Series, b: Series, among: np.ndarray) -> float:
    """The evidence, in nats, that two series rise and fall together from one block of time to the next."""
    scores = [0.0]
    for block in BLOCKS:
        blocks = len(a) // block
        if blocks < _FEWEST_BLOCKS:
            break
        seen = among[: blocks * block].reshape(blocks, block)
        usable = seen.any(axis=1)[1:] & seen.any(axis=1)[:-1]
        if usable.sum() < _FEWEST_BLOCKS - 1:
            continue
        means = (
            (s[: seen.size].reshape(seen.shape) * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1) for s in (a, b)
        )
        x, y = (_tempered(np.diff(mean)[usable]) for mean in means)
        products = x * y
        # Series that are busy at the same times, or that change smoothly, both widen the spread of the sum.
        variance = max(products @ products, (x @ x) * (y @ y) / len(x)) * shift_inflation(x, y)
        scores.append(products.sum() / math.sqrt(variance or 1))
    z = max(scores)
    tail = math.erfc(z / math.sqrt(2)) / 2
    return (-math.log(tail) if tail > 0 else z * z / 2) - math.log(len(BLOCKS))


def _tempered(changes: Series) -> Series:
    """Square roots, so that a few jumps do not decide, and centred, so that a shared drift counts for nothing."""
    roots = np.sign(changes) * np.sqrt(np.abs(changes).round(12))
    return (roots - roots.mean()).round(12)
