"""Noise that breaks a series' ties before it is searched.

Ties make roughness far from Gaussian, so that chance seems to repeat itself. Dithered, a stuck, clipped, quantised or
interpolated stretch is as rough as its neighbours, and what recurs in it is a shape.
"""

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from evomine.patterns.prepare.grid import Cells
from evomine.patterns.search.surrogates import ties
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import in_order, masked_mean, quantiles, shifted, take
from evomine_kernels.frames import running_sums

_NEIGHBOURS = 16  # moves on each side that tell the size of a step


def dither(cells: Cells) -> Float32[np.ndarray, "rows channels cells"]:
    """White noise for the cells that only repeat the last value, about as large as the steps that they hide."""
    rows, channels, width = cells.values.shape
    values = cells.values.reshape(rows * channels, width)
    known = cells.known.repeat(channels, axis=0)
    with np.errstate(invalid="ignore"):
        repeats, goes_straight = (flags & known for flags in ties(values))
    straight = masked_mean(goes_straight.astype(np.float32), known)
    is_interpolated = straight > 0.5
    is_dithered = repeats | is_interpolated
    if not is_dithered.any():
        return np.zeros_like(cells.values)

    moves = known & ~repeats
    steps = np.abs(np.diff(values, prepend=values[:, :1]))
    steps = np.minimum(steps, 2 * quantiles(in_order(steps, moves), moves.sum(axis=1, keepdims=True), [0.5]))
    reach = np.where(is_interpolated, width, _NEIGHBOURS)
    usual = _nearby_mean(steps, moves, reach)
    # A move that is seldom followed by another is one level of a quantiser, and larger than the true step.
    size = Tuning.dither * np.clip(_nearby_mean(steps, shifted(moves, 1, False) & known, reach), usual / 4, usual)
    # Between two true samples, most of the noise averages out.
    size /= np.sqrt(np.maximum(1 - straight * is_interpolated, 0.01))
    noise = np.random.default_rng(0).standard_normal((width, channels), np.float32).T
    return ((size * is_dithered).reshape(cells.values.shape) * noise).astype(np.float32)


def _nearby_mean(
    steps: Float[np.ndarray, "rows cells"], counts: Bool[np.ndarray, "rows cells"], reach: Int[np.ndarray, "rows 1"]
) -> Float[np.ndarray, "rows cells"]:
    """For each cell, of the `reach` nearest steps on each side that count."""
    sums = running_sums(take(steps, (~counts).argsort(axis=1, kind="stable")))
    passed = counts.cumsum(axis=1)
    first = np.maximum(passed - reach, 0)
    stop = np.minimum(passed + reach, passed[:, -1:])
    return (take(sums, stop) - take(sums, first)) / np.maximum(stop - first, 1)
