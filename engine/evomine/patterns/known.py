"""Known patterns: all that is needed to label another recording, and none of the one that they came from."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float64, Int

from evomine.base.blocks import Engine, groups_of, joined, rows_of
from evomine.base.errors import InputError
from evomine.data.blocks.many_series import ManySeries, Remarks
from evomine.data.options import SeriesOptions, as_list, listed
from evomine.data.series import many_series
from evomine.display.text import counted
from evomine.patterns.episodes import LAYERS, Spans
from evomine.patterns.grouping.catalogue import Catalogue, Kinds, Occurrences
from evomine.patterns.grouping.mismatch import paired
from evomine.patterns.matching import Fits, best_fits
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.prepare.recordings import Recordings
from evomine.patterns.prepare.shapes import Shapes, Signal
from evomine.patterns.prepare.traits import Roughness, usual_roughness
from evomine.patterns.search.cycles import Cycles
from evomine.patterns.search.placing import ranked, trimmed, winners
from evomine.patterns.tuning import Tuning

_LENGTHS = 5  # that are tried of each pattern
_REACH = 0.25  # of a pattern's length: the best window within so far of a middle is compared
_SAME_STEP = 0.01
_FEWEST_CELLS = 3


class Source(NamedTuple):
    """The recording that patterns came from."""

    channels: list[str]
    are_rates: list[bool]
    unit: str  # of its clock
    step: float
    longest_cycle: float  # cells: the most that a cycle could last and be taken out, or 0 if none was
    normalize: str
    smoothing: int | None


class Measures(NamedTuple):
    """The scale of its channels."""

    log_offsets: Float64[np.ndarray, "1 channels"]
    centre: Float64[np.ndarray, "1 channels"]
    spread: Float64[np.ndarray, "1 channels"]
    roughness: Roughness


class Templates(NamedTuple):
    """What a match must be like, for each pattern."""

    layer: Int[np.ndarray, " patterns"]
    beats_chance: Bool[np.ndarray, " patterns"]
    lengths: Float[np.ndarray, "patterns 2"]  # the least and the greatest, in cells
    limit: Float[np.ndarray, " patterns"]  # the greatest mismatch


class Known(NamedTuple):
    source: Source
    measures: Measures
    shapes: Shapes
    templates: Templates

    @staticmethod
    def of(
        grid: Grid, catalogue: Catalogue, longest_cycle: float, normalize: str, smoothing: int | None, engine: Engine
    ) -> "Known":
        """The listed patterns of one recording. A match may be a little further from each than most of its members."""
        kinds, occurrences = catalogue
        shapes = rows_of(kinds.shapes, occurrences.pattern)
        mismatch = paired(occurrences.shapes, shapes, normalize, engine).shape
        members = groups_of(occurrences.pattern)
        lengths = np.array([np.quantile(occurrences.shapes.length[own], [0.02, 0.98]) for own in members])
        furthest = np.array([np.quantile(mismatch[own], 0.95) for own in members])
        # Members are nearer to their own median than a stranger of their kind would be.
        furthest *= np.sqrt(1 + 2 / np.bincount(occurrences.pattern))
        limit = np.clip(Tuning.match_slack * furthest, 2 * Tuning.alike, Tuning.furthest_match)
        templates = Templates(kinds.layer, kinds.beats_chance, lengths.reshape(-1, 2), limit)

        series = grid.series
        step = float(grid.steps[0, 0])
        names = list(map(str, series.columns))
        source = Source(names, series.is_rate.tolist(), series.unit, step, longest_cycle, normalize, smoothing)
        measures = Measures(series.log_offsets[None], *grid.scale, usual_roughness(grid.cells.smoothed(smoothing)))
        return Known(source, measures, *rows_of((kinds.shapes, templates), kinds.is_listed))

    def read(self, data: Any, options: SeriesOptions) -> Grid:
        """Another recording, on the scale of the first. Its channels are matched by name, if it has those names."""
        if options.transform != "auto":
            raise InputError("known patterns keep their own --transform")
        source = self.source
        transform = "diff" if all(source.are_rates) else "auto" if any(source.are_rates) else "none"
        series = many_series(data, replace(options, transform=transform))
        if not as_list(options.columns) and np.isin(series.columns, source.channels).sum() == len(source.channels):
            series = series.take(np.flatnonzero(np.isin(series.columns, source.channels)))
            options = replace(options, columns=source.channels)
        if sorted(series.columns) == sorted(source.channels) and len(set(source.channels)) == len(series):
            series = series.take(np.array([list(series.columns).index(name) for name in source.channels]))
        gaps, breaks = series.gaps_and_breaks()
        Remarks.of(series, gaps, breaks, "none").tell(series.names)
        series = Recordings.alone(series, options, data).series
        if len(series) != len(source.channels):
            raise InputError(
                f"the patterns have {counted(len(source.channels), 'channel')} ({listed(source.channels)}), "
                f"and the data has {len(series)}; choose with --column"
            )
        series = _on_log_scale(series, self.measures.log_offsets[0])
        centre = self.measures.centre if source.normalize == "none" else None
        return Grid.of(series, np.arange(len(series))[None], centre, self.measures.spread)

    def label(self, grid: Grid, engine: Engine) -> Catalogue:
        """Each stretch goes to the pattern that it is most like, among those whose limit it is within."""
        source = self.source
        ratio = self._cells_a_cell(grid)
        cells = grid.cells.smoothed(source.smoothing and round(source.smoothing * ratio))
        cycles = Cycles.of(cells, ratio * source.longest_cycle, grid.seconds, engine) if source.longest_cycle else None
        none = np.zeros(0, int)
        nothing = rows_of(self.shapes, slice(0))
        parts = [Occurrences(none, Spans(none, none, none), nothing, nothing.length)]
        for layer in range(LAYERS):
            patterns = np.flatnonzero(self.templates.layer == layer)
            if len(patterns):
                own = cells if cycles is None else cycles.layer(cells, layer)
                signal = Signal(own, self.measures.roughness, source.normalize)
                parts.append(self._occurrences(signal, patterns, ratio, engine))
        occurrences = joined(parts)
        occurrences = rows_of(occurrences, np.lexsort([occurrences.spans.start, occurrences.pattern]))
        row = np.zeros(len(self.shapes.length), int)
        shapes = self.shapes._replace(length=self.shapes.length * ratio)
        return Catalogue(Kinds(row, shapes, self.templates.layer, self.templates.beats_chance, row == 0), occurrences)

    def _occurrences(self, signal: Signal, patterns: np.ndarray, ratio: float, engine: Engine) -> Occurrences:
        found: list[tuple[Fits, np.ndarray]] = []
        for pattern in patterns:
            least, greatest = self.templates.lengths[pattern]
            lengths = np.unique(np.geomspace(least, greatest, _LENGTHS).round(2)) * ratio
            reach = _REACH * lengths[0]
            middles = np.arange(reach, signal.cells.size[0, 0], 2 * reach)
            shape = rows_of(self.shapes, [pattern])
            fits = best_fits(signal, shape, lengths, middles, reach, self.source.normalize, engine)
            fits = rows_of(fits, fits.mismatches.shape <= self.templates.limit[pattern])
            found.append((fits, np.full(len(fits.start), pattern)))
        fits, pattern = joined(found)
        row = np.zeros_like(pattern)
        # Roughness depends on the step, so at another it tells nothing.
        rank = ranked(fits.mismatches.grouping if ratio == 1 else fits.mismatches.shape, fits.mismatches.shape)
        kept = winners(row, fits.start, fits.length, rank)
        spans, whole = trimmed(signal, row[kept], fits.start[kept], fits.length[kept], None, None)
        kept = kept[whole]
        return Occurrences(pattern[kept], spans, rows_of(fits.shapes, kept), fits.mismatches.shape[kept])

    def _cells_a_cell(self, grid: Grid) -> float:
        """How many of the new recording's cells last as long as one of the old. With no clock in common, one."""
        series = grid.series
        if series.unit != self.source.unit or series.unit == "rows" or series.sizes[0] < 2:
            return 1
        ratio = self.source.step / float(grid.steps[0, 0])
        if ratio * self.templates.lengths.min(initial=np.inf) < _FEWEST_CELLS:
            raise InputError(f"{series.names[0]!r} is sampled {1 / ratio:.3g} times too slowly to show these patterns")
        return 1 if abs(ratio - 1) < _SAME_STEP else ratio


def _on_log_scale(series: ManySeries, offsets: Float64[np.ndarray, " channels"]) -> ManySeries:
    """Where the first recording had no zero, another's is taken as its least value above that."""
    series.refuse(~np.isnan(offsets) & (series.lowest < 0), "{!r} has negative values, unlike the patterns".format)
    floors = np.minimum.reduceat(np.where(series.values > 0, series.values, np.inf), series.starts)
    floors = np.where((offsets == 0) & (series.lowest == 0), np.nan_to_num(floors, posinf=1), -np.inf)
    return replace(series, values=np.maximum(series.values, floors.repeat(series.sizes)), log_offsets=offsets)
