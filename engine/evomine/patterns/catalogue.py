"""The episodes of a series with their tree: all that a threshold needs to turn into patterns."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float64

from evomine.base.progress import progress_bar
from evomine.data.blocks.collection import stretched
from evomine.patterns.clusters import Members, Tree
from evomine.patterns.comparison import Shape, Stretches, in_phase
from evomine.patterns.episodes import Request
from evomine.patterns.grid import Grid, Spans
from evomine.patterns.profiles import Profile
from evomine.patterns.recording import Channels
from evomine.patterns.similarity import AMPLITUDE, Mismatches, Shapes, similarity_of

_LINKED_PAIRS, _FEWEST_LINKED, _MOST_LINKED = 600_000, 160, 500


class Pattern(NamedTuple):
    spans: Spans  # in time order
    similarities: Float64[np.ndarray, " spans"]
    shape: Stretches  # as it is compared
    band: int
    representative: np.ndarray  # in the data's units


class Catalogue:
    def __init__(self, channels: Channels, grid: Grid, request: Request, profile: Profile) -> None:
        self.channels, self.grid, self.request, self.profile = channels, grid, request, profile
        self.episodes = profile.episodes(channels, grid, request)
        self.tree = Tree.grown(self._compare, len(self.episodes.spans), self._linked(), profile.linkage)
        self._described: dict[bytes, Pattern] = {}

    @property
    def comparisons(self) -> int:
        linked = len(self.tree.linked)
        return self.episodes.comparisons + linked * (linked - 1) // 2 + linked * (len(self.tree.leader) - linked)

    def patterns(self, threshold: float, count: int | None) -> list[Pattern]:
        """Those that cover most first."""
        widths = np.diff(self.episodes.spans)[:, 0]
        clusters = [members for members in self.tree.clusters(threshold) if len(members) >= self.request.min_members]
        clusters = sorted(clusters, key=lambda members: -widths[members].sum())[:count]
        with progress_bar("Averaging", len(clusters), show=self.request.progress) as advance:
            for members in clusters:
                if members.tobytes() not in self._described:
                    self._described[members.tobytes()] = self._describe(members)
                advance(1)
        return [self._described[members.tobytes()] for members in clusters]

    def similarities(self, pattern: Pattern, spans: Spans) -> Float64[np.ndarray, " spans"]:
        return self._similarities(pattern.shape, pattern.band, spans)

    def members_in_phase(self, pattern: Pattern, spans: Spans, average: Shape) -> Shapes:
        return in_phase(Stretches(self._level(pattern.band), spans), average, self.request.normalize)

    def in_user_units(self, swings: np.ndarray, spans: Spans) -> np.ndarray:
        """Compared values about level 0, with the channels last, at the mean level and size of `spans`."""
        size = self.grid.deviations(*spans.T).mean() if self.request.normalize == "z" else 1
        values = size * swings + self.grid.resampled(spans, 1).mean(axis=(0, 1))
        columns = [
            series.in_user_units(np.median(series.analysed) + values[..., channel] * series.spread)
            for channel, series in enumerate(self.channels)
        ]
        return np.clip(np.stack(columns, axis=-1), *self._extremes)

    def _similarities(self, shape: Stretches, band: int, spans: Spans) -> Float64[np.ndarray, " spans"]:
        return similarity_of(self._mismatch(Stretches(self._level(band), spans), shape, band)[:, 0])

    def _describe(self, members: Members) -> Pattern:
        band, normalize = int(self.episodes.band[members[0]]), self.request.normalize
        average = self.profile.average(Stretches(self._level(band), self.episodes.matched[members]), normalize)
        spans, matched = self.episodes.spans[np.sort(members)], self.episodes.matched[np.sort(members)]
        shape = Stretches.whole(average, round(np.diff(matched).mean()))
        length = max(2, round(np.diff(self.grid.samples_at(spans, self.channels[0])).mean()))
        shown = self.in_user_units(stretched(average - average.mean(axis=0), length), spans)
        similarities = self._similarities(shape, band, matched)
        return Pattern(spans, similarities, shape, band, shown[:, 0] if len(self.channels) == 1 else shown)

    def _level(self, band: int) -> Grid:
        return self._with_level if self.request.normalize == "none" else self.episodes.levels[band]

    @cached_property
    def _extremes(self) -> np.ndarray:
        return np.array([(series.values.min(), series.values.max()) for series in self.channels]).T

    @cached_property
    def _with_level(self) -> Grid:
        return self.grid.smoothed(self.request.smoothing or 1)

    def _mismatch(self, xs: Stretches, ys: Stretches, band: int) -> Mismatches:
        return self.profile.mismatch(xs, ys, self.request.normalize, self.request.bands[band].typical)

    def _compare(self, rows: Members, columns: Members) -> Mismatches:
        """Episodes of bands that share no length have nothing in common."""
        matrix = np.full((len(rows), len(columns)), AMPLITUDE)
        row_bands, column_bands = self.episodes.band[rows], self.episodes.band[columns]
        for one in np.unique(row_bands):
            for other in np.unique(column_bands[np.abs(column_bands - one) <= 1]):
                level = self._level(max(one, other))
                xs = Stretches(level, self.episodes.matched[rows[row_bands == one]])
                ys = Stretches(level, self.episodes.matched[columns[column_bands == other]])
                block = self._mismatch(xs, xs if rows is columns and one == other else ys, one)
                if block.shape == matrix.shape:
                    return block
                matrix[np.ix_(row_bands == one, column_bands == other)] = block
        return matrix

    def _linked(self) -> Members:
        """All episodes or, of very many, a sample in which a small family counts for more."""
        family = self.episodes.family
        size = int(np.clip(_LINKED_PAIRS / max(1, len(family)), _FEWEST_LINKED, _MOST_LINKED))
        if self.profile.links_all or len(family) <= size:
            return np.arange(len(family))
        chances = np.bincount(family)[family] ** -0.5
        rng = np.random.default_rng(self.request.seed)
        return np.sort(rng.choice(len(family), size, replace=False, p=chances / chances.sum()))
