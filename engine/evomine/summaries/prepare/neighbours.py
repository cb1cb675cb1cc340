"""The other columns of a table, whose state can qualify a sentence about a series. Only those of its own id count."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int

from evomine.base.blocks import Members, groups_of, ranges
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.working_days import elapsed
from evomine.summaries.settings import Tuning
from evomine_kernels.arrays import largest

NOBODY = -1
_COMPARED_AT_ONCE = 2**24


class Profiles(NamedTuple):
    """What every series tells its neighbours, at each of its samples."""

    degrees: Float32[np.ndarray, "labels samples"]  # in its levels and then in its directions
    standardised: Float64[np.ndarray, " samples"]
    durations: Float64[np.ndarray, " samples"]  # in the clock's unit


@dataclass(frozen=True, eq=False)
class Neighbours:
    series: ManySeries
    states: Bool[np.ndarray, "series states"]  # which of the table's states qualify each series
    others: Int[np.ndarray, "series places"]  # which series do, and then NOBODY
    rivals: Int[np.ndarray, " series"]  # how many columns they were picked from
    profiles: Profiles | None

    @staticmethod
    def none(series: ManySeries) -> "Neighbours":
        empty = np.zeros((len(series), 0), int)
        return Neighbours(series, empty > 0, empty, np.zeros(len(series), int), None)

    @staticmethod
    def of(series: ManySeries, profiles: Profiles | None) -> "Neighbours":
        """`profiles` may be None if every id has one series."""
        sizes = np.bincount(series.groups)[series.groups]
        others = np.zeros((len(series), 0), int) if profiles is None else _candidates(series, profiles)
        states = np.zeros((len(series), len(series.states)), bool)
        for place, state in enumerate(series.states.values()):
            lowest, highest = (pick.reduceat(state.shares, series.starts, axis=1) for pick in (np.minimum, np.maximum))
            states[:, place] = (highest > lowest).any(axis=0)
        rivals = sizes - 1 + states.sum(axis=1)
        most = Tuning.most_neighbours
        states &= states.cumsum(axis=1) <= np.maximum(most - (others != NOBODY).sum(axis=1), most // 2)[:, None]
        others = np.where(np.arange(others.shape[1]) < most - states.sum(axis=1, keepdims=True), others, NOBODY)
        return Neighbours(series, states, others, rivals, profiles)

    def sampled(
        self, members: Members, place: int, width: int
    ) -> tuple[Float32[np.ndarray, "members labels samples"], Float64[np.ndarray, "members samples"]]:
        """The memberships and the values of each member's neighbour in one place, at the member's own samples."""
        series = self.series
        assert self.profiles is not None
        other = self.others[members, place, None]
        first = series.starts[other]
        if series.share_times:
            samples = first + np.minimum(np.arange(width), series.sizes[0] - 1)
            known = other != NOBODY
        else:
            keys = self._keys
            mine = series.padded(keys, members, width)
            samples = np.maximum(keys.searchsorted(mine + (other - members[:, None]) * len(keys), "right") - 1, first)
            since = series.padded(self._clock, members, width) - self._clock[samples]
            known = (other != NOBODY) & (since >= 0) & (since < self.profiles.durations[samples] * (1 - 1e-9))
        degrees = self.profiles.degrees[:, samples].swapaxes(0, 1) * known[:, None]
        return degrees, self.profiles.standardised[samples] * (other != NOBODY)

    @cached_property
    def _clock(self) -> Float64[np.ndarray, " samples"]:
        return elapsed(self.series.moments)

    @cached_property
    def _keys(self) -> Int[np.ndarray, " samples"]:
        """Rising numbers: by series, and then by a time that all series can compare."""
        series = self.series
        ranks = np.unique(series.moments, return_inverse=True)[1]
        return np.arange(len(series)).repeat(series.sizes) * len(ranks) + ranks


def _candidates(series: ManySeries, profiles: Profiles) -> Int[np.ndarray, "series places"]:
    """All the other series of a small group, and those of a large one that move most alike."""
    most = Tuning.most_neighbours
    order = series.groups.argsort(kind="stable")
    sizes = np.bincount(series.groups)
    first = (sizes.cumsum() - sizes)[series.groups, None]
    size = sizes[series.groups, None]
    places = np.arange(most + 1)
    found = np.where((places < size) & (size <= most + 1), order.take(first + places, mode="clip"), NOBODY)
    # A correlation over fewer samples cannot reach the bar.
    compared = np.flatnonzero((size[:, 0] > most + 1) & (series.sizes > Tuning.worth_a_look**2))
    for group in groups_of(series.groups[compared]):
        members = compared[group]
        found[members, : len(members)] = _most_alike(series, members, profiles.standardised)
    varies = series.highest > series.lowest
    found = np.where((found != np.arange(len(series))[:, None]) & varies[found], found, NOBODY)
    return np.take_along_axis(found, (found == NOBODY).argsort(axis=1, kind="stable"), axis=1)[:, :most]


def _most_alike(series: ManySeries, members: Members, standardised: np.ndarray) -> Int[np.ndarray, "members places"]:
    moves = _moves(series, members, standardised)
    errors = np.sqrt(np.minimum(Tuning.link_cells, series.sizes[members, None]), dtype=np.float32)
    step = max(_COMPARED_AT_ONCE // len(members), 1)
    found = []
    for first in range(0, len(members), step):
        strength = (np.abs(moves[first : first + step] @ moves.T) * errors[first : first + step]).round(4)
        closest = largest(strength, Tuning.most_neighbours + 1)
        strong = np.take_along_axis(strength, closest, axis=1) > Tuning.worth_a_look
        found.append(np.where(strong, members[closest], NOBODY))
    return np.vstack(found)


def _moves(series: ManySeries, members: Members, standardised: np.ndarray) -> Float32[np.ndarray, "members cells"]:
    """Each series' changes on one grid, as a unit vector, so that a product finds the few that move together."""
    sizes = series.sizes[members]
    samples = ranges(series.starts[members], sizes)
    clock = elapsed(series.moments[samples])
    # With each series moved past the one before, one interpolation serves them all.
    offsets = 2.0 * np.arange(len(members))
    clock = (clock - clock.min()) / np.ptp(clock) + offsets.repeat(sizes)
    ends = sizes.cumsum()[:, None]
    grid = np.linspace(0, 1, Tuning.link_cells + 1) + offsets[:, None]
    grid = np.clip(grid, clock[ends - sizes[:, None]], clock[ends - 1])
    moves = np.diff(np.interp(grid, clock, standardised[samples])).round(9)
    moves = np.sign(moves) * np.sqrt(np.abs(moves))
    moves -= moves.mean(axis=1, keepdims=True)
    return (moves / np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-9)).astype(np.float32)
