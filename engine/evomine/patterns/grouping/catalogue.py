"""The patterns of a block of recordings, with their occurrences."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.base.blocks import Engine, Members, ranks_within, rows_of
from evomine.patterns.episodes import LONG_CYCLE, REMAINDER, Episodes, Spans
from evomine.patterns.grouping.forest import Forest
from evomine.patterns.grouping.mismatch import paired
from evomine.patterns.grouping.representatives import representatives_of
from evomine.patterns.paper.grouping import paper_representatives
from evomine.patterns.prepare.shapes import Shapes
from evomine.patterns.settings import Settings

_CANDIDATES = 3  # the most that are kept where nothing beats chance


class Kinds(NamedTuple):
    """Patterns, in order of their recordings and, in each, the best first."""

    row: Members
    shapes: Shapes  # their representatives
    layer: Int[np.ndarray, " patterns"]
    beats_chance: Bool[np.ndarray, " patterns"]
    is_listed: Bool[np.ndarray, " patterns"]  # or else it is only a candidate


class Occurrences(NamedTuple):
    """In order of their patterns, and then of time."""

    pattern: Members
    spans: Spans
    shapes: Shapes
    mismatch: Float[np.ndarray, " occurrences"]  # to the representative


class Catalogue(NamedTuple):
    kinds: Kinds
    occurrences: Occurrences

    @staticmethod
    def of(
        episodes: Episodes, forest: Forest, thresholds: Float[np.ndarray, " rows"], settings: Settings, engine: Engine
    ) -> "Catalogue":
        """The clusters that have enough members. Those that cover most come first, but a day comes before its week."""
        labels = forest.labels(thresholds)
        _, first, cluster, counts = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        row = episodes.spans.row[first]
        layer = episodes.layer[first]
        beats_chance = 2 * np.bincount(cluster, episodes.beats_chance) >= counts
        is_listed = beats_chance | bool(settings.count) | settings.is_paper
        cover = np.bincount(cluster, episodes.spans.stop - episodes.spans.start)
        order = np.lexsort([episodes.spans.start[first], -cover, layer == LONG_CYCLE, ~beats_chance, row])
        order = order[counts[order] >= settings.min_members]
        most = np.where(is_listed[order], settings.count or len(order), _CANDIDATES)
        order = order[ranks_within(row[order]) < most]

        number = np.full(len(first), -1)
        number[order] = np.arange(len(order))
        pattern = number[cluster]
        members = np.flatnonzero(pattern >= 0)
        members = members[np.lexsort([forest.remoteness(labels)[members], pattern[members]])]
        shapes = rows_of(episodes.shapes, members)
        if not len(members):
            averages = shapes
            mismatch = shapes.length
        elif settings.is_paper:
            averages, mismatch = paper_representatives(shapes, pattern[members], settings.normalize, engine)
        else:
            is_loose = episodes.layer[members] >= REMAINDER
            averages = representatives_of(shapes, pattern[members], is_loose, settings.normalize, engine)
            mismatch = paired(shapes, rows_of(averages, pattern[members]), settings.normalize, engine).shape
        occurrences = Occurrences(pattern[members], rows_of(episodes.spans, members), shapes, mismatch)
        kinds = Kinds(row[order], averages, layer[order], beats_chance[order], is_listed[order])
        return Catalogue(kinds, rows_of(occurrences, np.lexsort([occurrences.spans.start, occurrences.pattern])))
