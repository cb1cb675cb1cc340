"""Seeks, in one band of lengths, the stretch whose matches stand out most from chance's."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.ndimage import minimum_filter1d

from evomine.patterns.chance import Chance, Verdict, surrogate
from evomine.patterns.ends import UNMOVED, Ends, moved, shared_ends
from evomine.patterns.grid import Grid, Spans
from evomine.patterns.scale import Lengths
from evomine.patterns.similarity import Mismatches, Shapes, rigid_mismatch_squared, warped_mismatch
from evomine.patterns.windows import POINTS, Ids, Nearest, Windows

OVERLAP = 0.2  # the share of a match that may lie in its neighbours, and is then trimmed off

_RADIUS = 3
_SURROGATE_LENGTHS, _SURROGATE_CELLS = (192, 768), 64
_SCREENING_SLOTS, _SLOTS_A_MATCH, _MOST_MATCHES = 768, 96, 40  # of the surrogate
_SCREENED, _SHORTLISTED, _REFINEMENTS = 768, 16, 2
_MOST_SLOTS, _PIECE_SLOTS = 2**14, 2**7
_APART = 0.75  # two matches' centres, in lengths of the seed
_DOUBT, _LATER_DOUBT = 2.0, 2.5
_RESTLESS, _LONGER = 1.0, 0.5

_FLUKES = 0.15  # the matches that chance gives a member, as near as a relative must be
_RIGID = 0.15


class Seed(NamedTuple):
    """A stretch that others match."""

    window: int
    matches: Ids  # the nearest first, itself included
    limit: float  # the largest mismatch that still belongs
    merit: float
    surprise: float
    ends: Ends = UNMOVED


class Seeker:
    """A long series is explored in pieces of a bounded total, and only what they yield is sought in all of it."""

    def __init__(self, grid: Grid, lengths: Lengths, normalize: str, smoothing: float, seed: int) -> None:
        self.lengths, self.comparisons = lengths, 0
        self._rng = np.random.default_rng([seed, lengths.shortest])
        level = grid.without_drift(lengths.typical)
        self.level, flat = level.smoothed(smoothing), Windows.flat_level(level)
        self.windows = Windows(self.level, lengths, normalize, flat, grid)
        self._free = self.windows.usable.copy()

        self._coarse = level.coarsened(max(1, int(lengths.typical / _SURROGATE_CELLS)))
        self._normalize, self._smoothing, self._doubt = normalize, smoothing, _DOUBT
        self._noise = self._surrogate(np.zeros(len(grid), bool))
        self._noise_slots = np.arange(len(self._noise.by_slot))
        slots = np.flatnonzero(self._free[self.windows.by_slot].any(axis=1))
        order = self._rng.permutation(len(slots) // _PIECE_SLOTS + 1)[np.arange(len(slots)) // _PIECE_SLOTS]
        self._explored = slots[order < _MOST_SLOTS // _PIECE_SLOTS]
        self.explored_share = len(self._explored) / max(1, len(slots))

    def exclude(self, taken: Bool[np.ndarray, " cells"]) -> None:
        ids, before = self.windows.by_slot[self._explored].ravel(), np.append(0, np.cumsum(taken))
        ids = ids[self._free[ids]]
        first, stop = self.windows.first[ids], self.windows.stop[ids]
        shared = before[stop] - before[first]
        self._free[ids] = (shared <= OVERLAP * (stop - first)) & (stop - first - shared >= 0.9 * self.lengths.shortest)
        self._noise, self._doubt = self._surrogate(taken), _LATER_DOUBT

    def propose(self) -> Seed | None:
        """Many stretches are tried with no warping, which is cheap, and the most promising few under DTW."""
        slots = self._open_slots()
        if len(slots) < 2:
            return None
        ids = self.windows.by_slot[slots].ravel()
        ids = self._sampled(ids[self._free[ids]])
        shapes, noise_slots = self.windows.shapes(ids), self._noise_slots[:_SCREENING_SLOTS]
        near = self.windows.least(shapes, rigid_mismatch_squared, slots, self._free)
        luck = self._noise.least(shapes, rigid_mismatch_squared, noise_slots, self._noise.usable)
        verdict, _ = self._judged(ids, np.sqrt(np.abs(near)), self._chance(ids, np.sqrt(np.abs(luck))), slots)
        ranked = ids[np.argsort(-verdict.merit * self._preference(ids, shapes), kind="stable")]
        return self._best_of(self._distinct(ranked))

    def refined(self, seed: Seed, taken: Bool[np.ndarray, " cells"]) -> Seed:
        """Try the seed with other ends, and its nearest matches in its place, for as long as that gains."""
        for _ in range(_REFINEMENTS):
            width = self.windows.by_slot.shape[1]
            around = seed.window // width + np.arange(-2, 3)
            ids = self.windows.by_slot[around[(around >= 0) & (around < len(self.windows.by_slot))]].ravel()
            ids = self._rng.permutation(ids[self._free[ids]])[: _SHORTLISTED // 2]
            better = self._best_of(np.union1d(ids, seed.matches[: _SHORTLISTED // 2]))
            if better.merit <= 1.02 * seed.merit or len(better.matches) < 2:
                break
            seed = better
        members, free = self.windows.spans(seed.matches), ~taken
        for first, stop in members.tolist():
            free[first:stop] = False
        ends = shared_ends(self.level, members, free, self.lengths)
        return seed._replace(matches=np.append(seed.matches, self._relatives(seed)), ends=ends)

    def spans(self, ids: Ids, ends: np.ndarray) -> Spans:
        """Each match with its family's ends; and then, in case it finds no room so, each as it matched."""
        matched = self.windows.spans(ids)
        return np.concatenate([moved(matched, ends, self.lengths, self.level), matched])

    def matches(self, seeds: list[Seed]) -> tuple[Spans, Int[np.ndarray, " spans"]]:
        """Every stretch of the whole series within some seed's limit, the best first, and that seed."""
        slots = np.flatnonzero(self.windows.usable[self.windows.by_slot].any(axis=1))
        found = self.windows.nearest(np.array([seed.window for seed in seeds]), _warped, slots, self.windows.usable)
        self.comparisons += len(seeds) * len(slots) * self.windows.by_slot.shape[1]
        owner, slot = np.nonzero(found.distance <= np.array([[1.0001 * seed.limit] for seed in seeds]))
        order = np.argsort(found.distance[owner, slot], kind="stable")
        ids = np.concatenate([found.window[owner, slot][order], *(seed.matches for seed in seeds)])
        owner = np.append(owner[order], np.repeat(np.arange(len(seeds)), [len(seed.matches) for seed in seeds]))
        return self.spans(ids, np.array([seed.ends for seed in seeds])[owner]), np.tile(owner, 2)

    def _relatives(self, seed: Seed) -> Ids:
        """A family varies, so what is too far from its seed may be well within reach of another member."""
        members, slots = seed.matches[1:], self._open_slots()
        members = members[:: -(-len(members) // _SHORTLISTED)]
        found, chance = self._sought(members, slots)
        flukes = chance.log_matches(found.distance, len(slots))
        best = flukes.argmin(axis=0)[None, :]
        flukes, ids = (np.take_along_axis(part, best, axis=0)[0] for part in (flukes, found.window))
        order = np.argsort(flukes, kind="stable")
        return ids[order[flukes[order] < np.log(_FLUKES)]]

    def _surrogate(self, taken: Bool[np.ndarray, " cells"]) -> Windows:
        """Of what is not yet taken, whose texture may be quite unlike that of the patterns."""
        stride, grid = int(self._coarse.stride), self._coarse
        shortest, longest, period = np.array(self.lengths) / stride
        lengths = Lengths(round(shortest), round(longest), period)
        repeats = int(np.clip(len(grid) / lengths.typical, *_SURROGATE_LENGTHS))
        noise = surrogate(grid, ~taken[::stride], lengths, repeats, self._rng)
        return Windows(noise.smoothed(self._smoothing / stride), lengths, self._normalize, 0)

    def _open_slots(self) -> Ids:
        return self._explored[self._free[self.windows.by_slot[self._explored]].any(axis=1)]

    def _sampled(self, ids: Ids) -> Ids:
        """Half at random and, to give a rare shape its chance, half of the least like the surrogate."""
        ids = self._rng.permutation(ids)
        if len(ids) <= 4 * _SCREENED:
            return ids[:_SCREENED]
        rest, slots = ids[_SCREENED // 2 :][: 32 * _SCREENED], self._noise_slots[: 2 * _SCREENING_SLOTS : 8]
        noise = self._noise.shapes(self._noise.by_slot[slots, 0])
        oddness = rigid_mismatch_squared(self.windows.shapes(rest), noise).min(axis=1)
        return np.concatenate([ids[: _SCREENED // 2], rest[np.argsort(-oddness, kind="stable")[: _SCREENED // 2]]])

    def _distinct(self, ranked: Ids) -> Ids:
        chosen, spans, open_ = list[int](), self.windows.spans(ranked), np.ones(len(ranked), bool)
        while open_.any() and len(chosen) < _SHORTLISTED:
            chosen.append(best := int(open_.argmax()))
            open_ &= np.abs(spans - spans[best]).sum(axis=1) > 0.4 * self.lengths.typical
        return ranked[chosen]

    def _best_of(self, ids: Ids) -> Seed:
        shapes, slots = self.windows.shapes(ids), self._open_slots()
        found, chance = self._sought(ids, slots)
        verdict, peaks = self._judged(ids, found.distance, chance, slots)
        merit = verdict.merit * self._preference(ids, shapes)
        best = int((merit * (verdict.surprise >= 0.4 * verdict.surprise.max())).argmax())
        nearest = np.argsort(peaks[best], kind="stable")[: verdict.matches[best]]
        nearest = nearest[np.isfinite(peaks[best, nearest])]
        matches, limit = np.append(ids[best], found.window[best, nearest]), peaks[best, nearest].max(initial=0)
        return Seed(int(ids[best]), matches, float(limit), float(merit[best]), float(verdict.surprise.max()))

    def _preference(self, ids: Ids, shapes: Shapes) -> Float[np.ndarray, " shapes"]:
        """A whole shape beats its core. Of a cycle, just one is best, with its activity inside and not at its ends."""
        length = self.windows.stop[ids] - self.windows.first[ids]
        if not self.lengths.cyclic:
            return length**_LONGER
        activity = (np.diff(shapes, axis=1) ** 2).sum(axis=2)
        outwards = activity @ np.linspace(-1, 1, POINTS - 1) ** 4 / (activity.sum(axis=1) + 1e-18)
        cycles = length / self.lengths.period
        return self.lengths.period**_LONGER * np.minimum(cycles, cycles**-3) * np.exp(-_RESTLESS * outwards)

    def _sought(self, ids: Ids, slots: Ids) -> tuple[Nearest, Chance]:
        luck = self._noise.least(self.windows.shapes(ids), _warped, self._noise_slots, self._noise.usable)
        self.comparisons += len(ids) * (len(slots) + len(self._noise_slots)) * self.windows.by_slot.shape[1]
        return self.windows.nearest(ids, _warped, slots, self._free), self._chance(ids, luck)

    def _reach(self, ids: Ids) -> Ids:
        """In slots: nearer than this, two matches are one."""
        return (_APART * (self.windows.stop[ids] - self.windows.first[ids]) / self.windows.slot_width).astype(int)

    def _chance(self, ids: Ids, luck: np.ndarray) -> Chance:
        """From the mismatches in each of the surrogate's first slots."""
        slots = luck.shape[1]
        best = np.sort(_peaks(luck, np.arange(slots), self._reach(ids)), axis=1)
        return Chance.fitted(best[:, : min(_MOST_MATCHES, max(2, round(slots / _SLOTS_A_MATCH)))], slots)

    def _judged(self, ids: Ids, near: np.ndarray, chance: Chance, slots: Ids) -> tuple[Verdict, np.ndarray]:
        """From the mismatches in each of `slots`. A seed is no match for itself."""
        reach = self._reach(ids)
        peaks = _peaks(near, slots, reach)
        peaks[np.abs(slots[None, :] - ids[:, None] // self.windows.by_slot.shape[1]) <= reach[:, None]] = np.inf
        ranked = np.sort(peaks, axis=1)[:, : max(1, np.isfinite(peaks).sum(axis=1).max())]
        # A short free stretch has room for a match although it has few slots.
        room = len(slots) + int(np.median(reach)) * (np.diff(slots) > 1).sum() / 2
        return chance.judge(ranked, room, self._doubt), peaks


def _warped(xs: Shapes, ys: Shapes) -> Mismatches:
    """Under DTW several neighbouring windows fit alike. A little of the rigid mismatch picks the best placed."""
    return (1 - _RIGID) * warped_mismatch(xs, ys, _RADIUS) + _RIGID * np.sqrt(np.abs(rigid_mismatch_squared(xs, ys)))


def _peaks(mismatch: Float[np.ndarray, "seeds slots"], slots: Ids, reach: Ids) -> Float[np.ndarray, "seeds slots"]:
    """Infinite, but for the least within each seed's reach. Of equals, the first stays."""
    place = np.cumsum(np.minimum(np.diff(slots, prepend=slots[0]), reach.max() + 1))
    peaks = np.empty(mismatch.shape, np.float32)
    for size in np.unique(reach):
        spread = np.full(((reach == size).sum(), place[-1] + 1), np.inf, np.float32)
        spread[:, place] = mismatch[reach == size]
        lowest = minimum_filter1d(spread, 2 * size + 1, axis=1) == spread
        lowest[:, 1:] &= spread[:, 1:] != spread[:, :-1]
        peaks[reach == size] = np.where(lowest, spread, np.inf)[:, place]
    return peaks
