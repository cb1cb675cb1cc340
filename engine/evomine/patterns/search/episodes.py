"""The default profile's episodes: the turns of any cycles, any beats, and the members of families."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float, Int

from evomine.base.blocks import Engine, joined, rows_of
from evomine.patterns.episodes import BEATS, LAYERS, LONG_CYCLE, REMAINDER, SHORT_CYCLE, Episodes, Spans
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.prepare.shapes import Shapes, Signal, sizes_of
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.search.beats import find_beats
from evomine.patterns.search.cycles import Cycles, is_about
from evomine.patterns.search.dither import dither
from evomine.patterns.search.members import Sightings, find_members
from evomine.patterns.search.placing import trimmed
from evomine.patterns.settings import Settings
from evomine.patterns.tuning import Tuning


def find_episodes(
    cells: Cells,
    cycles: Cycles,
    seeds: Int[np.ndarray, " rows"],
    settings: Settings,
    engine: Engine,
    advance: Callable[[float], None],
) -> tuple[Episodes, Int[np.ndarray, " rows"]]:
    """With the number of windows that were scored in each recording. `advance` is told of 1 in all.

    Families that do not beat chance are kept only where nothing does.
    """
    rows = len(seeds)
    turns = joined([_turns(cells, cycles, layer, settings) for layer in (SHORT_CYCLE, LONG_CYCLE)])
    remainder = Signal(cycles.layer(cells, REMAINDER), usual_roughness(cells), settings.normalize)
    has_turns = np.bincount(turns.spans.row, minlength=rows) > 0
    searched = cells._replace(values=remainder.cells.values + dither(cells))
    sightings, windows = find_members(searched, cycles.spacing, ~has_turns, seeds, settings, engine, advance)
    members = _families(remainder, cycles, sightings, settings)

    length = members.shapes.length
    beat = cycles.spacing[members.spans.row]
    is_in_beat = members.beats_chance & (is_about(length, beat) | (length < beat))
    share, covered = (
        np.bincount(members.spans.row, is_in_beat * own, rows) / cells.known.sum(axis=1) for own in (beat, length)
    )
    # A weak cycle of brief events may be beats that only chance to keep in step.
    spacing = np.where(share > Tuning.least_beat_share, cycles.spacing, cycles.period[:, 0] * ~cycles.is_sure)
    spacing *= spacing >= settings.shortest
    beats = _beats(Signal(cells, remainder.roughness, settings.normalize), spacing, settings)
    has_beats = np.bincount(beats.spans.row, minlength=rows) > 0
    is_replaced = has_beats | (cycles.is_doubtful & (covered > 0.5))
    # Members are kept where they were sought without the cycle if it stands, and with it if it does not.
    is_kept = ((is_replaced == cycles.is_doubtful) | (cycles.period[:, 0] == 0))[members.spans.row]
    is_kept &= ~(is_in_beat & has_beats[members.spans.row])
    episodes = joined([rows_of(turns, ~is_replaced[turns.spans.row]), rows_of(members, is_kept), beats])
    return rows_of(episodes, episodes.spans.row.argsort(kind="stable")), windows


def _turns(cells: Cells, cycles: Cycles, layer: int, settings: Settings) -> Episodes:
    return _of_one_family(*cycles.turns(cells, layer, settings.min_length or 0, settings.normalize), layer)


def _beats(signal: Signal, spacing: Float[np.ndarray, " rows"], settings: Settings) -> Episodes:
    row, start = find_beats(signal.cells, spacing)
    spans, kept = trimmed(signal, row, start, spacing[row], settings.min_length, settings.max_length)
    return _of_one_family(spans, signal.shapes(spans.row, start[kept], spacing[spans.row]), BEATS)


def _of_one_family(spans: Spans, shapes: Shapes, layer: int) -> Episodes:
    layers = np.full(len(spans.row), layer)
    return Episodes(spans, shapes, layers, layers, np.ones(len(layers), bool))


def _families(signal: Signal, cycles: Cycles, sightings: Sightings, settings: Settings) -> Episodes:
    """The members that win their places, of families that are no part of a cycle."""
    found, _, beats_chance = sightings
    kept = np.flatnonzero(~cycles.is_in_step(found.row, found.start + found.length / 2, found.family))
    kept = kept[rows_of(sightings, kept).placed(settings.min_members)]
    places = rows_of(found[:3], kept)
    spans, whole = trimmed(signal, *places, settings.min_length, settings.max_length)
    kept = kept[whole]
    shapes = signal.shapes(*rows_of(places, whole))
    family = found.family[kept]
    members = Episodes(spans, shapes, np.full(len(kept), REMAINDER), LAYERS + family, beats_chance[kept])

    # No cycle is taken out to the last digit, and what is left of one is no shape.
    swing = np.bincount(family, sizes_of(shapes.values) ** 2)[family] / np.bincount(family)[family]
    cycle = (cycles.values**2).sum(axis=(1, 2, 3)) / signal.cells.size[:, 0]
    return rows_of(members, swing >= Tuning.least_cycle_share * cycle[spans.row])
