"""Stretches of a block of recordings, all at one resolution, so that any two can be compared."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Float64, Int

from evomine.base.blocks import Members, joined
from evomine.patterns.prepare.grid import Cells, run_bounds
from evomine.patterns.prepare.traits import Roughness, log_roughness, trait_sums
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray
from evomine_kernels.frames import frame_means

POINTS = 128  # in a stretch
MARGIN = 32  # further points on each side, since where a shape ends is never certain
CORE = slice(MARGIN, MARGIN + POINTS)
TEXTURE_POINTS = 16  # that a frame of roughness spans

_AT_ONCE = 2**17  # frames, which keeps their float64 sums in the cache
_NOISE_A_BEND = (np.pi / 12) ** 0.5  # Gaussian noise's deviation, over the mean size of its second differences

Places = Float[np.ndarray, " stretches"]


class Shapes(NamedTuple):
    """With their margins."""

    values: Float32[AnyArray, "*shapes channels points"]  # about the level
    level: Float32[AnyArray, "*shapes channels"]
    texture: Float32[AnyArray, "*shapes 2*channels frames"]  # log roughness
    noise: Float32[AnyArray, "*shapes"]  # the variance of a sample's white noise, summed over the channels
    length: Float32[AnyArray, "*shapes"]  # in cells


def sizes_of(values: Float32[np.ndarray, "shapes channels points"]) -> Float32[np.ndarray, " shapes"]:
    """The standard deviation of each, without its margins. Never 0."""
    return np.sqrt(values[..., CORE].var(axis=-1).sum(axis=-1)) + np.float32(1e-9)


class Signal:
    """Cells that shapes are cut from. A frame that would leave its stretch's run lies at the run's end instead."""

    def __init__(self, cells: Cells, roughness: Roughness, normalize: str) -> None:
        self.cells = cells
        self.roughness = roughness
        self.keeps_drift = normalize == "none"

    def shapes(self, rows: Members, starts: Places, lengths: Places) -> Shapes:
        """The stretches of these rows that have these starts and lengths, in cells."""
        channels = self.cells.values.shape[1]
        values = self.swings(rows, starts, lengths, POINTS, MARGIN)
        level = values[..., CORE].mean(axis=-1)
        frames = np.arange(-MARGIN, POINTS + MARGIN, TEXTURE_POINTS) / POINTS
        differences = self._means(slice(channels, None), rows, starts, lengths, frames, TEXTURE_POINTS / POINTS)
        own = differences[:, channels:, MARGIN // TEXTURE_POINTS : -MARGIN // TEXTURE_POINTS]
        noise = (_NOISE_A_BEND * np.median(own, axis=-1) * self.roughness[rows, channels:]) ** 2
        measures = (part.astype(np.float32) for part in (noise.sum(axis=1), lengths))
        return Shapes(values - level[..., None], level, log_roughness(differences), *measures)

    def swings(
        self, rows: Members, starts: Places, lengths: Places, points: int, margin: int = 0
    ) -> Float32[np.ndarray, "stretches channels points"]:
        """The means of equal frames, without the slope of any much slower drift."""
        traits = slice(self.cells.values.shape[1])
        frames = np.arange(-margin, points + margin) / points
        values = self._means(traits, rows, starts, lengths, frames, 1 / points)
        if self.keeps_drift:
            return values
        reach = Tuning.drift_reach
        sides = np.array([-reach, 1.0])
        lower = self._frames(rows, starts, lengths, sides, reach)[0]
        apart = np.maximum(np.diff(lower) / lengths[:, None], reach)
        slope = np.diff(self._means(traits, rows, starts, lengths, sides, reach)) / apart[..., None]
        return values - (slope * (frames + 0.5 / points - 0.5)).astype(np.float32)

    def run_of(self, rows: Members, places: Places) -> tuple[Int[np.ndarray, " stretches"], np.ndarray]:
        """The first and the past-the-last cell of the run around each place. In a gap, there is none between."""
        cell = np.clip(places.astype(int), 0, self.cells.known.shape[1] - 1)
        first, stop = self._runs
        return first[rows, cell], stop[rows, cell]

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        return run_bounds(self.cells.known)

    @cached_property
    def _sums(self) -> Float64[np.ndarray, "1 traits places"]:
        """The rows lie end to end."""
        sums = trait_sums(self.cells, self.roughness)
        return sums.transpose(1, 0, 2).reshape(1, sums.shape[1], -1)

    def _frames(
        self, rows: Members, starts: Places, lengths: Places, firsts: np.ndarray, share: float
    ) -> tuple[Float64[np.ndarray, "stretches frames"], Float64[np.ndarray, "stretches 1"]]:
        """Their starts and widths in cells, from the same as shares of each stretch."""
        first, stop = self.run_of(rows, starts + lengths / 2)
        first = np.minimum(first, stop - 1)[:, None]
        width = np.minimum(share * lengths[:, None], stop[:, None] - first)
        return np.clip(starts[:, None] + lengths[:, None] * firsts, first, stop[:, None] - width), width

    def _means(
        self, traits: slice, rows: Members, starts: Places, lengths: Places, firsts: np.ndarray, share: float
    ) -> Float32[np.ndarray, "stretches traits frames"]:
        sums = self._sums[:, traits]
        step = max(_AT_ONCE // len(firsts), 1)
        parts = [np.zeros((0, sums.shape[1], len(firsts)), np.float32)]
        for own in (slice(first, first + step) for first in range(0, len(rows), step)):
            lower, width = self._frames(rows[own], starts[own], lengths[own], firsts, share)
            lower = lower + (self.cells.known.shape[1] + 1) * rows[own, None]
            means = frame_means(sums, np.stack([lower, lower + width], axis=-1)[None])
            parts.append(means[0, ..., 0].transpose(0, 2, 1).astype(np.float32))
        return joined(parts)
