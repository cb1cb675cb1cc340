"""A footprint is a series rewritten as its sequence of patterns. It finds the cases that are worth a DTW."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, UInt8

from evomine.forecast.grid import Grid

PIECES, PIECE_POINTS = 4, 8  # in an episode; in a piece

_PATTERNS, _MOST_LEARNED_FROM, _ROUNDS = 64, 4096, 8
_PIECES_AT_ONCE = 2**16

Pieces = Float64[np.ndarray, "pieces points"]


class Footprints(NamedTuple):
    """The recurring patterns of `find_patterns` may leave most of a series unnamed, so these are its k-means."""

    patterns: Pieces  # about level 0
    symbols: UInt8[np.ndarray, " samples"]  # the pattern of the piece that ends with each sample

    @staticmethod
    def learned(grid: Grid, width: int, seed: int) -> "Footprints":
        rng = np.random.default_rng(seed)
        pieces = _pieces(grid, rng.permutation(len(grid))[:_MOST_LEARNED_FROM] + 1, width)
        # Seeded from calm to violent, so that the rare, large pieces have patterns too.
        by_size = np.argsort(np.square(pieces).sum(axis=1), kind="stable")
        patterns = pieces[by_size[(np.sqrt(np.linspace(0, 1, _PATTERNS)) * (len(pieces) - 1)).astype(int)]]
        for _ in range(_ROUNDS):
            members = _squared_gaps(pieces, patterns).argmin(axis=1)[None, :] == np.arange(_PATTERNS)[:, None]
            counts = members.sum(axis=1, keepdims=True)
            patterns = np.where(counts > 0, members @ pieces / np.maximum(counts, 1), patterns)
        return Footprints(patterns, np.zeros(0, np.uint8)).extended(grid, width)

    def extended(self, grid: Grid, width: int) -> "Footprints":
        """With symbols for the samples that have none yet."""
        ends = np.arange(len(self.symbols), len(grid)) + 1
        blocks = np.split(ends, range(_PIECES_AT_ONCE, len(ends), _PIECES_AT_ONCE))
        new = [_squared_gaps(_pieces(grid, block, width), self.patterns).argmin(axis=1) for block in blocks]
        return self._replace(symbols=np.concatenate([self.symbols, *new]).astype(np.uint8))

    def gaps(self, episode: Pieces) -> Float64[np.ndarray, "pieces patterns"]:
        """The mean squared gap between each piece of an episode and each pattern."""
        return _squared_gaps(episode - episode.mean(axis=1, keepdims=True), self.patterns) / PIECE_POINTS


def _pieces(grid: Grid, ends: np.ndarray, width: int) -> Pieces:
    pieces = grid.resampled(np.column_stack([ends - width, ends]), PIECE_POINTS)[:, :, 0]
    return pieces - pieces.mean(axis=1, keepdims=True)


def _squared_gaps(pieces: Pieces, patterns: Pieces) -> Float64[np.ndarray, "pieces patterns"]:
    return np.square(pieces).sum(axis=1)[:, None] + np.square(patterns).sum(axis=1)[None, :] - 2 * pieces @ patterns.T
