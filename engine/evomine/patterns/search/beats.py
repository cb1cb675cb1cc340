"""Beats: brief events at a roughly even spacing, such as a heart's. They are found by their steepness, of any shape.

A family would take in only the beats that are like its best, and could begin anywhere in them.
"""

import numpy as np
from jaxtyping import Float

from evomine.base.blocks import Members, rows_of
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.prepare.shapes import Places
from evomine.patterns.search.placing import ranked, winners
from evomine.patterns.tuning import Tuning
from evomine.statistics.groups import medians
from evomine_kernels.arrays import shifted
from evomine_kernels.frames import frame_means, running_sums

# In spacings.
_SLOPE = 1 / 32  # over which a slope is measured
_EVENT = 1 / 8  # over which its square is averaged, twice
_APART = 0.7  # the stretch around an event that another may hardly enter
_LEAD = 0.4  # of a beat, before its event


def find_beats(cells: Cells, spacing: Float[np.ndarray, " rows"]) -> tuple[Members, Places]:
    """Their rows and starts, in order. A row has none if its `spacing` is 0, or if it is steep all the time."""
    rows = np.flatnonzero(spacing)
    if not len(rows):
        return rows, np.zeros(0)
    values, known, _ = rows_of(cells, rows)
    spacing = spacing[rows]
    middle = np.arange(known.shape[1])[:, None] + 0.5

    def means(terms: np.ndarray, *edges: float) -> np.ndarray:
        """Around each cell, between edges that are so many spacings from it, and at least a cell apart."""
        width = np.maximum(spacing * (edges[1] - edges[0]), 1) / (edges[1] - edges[0])
        return frame_means(running_sums(terms), middle + width[:, None, None] * np.array(edges))

    steepness = (np.diff(means(values, -_SLOPE, 0, _SLOPE)) ** 2).sum(axis=2).mT
    steepness *= (known & shifted(known, 1, False) & shifted(known, -1, False))[:, None]
    around = means(steepness, -0.5, 0.5)[..., 0, 0]
    for _ in range(2):
        steepness = means(steepness, -_EVENT / 2, _EVENT / 2)[..., 0].mT
    steepness = steepness[:, 0]
    is_peak = (steepness > shifted(steepness, 1)) & (steepness >= shifted(steepness, -1)) & known
    row, cell = np.nonzero(is_peak)
    length = _APART * spacing[row]
    kept = winners(row, cell - length / 2, length, ranked(-steepness[row, cell]))
    row = row[kept]
    cell = cell[kept]

    height = steepness[row, cell]
    is_brief = medians(height / around[row, cell], row, len(rows)) >= Tuning.beat_contrast
    is_beat = is_brief[row] & (height >= Tuning.least_strength**2 * medians(height, row, len(rows))[row])
    return rows[row[is_beat]], (cell - _LEAD * spacing[row])[is_beat]
