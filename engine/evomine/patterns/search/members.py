"""The members of every family of a block: each view is searched, and then again in what the findings leave."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.base.blocks import Engine, Members, joined, rows_of
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.search.placing import ranked, winners
from evomine.patterns.search.solvers import KEPT
from evomine.patterns.search.views import Found, View, views_of
from evomine.patterns.settings import Settings
from evomine.patterns.tuning import Tuning

Flags = Bool[np.ndarray, " rows"]


class Sightings(NamedTuple):
    """Members, which may overlap. No two families or views have the same number."""

    found: Found
    view: Int[np.ndarray, " members"]
    beats_chance: Bool[np.ndarray, " members"]  # whether its family does

    def placed(self, min_members: int) -> Members:
        """Those that keep their places. The view that gains most goes first, since only totals compare across views."""
        row, start, length, gain, family = self.found
        total = np.bincount(family, gain)[family]
        own_view = row * (self.view.max(initial=0) + 1) + self.view
        view_gain = np.bincount(own_view, gain)[own_view]
        kept = winners(row, start, length, ranked(-view_gain, -gain))
        best = np.zeros(row.max(initial=0) + 1)
        np.maximum.at(best, row, view_gain)
        family = family[kept]
        has_held = 2 * np.bincount(family, gain[kept])[family] >= total[kept]
        has_held &= np.bincount(family)[family] >= min_members
        has_held &= view_gain[kept] >= Tuning.least_gain * best[row[kept]]
        return kept[has_held | (view_gain[kept] == best[row[kept]])]


def find_members(
    cells: Cells,
    spacing: Float[np.ndarray, " rows"],
    wants_candidates: Flags,
    seeds: Int[np.ndarray, " rows"],
    settings: Settings,
    engine: Engine,
    advance: Callable[[float], None],
) -> tuple[Sightings, Int[np.ndarray, " rows"]]:
    """With the number of windows that were scored in each recording.

    Args:
        cells: The recordings, without their cycles.
        spacing: Of any beats, or 0.
        wants_candidates: Whether a recording in which nothing beats chance keeps its best families all the same.
        seeds: Of the surrogates.
        settings: The user's.
        engine: Where the programs run.
        advance: Is told of 1 in all.
    """
    cells = cells.with_jumps_tamed()
    views = views_of(cells, spacing, np.ones_like(wants_candidates), settings, engine)
    first = _search(views, 0, wants_candidates, seeds, lambda share: advance(share / 2))
    windows = sum((view.windows for view in views), np.zeros(len(seeds), int))
    has_finding = np.bincount(first.found.row, first.beats_chance, len(seeds)) > 0
    if not has_finding.any():
        advance(0.5)
        return first, windows

    # A strong shape draws most seeds to itself, and may leave none for another.
    row, start, length = first.found[:3]
    inset = Tuning.loose_ends * length
    views = views_of(cells.without(row, start + inset, start + length - inset), spacing, has_finding, settings, engine)
    second = _search(views, len(views), np.zeros_like(has_finding), seeds, lambda share: advance(share / 2))
    return joined([first, second]), sum((view.windows for view in views), windows)


def _search(
    views: list[View],
    first_number: int,
    wants_candidates: Flags,
    seeds: Int[np.ndarray, " rows"],
    advance: Callable[[float], None],
) -> Sightings:
    tested = []
    has_finding = np.zeros(len(seeds), bool)
    for number, view in enumerate(views, first_number):
        suspects = view.explore()
        if suspects is not None:
            passes = view.beats_chance(suspects, seeds)
            has_finding[suspects.row[passes]] = True
            tested.append((number, view, suspects, passes))
        advance(1 / len(views))

    none = np.zeros(0, int)
    parts = [Sightings(Found(none, np.zeros(0), np.zeros(0), np.zeros(0), none), none, none > 0)]
    for number, view, suspects, passes in tested:
        sought = np.flatnonzero(passes | (wants_candidates & ~has_finding)[suspects.row])
        for found in view.seek(rows_of(suspects, sought)):
            family = found.family + number * KEPT * len(seeds)
            own = Sightings(found._replace(family=family), np.full(len(family), number), passes[sought][found.family])
            parts.append(own)
    return joined(parts)
