"""A block of recordings, standardised and on even cells of time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int

from evomine.base.blocks import Members
from evomine.base.buckets import bucket
from evomine.data.blocks.many_series import ManySeries
from evomine.data.blocks.scaling import Standardised, on_log_scale
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray, in_order, masked_mean, namespace, quantiles, running_max, take
from evomine_kernels.frames import frame_means, running_sums

_MOST_CELLS = 5_000_000
_MOST_CELLS_A_SAMPLE = 4
_TOO_UNEVEN = "{!r} is sampled far more slowly in some parts than in most; use --resample"
_CLOSED_GAP = 3  # cells, of which the last two are unknown


class Cells(NamedTuple):
    """What the solvers read. In a gap and in the padding, each row holds its last value."""

    values: Float32[AnyArray, "rows channels cells"]
    known: Bool[AnyArray, "rows cells"]  # false in gaps and in the padding
    size: Int[AnyArray, "rows 1"]  # cells before the padding

    def coarsened(self, stride: int) -> "Cells":
        """With each `stride` cells as one."""
        if stride == 1:
            return self
        rows, channels, width = self.values.shape
        count = width // stride
        values = self.values[..., : count * stride].reshape(rows, channels, count, stride).mean(axis=-1)
        known = self.known[:, : count * stride].reshape(rows, count, stride).all(axis=-1)
        return Cells(values, known, self.size // stride)

    def smoothed(self, width: int | None) -> "Cells":
        """By a centred moving average, which narrows at the ends of each run."""
        if not width or width == 1:
            return self
        first, stop = run_bounds(self.known)
        middle = np.arange(self.known.shape[1]) + 0.5
        reach = np.clip(np.minimum(middle - first, stop - middle), 0.5, width / 2)
        edges = np.stack([middle - reach, middle + reach], axis=-1)
        means = frame_means(running_sums(self.values), edges)[..., 0]
        return self._replace(values=np.ascontiguousarray(means.mT, np.float32))

    def with_jumps_tamed(self) -> "Cells":
        """With no step far larger than nearly all others, so that a few shifts of level hide no smaller shape.

        A channel that this would make no quieter is left alone: its large steps belong to its shapes.
        """
        steps = np.diff(self.values.astype(np.float64), prepend=self.values[..., :1])
        moves = (steps != 0) & self.known[:, None]
        rows = steps.shape[0] * steps.shape[1]
        ordered = in_order(np.abs(steps), moves).reshape(rows, -1)
        usual = quantiles(ordered, moves.sum(axis=-1).reshape(rows, 1), [0.95]).reshape(*steps.shape[:2], 1)
        limit = Tuning.largest_jump * usual
        tamed = self.values - (steps - np.clip(steps, -limit, limit)).cumsum(axis=-1)
        known = self.known[:, None]
        before, after = (masked_mean((own - masked_mean(own, known)) ** 2, known) for own in (self.values, tamed))
        return self._replace(values=np.where(after < before, tamed, self.values).astype(np.float32))

    def without(self, row: Members, start: np.ndarray, stop: np.ndarray) -> "Cells":
        """With those stretches unknown."""
        changes = np.zeros((len(self.size), self.known.shape[1] + 1), int)
        for edge, change in ((start, 1), (stop, -1)):
            np.add.at(changes, (row, np.clip(edge, 0, self.known.shape[1]).astype(int)), change)
        return self._replace(known=self.known & (changes.cumsum(axis=1)[:, :-1] == 0))

    def gathered(self, rows: Members, cells: Int[np.ndarray, "chosen width"], size: np.ndarray) -> "Cells":
        """Of some rows, the first `size` of these cells. A cell that does not follow the one before it is unknown."""
        place = np.arange(cells.shape[1])
        cells = np.minimum(take(cells, np.minimum(place, np.maximum(size - 1, 0))), self.known.shape[1] - 1)
        follows = np.diff(cells, prepend=cells[:, :1] - 1) == 1
        known = self.known[rows[:, None], cells] & follows & (place < size)
        values = np.moveaxis(self.values[rows[:, None], :, cells], 2, 1)
        return Cells(np.ascontiguousarray(values), known, size)


class Scale(NamedTuple):
    """What is taken from each channel's analysed values, and what they are then divided by."""

    centre: Float64[np.ndarray, "recordings channels"]
    spread: Float64[np.ndarray, "recordings channels"]


class Grid(NamedTuple):
    """A cell lasts a recording's usual step. Gaps keep their length, unless they would be most of the grid."""

    series: ManySeries
    members: Int[np.ndarray, "recordings channels"]  # each one's series
    cells: Cells
    samples: Int[np.ndarray, "recordings cells+1"]  # the sample at which each cell begins
    scale: Scale

    @staticmethod
    def of(
        series: ManySeries,
        members: Int[np.ndarray, "recordings channels"],
        centre: np.ndarray | None = None,
        spread: np.ndarray | None = None,
    ) -> "Grid":
        """Each row of `members` names series with the same times. Each has its own `Scale`, but for what is given."""
        rows, channels = members.shape
        sizes = series.sizes[members[:, :1]]
        everyone = members.ravel()
        analysed = on_log_scale(
            series.padded(series.values, everyone, sizes.max() + 1), series.log_offsets[everyone, None]
        )
        own = Standardised.of(analysed, series.sizes[everyone, None])
        scale = Scale(
            own.centre.reshape(rows, channels) if centre is None else centre,
            own.spread.reshape(rows, channels) if spread is None else spread,
        )
        values = (analysed.reshape(rows, channels, -1) - scale.centre[..., None]) / scale.spread[..., None]
        values = np.clip(values, -Tuning.wildest, Tuning.wildest)

        clock, durations = _clock(series, members[:, 0])
        size = np.maximum(np.round(take(clock, sizes)).astype(int), 1)
        is_uneven = size > np.maximum(_MOST_CELLS, _MOST_CELLS_A_SAMPLE * sizes)
        _refuse(series, members[is_uneven[:, 0], 0], _TOO_UNEVEN.format)

        width = bucket(int(size.max()), per_doubling=2)
        edges = _samples_at(clock, sizes, np.arange(width + 1.0))
        middles = (edges[:, 1:] + edges[:, :-1]) / 2
        sample = np.minimum(middles.astype(int), sizes - 1)
        known = (np.arange(width) + 0.5 - take(clock, sample) <= take(durations, sample)) & (np.arange(width) < size)
        if (clock[:, :-1] == np.minimum(np.arange(clock.shape[1] - 1), sizes)).all():
            means = take(values, sample)
        else:
            means = frame_means(running_sums(values), edges + 1e-9 * np.arange(width + 1))
            means = np.where(known[:, None], means, take(values, sample))
        samples = np.minimum(np.round(edges + 1e-6).astype(int), sizes)
        return Grid(series, members, Cells(means.astype(np.float32), known, size), samples, scale)

    @property
    def steps(self) -> Float64[np.ndarray, "recordings 1"]:
        """How long a cell lasts, in the series' unit."""
        return np.broadcast_to(self.series.axis(self.members[:, 0]).step, (len(self.members), 1))

    @property
    def seconds(self) -> Float64[np.ndarray, "recordings 1"]:
        """The same in seconds, or NaN if that is not known."""
        return self.steps * (1 if self.series.unit == "seconds" else np.nan)

    def refuse(self, bad: Bool[np.ndarray, " recordings"], why: Callable[[str], str]) -> None:
        """Raises for any bad recording, with `why` of its first channel's name."""
        _refuse(self.series, self.members[bad, 0], why)


def run_bounds(known: Bool[AnyArray, "rows cells"]) -> tuple[Int[AnyArray, "rows cells"], Int[AnyArray, "rows cells"]]:
    """For each known cell, the first and the past-the-last cell of its stretch between gaps."""
    xp = namespace(known)
    width = known.shape[1]
    place = xp.arange(width, dtype=xp.int32)
    first = running_max(xp.where(known, 0, place + 1))
    stop = width - running_max(xp.where(known[:, ::-1], 0, place + 1))[:, ::-1]
    return first, stop


def _refuse(series: ManySeries, bad: Members, why: Callable[[str], str]) -> None:
    series.refuse(np.bincount(bad, minlength=len(series)) > 0, why)


def _clock(series: ManySeries, members: Members) -> tuple[Float64[np.ndarray, "rows samples+1"], np.ndarray]:
    """In cells: when each sample begins, followed by the end of the last; and how long each lasts."""
    axis = series.axis(members)
    sizes = series.sizes[members, None]
    durations = np.broadcast_to(axis.durations, (len(members), axis.durations.shape[1]))
    steps = np.diff(axis.clock, append=axis.clock[:, -1:]) + (np.arange(durations.shape[1]) == sizes - 1)
    is_mostly_gaps = steps.sum(axis=1, keepdims=True) > 2 * durations.sum(axis=1, keepdims=True)
    steps = np.where(is_mostly_gaps & (steps > durations), _CLOSED_GAP, steps)
    return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))[:, :-1], durations


def _samples_at(clock: np.ndarray, sizes: np.ndarray, moments: np.ndarray) -> Float64[np.ndarray, "rows moments"]:
    """How many samples, and what part of the next, have passed. Rows are set end to end for one interpolation."""
    ends = take(clock, sizes)
    offsets = np.ceil(ends + 1).cumsum(axis=0) - np.ceil(ends + 1)
    place = np.arange(clock.shape[1])
    is_real = place <= sizes
    counts = np.broadcast_to(place, clock.shape)
    return np.interp(np.minimum(moments, ends) + offsets, (clock + offsets)[is_real], counts[is_real])
