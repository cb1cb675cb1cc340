"""What a profile's search hands on to be grouped."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

from evomine.patterns.grid import Grid, Spans
from evomine.patterns.scale import Lengths

VOTE_BINS = 1000


class Request(NamedTuple):
    """The checked settings that a search needs."""

    bands: list[Lengths]
    normalize: str
    smoothing: int | None
    threshold: float | None
    min_members: int
    seed: int
    progress: bool


class Iteration(NamedTuple):
    votes: Float64[np.ndarray, " bins"]  # so far, the most in each of equal parts of the series
    cuts: Int[np.ndarray, " cuts"]  # cells
    segments: int

    @staticmethod
    def of(votes: np.ndarray, cuts: np.ndarray, segments: int) -> "Iteration":
        edges = np.linspace(0, len(votes), min(VOTE_BINS, len(votes)), endpoint=False).astype(int)
        return Iteration(np.maximum.reduceat(votes, edges).astype(float), cuts, segments)


class Episodes(NamedTuple):
    """Stretches that may belong to patterns."""

    spans: Spans  # no two overlap
    matched: Spans  # as they matched, before they were trimmed apart
    family: Int[np.ndarray, " spans"]  # the seed that found each
    band: Int[np.ndarray, " spans"]
    levels: dict[int, Grid]  # for each band, the series as it is compared
    iterations: list[Iteration]
    comparisons: int
