"""A family is a Gaussian profile of windows, with the windows that it explains better than the background does.

Fitting the profile to the members and matching it to the series, in turn, is the expectation-maximisation of motif
discovery (Bailey and Elkan's MEME), here with hard membership and with windows that stretch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.patterns.prepare.traits import TRAITS
from evomine.patterns.search.pyramid import RATIO, RUNGS_AN_OCTAVE, STEPS, Pyramid, is_peak
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray, count_up_to, masked_mean, matmul, namespace, running_max, shifted, take

STRETCH = 2  # rungs: how far a member's length may be from its family's
APART = 3 * STEPS // 4  # steps: nearer than this, two matches are one
FITTED = 24  # the most members that a profile is fitted to

_BACKGROUND_STEPS = 1024  # the most that are sampled. With fewer, a large family can live on the sample's error.
_CLIP = 3.0  # standard deviations, so that one member cannot move a family's ends
_EXCLUDED = -1e9  # log odds


class Profile(NamedTuple):
    mean: Float32[AnyArray, "rows families traits steps"]
    variance: Float32[AnyArray, "rows families traits steps"]
    background_mean: Float32[AnyArray, "rows families traits 1"]
    background_variance: Float32[AnyArray, "rows families traits 1"]


class Matches(NamedTuple):
    """The best window in each `APART` steps of a family's rung, in order. It is a member if its score is above 0."""

    home: Int[AnyArray, "rows families 1"]  # the family's rung
    rung: Int[AnyArray, "rows families matches"]
    position: Int[AnyArray, "rows families matches"]
    score: Float32[AnyArray, "rows families matches"]  # log odds, less a member's price

    @property
    def is_member(self) -> Bool[AnyArray, "rows families matches"]:
        return self.score > 0

    @property
    def spans(self) -> tuple[Float32[AnyArray, "rows families matches"], Float32[AnyArray, "rows families matches"]]:
        """Starts and lengths, in steps of the lowest rung."""
        width = widths(self.rung)
        return self.position.astype(width.dtype) * width, STEPS * width

    def best(self, count: int) -> "Matches":
        """So many, the highest scores first."""
        xp = namespace(self.score)
        whole = self.widened(count)
        order = xp.argsort(-whole.score, axis=-1, stable=True)[..., :count]
        return Matches(self.home, *(xp.take_along_axis(part, order, axis=-1) for part in whole[1:]))

    def widened(self, count: int) -> "Matches":
        """To at least so many, by adding some that are no members."""
        xp = namespace(self.score)
        if count <= self.score.shape[-1]:
            return self
        more = (*self.score.shape[:2], count - self.score.shape[-1])
        return Matches(self.home, *(xp.concatenate([part, xp.zeros(more, part.dtype)], axis=-1) for part in self[1:]))


def widths(rung: Int[AnyArray, "*any"]) -> Float32[AnyArray, "*any"]:
    """Of a rung's steps, in those of the lowest."""
    xp = namespace(rung)
    return xp.exp2(rung.astype(xp.float32) / RUNGS_AN_OCTAVE)


def log_odds(pyramid: Pyramid, profile: Profile) -> Float32[AnyArray, "rows families positions"]:
    """Of every window, for each profile against its background."""
    xp = namespace(pyramid.terms)
    mean, variance, usual, usual_variance = profile
    linear = mean / variance - usual / usual_variance
    square = (1 / usual_variance - 1 / variance) / 2
    constant = (usual**2 / usual_variance - mean**2 / variance - xp.log(variance / usual_variance)) / 2
    constant = constant.sum(axis=(2, 3))[..., None]
    weights = [part.reshape(*mean.shape[:2], -1) for part in (linear, square)]
    return matmul(xp.concatenate([*weights, constant, xp.full_like(constant, _EXCLUDED)], axis=-1), pyramid.terms)


def match(pyramid: Pyramid, profile: Profile, home: Int[AnyArray, "#rows #families 1"], stretch: int) -> Matches:
    """Each profile's best windows within `stretch` rungs of its `home`."""
    xp = namespace(pyramid.terms)
    scores = log_odds(pyramid, profile)
    rows, families, _ = scores.shape
    tiles = -(-int(pyramid.sizes[0]) // APART)
    shifts = np.arange(-stretch, stretch + 1, dtype=np.int32)
    # The windows of the neighbouring rungs that have the same middle as each of the home rung's.
    aligned = np.round((np.arange(tiles * APART) + STEPS / 2) / RATIO ** shifts[:, None] - STEPS / 2).astype(np.int32)
    every_home = np.arange(len(pyramid.sizes), dtype=np.int32)[:, None, None]
    table = pyramid.places(xp.asarray(every_home + shifts[:, None]), xp.asarray(aligned)).reshape(len(every_home), -1)
    near = take(scores.reshape(rows * families, -1), table[home.reshape(-1)]).reshape(rows * families, len(shifts), -1)

    best = near.max(axis=1)
    peaks = xp.where(is_peak(best, APART), best, np.float32(_EXCLUDED)).reshape(rows * families, tiles, APART)
    slot = peaks.argmax(axis=-1) + APART * np.arange(tiles)
    shift = take(near, slot).argmax(axis=1)
    score = take(peaks.reshape(rows * families, -1), slot) - np.float32(Tuning.member_price)
    home = xp.broadcast_to(home, (rows, families, 1)).astype(xp.int32)
    rung = home + (shift - stretch).reshape(rows, families, tiles).astype(xp.int32)
    position = xp.asarray(aligned)[shift, slot].reshape(rung.shape)
    return Matches(home, rung, position, score.reshape(rung.shape))


def fit(pyramid: Pyramid, matches: Matches) -> Profile:
    """The profile of the best members, and of what no member covers."""
    xp = namespace(pyramid.steps)
    usual, usual_variance = background(pyramid, matches)
    steps, weights = _member_steps(pyramid, matches.best(FITTED), 0, STEPS)
    count = xp.maximum(weights.sum(axis=3), 1)
    mean = (steps * weights).sum(axis=3) / count
    squares = ((steps - mean[:, :, :, None]) ** 2 * weights).sum(axis=3)
    pooled = squares.mean(axis=-1, keepdims=True) / xp.maximum(count - 1, 1)
    variance = (squares + Tuning.pooled_members * pooled) / (count - 1 + Tuning.pooled_members)
    # A further member also varies by the error of the mean.
    return Profile(mean, variance * (1 + 1 / count) + Tuning.least_variance * usual_variance, usual, usual_variance)


def background(pyramid: Pyramid, matches: Matches) -> tuple[Float32[AnyArray, "rows families traits 1"], AnyArray]:
    """The mean and variance of the steps of each family's rung that no member covers."""
    xp = namespace(pyramid.steps)
    count = min(int(pyramid.sizes[0]), _BACKGROUND_STEPS)
    shares = (np.arange(count) + 0.5) / count
    position = (shares * pyramid.extent[..., None] / widths(matches.home)).astype(xp.int32)
    steps, is_known = pyramid.steps_at(pyramid.places(matches.home, position))
    steps = xp.moveaxis(steps, 1, 2)
    is_free = ~covered(matches, pyramid.extent, count)
    # Where members leave under a quarter free, the whole series makes up the background.
    lack = xp.maximum(1 - 4 * masked_mean(is_free.astype(xp.float32), is_known), 0)
    whole_variance = _moments(steps, is_known[:, :, None].astype(xp.float32))[1]
    weights = ((is_free + lack / 10) * is_known)[:, :, None]
    mean, variance = _moments(steps, weights)
    # What is left holds other families. Cauchy's weights on the roughness seek the bulk, and narrow its variance.
    is_roughness = (np.arange(steps.shape[2]) >= steps.shape[2] // TRAITS)[:, None]
    for _ in range(2):
        distance = ((steps - mean) ** 2 / (variance + 1e-9))[:, :, steps.shape[2] // TRAITS :].mean(
            axis=2, keepdims=True
        )
        mean, variance = _moments(steps, weights / (1 + distance / Tuning.bulk**2) ** 2)
        variance = variance * np.where(is_roughness, Tuning.bulk_widening, 1).astype(np.float32)
    least = np.where(is_roughness, 1e-2, 1e-10).astype(np.float32)
    return mean, variance + Tuning.least_background * whole_variance + least


def covered(matches: Matches, extent: AnyArray, bins: int) -> Bool[AnyArray, "rows families bins"]:
    """Whether a member covers the middle of each of so many equal parts of the series."""
    xp = namespace(matches.score)
    start, length = matches.spans

    def begun(edge: AnyArray) -> AnyArray:
        marks = xp.where(matches.is_member, xp.round(edge * bins / extent[..., None]), bins).astype(xp.int32)
        return count_up_to(xp.maximum(marks, 0).reshape(-1, marks.shape[-1]), bins).reshape(*marks.shape[:2], bins)

    return begun(start) > begun(start + length)


def move_ends(pyramid: Pyramid, matches: Matches) -> Matches:
    """The members, with their ends where they begin and cease to have something in common.

    Each step from a length before them to a length after earns by how far their mean stands from the background.
    The stretch with the best total is kept, unless it would run into the next member.
    """
    xp = namespace(pyramid.steps)
    usual, usual_variance = background(pyramid, matches)
    best = matches.best(FITTED)
    steps, weights = _member_steps(pyramid, best, -STEPS, 2 * STEPS)
    deviations = xp.clip((steps - usual[..., None]) / xp.sqrt(usual_variance[..., None]), -_CLIP, _CLIP)
    count = xp.maximum(best.is_member.sum(axis=-1, keepdims=True), 1).astype(xp.float32)
    evidence = xp.log1p(2 * ((deviations * weights).sum(axis=3) ** 2).mean(axis=2) / count) - Tuning.step_price
    totals = xp.pad(evidence.cumsum(axis=-1), ((0, 0), (0, 0), (1, 0)))

    changes, firsts, sizes = _new_windows()
    home = xp.round((best.rung * best.is_member).sum(axis=-1, keepdims=True) / count).astype(xp.int32)
    rungs = home + changes
    is_allowed = take(pyramid.is_allowed, xp.maximum(rungs, 0).reshape(len(rungs), -1)).reshape(rungs.shape)
    is_allowed &= (rungs >= 0) & (rungs < len(pyramid.sizes))
    has_room = (STEPS * widths(rungs) <= _spacing(matches)) | (changes < 0)
    gains = totals[..., firsts + sizes] - totals[..., firsts]
    choice = xp.where(is_allowed, gains + _EXCLUDED * ~has_room / 1e6, _EXCLUDED).argmax(axis=-1)[..., None]

    change = xp.asarray(changes, xp.int32)[choice]
    start, length = matches.spans
    middle = start + length * (xp.asarray(firsts / STEPS - 1, xp.float32)[choice] + widths(change) / 2)
    rung = xp.clip(matches.rung + change, 0, len(pyramid.sizes) - 1)
    position = xp.round(middle / widths(rung) - STEPS / 2).astype(xp.int32)
    return Matches(xp.clip(home + change, 0, len(pyramid.sizes) - 1), rung, position, matches.score)


def density(profile: Profile, matches: Matches) -> Float32[AnyArray, "rows families 1"]:
    """The share of a family's steps that stand out. A long window round a short shape must not count as long."""
    xp = namespace(matches.score)
    count = xp.clip(matches.is_member.sum(axis=-1, keepdims=True), 1, FITTED).astype(xp.float32)
    deviations = ((profile.mean - profile.background_mean) ** 2 / profile.background_variance).mean(axis=2)
    evidence = xp.log1p(2 * count * deviations) - Tuning.step_price
    return xp.clip(evidence / Tuning.full_evidence, 0.01, 1).mean(axis=-1, keepdims=True)


def worth(matches: Matches, traits: int) -> Float32[AnyArray, "rows families matches"]:
    """Each member's log odds, less what it gains by having been fitted to."""
    xp = namespace(matches.score)
    count = xp.clip(matches.is_member.sum(axis=-1, keepdims=True), 1, FITTED).astype(xp.float32)
    earned = xp.maximum(matches.score - traits * STEPS / count, 0)
    return Tuning.saturation * xp.log1p(earned / Tuning.saturation)


def likeness(profile: Profile, matches: Matches) -> Float32[AnyArray, "rows families"]:
    """What the members' slopes tell of each other, in nats. Any two can be made to look alike, so two earn nothing.

    Worth is high for whatever stands out from the background. This is high only if it does so in one way.
    """
    xp = namespace(matches.score)
    count = xp.clip(matches.is_member.sum(axis=-1), 2, FITTED).astype(xp.float32)
    signal = (profile.mean - profile.background_mean) ** 2 / profile.variance
    return (count - 2) * xp.log1p(signal[:, :, : signal.shape[2] // TRAITS]).sum(axis=(2, 3)) / 2


@cache
def _new_windows() -> Int[np.ndarray, "3 choices"]:
    """The change of rung, the first step and the size of each window that keeps a part of the present one."""
    choices = [
        (change, first, round(STEPS * RATIO**change))
        for change in range(1 - RUNGS_AN_OCTAVE, RUNGS_AN_OCTAVE + 1)
        for first in range(2 * STEPS)
    ]
    return np.array([choice for choice in choices if STEPS < sum(choice[1:]) <= 3 * STEPS]).T


def _spacing(matches: Matches) -> Float32[AnyArray, "rows families 1"]:
    """The lower quartile of the distances from a member's middle to the one before, with a twentieth to spare."""
    xp = namespace(matches.score)
    start, length = matches.spans
    middle = start + length / 2
    previous = shifted(running_max(xp.where(matches.is_member, middle, -np.inf)), 1, -np.inf)
    distances = xp.sort(xp.where(matches.is_member, middle - previous, np.inf), axis=-1)
    quartile = xp.maximum(matches.is_member.sum(axis=-1, keepdims=True) - 1, 0) // 4
    return 1.05 * xp.take_along_axis(distances, quartile, axis=-1)


def _member_steps(
    pyramid: Pyramid, matches: Matches, first: int, stop: int
) -> tuple[Float32[AnyArray, "rows families traits members steps"], Float32[AnyArray, "rows families 1 members steps"]]:
    """With a weight of 1 for each known step of a member, and otherwise 0."""
    xp = namespace(pyramid.steps)
    positions = matches.position[..., None] + np.arange(first, stop, dtype=np.int32)
    steps, is_known = pyramid.steps_at(pyramid.places(matches.rung[..., None], positions))
    weights = (is_known & matches.is_member[..., None]).astype(xp.float32)
    return xp.moveaxis(steps, 1, 2), weights[:, :, None]


def _moments(values: AnyArray, weights: AnyArray) -> tuple[AnyArray, AnyArray]:
    total = weights.sum(axis=-1, keepdims=True) + 1e-20
    mean = (values * weights).sum(axis=-1, keepdims=True) / total
    return mean, ((values - mean) ** 2 * weights).sum(axis=-1, keepdims=True) / total
