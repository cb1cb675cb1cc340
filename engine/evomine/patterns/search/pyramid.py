"""A series at every scale: on each rung of a ladder of widths, the slope and roughness of steps of that width.

A window is `STEPS` steps in a row. All rungs lie end to end, so one matrix product scores every window of every length.
"""

from itertools import accumulate
from math import ceil
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int

from evomine.patterns.prepare.grid import Cells
from evomine.patterns.prepare.traits import Roughness, log_roughness, trait_sums
from evomine_kernels.arrays import AnyArray, namespace, shifted, take
from evomine_kernels.frames import frame_means, running_sums

STEPS = 16
RUNGS_AN_OCTAVE = 4
RATIO = 2 ** (1 / RUNGS_AN_OCTAVE)  # of the widths of neighbouring rungs


class Ladder(NamedTuple):
    """A pyramid's fixed shape."""

    positions: int  # on the lowest rung
    rungs: int

    @property
    def sizes(self) -> list[int]:
        """Each rung's positions. The last is past the end of every series."""
        return [ceil(self.positions / RATIO**rung) + 1 for rung in range(self.rungs)]

    @property
    def offsets(self) -> list[int]:
        return list(accumulate(self.sizes, initial=0))


class Scales(NamedTuple):
    """How each row's ladder stands, in its cells."""

    width: Float64[AnyArray, "rows 1"]  # of a step of the lowest rung
    is_allowed: Bool[AnyArray, "rows rungs"]
    roughness: Roughness  # of the whole series, of which a row may be a part or a surrogate


class Pyramid(NamedTuple):
    sizes: np.ndarray  # of the rungs; these two are constants
    offsets: np.ndarray
    extent: Float64[AnyArray, "rows 1"]  # the series' length, in steps of the lowest rung
    is_allowed: Bool[AnyArray, "rows rungs"]
    steps: Float32[AnyArray, "rows traits positions"]
    is_known: Bool[AnyArray, "rows positions"]
    is_usable: Bool[AnyArray, "rows positions"]  # whether the window that starts here is known and not flat
    # Each window's steps, their squares, 1, and 1 if it is not usable: a Gaussian's log odds are linear in these.
    terms: Float32[AnyArray, "rows terms positions"]

    @staticmethod
    def of(cells: Cells, scales: Scales, ladder: Ladder) -> "Pyramid":
        xp = namespace(cells.values)
        rows, channels, _ = cells.values.shape
        rung = np.arange(ladder.rungs).repeat(ladder.sizes)
        position = np.concatenate([np.arange(size) for size in ladder.sizes])
        width = scales.width * RATIO**rung
        centre = width * (position + 0.5)
        # A frame narrower than a cell would see no slope inside it.
        frame = xp.maximum(width, 1)[..., None]
        sums = trait_sums(cells, scales.roughness)
        levels = frame_means(sums[:, :channels], centre[..., None] + frame * np.array([-1, 0, 1]))
        slope = xp.arcsinh((levels[..., 1] - levels[..., 0]).astype(xp.float32))
        differences = frame_means(sums[:, channels:], centre[..., None] + frame * np.array([-0.5, 0.5]))[..., 0]
        steps = xp.moveaxis(xp.concatenate([slope, log_roughness(differences)], axis=-1), 1, 2).copy()

        def within(running: AnyArray, first: float, stop: float) -> AnyArray:
            """The sum over the cells from so many steps into each window to so many."""
            ends = [(width * (position + place)).astype(xp.int32) for place in (first, stop)]
            return take(running, ends[1]) - take(running, ends[0])

        unknown = running_sums(~cells.known[:, None])[:, 0]
        movement = sums[:, channels : 2 * channels].sum(axis=1)
        is_usable = (within(unknown, 0.5, STEPS - 0.5) == 0) & (within(movement, 1, STEPS - 1) > 0)
        is_usable &= (width * (position + STEPS - 1) <= cells.size) & scales.is_allowed[:, rung]
        is_known = take(cells.known, centre.astype(xp.int32)) & (centre < cells.size)

        powers = xp.concatenate([steps, steps * steps], axis=1)
        padded = xp.pad(powers, ((0, 0), (0, 0), (0, STEPS)))
        terms = [padded[:, power, step : step + len(rung)] for power in range(powers.shape[1]) for step in range(STEPS)]
        terms += [xp.ones((rows, len(rung)), xp.float32), (~is_usable).astype(xp.float32)]
        return Pyramid(
            sizes=np.array(ladder.sizes),
            offsets=np.array(ladder.offsets),
            extent=cells.size / scales.width,
            is_allowed=scales.is_allowed,
            steps=steps,
            is_known=is_known,
            is_usable=is_usable,
            terms=xp.stack(terms, axis=1),
        )

    def part(self, first: int, stop: int) -> "Pyramid":
        """Only some rungs."""
        own = slice(self.offsets[first], self.offsets[stop])
        return Pyramid(
            sizes=self.sizes[first:stop],
            offsets=self.offsets[first : stop + 1] - own.start,
            extent=self.extent / RATIO**first,
            is_allowed=self.is_allowed[:, first:stop],
            steps=self.steps[..., own],
            is_known=self.is_known[:, own],
            is_usable=self.is_usable[:, own],
            terms=self.terms[..., own],
        )

    def places(self, rung: Int[AnyArray, "*#any"], position: Int[AnyArray, "*#any"]) -> Int[AnyArray, "*any"]:
        """Where positions of rungs lie. What is off the pyramid goes to a place that is neither known nor usable."""
        xp = namespace(self.steps)
        inside = xp.minimum(xp.maximum(rung, 0), len(self.sizes) - 1)
        last = xp.asarray(self.sizes - 1, xp.int32)[inside] * (rung == inside)
        first = xp.asarray(self.offsets, xp.int32)[inside]
        return xp.where((position >= 0) & (position < last), first + position, int(self.offsets[-1]) - 1)

    def steps_at(self, places: Int[AnyArray, "rows *any"]) -> tuple[Float32[AnyArray, "rows traits *any"], AnyArray]:
        """And whether each is known."""
        flat = places.reshape(len(places), -1)
        steps = take(self.steps, flat).reshape(*self.steps.shape[:2], *places.shape[1:])
        return steps, take(self.is_known, flat).reshape(places.shape)


def is_peak(scores: Float32[AnyArray, "*rows positions"], reach: int) -> Bool[AnyArray, "*rows positions"]:
    """Whether each score is the highest within `reach` on both sides. Of equals, the first is."""
    xp = namespace(scores)
    before = shifted(scores, 1, -np.inf)
    after = shifted(scores, -1, -np.inf)
    covered = 1
    while covered < reach:
        more = min(covered, reach - covered)
        before = xp.maximum(before, shifted(before, more, -np.inf))
        after = xp.maximum(after, shifted(after, -more, -np.inf))
        covered += more
    return (scores > before) & (scores >= after)
