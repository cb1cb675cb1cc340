"""Surrogates: series with another's smoothness, loud spells, values and ties, and with none of its shapes."""

import numpy as np
from jaxtyping import Bool, Float, Float32, Float64

from evomine.patterns.prepare.grid import Cells, run_bounds
from evomine_kernels.arrays import AnyArray, in_order, masked_mean, namespace, quantiles, shifted, take

_ORDER = 8  # of the autoregression
_TIE = 1e-6  # standard deviations: float32's rounding
_KNOTS = 8  # pieces of the map onto the series' own values. Many more would make a smooth series rough.
_WRAP = 1e-8  # how much of the filter's response may wrap round its Fourier transform

Rows = Float64[AnyArray, "rows cells"]


def surrogate(cells: Cells, reach: Float[AnyArray, "rows 1"], draws: Float32[AnyArray, "rows cells"]) -> Cells:
    """An autoregression that is fitted to each channel, driven by its own residuals shuffled among their neighbours.

    Samples that only repeat the last value or the last step were no new measurement, so they are not shuffled: a
    repeated value stays as it is, and a straight stretch stays straight. The rest are mapped onto the series' own
    quantiles.

    Args:
        cells: The series.
        reach: How many cells a residual may move.
        draws: Uniform from -1 to 1. All channels share them, which keeps the ties between channels.
    """
    xp = namespace(cells.values)
    rows, channels, width = cells.values.shape
    values = cells.values.reshape(rows * channels, width).astype(xp.float64)
    known, reach, draws = (xp.repeat(part, channels, axis=0) for part in (cells.known, reach, draws))
    place = xp.arange(width)

    repeats, goes_straight = ties(values)
    is_tied = repeats | shifted(repeats, -1, False) | ~known
    has_past = known & (place >= run_bounds(known)[0] + _ORDER)
    coefficients, residuals = _burg(values - masked_mean(values, known), has_past)

    moves = has_past & ~repeats & ~goes_straight
    order = xp.argsort(xp.where(moves, place + reach * draws, np.inf), axis=1, stable=True)
    shuffled = take(residuals, take(order, xp.maximum(moves.cumsum(axis=1) - 1, 0)))
    change = _filtered(xp.where(moves, shuffled - residuals, 0), coefficients)
    changed = values + change - _joined_up(change, is_tied)
    changed = _joined_up(_with_quantiles(changed, values, known), ~shifted(goes_straight, -1, False))
    changed = xp.where(is_tied, values, changed)
    return cells._replace(values=changed.astype(xp.float32).reshape(cells.values.shape))


def ties(values: AnyArray) -> tuple[Bool[AnyArray, "*cells"], Bool[AnyArray, "*cells"]]:
    """Whether each repeats the last value, and whether it repeats the last step."""
    step = values - shifted(values, 1, np.inf)
    repeats = abs(step) <= _TIE * abs(values) / 8
    return repeats, (abs(step - shifted(step, 1)) < _TIE) & (abs(step) > 1000 * _TIE)


def _burg(values: Rows, has_past: Bool[AnyArray, "rows cells"]) -> tuple[Float64[AnyArray, "rows order+1"], Rows]:
    """The whitening filter by Burg's method, which is always stable, and the residuals."""
    xp = namespace(values)
    coefficients = xp.ones((len(values), 1))
    forward = values
    backward = values
    for _ in range(_ORDER):
        earlier = shifted(backward, 1)
        power = masked_mean(forward**2 + earlier**2, has_past)
        reflection = -2 * masked_mean(forward * earlier, has_past) / (power + 1e-30)
        backward = earlier + reflection * forward
        forward = forward + reflection * earlier
        longer = xp.pad(coefficients, ((0, 0), (0, 1)))
        coefficients = longer + reflection * longer[:, ::-1]
    return coefficients, forward


def _filtered(shocks: Rows, coefficients: Float64[AnyArray, "rows order+1"]) -> Rows:
    """The autoregression's response. Damping it, and undoing that after, keeps a random walk from wrapping round."""
    xp = namespace(shocks)
    width = shocks.shape[1]
    damping = _WRAP ** (np.arange(width) / (2 * width))
    response = xp.fft.rfft(shocks * damping, 2 * width) / xp.fft.rfft(coefficients * damping[: _ORDER + 1], 2 * width)
    return xp.fft.irfft(response, 2 * width)[:, :width] / damping


def _joined_up(values: Rows, kept: Bool[AnyArray, "rows cells"]) -> Rows:
    """Straight lines between the kept values. They are level beyond the outermost, and 0 if there are none."""
    xp = namespace(values)
    width = values.shape[1]
    first, stop = run_bounds(~kept)
    before = xp.where(first > 0, first - 1, stop)
    after = xp.where(stop < width, stop, before)
    low = take(values, before)
    lines = low + (take(values, after) - low) * (xp.arange(width) - before) / xp.maximum(after - before, 1)
    return xp.where(kept, values, xp.where(before < width, lines, 0))


def _with_quantiles(changed: Rows, values: Rows, known: Bool[AnyArray, "rows cells"]) -> Rows:
    """By the rising, piecewise linear map that takes some quantiles of the first to those of the second."""
    xp = namespace(values)
    count = known.sum(axis=1, keepdims=True)
    shares = np.linspace(0, 1, _KNOTS + 1).tolist()
    old, new = (quantiles(in_order(part, known), count, shares) for part in (changed, values))
    mapped = new[:, :1]
    for knot in range(_KNOTS):
        low = old[:, knot, None]
        passed = xp.clip((changed - low) / (old[:, knot + 1, None] - low + 1e-12), 0, 1)
        mapped = mapped + passed * (new[:, knot + 1, None] - new[:, knot, None])
    return mapped
