"""Any number of long series, end to end in a few arrays, so that nothing is done for each of them in Python."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int, Shaped

from evomine.base.blocks import SHORTEST_COMPILED, Members, groups_of, ranges
from evomine.base.buckets import bucket, buckets
from evomine.base.errors import BadJobs, notify
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.sampling import TimeAxis
from evomine.data.blocks.scaling import NEGATIVE_ERROR, SKEW_NOTICE, log_offsets, may_take_logs
from evomine.data.options import listed
from evomine.data.typed.dates import NO_YEARS
from evomine.data.typed.zones import Offsets, at_offsets, moments_of, wall_clock
from evomine_kernels.arrays import AnyArray

_NAMED_IN_FULL = 3
_OF_SERIES = ("names", "columns", "groups", "origins", "repeats", "is_rate", "log_offsets", "sizes")
_OF_SAMPLES = ("values", "first_row", "last_row")
# Padded to a power of two and a sixteenth, a series of just that power has room for its gaps.
_ROOM = 17 / 16


class State(NamedTuple):
    """A column of two numbers or of a few words."""

    words: tuple[str, ...]
    shares: Shaped[np.ndarray, "words samples"]  # true or false, unless a sample is a mean of several rows


class SeriesBlock(NamedTuple):
    """Series of like length, each padded with its last value. There is a column of padding for each run at least."""

    values: Float64[AnyArray, "series samples"]
    log_offset: Float64[AnyArray, "series 1"]
    axis: TimeAxis


@dataclass(frozen=True, eq=False)
class ManySeries:
    """Each series is in time order, and has at least one sample."""

    names: Shaped[np.ndarray, " series"]
    columns: Shaped[np.ndarray, " series"]  # the part of each name that is not an id
    groups: Int[np.ndarray, " series"]  # the series of one id, or of one job, have the same number
    origins: Int[np.ndarray, " series"]  # the row that each one's results count from
    repeats: Int[np.ndarray, " series"]  # how many samples were averaged with an earlier one at the same time
    is_rate: Bool[np.ndarray, " series"]  # whether its values are differences of those that were read
    log_offsets: Float64[np.ndarray, " series"]  # NaN on a plain scale
    sizes: Int[np.ndarray, " series"]
    values: Float64[np.ndarray, " samples"]
    times: pd.Index
    first_row: Int[np.ndarray, " samples"]
    last_row: Int[np.ndarray, " samples"]
    unit: str  # of the clock
    states: dict[str, State] = field(default_factory=dict)
    offsets: Offsets | None = None  # only if no one zone shows each sample's own clock

    @staticmethod
    def of(series: LongSeries) -> "ManySeries":
        return ManySeries(
            names=np.array([series.name], object),
            columns=np.array([series.name], object),
            groups=np.zeros(1, int),
            origins=np.array([series.origin]),
            repeats=np.zeros(1, int),
            is_rate=np.zeros(1, bool),
            log_offsets=np.array([series.log_offset], float),
            sizes=np.array([len(series.values)]),
            values=series.values,
            times=series.times,
            first_row=series.first_row,
            last_row=series.last_row,
            unit=series.unit,
        )

    @staticmethod
    def joined(parts: Sequence["ManySeries"]) -> "ManySeries":
        """Of parts that are of one `kind`."""
        if len(parts) == 1:
            return parts[0]
        names = (*_OF_SERIES, "values", "first_row")
        merged: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        is_averaged = any(part.last_row is not part.first_row for part in parts)
        merged["last_row"] = np.concatenate([part.last_row for part in parts]) if is_averaged else merged["first_row"]
        states = {
            name: State(state.words, np.hstack([part.states[name].shares for part in parts]))
            for name, state in parts[0].states.items()
        }
        times = parts[0].times.append([part.times for part in parts[1:]])
        offsets = None if parts[0].offsets is None else np.concatenate([part.offsets for part in parts])
        return replace(parts[0], **merged, times=times, states=states, offsets=offsets)

    @property
    def kind(self) -> tuple:
        states = tuple((name, state.words) for name, state in self.states.items())
        return self.unit, str(self.times.dtype), self.offsets is None, states

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> LongSeries:
        own = slice(self.starts[index], self.starts[index] + self.sizes[index])
        offset = self.log_offsets[index]
        times = self.times[own]
        if self.offsets is not None:
            times = at_offsets(pd.DatetimeIndex(self.wall[own]), self.offsets[own])[0].rename(times.name)
        samples = (self.values[own], times, self.first_row[own], self.last_row[own])
        scale = None if np.isnan(offset) else float(offset)
        return LongSeries(self.names[index], *samples, self.unit, scale, int(self.origins[index]))

    def __iter__(self) -> Iterator[LongSeries]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def starts(self) -> Int[np.ndarray, " series"]:
        """Where each series' samples begin."""
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def moments(self) -> np.ndarray:
        return moments_of(self.times)

    @cached_property
    def wall(self) -> np.ndarray:
        """Each time as the local clock showed it."""
        return wall_clock(self.times, self.offsets)

    @cached_property
    def has_weekdays(self) -> Bool[np.ndarray, " series"]:
        """Of series with timestamps: false if their dates came with no year."""
        return ~np.isin(self.times[self.starts].year, NO_YEARS)

    @cached_property
    def clock_in_steps(self) -> Float64[np.ndarray, " samples"]:
        """Each series' own, from its first sample."""
        clock = np.empty(len(self.values))
        for members, axis in self._axes():
            real = np.arange(axis.clock.shape[1]) < self.sizes[members, None]
            clock[ranges(self.starts[members], self.sizes[members])] = np.broadcast_to(axis.clock, real.shape)[real]
        return clock

    @cached_property
    def lowest(self) -> Float64[np.ndarray, " series"]:
        return np.minimum.reduceat(self.values, self.starts)

    @cached_property
    def highest(self) -> Float64[np.ndarray, " series"]:
        return np.maximum.reduceat(self.values, self.starts)

    @cached_property
    def share_times(self) -> bool:
        if (self.sizes != self.sizes[0]).any() or self.offsets is not None:
            return False
        rows = self.moments.reshape(len(self), -1)
        rows = rows.view(np.int64) if rows.dtype.kind == "M" else rows  # which is quicker to compare
        return bool((rows == rows[:1]).all())

    def take(self, kept: Members) -> "ManySeries":
        if len(kept) == len(self) and (np.diff(kept) == 1).all():
            return self
        fields = {name: getattr(self, name)[kept] for name in _OF_SERIES}
        return replace(self.at_samples(ranges(self.starts[kept], self.sizes[kept])), **fields)

    def only_samples(self, kept: Bool[np.ndarray, " samples"]) -> "ManySeries":
        """Each series must keep one."""
        return replace(self.at_samples(kept), sizes=np.add.reduceat(kept, self.starts, dtype=int))

    def at_samples(self, samples: np.ndarray) -> "ManySeries":
        """With those of every field that has samples. The caller says which series they make."""
        fields = {name: getattr(self, name)[samples] for name in (*_OF_SAMPLES, "times")}
        states = {name: State(state.words, state.shares[:, samples]) for name, state in self.states.items()}
        return replace(self, **fields, states=states, offsets=None if self.offsets is None else self.offsets[samples])

    def are_named(self, pattern: re.Pattern[str]) -> Bool[np.ndarray, " series"]:
        """Whether each one's column has the pattern in its name."""
        places, names = pd.factorize(self.columns)
        return np.array([bool(pattern.search(name)) for name in names])[places]

    def refuse(self, bad: Bool[np.ndarray, " series"], why: Callable[[str], str]) -> None:
        """Raises for any bad series, with `why` of its name."""
        if bad.any():
            raise BadJobs.of(self.groups[bad].tolist(), map(why, self.names[bad]))

    def padded(self, samples: np.ndarray, members: Members, width: int) -> Shaped[np.ndarray, "members width"]:
        """Some series' part of an array of all samples, which are on its last axis. Each is padded with its last."""
        sizes = self.sizes[members]
        size = sizes[0]
        if (sizes != size).any() or (np.diff(members) != 1).any():
            return samples[..., self.starts[members, None] + np.minimum(np.arange(width), sizes[:, None] - 1)]
        first = self.starts[members[0]]
        rows = np.empty((*samples.shape[:-1], len(members), width), samples.dtype)
        rows[..., :size] = samples[..., first : first + sizes.sum()].reshape(*rows.shape[:-1], size)
        rows[..., size:] = rows[..., size - 1 : size]
        return rows

    def block(self, members: Members, *, fixed_shape: bool = False) -> SeriesBlock:
        """With `fixed_shape`, its width is from a short ladder."""
        axis = self.axis(members)
        size = axis.size
        width = int((size[:, 0] + axis.opens_run.sum(axis=1)).max()) + 2
        if fixed_shape:
            width = int(_ROOM * bucket(max(int(size.max()), int(width / _ROOM) + 1), smallest=SHORTEST_COMPILED))
        values = self.padded(self.values, members, width)
        return SeriesBlock(values, self.log_offsets[members, None], axis.widened(width))

    def axis(self, members: Members) -> TimeAxis:
        axes = self.axes_of(members)
        size = self.sizes[axes, None].astype(np.int32)
        moments = self.padded(self.moments, axes, size.max() + 1)
        return TimeAxis.of(moments, self.padded_wall(members, size.max() + 1), size)

    def padded_wall(self, members: Members, width: int) -> np.ndarray:
        """The local times of a block's axes."""
        if self.offsets is not None or getattr(self.times, "tz", None) is None:
            return self.padded(self.wall, self.axes_of(members), width)
        moments = self.padded(self.moments, self.axes_of(members), width)
        local = pd.DatetimeIndex(moments.ravel()).tz_localize("UTC").tz_convert(self.times.tz)
        return wall_clock(local).reshape(moments.shape)

    def gaps_and_breaks(self) -> Int[np.ndarray, "2 series"]:
        counts = np.zeros((2, len(self)), int)
        for members, axis in self._axes():
            counts[:, members] = np.stack([axis.gaps[:, 0], axis.breaks[:, 0]])
        return counts

    def _axes(self) -> Iterator[tuple[Members, TimeAxis]]:
        return ((members, self.axis(members)) for members in groups_of(buckets(self.sizes)))

    def axes_of(self, members: Members) -> Members:
        """The series whose times stand for those of a block."""
        return members[:1] if self.share_times else members

    def transformed(self, transform: str, chosen: Bool[np.ndarray, " series"] | bool = True) -> "ManySeries":
        """With the chosen series on the scale that `transform` asks for: only "auto" and "log" take logarithms."""
        self.refuse(chosen & (self.lowest < 0) & (transform == "log"), NEGATIVE_ERROR.format)
        candidates = np.flatnonzero(chosen & may_take_logs(self.lowest, self.highest, transform))
        if not len(candidates):
            return self
        offsets = self.log_offsets.copy()
        for group in groups_of(buckets(self.sizes[candidates])):
            members = candidates[group]
            size = self.sizes[members, None]
            offsets[members] = log_offsets(self.padded(self.values, members, size.max()), size, transform)
        return replace(self, log_offsets=offsets)


class Remarks(NamedTuple):
    """What was done to each series, as counts."""

    repeats: Int[np.ndarray, " series"]
    gaps: Int[np.ndarray, " series"]
    breaks: Int[np.ndarray, " series"]
    totals: Bool[np.ndarray, " series"]
    skewed: Bool[np.ndarray, " series"]

    @staticmethod
    def of(series: ManySeries, gaps: np.ndarray, breaks: np.ndarray, transform: str) -> "Remarks":
        is_auto = transform == "auto"
        return Remarks(series.repeats, gaps, breaks, series.is_rate & is_auto, ~np.isnan(series.log_offsets) & is_auto)

    def tell(self, names: np.ndarray) -> None:
        """One notice of each kind, however many series there are."""
        for counts, remark in zip(self, REMARKS, strict=True):
            if counts.any():
                notify(remark_on(names[counts > 0].tolist(), remark, int(counts.sum())))


REMARKS = (
    "{:,} repeated time(s), whose values are averaged; --id separates series",
    "{:,} gap(s), which nothing spans",
    "{:,} short break(s), which are bridged",
    "the values of a running total, so the rate is described; --transform none takes them as they are",
    SKEW_NOTICE,
)


def remark_on(names: Sequence[str], remark: str, count: int) -> str:
    return f"{listed(names, _NAMED_IN_FULL)} {'has' if len(names) == 1 else 'have'} {remark.format(count)}"
