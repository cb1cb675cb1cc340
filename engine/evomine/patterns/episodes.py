"""What a profile's search hands on to be grouped."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.patterns.prepare.shapes import Shapes

# What an episode was found in. Episodes of different layers may overlap, and are never grouped.
SHORT_CYCLE = 0
LONG_CYCLE = 1
REMAINDER = 2  # families
BEATS = 3
LAYERS = 4


class Spans(NamedTuple):
    """Stretches of a block of recordings."""

    row: Int[np.ndarray, " spans"]
    start: Int[np.ndarray, " spans"]  # cells
    stop: Int[np.ndarray, " spans"]


class Episodes(NamedTuple):
    """Stretches that may belong to patterns, in order of their recordings."""

    spans: Spans  # in one layer, no two overlap
    shapes: Shapes  # as they matched, before they were trimmed apart
    layer: Int[np.ndarray, " spans"]
    family: Int[np.ndarray, " spans"]  # those that were found together have the same number
    beats_chance: Bool[np.ndarray, " spans"]


class Iteration(NamedTuple):
    """One cutting of a recording."""

    votes: Float[np.ndarray, " bins"]  # so far, the most in each of equal parts of it
    cuts: Int[np.ndarray, " cuts"]  # cells
    segments: int
