"""The stages that a block of recordings goes through, for one call and for a batch alike."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

from evomine.base.blocks import Engine, rows_of
from evomine.patterns.episodes import REMAINDER, Episodes, Iteration
from evomine.patterns.grouping.catalogue import Catalogue
from evomine.patterns.grouping.forest import Forest, default_forest
from evomine.patterns.grouping.mismatch import noise_floor
from evomine.patterns.paper.cutting import VOTE_BINS
from evomine.patterns.paper.episodes import Voting, paper_lengths, voted_episodes
from evomine.patterns.paper.grouping import paper_forest
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.search.cycles import Cycles
from evomine.patterns.search.episodes import find_episodes
from evomine.patterns.settings import Settings
from evomine.patterns.tabulate import Tables
from evomine.patterns.tuning import Tuning
from evomine.patterns.wording import Search, name_of

# Of one core, for each sample, from timings of a batch and of a long series.
_SECONDS_A_SAMPLE = 2.5e-5
_SECONDS_WITH_LENGTHS = 3e-6


class Mined(NamedTuple):
    """All that a threshold needs to turn into patterns."""

    grid: Grid
    episodes: Episodes
    forest: Forest
    lengths: Int[np.ndarray, "rows 2"]  # the shortest and the longest that were sought
    evaluations: Int[np.ndarray, " rows"]  # windows scored and pairs compared
    periods: Float64[np.ndarray, "rows 2"]  # of the cycles that were taken out, or 0
    voting: Voting | None  # of the paper profile

    def thresholds(self, settings: Settings) -> Float64[np.ndarray, " rows"]:
        if settings.threshold is None:
            floors = noise_floor(self.episodes.shapes, settings.normalize)
            row = self.episodes.spans.row
            least = np.where(self.episodes.layer == REMAINDER, 1, Tuning.cycle_price)
            prices = np.maximum(1 + np.log10(np.bincount(row)[row] / Tuning.few_episodes), least)
            return self.forest.best_thresholds(floors, prices, settings.min_members, settings.count)
        return np.full(len(self.lengths), float(settings.threshold))

    def headlines(self, tables: Tables, thresholds: Float64[np.ndarray, " rows"], settings: Settings) -> list[str]:
        """A sentence on what each recording has."""
        rows = len(thresholds)
        kinds = tables.catalogue.kinds
        counts = np.bincount(kinds.row[kinds.is_listed], minlength=rows).tolist()
        has_finding = np.bincount(self.episodes.spans.row, self.episodes.beats_chance, rows) > 0
        is_chance = (~has_finding & (not settings.is_paper)).tolist()
        names = self.grid.series.names[self.grid.members]
        sizes = self.grid.series.sizes[self.grid.members[:, 0]].tolist()
        searches = map(Search, map(name_of, names), sizes, *self.lengths.T.tolist(), [settings.min_members] * rows)
        return list(map(Search.headline, searches, counts, tables.shares, is_chance, thresholds))

    def iterations(self, row: int) -> list[Iteration]:
        """The default profile cuts once, and each episode votes for its own two ends."""
        if self.voting is not None:
            return self.voting.iterations(row)
        spans = rows_of(self.episodes.spans, self.episodes.spans.row == row)
        ends = np.concatenate([spans.start, spans.stop])
        votes = np.histogram(ends, VOTE_BINS, (0, self.grid.cells.size[row, 0]))[0]
        return [Iteration(votes, np.unique(ends), len(spans.row))] if len(ends) else []

    def catalogue(self, thresholds: Float64[np.ndarray, " rows"], settings: Settings, engine: Engine) -> Catalogue:
        return Catalogue.of(self.episodes, self.forest, thresholds, settings, engine)


def mine(
    grid: Grid,
    seeds: Int[np.ndarray, " rows"],
    settings: Settings,
    engine: Engine,
    advance: Callable[[float], None] = lambda _: None,
) -> Mined:
    """The episodes of each recording, and their tree. `advance` is told of 1 in all."""
    rows = len(seeds)
    if settings.is_paper:
        lengths = paper_lengths(grid.cells, settings, engine)
        episodes, voting = voted_episodes(grid, lengths, seeds, settings, engine)
        advance(0.5)
        forest = paper_forest(episodes, rows, settings.normalize, engine)
        evaluations = voting.cutting.comparisons + forest.sizes**2
        return Mined(grid, episodes, forest, lengths, evaluations, np.zeros((rows, 2)), voting)

    cells = grid.cells.smoothed(settings.smoothing)
    cycles = Cycles.of(cells, settings.max_length or np.inf, grid.seconds, engine)
    episodes, windows = find_episodes(cells, cycles, seeds, settings, engine, advance)
    forest = default_forest(episodes, rows, settings.normalize, engine)
    periods = np.where(cycles.period.round() >= (settings.min_length or 1), cycles.period.round(), np.nan)
    shortest = np.fmin(settings.shortest, np.fmin(*periods.T))
    longest = np.fmax(settings.longest(cells.size[:, 0]), np.fmax(*periods.T))
    lengths = np.column_stack([shortest, longest]).astype(int)
    return Mined(grid, episodes, forest, lengths, windows + forest.sizes**2, cycles.period, None)


def core_seconds(settings: Settings, samples: int) -> float:
    """About how long one CPU core takes."""
    return samples * (_SECONDS_WITH_LENGTHS if settings.min_length else _SECONDS_A_SAMPLE)
