"""How each profile compares episodes, and averages them into a representative."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64

from evomine.data.blocks.collection import Collection, as_collection, stretched
from evomine.distance.averages import barycenter, medoid_average
from evomine.distance.matrix import dtw_matrix
from evomine.patterns.cutting import CELLS_A_PATTERN
from evomine.patterns.grid import Grid, Spans
from evomine.patterns.similarity import Mismatches, Shapes, centred, sizes, warped_mismatch

Shape = Float64[np.ndarray, "points channels"]

AVERAGE_POINTS, AVERAGE_RADIUS = 128, 6

_POINTS, _RADIUS, _SHIFTS = 64, 12, (-0.1, 0, 0.1)
_TAPER = 1 - 0.7 * np.linspace(-1, 1, _POINTS)[None, :, None] ** 2
_AVERAGE_ITERATIONS = 2
_MOST_AVERAGED = 48
_MOST_PAPER_AVERAGED = 12  # the thesis's average takes time cubic in its members


class Stretches(NamedTuple):
    """Spans of one grid."""

    grid: Grid
    spans: Spans

    @staticmethod
    def whole(shape: Shape, length: int) -> "Stretches":
        return Stretches(Grid.unbroken(stretched(shape, length)), np.array([[0, length]]))


def stretched_mismatch(xs: Stretches, ys: Stretches, normalize: str, typical: float) -> Mismatches:
    """Both are stretched to one length, and warped within a band.

    Where an episode ends is never certain, so its ends count for less, and xs is also tried a little to each side.
    """
    second, least = _TAPER * _shapes(ys, _POINTS, normalize), np.full((len(xs.spans), len(ys.spans)), np.inf)
    for shift in _SHIFTS:
        first = _TAPER * _shapes(_slid(xs, shift), _POINTS, normalize)
        np.minimum(least, warped_mismatch(first, second, _RADIUS), out=least)
    return np.minimum(least, least.T) if ys is xs else least


def unstretched_mismatch(xs: Stretches, ys: Stretches, normalize: str, typical: float) -> Mismatches:
    """Each keeps its own length, and warps freely. A pair is judged by its smaller size."""
    first = _segments(xs, max(1, typical / CELLS_A_PATTERN), normalize)
    second = first if ys is xs else _segments(ys, max(1, typical / CELLS_A_PATTERN), normalize)
    matrix, y_sizes = dtw_matrix(first, second, channels_first=False), sizes(second)
    for row, size in zip(matrix, sizes(first), strict=True):
        row /= np.minimum(size, y_sizes)
    return matrix


def dba_average(members: Stretches, normalize: str) -> Shape:
    """The members come most central first."""
    central = members._replace(spans=members.spans[:_MOST_AVERAGED])
    shapes = in_phase(
        central, _shapes(members._replace(spans=members.spans[:1]), AVERAGE_POINTS, normalize)[0], normalize
    )
    # From one member, DBA would gather the others' noise into that member's wiggles.
    average = barycenter(
        shapes, init=shapes.mean(axis=0), iterations=_AVERAGE_ITERATIONS, radius=AVERAGE_RADIUS, channels_first=False
    )
    return average.reshape(AVERAGE_POINTS, -1)


def in_phase(members: Stretches, target: Shape, normalize: str) -> Shapes:
    """Each member slid along the series to where it fits `target` best, which leaves the warping less to do."""
    tries = np.stack([_shapes(_slid(members, shift), len(target), normalize) for shift in np.arange(-12, 13) / 64])
    best = ((tries - target[None, None]) ** 2).sum(axis=(2, 3)).argmin(axis=0)
    return tries[best, np.arange(len(best))]


def paper_average(members: Stretches, normalize: str) -> Shape:
    central = members._replace(spans=members.spans[:_MOST_PAPER_AVERAGED])
    segments = _segments(central, max(1, np.diff(central.spans).max() / AVERAGE_POINTS), normalize)
    return medoid_average([segments[index] for index in range(len(segments))])


def _slid(stretches: Stretches, shift: float) -> Stretches:
    """By a share of their lengths, but for those that would come to cross a gap."""
    grid, spans = stretches
    slid = spans + np.round(shift * np.diff(spans)).astype(int)
    return Stretches(grid, np.where(grid.holds(slid[:, 0], slid[:, 1])[:, None], slid, spans))


def _shapes(stretches: Stretches, points: int, normalize: str) -> Shapes:
    return centred(stretches.grid.resampled(stretches.spans, points), normalize)


def _segments(stretches: Stretches, stride: float, normalize: str) -> Collection:
    parts = (
        _shapes(stretches._replace(spans=span[None]), max(2, round((span[1] - span[0]) / stride)), normalize)[0]
        for span in stretches.spans
    )
    return as_collection(list(parts), "segments", channels_first=False)
