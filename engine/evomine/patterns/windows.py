"""Every stretch of a series at a few lengths, each resampled to the same number of points."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.lib.stride_tricks import sliding_window_view

from evomine.patterns.grid import Grid, Spans
from evomine.patterns.scale import Lengths
from evomine.patterns.similarity import Shapes, centred

Ids = Int[np.ndarray, " windows"]
Measure = Callable[[Shapes, Shapes], np.ndarray]

POINTS = 32

_SLOTS_A_LENGTH, _CENTRES_A_SLOT = 8, 2
_FLAT = 0.03  # of the series' standard deviation
_STRETCHING, _STRETCHING_A_CYCLE = 0.03, 0.4
_PAIRS_AT_ONCE, _MOST_AT_ONCE = 2**21, 2**15


class Nearest(NamedTuple):
    """For each query and slot, the nearest of the slot's windows."""

    distance: Float[np.ndarray, "queries slots"]
    window: Int[np.ndarray, "queries slots"]


class Windows:
    """A slot is an eighth of a typical length, and holds the windows of every scale that are centred in it.

    Each scale resamples the whole series once, so that its windows are slices and memory is linear in the series.
    """

    def __init__(self, grid: Grid, lengths: Lengths, normalize: str, flat: float, raw: Grid | None = None) -> None:
        self.slot_width = max(lengths.typical / _SLOTS_A_LENGTH, 1)
        self._normalize, scales = normalize, np.unique(lengths.scales)
        self._stretching = _STRETCHING_A_CYCLE if lengths.cyclic else _STRETCHING
        per_slot = min(_CENTRES_A_SLOT, round(self.slot_width))
        slots = max(1, int(len(grid) / self.slot_width))
        centres = np.arange(slots * per_slot) * (self.slot_width / per_slot)
        cells, starts, firsts = list[np.ndarray](), [], []
        for scale in scales:
            width = scale / POINTS
            count = max(POINTS, int(np.ceil(len(grid) / width)))
            start = np.round((centres - scale / 2) / width).astype(int)
            firsts.append(np.round(start * width).astype(int))
            starts.append(np.clip(start, 0, count - POINTS) + sum(len(part) for part in cells))
            cells.append(grid.means(np.arange(count + 1) * width).astype(np.float32))
        self._slices = sliding_window_view(np.concatenate(cells), (POINTS, grid.values.shape[1]))
        self._starts, self.first = np.column_stack(starts).ravel(), np.column_stack(firsts).ravel()
        self.stop = self.first + np.tile(scales, len(centres))
        self.by_slot = np.arange(len(self.first)).reshape(slots, -1)
        self.usable = grid.holds(self.first, self.stop)
        inside = np.flatnonzero(self.usable)
        # Taking the drift out leaves a faint ripple on a flat stretch, so the raw values are asked too.
        for values in (grid, raw) if raw is not None else (grid,):
            self.usable[inside] &= values.deviations(self.first[inside], self.stop[inside]) > flat

    @staticmethod
    def flat_level(grid: Grid) -> float:
        tamed = np.clip(grid.values, *np.quantile(grid.values[:: 1 + len(grid) // 2**16], [0.002, 0.998]))
        return max(_FLAT * float(tamed.std()), 1e-5)

    def shapes(self, ids: Ids) -> Shapes:
        return centred(self._slices[self._starts[ids], 0], self._normalize)

    def spans(self, ids: Ids) -> Spans:
        return np.column_stack([self.first[ids], self.stop[ids]])

    def nearest(self, queries: Ids, measure: Measure, slots: Ids, allowed: Bool[np.ndarray, " all"]) -> Nearest:
        """To some of these windows. A lone edge or ramp fits at every scale, so the query's own has a lead."""
        found = [Nearest(np.zeros((len(queries), 0)), np.zeros((len(queries), 0), int))]
        stretch = np.diff(self.spans(self.by_slot[0])) / np.diff(self.spans(queries)).T
        for ids, distances in self._blocks(self.shapes(queries), measure, slots, allowed):
            distances += self._stretching * np.abs(np.log(stretch))[None]
            best = distances.argmin(axis=1)
            found.append(Nearest(distances.min(axis=1).T, np.take_along_axis(ids, best, axis=1).T))
        return Nearest(*(np.concatenate(part, axis=1) for part in zip(*found, strict=True)))

    def least(self, queries: Shapes, measure: Measure, slots: Ids, allowed: Bool[np.ndarray, " all"]) -> np.ndarray:
        """Only the distances, which is several times faster, and to any shapes."""
        return np.concatenate([block.min(axis=1) for _, block in self._blocks(queries, measure, slots, allowed)]).T

    def _blocks(
        self, queries: Shapes, measure: Measure, slots: Ids, allowed: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        size = max(1, min(_MOST_AT_ONCE, _PAIRS_AT_ONCE // len(queries)) // self.by_slot.shape[1])
        for part in np.split(slots, range(size, len(slots), size)):
            ids = self.by_slot[part]
            distances = measure(self.shapes(ids.ravel()), queries)
            distances[~allowed[ids.ravel()]] = np.inf
            yield ids, distances.reshape(*ids.shape, -1)
