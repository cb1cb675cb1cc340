"""Where a block's samples lie in the day, the week and the year. Series that share their times share all of this."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int

from evomine.data.blocks.sampling import TimeAxis
from evomine.data.blocks.working_days import EPOCH_WEEKDAY
from evomine.summaries.language.labels import kinds_of_day
from evomine.summaries.language.spaces import Words, calendar_labels
from evomine.summaries.settings import CYCLE_SECONDS, DAY, HOUR, Tuning
from evomine_kernels.arrays import AnyArray, changes, count_up_to, running_max, shifted, take
from evomine_kernels.pieces import Pieces, SingleItems

MARKS = {"day": 24, "week": 7, "year": 12}  # hours, days and months
_SPARE = 8  # pieces, which keep a fixed capacity steady as the length varies


class Rhythm(NamedTuple):
    """For the test of whether a series has the cycle at all. Its marks are hours, days or months."""

    marks: Pieces  # of samples
    place: Int[AnyArray, "axes marks"]  # which of the cycle's marks each is
    follows: Bool[AnyArray, "axes marks"]  # whether the mark before is at most half a cycle away
    turns: Pieces  # of marks: whole cycles
    groups: Pieces  # of turns
    harmonics: Int[AnyArray, "axes 1"]  # how many the sampling rate can show
    rotations: Float32[AnyArray, "1 harmonics 2*groups 2*rotations"]


class Cycle(NamedTuple):
    """Bins are half hours of a day, days of a week, or half months of a year."""

    bins: Pieces  # of samples
    opens_run: Bool[AnyArray, "axes bins"]
    phase: Float64[AnyArray, "axes bins"]  # from a midnight, a Monday or a January, from 0 to 1
    weekday: Float64[AnyArray, "axes bins"]  # the middle of its day, as a phase of the week
    # Each period of the cycle has the same cells, within which no label of the calendar changes.
    cells: Pieces  # of bins, period after period
    period_weekday: Float64[AnyArray, "axes periods"]
    # The period around each sample, as fractional numbers of samples.
    window_start: Float64[AnyArray, "axes samples"]
    window_end: Float64[AnyArray, "axes samples"]
    rhythm: Rhythm


def supported_cycles(axis: TimeAxis, has_weekdays: Bool[np.ndarray, " axes"]) -> Bool[np.ndarray, "axes cycles"]:
    """Which cycles the sampling rate and the span of a series with timestamps let it speak about."""
    longest = np.array([[Tuning.longest_step[cycle] for cycle in CYCLE_SECONDS]])
    least = np.hstack([(Tuning.least_cycles[cycle] - 0.5) * _seconds(cycle, axis) for cycle in CYCLE_SECONDS])
    is_known = has_weekdays[:, None] | np.array([[cycle != "week" for cycle in CYCLE_SECONDS]])
    return (axis.step <= 1.01 * longest) & (axis.span * axis.step > least) & is_known


def _seconds(cycle: str, axis: TimeAxis) -> Float64[np.ndarray, "axes 1"]:
    """How long a cycle lasts on the series' clock, which leaves out the days that are skipped."""
    return CYCLE_SECONDS[cycle] * (np.ones_like(axis.step) if cycle == "day" else axis.open_share)


@lru_cache(maxsize=64)
def cell_edges(cycle: str, words: Words) -> Float64[np.ndarray, " cells+1"]:
    """From 0 to 1. A day is cut wherever a label holds by half."""
    if cycle != "day":
        return np.linspace(0, 1, MARKS[cycle] + 1)
    halves = calendar_labels(cycle, words).corners.reshape(-1, 2).mean(axis=1)
    return np.union1d([0, 1], (halves.round(9) % 1).round(9))


def lay_out(
    cycle: str, clock: np.ndarray, has_weekdays: np.ndarray, axis: TimeAxis, words: Words, *, fixed_shape: bool
) -> Cycle:
    """`clock` is the wall clock. With `fixed_shape`, every size is from a short ladder."""
    capacity = _Capacity(axis, fixed_shape)
    seconds = clock.view(np.int64)
    mark_numbers, bin_numbers = _numbers(cycle, clock)
    after_gap = _after_gaps(axis, Tuning.gap_seconds.get(cycle, np.inf))
    bins = capacity.of_samples(changes(bin_numbers) | after_gap, room=int(after_gap.sum(axis=1).max()) + 2)
    period, mark = np.divmod(take(mark_numbers, bins.starts), MARKS[cycle])
    phase = (mark + 0.5) / MARKS[cycle]
    if cycle == "day":
        middle = np.minimum(bins.total(axis.durations) * axis.step, HOUR).round(3) / 2
        carried, time = np.divmod(take(seconds, bins.starts) % 86400 + middle, DAY)
        period = period + carried.astype(np.int64)
        phase = time / DAY
    # Days that are all of one kind give no sentence about their kind.
    weekday = ((period + EPOCH_WEEKDAY) % 7 * has_weekdays[:, None] + 0.5) / 7
    edges = cell_edges(cycle, words)
    cells = _cells(period, edges[1:-1].searchsorted(phase + 1e-8), len(edges) - 1, bins, capacity)
    period_weekday = take(weekday, cells.edges[:, : -2 : len(edges) - 1])
    window = _windows(axis, _seconds(cycle, axis))
    rhythm = _rhythm(cycle, mark_numbers, axis, capacity)
    return Cycle(bins, take(after_gap, bins.starts), phase, weekday, cells, period_weekday, *window, rhythm)


def is_crisp(name: str, cycle: Cycle, words: Words) -> bool:
    """Whether every bin is wholly in or out of each label."""
    phases = np.unique(cycle.phase[cycle.bins.used].round(6))
    degrees = [calendar_labels(name, words).degrees(phases[None])]
    if name == "day":
        degrees.append(kinds_of_day(words.day).degrees((np.arange(7)[None] + 0.5) / 7))
    return all(bool((np.minimum(part, 1 - part) < 1e-4).all()) for part in degrees)


class _Capacity(NamedTuple):
    axis: TimeAxis
    fixed_shape: bool

    def for_count(self, count: Int[np.ndarray, "axes 1"], room: int = 1) -> int:
        needed = int(count.max()) + room
        if not self.fixed_shape:
            return needed
        # By the count for a series as long as the padding allows, so that blocks of one width agree.
        width = self.axis.clock.shape[1]
        needed = max(needed, int((count / self.axis.size).max() * width))
        return (width >> max(int(np.log2(width / max(needed - _SPARE, 1))), 0)) + max(_SPARE, needed - width)

    def pieces(self, opens: np.ndarray, size: np.ndarray, room: int = 1) -> Pieces:
        pieces = Pieces.opened_by(opens, size, opens.shape[1])
        return pieces.widened(self.for_count(pieces.count, room))

    def of_samples(self, opens: np.ndarray, room: int = 1) -> Pieces:
        if (opens | ~self.axis.real).all():
            return SingleItems.of(self.axis.size, opens.shape[1])
        return self.pieces(opens, self.axis.size, room)


def _numbers(cycle: str, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's mark and bin, counted from the start of some cycle."""
    seconds = clock.view(np.int64)
    if cycle == "day":
        return seconds // 3600, seconds // 1800
    if cycle == "week":
        days = seconds // 86400 + EPOCH_WEEKDAY
        return days, days
    months = clock.astype("datetime64[M]")
    return months.view(np.int64), 2 * months.view(np.int64) + (clock - months >= np.timedelta64(15, "D"))


def _after_gaps(axis: TimeAxis, seconds: float) -> Bool[np.ndarray, "axes samples"]:
    """The first sample, and those after a gap of more than so many seconds."""
    return axis.opens_run & ((axis.clock - shifted(axis.clock, 1, -np.inf)) * axis.step >= seconds * (1 + 1e-9))


def _cells(period: np.ndarray, cell: np.ndarray, cells_each: int, bins: Pieces, capacity: _Capacity) -> Pieces:
    # One empty period stands for a gap of any length. When the clocks go back, a cell is not entered twice.
    counted = np.clip(np.diff(running_max(period), axis=1, prepend=period[:, :1]), 0, 2).cumsum(axis=1)
    owner = running_max(counted.astype(np.int32) * cells_each + cell.astype(np.int32))
    periods = capacity.for_count(take(owner, bins.count - 1) // cells_each + 1, room=0)
    owner = np.where(bins.used, owner, periods * cells_each)
    edges = count_up_to(np.where(bins.used, owner, owner + 1) + 1, periods * cells_each + 2)
    return Pieces(edges, owner)


def _windows(axis: TimeAxis, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width = seconds / axis.step
    start = np.clip(axis.clock + (axis.durations - width) / 2, 0, np.maximum(axis.span - width, 0))
    # With each row moved past the one before, one interpolation serves them all.
    offsets = (axis.span + 1).cumsum(axis=0) - axis.span - 1
    known = np.arange(axis.clock.shape[1]) <= axis.size
    edges = (np.where(axis.real, axis.clock, axis.span) + offsets)[known]
    samples = known.nonzero()[1].astype(float)
    end = np.minimum(start + width, axis.span)
    return np.interp(start + offsets, edges, samples), np.interp(end + offsets, edges, samples)


def _rhythm(cycle: str, mark_numbers: np.ndarray, axis: TimeAxis, capacity: _Capacity) -> Rhythm:
    each = MARKS[cycle]
    marks = capacity.of_samples(changes(mark_numbers))
    numbers = take(mark_numbers, marks.starts)
    follows = marks.used & (np.diff(numbers, axis=1, prepend=numbers[:, :1] - each) <= each // 2)
    first = take(numbers, follows.argmax(axis=1, keepdims=True))
    turns = capacity.pieces(changes(np.maximum(numbers - first, 0) // each), marks.count)
    in_a_group = -(-turns.count // Tuning.most_cycles)
    slots = turns.starts.shape[1]
    groups = Pieces.opened_by(np.arange(slots) % in_a_group == 0, turns.count, slots)
    groups = groups.widened(min(slots, Tuning.most_cycles + 1))
    most = min((each - 1) // 2, Tuning.most_harmonics)
    harmonics = np.clip((CYCLE_SECONDS[cycle] / axis.step - 1) // 2, 1, most)
    rotations = _rotations()[None, :most, : 2 * (groups.starts.shape[1] - 1)]
    return Rhythm(marks, numbers % each, follows, turns, groups, harmonics, rotations)


@cache
def _rotations() -> Float32[np.ndarray, "harmonics 2*cycles 2*rotations"]:
    """Matrices that turn each cycle's complex amplitude at random, and add them up. The first turns nothing.

    They are the same for every series and seed, so that the test's verdict belongs to the data alone.
    """
    turns = np.random.default_rng(0).random((Tuning.most_cycles, Tuning.rotations))
    turns = np.arange(1, Tuning.most_harmonics + 1)[:, None, None] * np.pad(turns, ((0, 0), (1, 0)))[None]
    angles = (2 * np.pi * turns).astype(np.float32)
    cos = np.cos(angles)
    sin = np.sin(angles)
    matrices = np.stack([np.concatenate([cos, sin], axis=2), np.concatenate([-sin, cos], axis=2)], axis=2)
    return matrices.reshape(Tuning.most_harmonics, 2 * Tuning.most_cycles, -1)
