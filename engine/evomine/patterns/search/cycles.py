"""Steady cycles. Each turn of one is an episode, and other shapes are sought in what the cycles leave."""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from evomine.base.blocks import Engine, ranges, rows_of
from evomine.patterns.episodes import BEATS, LONG_CYCLE, REMAINDER, SHORT_CYCLE, Spans
from evomine.patterns.prepare.grid import Cells, run_bounds
from evomine.patterns.prepare.shapes import CORE, MARGIN, POINTS, Shapes, Signal
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.tuning import Tuning
from evomine.statistics.groups import medians
from evomine.statistics.periods import cycle_of, find_periods, loose_period
from evomine_kernels.arrays import AnyArray, is_needless, matmul, namespace, take
from evomine_kernels.frames import frame_means, running_sums

_PHASES = 64  # at which a turn may be cut
_CLOCKS = 3600 * np.array([1, 24, 5 * 24, 7 * 24, 365.25 * 24])  # seconds: periods that are no accident
_WHOLE = 0.7  # of a turn, which must lie between the gaps
_HARMONIC = 4.5  # A cycle within so many times the spacing of beats may be only their echo.
_NESTED = 0.01  # how near a whole number the ratio of two periods is, if one cycle is a part of the other


class Cycles(NamedTuple):
    """The shorter first. A period of 0 is none."""

    period: Float[AnyArray, "rows 2"]  # cells
    phase: Float[AnyArray, "rows 2"]  # the cell at which a turn starts
    values: Float32[AnyArray, "rows 2 channels cells"]
    is_sure: Bool[AnyArray, " rows"]  # whether the first is strong, or keeps to the clock
    is_doubtful: Bool[AnyArray, " rows"]  # whether what the cycles leave still recurs at the first one's scale
    spacing: Float[AnyArray, " rows"]  # of beats whose phase wanders, or 0

    @staticmethod
    def of(cells: Cells, longest: float, seconds: Float[np.ndarray, "rows 1"], engine: Engine) -> "Cycles":
        """Those of at most `longest` cells. `seconds` is how long a cell lasts, or NaN."""
        limit = np.full(seconds.shape, float(longest))
        return engine.solve_in_parts(_solve, (cells, limit, seconds), None, 4 * cells.values[0].size)

    def layer(self, cells: Cells, layer: int) -> Cells:
        """Without the cycles that are no part of that layer. A day is a part of its week, and so the week of it."""
        if layer == BEATS:
            return cells
        if layer == REMAINDER:
            return cells._replace(values=cells.values - self.values.sum(axis=1) * ~self.is_doubtful[:, None, None])
        times = self.period[:, LONG_CYCLE] / np.maximum(self.period[:, SHORT_CYCLE], 1)
        is_apart = np.abs(times - times.round()) > _NESTED
        return cells._replace(values=cells.values - self.values[:, 1 - layer] * is_apart[:, None, None])

    def turns(self, cells: Cells, layer: int, shortest: int, normalize: str) -> tuple[Spans, Shapes]:
        """Those that are nearly whole and that show the cycle. What a gap or an end cuts off is filled in from it."""
        period = self.period[:, layer]
        counts = np.where(period.round() >= max(shortest, 1), cells.size[:, 0] // np.maximum(period, 1) + 2, 0)
        counts = counts.astype(int)
        row = np.arange(len(counts)).repeat(counts)
        begins = self.phase[row, layer] + period[row] * ranges(np.full(len(counts), -1), counts)
        middle = np.clip(begins + period[row] / 2, 0, cells.known.shape[1] - 1).astype(int)
        first, stop = (edge[row, middle] for edge in run_bounds(cells.known))
        start = np.maximum(begins.round().astype(int), first)
        spans = Spans(row, start, np.minimum((begins + period[row]).round().astype(int), stop))
        is_whole = spans.stop - spans.start >= np.maximum(_WHOLE * period[row], shortest)
        spans = rows_of(spans, is_whole)
        own = self.layer(cells, layer)
        cycle = self.values[:, layer]
        spans, begins = rows_of((spans, begins[is_whole]), _shows(own.values, cycle, spans))
        length = period[spans.row]
        signal = partial(Signal, roughness=usual_roughness(cells), normalize=normalize)
        shapes = signal(own).shapes(spans.row, begins.round(), length.round())

        cut = np.flatnonzero(spans.stop - spans.start < length - 1)
        if len(cut):
            rest = signal(own._replace(values=own.values - cycle))
            usual = signal(Cells(cycle, np.arange(cycle.shape[-1]) < cells.size, cells.size))
            values = rest.swings(spans.row[cut], begins[cut], length[cut], POINTS, MARGIN)
            values += usual.swings(spans.row[cut], begins[cut] % length[cut] + length[cut], length[cut], POINTS, MARGIN)
            shapes.level[cut] = values[..., CORE].mean(axis=-1)
            shapes.values[cut] = values - shapes.level[cut, :, None]
        return spans, shapes

    def is_in_step(self, row: Int[np.ndarray, " spans"], middle: np.ndarray, family: np.ndarray) -> np.ndarray:
        """Whether each span's family keeps to one phase of a cycle, by Rayleigh's test. It is then a part of it."""
        counts = np.bincount(family)[family]
        is_in_step = np.zeros(len(row), bool)
        for period in self.period[row].T:
            angle = 2 * np.pi * middle / np.maximum(period, 1)
            resultant = np.hypot(np.bincount(family, np.cos(angle)), np.bincount(family, np.sin(angle)))[family]
            is_in_step |= (period > 0) & (resultant**2 > np.maximum(Tuning.rayleigh * counts, counts**2 / 3))
        return is_in_step & ~self.is_doubtful[row]


def is_about(length: AnyArray, period: AnyArray) -> Bool[AnyArray, "*lengths"]:
    """Whether a stretch could be one beat or one turn."""
    return (length > 0.7 * period) & (length < 1.5 * period)


def _solve(block: tuple[Cells, AnyArray, AnyArray], _: None) -> Cycles:
    (values, known, size), longest, seconds = block
    xp = namespace(values)
    steady, share = find_periods(values, size, known)
    period = xp.where((share >= Tuning.least_cycle_share) & (xp.round(steady) <= longest), steady, 0)
    order = xp.argsort(xp.where(period > 0, period, np.inf), axis=1)
    period = take(period, order)
    first = period[:, :1]
    is_clocked = (xp.abs(first * seconds / _CLOCKS - 1) < _NESTED).any(axis=1, keepdims=True)
    is_sure = is_clocked | (take(share, order[:, :1]) * (first > 0) >= Tuning.steady_share)
    spacing = xp.zeros_like(first) if is_needless(~is_sure) else loose_period(values, size, known, longest) * ~is_sure
    cycles = []
    phases = []
    for own in (period[:, :1], period[:, 1:]):
        cycle = xp.zeros_like(values) if is_needless(own > 0) else cycle_of(values, size, own, known)
        values = values - cycle
        cycles.append(cycle)
        phases.append(_quiet_phase(sum(cycles[1:], cycles[0]), xp.maximum(own, 1)))
    is_doubtful = (first < _HARMONIC * spacing) & (spacing < _HARMONIC * first)
    if not is_needless(is_doubtful):
        is_doubtful &= is_about(loose_period(values, size, known, longest), spacing)
    spacing = xp.where(is_doubtful | (first == 0), spacing, 0)
    return Cycles(
        period,
        xp.concatenate(phases, axis=1),
        xp.stack(cycles, axis=1),
        is_sure[:, 0],
        is_doubtful[:, 0],
        spacing[:, 0],
    )


def _quiet_phase(cycle: Float32[AnyArray, "rows channels cells"], period: AnyArray) -> Float[AnyArray, "rows 1"]:
    """Where a turn is steadiest and, between places that are alike in that, lowest: a night, or between beats."""
    turn = frame_means(running_sums(cycle), period * np.linspace(0, 1, _PHASES + 1))
    distance = 1 - np.cos(2 * np.pi * (np.arange(_PHASES)[:, None] - np.arange(_PHASES)) / _PHASES)
    weights = np.exp(-2 * distance) / np.exp(-2 * distance).sum(axis=0)
    mean = matmul(turn, weights)
    unrest = (abs(matmul(turn**2, weights) - mean**2) ** 0.5 + mean / 10).sum(axis=1)
    return (unrest.argmin(axis=1, keepdims=True) + 0.5) * period / _PHASES


def _shows(values: np.ndarray, cycle: np.ndarray, spans: Spans) -> Bool[np.ndarray, " spans"]:
    """False for a turn in which the cycle is far fainter than usual, and than noise could have made it."""
    if not len(spans.row):
        return np.zeros(0, bool)

    def sums(terms: np.ndarray) -> np.ndarray:
        running = running_sums(terms)
        return running[spans.row, :, spans.stop] - running[spans.row, :, spans.start]

    mean = sums(cycle) / (spans.stop - spans.start)[:, None]
    power = (sums(cycle * cycle) - mean * sums(cycle)).sum(axis=1)
    strength = (sums(values * cycle) - mean * sums(values)).sum(axis=1) / np.maximum(power, 1e-12)
    median, upper = (medians(strength, spans.row, len(cycle), share)[spans.row] for share in (0.5, 0.84))
    return strength >= np.minimum(Tuning.least_strength, median - 3 * (upper - median))
