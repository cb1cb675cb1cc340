"""The search's three programs: find families, try one on a surrogate, and seek one in a tile of a series."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from evomine.base.blocks import map_arrays, rows_of
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.search.families import (
    APART,
    FITTED,
    STRETCH,
    Matches,
    Profile,
    background,
    covered,
    density,
    fit,
    likeness,
    log_odds,
    match,
    move_ends,
    worth,
)
from evomine.patterns.search.pyramid import RATIO, STEPS, Ladder, Pyramid, Scales
from evomine.patterns.search.surrogates import surrogate
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray, namespace, repeat_while, take

KEPT = 8  # the most families that come of one pyramid

_TRIED = 64  # windows of a rung that are tried as seeds
_SEED_RUNGS = 2  # every so many rungs have seeds
_SEEDS = 2  # on such a rung
_COVER_BINS = 1024


class Exploration(NamedTuple):
    cells: Cells
    scales: Scales


class Families(NamedTuple):
    """The strongest first."""

    profile: Profile
    matches: Matches  # the best `FITTED`
    worth: Float32[AnyArray, "rows families"]  # of all members, or 0 for no family
    density: Float32[AnyArray, "rows families"]


class Trial(NamedTuple):
    """A row for each surrogate of each family. The middle rung is the family's."""

    cells: Cells
    scales: Scales
    profile: Profile
    matches: Matches
    reach: Float[AnyArray, "rows 1"]
    draws: Float32[AnyArray, "rows cells"]


class Tile(NamedTuple):
    """A row for each part of a series and each family. The middle rung is the family's."""

    cells: Cells
    scales: Scales
    profile: Profile


def explore(block: Exploration, settings: tuple[Ladder, int]) -> Families:
    """Grows a family from each of a few seeds at every scale, and keeps the best that do not overlap.

    The settings are the pyramid's shape and the fewest members that make a family.
    """
    ladder, min_members = settings
    xp = namespace(block.cells.values)
    pyramid = Pyramid.of(block.cells, block.scales, ladder)
    matches = _seeds(pyramid)

    def improved(state: tuple[Any, Matches, Profile]) -> tuple[Any, Matches, Profile]:
        moved = move_ends(pyramid, state[1])
        profile = fit(pyramid, moved)
        found = match(pyramid, profile, moved.home, STRETCH)
        is_alive = state[1].is_member.sum(axis=-1, keepdims=True) > 1
        return state[0] + 1, found._replace(score=found.score * is_alive), profile

    steps = xp.zeros((*matches.home.shape[:2], pyramid.steps.shape[1], STEPS), xp.float32)
    blank = Profile(steps, steps, steps[..., :1], steps[..., :1])
    _, matches, profile = repeat_while(lambda state: state[0] < Tuning.rounds, improved, (0, matches, blank), xp)

    worths = worth(matches, pyramid.steps.shape[1]) * (matches.is_member.sum(axis=-1, keepdims=True) >= min_members)
    start, length = matches.spans
    bounds = (xp.stack([start, start + length]) * _COVER_BINS / pyramid.extent[..., None]).astype(xp.int32)
    cover = covered(matches, pyramid.extent, _COVER_BINS)
    dense = density(profile, matches)
    chosen, is_kept = choose_apart(worths * length * dense, xp.clip(bounds, 0, _COVER_BINS), cover, min_members)
    rows = np.arange(len(chosen))[:, None]
    kept = rows_of(Families(profile, matches.best(FITTED), worths.sum(axis=-1), dense[..., 0]), (rows, chosen))
    return kept._replace(worth=kept.worth * is_kept)


def choose_apart(
    gains: Float[AnyArray, "rows families matches"],
    bounds: Int[AnyArray, "2 rows families matches"],
    cover: Bool[AnyArray, "rows families bins"],
    min_members: int,
) -> tuple[Int[AnyArray, "rows kept"], Bool[AnyArray, "rows kept"]]:
    """Greedily, the families with the most gain, of which half must lie outside those already chosen.

    A member's gain is its log odds times its length, which is the same for a stretch whatever the width of the
    steps that it is cut into. `bounds` are its first and past-the-last bin.
    """
    xp = namespace(gains)
    rows = np.arange(len(gains))
    totals = gains.sum(axis=-1)
    is_open = totals > Tuning.least_gain * totals.max(axis=1, keepdims=True)
    taken = xp.zeros_like(cover[:, 0])
    chosen = []
    is_kept = []
    for _ in range(min(KEPT, gains.shape[1])):
        running = xp.pad(taken.cumsum(axis=1), ((0, 0), (1, 0)))
        first, stop = (take(running, edge.reshape(len(rows), -1)).reshape(edge.shape) for edge in bounds)
        is_free = (4 * (stop - first) <= bounds[1] - bounds[0]) & (gains > 0)
        is_open &= (2 * (gains * is_free).sum(axis=-1) >= totals) & (is_free.sum(axis=-1) >= min_members)
        best = xp.where(is_open, totals, -1).argmax(axis=1)
        chosen.append(best)
        is_kept.append(is_open[rows, best])
        taken |= cover[rows, best]
        is_open &= xp.arange(gains.shape[1]) != best[:, None]
    return xp.stack(chosen, axis=1), xp.stack(is_kept, axis=1)


def try_on_surrogate(block: Trial, ladder: Ladder) -> Float32[AnyArray, "rows 2"]:
    """The best worth and likeness: of the real profile, or of a family grown from it or its members' places."""
    xp = namespace(block.cells.values)
    pyramid = Pyramid.of(surrogate(block.cells, block.reach, block.draws), block.scales, ladder)
    home = xp.full((1, 1, 1), STRETCH, xp.int32)
    own = match(pyramid, block.profile, home, STRETCH)
    nearest = own.best(FITTED)
    is_usable = take(pyramid.is_usable, pyramid.places(nearest.rung, nearest.position)[:, 0])[:, None]
    starts = (nearest._replace(score=block.matches.score * is_usable), block.matches)
    matches = map_arrays(lambda *parts: xp.concatenate(parts, axis=1), *starts)
    for _ in range(Tuning.rounds - 1):
        profile = fit(pyramid, matches)
        matches = match(pyramid, profile, home, STRETCH)
    alike = likeness(profile, matches).max(axis=1)
    matches = map_arrays(lambda *parts: xp.concatenate(parts, axis=1), own, matches)
    is_family = matches.is_member.sum(axis=-1) > 1
    weights = np.array([Tuning.unfitted_weight, 1, 1], np.float32)
    worths = worth(matches, pyramid.steps.shape[1]).sum(axis=-1) * is_family * weights
    return xp.stack([worths.max(axis=1), alike], axis=1)


def seek(block: Tile, ladder: Ladder) -> Matches:
    xp = namespace(block.cells.values)
    pyramid = Pyramid.of(block.cells, block.scales, ladder)
    return match(pyramid, block.profile, xp.full((1, 1, 1), STRETCH, xp.int32), STRETCH)


def _seeds(pyramid: Pyramid) -> Matches:
    """Lone windows from all over the pyramid, each with the windows that are most like it."""
    xp = namespace(pyramid.steps)
    rungs = len(pyramid.sizes)
    capacity = -(-int(pyramid.sizes[0]) // APART)
    found = []
    for home in range(0, rungs, _SEED_RUNGS):
        first = max(home - 1, 0)
        for own in _seeds_of_rung(pyramid.part(first, min(home + 2, rungs)), home - first):
            found.append(own._replace(home=own.home + first, rung=own.rung + first).widened(capacity))
    return map_arrays(lambda *parts: xp.concatenate(parts, axis=1), *found)


def _seeds_of_rung(pyramid: Pyramid, rung: int) -> list[Matches]:
    """The most unusual window of each part of the series is tried. Of those that match each other, one is a seed."""
    xp = namespace(pyramid.steps)
    rows = np.arange(len(pyramid.steps))[:, None]
    home = xp.full((1, 1, 1), rung, xp.int32)
    nothing = xp.zeros((len(rows), 1, 1), xp.int32)
    usual, variance = background(pyramid, Matches(nothing + rung, nothing, nothing, nothing))
    variances = xp.broadcast_to(variance, (*variance.shape[:3], STEPS))
    oddness = log_odds(pyramid, Profile(usual + 0 * variances, 2 * variances, usual, variance))[:, 0]

    size = int(pyramid.sizes[rung])
    parts = np.arange(_TRIED + 1)
    windows = (pyramid.extent / RATIO**rung).astype(xp.int32) - STEPS + 2
    edges = xp.maximum(windows, 0) * parts // _TRIED
    positions = xp.minimum(edges[:, :-1, None] + np.arange(-(-size // _TRIED)), xp.maximum(edges[:, 1:, None] - 1, 0))
    places = pyramid.places(home, positions.astype(xp.int32))
    oddest = take(oddness, places.reshape(len(rows), -1)).reshape(places.shape).argmax(axis=-1)[..., None]
    position = xp.take_along_axis(positions, oddest, axis=-1).astype(xp.int32)
    steps = pyramid.steps_at(pyramid.places(home, position + np.arange(STEPS, dtype=np.int32)))[0]
    mean = usual + Tuning.seed_trust * (xp.moveaxis(steps, 1, 2) - usual)
    matches = match(pyramid, Profile(mean, xp.broadcast_to(variance, mean.shape), usual, variance), home, 1)

    score = xp.maximum(matches.score + Tuning.member_price, 0)
    start, length = matches.spans
    middle = (start + length / 2) / RATIO**rung - STEPS / 2
    others = score * (xp.abs(middle - position) >= STEPS)
    merit = others.sum(axis=-1) * take(pyramid.is_usable, pyramid.places(home, position)[..., 0])
    score = score * (score > Tuning.seed_members * others.max(axis=-1, keepdims=True))
    seeds = []
    for _ in range(_SEEDS):
        best = merit.argmax(axis=1)[:, None]
        seed = map_arrays(lambda part, best=best: part[rows, best], matches._replace(score=score))
        seeds.append(seed._replace(score=seed.score * (merit[rows, best] > 0)[..., None]))
        merit = merit * ~((xp.abs(middle[rows, best] - position) < APART) & seed.is_member).any(axis=-1)
    return seeds
