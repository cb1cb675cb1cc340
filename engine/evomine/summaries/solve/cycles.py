"""Whether each series has a cycle at all, and how it stands against that cycle's average."""

import numpy as np
from jaxtyping import Bool, Float32

from evomine.data.blocks.sampling import TimeAxis
from evomine.summaries.prepare.calendar import MARKS, Cycle, Rhythm
from evomine.summaries.settings import Tuning
from evomine.trends.moments import PerSample
from evomine_kernels.arrays import (
    AnyArray,
    in_order,
    in_tiles,
    masked_mean,
    matmul,
    namespace,
    quantiles,
    shifted,
    take,
)

_STILL = 1e-6  # in spreads


def has_cycle(values: PerSample, axis: TimeAxis, name: str, rhythm: Rhythm) -> Bool[AnyArray, "series 1"]:
    """Whether a series' changes line up from one cycle to the next better than when each is turned at random."""
    xp = namespace(values)
    waves = _waves(values, axis, MARKS[name], rhythm)
    orders = np.arange(1, waves.shape[1] + 1, dtype=np.float32)
    weights = (orders <= rhythm.harmonics) / np.sqrt(orders)
    squares = (waves * waves).sum(axis=-1)
    reach = xp.maximum(xp.sqrt(squares).sum(axis=-1), 1e-9)
    votes = xp.maximum(reach**2 / xp.maximum(squares.sum(axis=-1), 1e-18) - 1, 0)
    unit_waves = (waves / reach[..., None, None]).reshape(*waves.shape[:2], -1)

    def strength_of(unit_waves: AnyArray, weights: AnyArray) -> AnyArray:
        turned = matmul(unit_waves.swapaxes(0, 1), rhythm.rotations[0]) ** 2
        power = turned[..., : 1 + Tuning.rotations] + turned[..., 1 + Tuning.rotations :]
        # Each harmonic gives about 1 by chance, and without bound as even a few cycles line up exactly.
        return -(xp.log(xp.maximum(1 - power, 0) + 1e-6) * weights.T[..., None]).sum(axis=0)

    strength = in_tiles(strength_of, rhythm.rotations[0, :, 0].size, unit_waves, (votes * weights).astype(np.float32))
    observed = strength[:, :1]
    as_strong = (strength >= observed).sum(axis=1, keepdims=True)
    is_unusual = as_strong <= round(Tuning.level * (1 + Tuning.rotations))
    enough = rhythm.follows.sum(axis=1, keepdims=True) >= MARKS[name]
    return enough & is_unusual & (observed >= weights.sum(axis=1, keepdims=True))


def against_average(values: PerSample, axis: TimeAxis, cycle: Cycle) -> Float32[AnyArray, "series 2 samples"]:
    """Memberships in lower and in higher than the mean of the cycle around each sample, which no drift disturbs."""
    xp = namespace(values)

    def in_window(terms: PerSample) -> PerSample:
        running = shifted(terms.cumsum(axis=1), 1)

        def up_to(place: PerSample) -> PerSample:
            sample = place.astype(axis.size.dtype)
            return take(running, sample) + (place - sample) * take(terms, sample)

        return up_to(cycle.window_end) - up_to(cycle.window_start)

    excess = xp.where(axis.real, values - in_window(values * axis.durations) / in_window(axis.durations), 0)
    near = xp.maximum(Tuning.near_average * masked_mean(xp.abs(excess), axis.real), _STILL)
    ratio = (excess / near).astype(np.float32)
    return xp.clip(xp.stack([-ratio, ratio], axis=1) - 1e-4, 0, 1)


def _waves(
    values: PerSample, axis: TimeAxis, marks: int, rhythm: Rhythm
) -> Float32[AnyArray, "series orders groups 2"]:
    """The complex amplitude of each harmonic of the series' changes, in each cycle or group of cycles."""
    xp = namespace(values)
    means = rhythm.marks.weighted_mean(values, axis.durations)
    moves = means - shifted(means, 1)
    moves = xp.where(rhythm.follows, moves - masked_mean(moves, rhythm.follows), 0).astype(np.float32)
    orders = np.arange(1, rhythm.rotations.shape[1] + 1).repeat(2)
    angles = 2 * np.pi * np.outer(orders, np.arange(marks)) / marks
    table = np.where(np.arange(len(orders))[:, None] % 2, np.sin(angles), np.cos(angles)).astype(np.float32)
    basis = take(xp.asarray(table)[None], rhythm.place) * (orders[:, None] <= rhythm.harmonics[..., None])
    waves = rhythm.turns.total(moves[:, None] * basis)
    sizes = xp.sqrt((waves * waves).sum(axis=1))
    felt = sizes > _STILL
    # One wild cycle must not outvote the rest.
    most = quantiles(in_order(sizes, felt), felt.sum(axis=1, keepdims=True), [0.75]).astype(np.float32)
    waves = rhythm.groups.total(waves * xp.minimum(most / xp.maximum(sizes, _STILL), 1)[:, None])[..., :-1]
    return waves.reshape(len(waves), -1, 2, waves.shape[-1]).swapaxes(2, 3)
