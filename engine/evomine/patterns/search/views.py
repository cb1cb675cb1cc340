"""Runs the search's programs over a block: explores each view of it, tests the families, and seeks them throughout.

A view is up to five octaves of lengths, on cells that are as coarse as its shortest allows. Of a long recording it
explores an excerpt.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from evomine.base.blocks import SHORTEST_COMPILED, Engine, Members, groups_of, joined, ranges, rows_of
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.search.cycles import is_about
from evomine.patterns.search.families import STRETCH, Matches, Profile, likeness
from evomine.patterns.search.pyramid import RATIO, RUNGS_AN_OCTAVE, STEPS, Ladder, Scales
from evomine.patterns.search.solvers import Exploration, Tile, Trial, explore, seek, try_on_surrogate
from evomine.patterns.settings import Settings
from evomine.patterns.tuning import Tuning

_OCTAVES = 5  # in a view. It shares the last with the next.
_CELLS_A_STEP = 4  # at least, unless the samples are fewer
_EXPLORED = 2**14  # steps of the lowest rung
_EXPLORING_COST = 8  # in samples' worth of memory, for each of those steps
_PIECES = 8  # of an excerpt
_TILE = 2**15  # cells
_OWN_SCALE = 10  # times longer or shorter than a beat
_SLACK = 1.05  # by which a rung may pass the longest length
_OWN_RUNGS = 2 * STRETCH + 1


class Found(NamedTuple):
    """Members of families, which may overlap."""

    row: Members
    start: Float[np.ndarray, " members"]  # cells
    length: Float[np.ndarray, " members"]
    gain: Float[np.ndarray, " members"]  # log odds, times the length that stands out
    family: Int[np.ndarray, " members"]  # unique in a view


class Suspects(NamedTuple):
    """Families, each with a ladder of its own rungs."""

    row: Members
    scales: Scales
    profile: Profile
    matches: Matches  # in the excerpt
    worth: Float32[np.ndarray, " families"]
    density: Float32[np.ndarray, "families 1"]


class View:
    """Some lengths, from `shortest` cells up."""

    def __init__(
        self,
        cells: Cells,
        spacing: np.ndarray,
        is_searched: np.ndarray,
        shortest: int,
        settings: Settings,
        engine: Engine,
    ) -> None:
        self._engine = engine
        self._stride = max(shortest // (STEPS * _CELLS_A_STEP), 1)
        self._width = shortest / self._stride / STEPS
        self._cells = cells.coarsened(self._stride)
        self._excerpt = _excerpt(self._cells, int(_EXPLORED * self._width))
        longest = settings.longest(cells.size[:, 0])
        rungs = np.log(_SLACK * longest / shortest) // np.log(RATIO) + 1
        is_new = longest > 2 * shortest if shortest > settings.shortest else True
        has_room = cells.size[:, 0] >= (settings.min_members - 1) * shortest
        self._rungs = np.minimum(rungs, _OCTAVES * RUNGS_AN_OCTAVE + 1).astype(int) * (is_new & has_room & is_searched)
        # Where there are beats, a part of one or a few in a row would only say the same less well.
        lengths = shortest * RATIO ** np.arange(_OCTAVES * RUNGS_AN_OCTAVE + 1)
        is_sought = (spacing >= settings.shortest) & (spacing <= longest)
        beat = (spacing * is_sought)[:, None]
        self._is_allowed = is_about(lengths, beat) | (lengths < beat / _OWN_SCALE) | (lengths > beat * _OWN_SCALE)
        self._is_allowed &= np.arange(len(lengths)) < self._rungs[:, None]
        self.windows = self._rungs * (self._cells.size[:, 0] / self._width).astype(int)
        self._min_members = settings.min_members

    def explore(self) -> Suspects | None:
        """The best few families of each recording, if there are any."""
        roughness = usual_roughness(self._cells)
        octaves = np.maximum(-(-(self._rungs - 1) // RUNGS_AN_OCTAVE), 1) * (self._rungs > 0)
        width = self._padded(self._excerpt.size[:, 0])
        found = []
        for rows in groups_of(octaves, width):
            if not octaves[rows[0]]:
                continue
            ladder = Ladder(int(width[rows[0]] / self._width) + 1, int(octaves[rows[0]]) * RUNGS_AN_OCTAVE + 1)
            is_allowed = self._is_allowed[rows, : ladder.rungs]
            scales = Scales(np.full((len(rows), 1), self._width), is_allowed, roughness[rows])
            block = Exploration(_part(self._excerpt, rows, 0, width[rows[0]]), scales)
            cost = _EXPLORING_COST * (ladder.positions - 1) * self._cells.values.shape[1]
            families = self._engine.solve_in_parts(explore, block, (ladder, self._min_members), cost)
            row, family = np.nonzero(families.worth > 0)
            profile, matches, worth, density = rows_of(families, (row[:, None], family[:, None]))
            lowest = matches.home[:, 0] - STRETCH
            own = lowest + np.arange(_OWN_RUNGS)
            is_allowed = np.take_along_axis(
                np.pad(is_allowed[row], ((0, 0), (STRETCH, STRETCH))), own + STRETCH, axis=1
            )
            scales = Scales(self._width * RATIO**lowest, is_allowed, roughness[rows[row]])
            matches = matches._replace(home=matches.home - lowest[:, None], rung=matches.rung - lowest[:, None])
            found.append(Suspects(rows[row], scales, profile, matches, worth[:, 0], density))
        return joined(found) if any(len(part.row) for part in found) else None

    def beats_chance(self, suspects: Suspects, seeds: Int[np.ndarray, " rows"]) -> Bool[np.ndarray, " families"]:
        """Whether each far exceeds its surrogates' families, in worth or in likeness. Most fail at the first."""
        merits = np.column_stack([suspects.worth, likeness(suspects.profile, suspects.matches)])
        allowance = merits / Tuning.significance - Tuning.luck
        total = np.zeros(allowance.shape)
        is_open = allowance > 0
        for numbers in (np.arange(1), np.arange(1, Tuning.surrogates)):
            family = np.flatnonzero(is_open.any(axis=1)).repeat(len(numbers))
            number = np.resize(numbers, len(family))
            width = self._padded(self._excerpt.size[suspects.row[family], 0])
            for chosen, ladder in self._ladders(width, suspects.scales.width[family, 0]):
                own = rows_of(suspects, family[chosen])
                cells = _part(self._excerpt, own.row, 0, width[chosen[0]])
                reach = Tuning.shuffle_reach * STEPS * RATIO**STRETCH * own.scales.width
                draws = _draws(seeds[own.row], number[chosen], width[chosen[0]])
                trial = Trial(cells, own.scales, own.profile, own.matches, reach, draws)
                by_chance = self._engine.solve_in_parts(try_on_surrogate, trial, ladder, _cost(cells, ladder))
                np.add.at(total, family[chosen], by_chance)
            is_open &= total < allowance * (numbers[-1] + 2)
        return (is_open & (total < allowance * Tuning.surrogates)).any(axis=1)

    def seek(self, suspects: Suspects) -> list[Found]:
        """All their members. A match belongs to the tile whose middle part holds its own middle."""
        size = self._cells.size[suspects.row, 0]
        margin = np.where(size > _TILE, 2 * STEPS * RATIO**STRETCH * suspects.scales.width[:, 0], 0).astype(int)
        own_part = _TILE - 2 * margin
        counts = -(-size // own_part)
        family = np.arange(len(size)).repeat(counts)
        first = ranges(np.zeros_like(counts), counts) * own_part[family]
        origin = np.maximum(first - margin[family], 0)
        width = np.minimum(self._padded(size[family]), _TILE)
        found = []
        for chosen, ladder in self._ladders(width, suspects.scales.width[family, 0]):
            own = rows_of(suspects, family[chosen])
            cells = _part(self._cells, own.row, origin[chosen, None], width[chosen[0]])
            tile = Tile(cells, own.scales, own.profile)
            matches = self._engine.solve_in_parts(seek, tile, ladder, _cost(cells, ladder))
            start, length = (part[:, 0] * own.scales.width for part in matches.spans)
            start += origin[chosen, None]
            middle = start + length / 2 - first[chosen, None]
            is_own = matches.is_member[:, 0] & (middle >= 0) & (middle < own_part[family[chosen], None])
            tiles = is_own.nonzero()[0]
            gain = matches.score[:, 0] * length * own.density
            start, length, gain = (part[is_own] * self._stride for part in (start, length, gain))
            found.append(Found(own.row[tiles], start, length, gain, family[chosen][tiles]))
        return found

    def _ladders(self, width: Int[np.ndarray, " rows"], step: np.ndarray) -> Iterator[tuple[Members, Ladder]]:
        """Rows of so many cells, with such steps on their lowest rungs, grouped by the shape of their programs."""
        positions = self._padded(width / step + 1)
        return ((rows, Ladder(int(positions[rows[0]]), _OWN_RUNGS)) for rows in groups_of(width, positions))

    def _padded(self, sizes: np.ndarray) -> Int[np.ndarray, " rows"]:
        """Each shape costs a compilation, or else some thousands of calls."""
        ratio = 4 if self._engine.compiled else 2
        least = SHORTEST_COMPILED
        return least * ratio ** np.ceil(np.log2(np.maximum(sizes / least, 1)) / np.log2(ratio)).astype(int)


def views_of(
    cells: Cells,
    spacing: Float[np.ndarray, " rows"],
    is_searched: Bool[np.ndarray, " rows"],
    settings: Settings,
    engine: Engine,
) -> list[View]:
    """From the shortest lengths to the longest. `spacing` is that of any beats, or 0."""
    views: list[View] = []
    shortest = settings.shortest
    longest = settings.longest(cells.size[:, 0]).max()
    while shortest <= cells.size.max() and (not views or 2 * shortest < longest):
        views.append(View(cells, spacing, is_searched, shortest, settings, engine))
        shortest *= 2 ** (_OCTAVES - 1)
    return views


def _excerpt(cells: Cells, most: int) -> Cells:
    """Of a recording with more than `most` cells, a few evenly spread pieces."""
    if cells.size.max() <= most:
        return cells
    place = np.arange(most)
    skipped = np.maximum(cells.size - most, 0) * (place * _PIECES // most) // (_PIECES - 1)
    return cells.gathered(np.arange(len(skipped)), place + skipped, np.minimum(cells.size, most))


def _part(cells: Cells, rows: Members, first: np.ndarray | int, width: int) -> Cells:
    places = np.broadcast_to(first + np.arange(width), (len(rows), width))
    return cells.gathered(rows, places, np.minimum(cells.size[rows] - first, width))


def _cost(cells: Cells, ladder: Ladder) -> int:
    return 4 * max(ladder.positions, cells.known.shape[1] // 2) * cells.values.shape[1]


def _draws(seeds: Int[np.ndarray, " rows"], numbers: np.ndarray, width: int) -> Float32[np.ndarray, "rows width"]:
    """A row's depend only on its seed and its surrogate's number."""
    keys, row = np.unique(seeds.astype(np.int64) * Tuning.surrogates + numbers, return_inverse=True)
    return np.stack([2 * np.random.default_rng(key).random(width, np.float32) - 1 for key in keys])[row]
