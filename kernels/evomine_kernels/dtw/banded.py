"""DTW of short windows in a narrow band, as one unrolled expression. It runs on NumPy or JAX."""

from functools import cache

import numpy as np
from jaxtyping import Float

from evomine_kernels.arrays import AnyArray, namespace

_PAIRS_IN_CACHE = 2**14


def banded_dtw(
    xs: Float[AnyArray, "*#pairs channels points"], ys: Float[AnyArray, "*#pairs channels points"], radius: int
) -> Float[AnyArray, "*pairs"]:
    """The least summed squared cost of warping each window of `xs` onto its partner in `ys`.

    Args:
        xs: Windows of one length. The leading axes, of which there is at least one, broadcast against those of `ys`.
        ys: Windows of the same length and number of axes.
        radius: The inclusive Sakoe-Chiba radius. The expression has a term for each cell of the band.
    """
    xp = namespace(xs)
    pairs = np.broadcast_shapes(xs.shape[:-2], ys.shape[:-2])
    step = max(_PAIRS_IN_CACHE // max(int(np.prod(pairs[1:])), 1), 1)
    if xp is not np or step >= pairs[0]:
        return _last_cell(xs, ys, radius)
    # NumPy fuses nothing, so it takes as many pairs at a time as keep a row of the band in the cache.
    tiles = []
    for first in range(0, pairs[0], step):
        x_tile, y_tile = (windows if len(windows) == 1 else windows[first : first + step] for windows in (xs, ys))
        tiles.append(_last_cell(x_tile, y_tile, radius))
    return np.concatenate(tiles)


def _last_cell(xs: AnyArray, ys: AnyArray, radius: int) -> AnyArray:
    xp = namespace(xs)
    channels, points = xs.shape[-2:]
    x_points = _points_first(xs)
    y_points = _points_first(ys)
    previous: dict[int, AnyArray] = {}
    for row, columns in enumerate(_band(points, radius)):
        current: dict[int, AnyArray] = {}
        for column in columns:
            cost = (x_points[row][0] - y_points[column][0]) ** 2
            for channel in range(1, channels):
                cost += (x_points[row][channel] - y_points[column][channel]) ** 2
            least = current[column - 1] if column > columns.start else None
            for above in (column - 1, column):
                if above in previous:
                    least = previous[above] if least is None else xp.minimum(least, previous[above])
            if least is not None:
                cost += least
            current[column] = cost
        previous = current
    return previous[points - 1]


@cache
def _band(points: int, radius: int) -> list[range]:
    """The columns of each row."""
    return [range(max(row - radius, 0), min(row + radius + 1, points)) for row in range(points)]


def _points_first(windows: Float[AnyArray, "*pairs channels points"]) -> list[list[Float[AnyArray, "*pairs"]]]:
    """So that each term is an operation on whole, contiguous arrays of pairs."""
    moved = windows.transpose(-1, -2, *range(windows.ndim - 2)).copy()
    return [list(point) for point in moved]
