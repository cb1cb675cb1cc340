"""From values to tables of memberships. A view is one space's labels over its own rows, for each series."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32

from evomine.summaries.language.labels import kinds_of_day
from evomine.summaries.language.spaces import Layout, Space, calendar_labels, spaces_of
from evomine.summaries.language.vocabulary import memberships
from evomine.summaries.prepare.blocks import Block
from evomine.summaries.settings import Tuning
from evomine.summaries.solve.cycles import against_average, has_cycle
from evomine.summaries.solve.fitting import Fitted, fit_vocabulary
from evomine.summaries.solve.scales import Scale, coarse_scales, fine_scale
from evomine.trends.attributes import Attributes
from evomine.trends.segmentation import Segmented, segment_block
from evomine_kernels.arrays import AnyArray, namespace, side_by_side, take
from evomine_kernels.pieces import Pieces, SingleItems

Degrees = Float32[AnyArray, "series labels rows"]


class View(NamedTuple):
    rows: Pieces  # of samples
    weights: Float32[AnyArray, "series rows"]  # 1, or the row's duration in steps
    degrees: Float32[AnyArray, "series labels+1 rows"]  # the last is for NO_LABEL
    widths: Float32[AnyArray, "series labels"]
    known: Bool[AnyArray, "series labels+1"]  # which labels the series has; none at all, if it lacks this view


class Graded(NamedTuple):
    """All that is known of a block before any sentence is scored."""

    segmented: Segmented
    table: Attributes
    real_cycles: dict[str, Bool[AnyArray, "series 1"]]
    scales: dict[str, Scale]
    vocabulary: dict[str, Fitted]
    views: tuple[View, ...]  # one for each of the layout's spaces


def grade(block: Block, layout: Layout) -> Graded:
    settings = layout.settings
    series = block.series
    found = segment_block(series, settings.method, settings.max_error)
    table = Attributes.of(series, found.trends, layout.words.measure)
    real_cycles = {
        name: has_cycle(found.scaled.values, series.axis, name, cycle.rhythm) for name, cycle in block.cycles.items()
    }
    scales = {"fine": fine_scale(series, found, layout, table)}
    if settings.profile.context:
        scales |= coarse_scales(block, found, layout, real_cycles)
    vocabulary = fit_vocabulary(block, found.scaled, scales, layout)
    grader = _Grader(block, layout, found, scales, vocabulary)
    return Graded(found, table, real_cycles, scales, vocabulary, tuple(map(grader.view, spaces_of(layout))))


def grade_as_neighbours(block: Block, layout: Layout) -> tuple[Degrees, AnyArray]:
    """Each sample's memberships in the labels by which its series qualifies others, and its standardised value."""
    found = segment_block(block.series, layout.settings.method, layout.settings.max_error)
    scales = {"fine": fine_scale(block.series, found, layout, None)}
    grader = _Grader(block, layout, found, scales, fit_vocabulary(block, found.scaled, scales, layout))
    names = layout.words.names("slope")
    slopes = [names.index(label.name) for label in layout.words.as_neighbour(1) if label.attribute == "slope"]
    directions = found.trends.repeat(grader.own("slope")[0][:, np.array(slopes, int)])
    return namespace(directions).concatenate([grader.own("level")[0], directions], axis=1), found.scaled.values


class _Grader:
    """Works out each attribute's memberships once, and lays them over the rows of any view."""

    def __init__(
        self, block: Block, layout: Layout, found: Segmented, scales: dict[str, Scale], vocabulary: dict[str, Fitted]
    ) -> None:
        self._block = block
        self._layout = layout
        self._values = found.scaled.values
        self._scales = scales
        self._vocabulary = vocabulary
        self._xp = namespace(self._values)
        self._durations = block.series.axis.durations.astype(np.float32)
        self._own: dict[str, tuple[Degrees, AnyArray]] = {}

    def own(self, key: str) -> tuple[Degrees, Float32[AnyArray, "series labels"]]:
        """The memberships of the samples in the levels, or of a scale's trends in other labels; and their widths."""
        if key not in self._own:
            attribute, _, scale = key.partition("_")
            values = (
                self._block.series.values if key == "level" else self._scales[scale or "fine"].attributes[attribute]
            )
            fitted = self._vocabulary[key]
            degrees = memberships(values[:, None], fitted.corners) * fitted.known[..., None]
            self._own[key] = degrees, _support_widths(values, fitted.corners)
        return self._own[key]

    def view(self, space: Space) -> View:
        xp = self._xp
        rows = self._rows(space)
        weights = rows.total(self._durations) if space.by_time else rows.used.astype(np.float32)
        degrees, widths, known = [], [], []
        for source, fixed in _sources(space):
            degrees.append(self._degrees(source, space, rows))
            widths.append(self.own(source)[1] if source in self._vocabulary else xp.asarray(fixed))
            known.append(xp.ones(fixed.shape, bool) & self._known(source))
        degrees.append(xp.ones_like(weights[:1, None]))
        known.append(xp.ones((1, 1), bool))
        weights = xp.broadcast_to(weights, (len(self._values), weights.shape[1]))
        return View(
            rows, weights, side_by_side(degrees), side_by_side(widths), side_by_side(known) & self._usable(space)
        )

    def _rows(self, space: Space) -> Pieces:
        if space.kind == "trends":
            return self._scales[space.scale].trends
        if space.kind == "calendar" or space.scale == "daily":
            return self._block.cycles[space.cycle or "day"].bins
        axis = self._block.series.axis
        width = axis.clock.shape[1]
        if width <= Tuning.most_state_rows:
            return SingleItems.of(axis.size, width)
        return Pieces.even(axis.size, Tuning.most_state_rows, width)

    def _degrees(self, source: str, space: Space, rows: Pieces) -> Degrees:
        block = self._block
        if source == "calendar":
            return self._on_calendar(space.cycle)
        if source == "relative":
            of_samples = against_average(self._values, block.series.axis, block.cycles[space.cycle])
        elif source == "others" and block.others is not None:
            of_samples = block.others.degrees
        elif source == "level":
            of_samples = self.own(source)[0]
        else:
            trends = self._scales[space.scale].trends
            if space.kind == "trends":
                return self.own(source)[0]
            if space.cycle != "week" and space.scale != "fine":  # the trends are made of these rows
                return take(self.own(source)[0], take(trends.owner, rows.starts))
            of_samples = trends.repeat(self.own(source)[0])
        return self._xp.minimum(rows.weighted_mean(of_samples, self._durations), 1)

    def _on_calendar(self, name: str) -> Degrees:
        cycle = self._block.cycles[name]
        degrees = calendar_labels(name, self._layout.words).degrees(cycle.phase)
        if name != "day":
            return degrees
        return self._xp.concatenate([degrees, kinds_of_day(self._layout.words.day).degrees(cycle.weekday)], axis=1)

    def _known(self, source: str) -> AnyArray:
        if source == "others" and self._block.others is not None:
            return self._block.others.known
        return self._vocabulary[source].known if source in self._vocabulary else True

    def _usable(self, space: Space) -> Bool[AnyArray, "series 1"]:
        scale = self._scales[space.scale]
        usable = scale.usable
        if space.kind == "states" and space.scale == "daily":  # or the fine scale shows as much
            usable = 2 * scale.trends.count < self._scales["fine"].trends.count
        return usable & self._vocabulary["level"].known if self._layout.settings.profile.context else usable


@lru_cache(maxsize=256)
def _sources(space: Space) -> list[tuple[str, Float32[np.ndarray, "1 labels"]]]:
    """Each run of labels that have one source, with the widths of those that are not fitted."""
    runs = groupby(space.labels, lambda label: label.source)
    return [(source, np.array([[label.width for label in labels]], np.float32)) for source, labels in runs]


def _support_widths(values: AnyArray, corners: AnyArray) -> Float32[AnyArray, "series labels"]:
    """Each label's support as a share of the range of the values."""
    xp = namespace(values)
    measured = ~xp.isnan(values)
    low = xp.where(measured, values, np.inf).min(axis=1, keepdims=True)
    high = xp.where(measured, values, -np.inf).max(axis=1, keepdims=True)
    inside = xp.maximum(xp.minimum(corners[..., 3], high) - xp.maximum(corners[..., 0], low), 0)
    return xp.where(high > low, inside / (high - low), 1).astype(np.float32)
