"""A block's patterns and occurrences as columns, in the user's rows, units and times."""

from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Float, Float64, Int

from evomine.base.blocks import Members, ranges, ranks_within
from evomine.data.blocks.long_series import locate
from evomine.data.blocks.scaling import off_log_scale
from evomine.patterns.episodes import Spans
from evomine.patterns.grouping.catalogue import Catalogue
from evomine.patterns.grouping.mismatch import similarity_of
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.prepare.shapes import CORE, POINTS
from evomine.patterns.wording import pattern_texts
from evomine.statistics.groups import medians
from evomine_kernels.frames import frame_means, running_sums

Columns = dict[str, Any]


class Tables:
    """Of all patterns, candidates included. They are numbered from 0 in each recording."""

    def __init__(self, grid: Grid, catalogue: Catalogue) -> None:
        self.grid = grid
        self.catalogue = catalogue
        self.samples = samples_of(grid, catalogue.occurrences.spans)
        self.counts = self._sums(None).astype(int)
        self.covered = self._sums(self.samples[1] - self.samples[0])
        lengths = medians(self.samples[1] - self.samples[0], catalogue.occurrences.pattern, len(self.counts))
        self.lengths = np.maximum(lengths, 2)

    @cached_property
    def patterns(self) -> Columns:
        kinds, occurrences = self.catalogue
        first, stop = self.samples
        sizes = self.grid.series.sizes[self.grid.members[kinds.row, 0]]
        return {
            "pattern": ranks_within(kinds.row),
            "count": self.counts,
            "length": self.lengths,
            "similarity": self._sums(similarity_of(occurrences.mismatch)) / np.maximum(self.counts, 1),
            "share": self.covered / sizes,
            "beats_chance": kinds.beats_chance,
            "text": pattern_texts(self.grid.series, occurrences.pattern, first, stop, self.covered / sizes),
        }

    @cached_property
    def occurrences(self) -> Columns:
        kinds, occurrences = self.catalogue
        place = located(self.grid, occurrences.spans)
        similarity = similarity_of(occurrences.mismatch.astype(float))
        return {"pattern": ranks_within(kinds.row)[occurrences.pattern], **place, "similarity": similarity}

    @cached_property
    def shares(self) -> Float64[np.ndarray, " recordings"]:
        """How much of each the listed patterns cover. Those of different layers may cover the same samples."""
        kinds, occurrences = self.catalogue
        series = self.grid.series
        first, stop = (
            np.bincount(edge, kinds.is_listed[occurrences.pattern], len(series.values) + 1) for edge in self.samples
        )
        covered = np.add.reduceat((first - stop).cumsum()[:-1] > 0, series.starts, dtype=int)
        return (covered / series.sizes)[self.grid.members[:, 0]]

    @cached_property
    def representatives(self) -> list[Float64[np.ndarray, "time *channels"]]:
        """With a value for each sample of a pattern's median length, in the data's units."""
        kinds = self.catalogue.kinds
        if not len(kinds.row):
            return []
        pattern = np.arange(len(self.lengths)).repeat(self.lengths)
        step = POINTS / self.lengths[pattern]
        middle = CORE.start + (ranges(np.zeros_like(self.lengths), self.lengths) + 0.5) * step
        middle += pattern * kinds.shapes.values.shape[-1]
        # A frame no narrower than a point interpolates between the points.
        edges = middle[:, None] + np.maximum(step, 1)[:, None] * np.array([-0.5, 0.5])
        end_to_end = np.concatenate(kinds.shapes.values, axis=-1)[None]
        values = frame_means(running_sums(end_to_end), edges[None])[0, ..., 0] + kinds.shapes.level[pattern]
        shown = in_user_units(self.grid, kinds.row[pattern], values)
        shown = shown[:, 0] if shown.shape[1] == 1 else shown
        stops = self.lengths.cumsum().tolist()
        return [shown[first:stop] for first, stop in zip([0, *stops], stops, strict=False)]

    def _sums(self, weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.catalogue.occurrences.pattern, weights, len(self.catalogue.kinds.row))


def samples_of(grid: Grid, spans: Spans) -> Int[np.ndarray, "2 spans"]:
    """The first and the past-the-last, among all the series' samples. A span between two takes the one before it."""
    stop = np.maximum(grid.samples[spans.row, spans.stop], 1)
    first = np.minimum(grid.samples[spans.row, spans.start], stop - 1)
    return np.stack([first, stop]) + grid.series.starts[grid.members[spans.row, 0]]


def located(grid: Grid, spans: Spans) -> Columns:
    """As rows of the input and, with a time axis, as times."""
    first, stop = samples_of(grid, spans)
    return locate(grid.series, first, stop, grid.series.origins[grid.members[spans.row, 0]])


def in_user_units(
    grid: Grid, row: Members, values: Float[np.ndarray, "values channels"]
) -> Float64[np.ndarray, "values channels"]:
    """From standardised values of those recordings. None passes its series' range."""
    members = grid.members[row]
    analysed = grid.scale.centre[row] + grid.scale.spread[row] * values
    plain = off_log_scale(analysed, grid.series.log_offsets[members])
    return np.clip(plain, grid.series.lowest[members], grid.series.highest[members])
