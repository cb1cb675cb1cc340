"""What chance would give: a surrogate series with no patterns, and how often a shape matches in it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float64, Int
from numpy.lib.stride_tricks import sliding_window_view

from evomine.base.buckets import pad_to
from evomine.patterns.grid import Cells, Grid
from evomine.patterns.scale import Lengths

_ORDER = 8
_SHUFFLE_REACH = 0.3  # in pattern lengths
_PIECE_LENGTHS = 4
_RINGING, _WILD = 0.7, 12
_FITTED_CELLS = 2**16

_DIMENSIONS, _STEEPEST, _USUAL = (1.5, 40.0), 12.0, 8.0
_EXACT = 0.04  # a mismatch below this is no better than one of this
_JOINING = 2.0  # a match joins while true ones accrue this many times as fast as chance's
_RARE, _TRUSTED_MATCHES = 8.0, 12


def surrogate(
    grid: Grid, free: Bool[np.ndarray, " cells"], lengths: Lengths, repeats: int, rng: np.random.Generator
) -> Grid:
    """So many typical lengths of an autoregression fitted to the `free` cells, driven by its own residuals.

    The residuals are shuffled only with their neighbours, which keeps loud and quiet spells, heavy tails and the ties
    between channels, and destroys every shape.
    """
    values, typical = grid.values, lengths.typical
    size = int(repeats * typical)
    first = np.arange(max(0, len(values) - _ORDER))
    sound = first[grid.holds(first, first + _ORDER + 1) & free[first] & free[first + _ORDER]]
    if len(sound) <= 2 * _ORDER:
        return Grid.unbroken(values[rng.integers(0, len(values), size)])
    lagged = sliding_window_view(values, _ORDER + 1, axis=0)[:, :, ::-1]
    fitted = lagged[sound[:: 1 + len(sound) // _FITTED_CELLS]]
    filters = np.array([_whitening(channel, lengths) for channel in fitted.swapaxes(0, 1)])
    piece, reach = int(_PIECE_LENGTHS * typical), max(_ORDER, _SHUFFLE_REACH * typical)
    step = np.argsort(np.arange(size) + rng.uniform(-reach, reach, size))
    # A long series is visited in pieces spread over all of it.
    place = step + step // piece * max(0, (len(sound) - size) * piece // size)
    residuals = np.einsum("tck,ck->tc", lagged[sound[place % len(sound)]], filters)
    padded = 1 << (size - 1).bit_length()
    spectrum = np.fft.rfft(residuals - residuals.mean(axis=0), padded, axis=0) / np.fft.rfft(filters, padded).T
    noise: Cells = np.fft.irfft(spectrum, padded, axis=0)[:size]
    return Grid.unbroken(noise)


def _whitening(lagged: Float64[np.ndarray, "cells lags"], lengths: Lengths) -> Float64[np.ndarray, " order"]:
    """The fitted filter. If the series has a period it is damped, since a steady oscillation is no noise."""
    lagged = lagged - np.median(lagged[:, 0])
    bound = _WILD * np.quantile(np.abs(lagged[:, 0]), 0.98)
    lagged = np.clip(lagged, -bound, bound)
    lagged -= lagged.mean()
    products = lagged.T @ lagged
    products += (1e-7 * products[0, 0] + 1e-30) * np.eye(_ORDER + 1)
    fits = [np.linalg.solve(products[1:stop, 1:stop], products[1:stop, 0]) for stop in range(1, _ORDER + 2)]
    errors = np.array([products[0, 0] - fit @ products[1 : len(fit) + 1, 0] for fit in fits])
    # Schwarz's criterion. A needless term would blur the exact repeats that counts and coin tosses have.
    order = (len(lagged) * np.log(errors) + np.log(len(lagged)) * np.arange(_ORDER + 1)).argmin()
    poles = np.roots(np.append(1, -pad_to(fits[order], _ORDER)))
    most = np.clip(np.exp(-4 * np.abs(np.angle(poles))), _RINGING if lengths.period else 1, 1 - 0.1 / lengths.typical)
    return np.poly(poles * np.minimum(1, most / np.maximum(np.abs(poles), 1e-12))).real


class Verdict(NamedTuple):
    matches: Int[np.ndarray, " shapes"]  # how many of the best belong
    merit: Float[np.ndarray, " shapes"]  # the sum, over those, of the log of how much nearer they are than chance's
    surprise: Float[np.ndarray, " shapes"]  # about −log of the chance of so many, so near


class Chance(NamedTuple):
    """For each of some shapes, chance gives `rate` × (mismatch / `mismatch`) ** `dimension` matches in a cell."""

    mismatch: Float[np.ndarray, "shapes 1"]
    dimension: Float[np.ndarray, "shapes 1"]
    rate: float

    @staticmethod
    def fitted(matches: Float[np.ndarray, "shapes best"], cells: float) -> "Chance":
        """From each shape's best matches, in order, in so many cells of a surrogate (Hill's estimator)."""
        logs = np.log(np.hypot(np.minimum(matches, 10), _EXACT))
        dimension = 1 / np.maximum(logs[:, -1:] - logs[:, :-1].mean(axis=1, keepdims=True), 1e-9)
        # Of matches that follow the law, the geometric mean lies where 1/e of them are nearer.
        typical = np.exp(logs.mean(axis=1, keepdims=True))
        return Chance(typical, np.clip(dimension, *_DIMENSIONS), logs.shape[1] / np.e / cells)

    def log_matches(self, mismatch: Float[np.ndarray, "shapes matches"], cells: float) -> np.ndarray:
        """The log of how many matches so near chance gives in so many cells. The near side is extrapolated warily."""
        excess = self._excess(mismatch)
        slope = np.where(excess < 0, np.minimum(self.dimension, _STEEPEST), self.dimension)
        return float(np.log(self.rate * cells)) + excess * slope

    def judge(self, mismatch: Float[np.ndarray, "shapes matches"], cells: float, doubt: float) -> Verdict:
        """Of each shape's matches, in order, in so many cells. The test takes chance to be `doubt` times as lucky."""
        counts = np.arange(1, mismatch.shape[1] + 1, dtype=mismatch.dtype)[None, :]
        share = np.exp(np.clip(self.log_matches(mismatch, cells), -50, 20)) / counts  # chance's, of those seen
        last = (counts * (1 - _JOINING * share)).argmax(axis=1)
        # A family that is small beside what chance gives in so long a series must be that much nearer.
        handicap = np.maximum(np.log(_RARE * self.rate * cells / (last[:, None] + 1)), 0) / _USUAL
        merit = (np.maximum(-self._excess(mismatch) - handicap, 0) * (counts <= last[:, None] + 1)).sum(axis=1)
        doubted = np.minimum(doubt * share, 1)
        # Poisson's evidence, but no more than a rate that is itself estimated from a few matches can bear.
        surprise = np.minimum(counts * (doubted - 1 - np.log(doubted)), _TRUSTED_MATCHES * np.log(doubted) ** 2 / 2)
        return Verdict(last + 1, merit, surprise.max(axis=1))

    def _excess(self, mismatch: np.ndarray) -> np.ndarray:
        return np.log(np.hypot(np.minimum(mismatch, 1e2), _EXACT) / self.mismatch)
