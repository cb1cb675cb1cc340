"""The paper profile's episodes: the segments between the settled cuts that have a shape and a fitting length."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from evomine.base.blocks import SHORTEST_COMPILED, Engine, ranges, ranks_within, rows_of
from evomine.base.buckets import bucket
from evomine.patterns.episodes import REMAINDER, Episodes, Iteration, Spans
from evomine.patterns.paper.cutting import CELLS_A_PATTERN, Cutting, cut_into_episodes
from evomine.patterns.prepare.grid import Cells, Grid
from evomine.patterns.prepare.shapes import Signal
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.settings import SHORTEST, Settings
from evomine.statistics.periods import loose_period
from evomine_kernels.arrays import AnyArray, shifted, take
from evomine_kernels.frames import running_sums

_MOST_SEGMENTS = 15_000
_TOO_MANY = (
    f"{{!r}} is so long that it could make over {_MOST_SEGMENTS:,} segments, which is the limit of the paper profile; "
    "raise --min-length"
)


class Voting(NamedTuple):
    """How the cuts of a block came about."""

    cutting: Cutting  # in coarse cells
    starts: Int[np.ndarray, "rows coarse"]  # the cell at which each coarse cell starts; in the padding, the end

    def iterations(self, row: int) -> list[Iteration]:
        cutting = rows_of(self.cutting, row)
        done = zip(cutting.votes, cutting.cuts, cutting.segments[: cutting.iterations].tolist(), strict=False)
        return [
            Iteration(votes[: cutting.bins], self.starts[row, cuts[: count + 1]], count) for votes, cuts, count in done
        ]


def paper_lengths(cells: Cells, settings: Settings, engine: Engine) -> Int[np.ndarray, "rows 2"]:
    """The shortest and the longest: around the main period or, with none, a fiftieth of the series."""
    period = np.zeros(cells.size.shape)
    if not (settings.min_length and settings.max_length):
        period = engine.solve_in_parts(_period, cells, None, 4 * cells.values[0].size)
    period = np.where(period > 0, period, np.clip(cells.size / 50, 16, 400))
    shortest = np.maximum(np.minimum(0.7 * period, (settings.max_length or np.inf) / 2), SHORTEST).round()
    shortest = np.full_like(period, settings.min_length) if settings.min_length else shortest
    longest = settings.max_length or np.maximum(1.5 * period, 2 * shortest).round()
    return np.hstack(np.broadcast_arrays(shortest, longest)).astype(int)


def voted_episodes(
    grid: Grid, lengths: Int[np.ndarray, "rows 2"], seeds: Int[np.ndarray, " rows"], settings: Settings, engine: Engine
) -> tuple[Episodes, Voting]:
    """Between the shortest and the longest of `lengths`."""
    cells = grid.cells
    shortest, longest = np.hsplit(lengths, 2)
    grid.refuse(cells.known.sum(axis=1) > _MOST_SEGMENTS * shortest[:, 0], _TOO_MANY.format)
    stride = np.maximum(np.sqrt(shortest * np.minimum(longest, 4.0 * shortest)) / CELLS_A_PATTERN, 1)
    values, runs, starts, stops = _coarse(cells, stride[:, 0], engine)
    cutting = cut_into_episodes(
        values,
        runs,
        shortest / stride,
        longest / stride,
        seeds[:, None],
        threshold=settings.threshold,
        smoothing=settings.smoothing / stride if settings.smoothing else None,
        engine=engine,
        height=bucket(len(values), smallest=1),
    )
    first = take(starts, cutting.starts)
    stop = take(stops, np.maximum(cutting.stops - 1, 0))
    fits = cutting.is_episode & (stop - first >= shortest) & (stop - first <= longest)
    spans = Spans(fits.nonzero()[0], first[fits], stop[fits])
    signal = Signal(cells, usual_roughness(cells), settings.normalize)
    shapes = signal.shapes(spans.row, spans.start, spans.stop - spans.start)
    layer = np.full(len(spans.row), REMAINDER)
    return Episodes(spans, shapes, layer, layer, np.zeros(len(layer), bool)), Voting(cutting, starts)


def _period(cells: Cells, _: None) -> Float[AnyArray, "rows 1"]:
    return loose_period(cells.values, cells.size, cells.known)


def _coarse(cells: Cells, stride: Float[np.ndarray, " rows"], engine: Engine) -> tuple[np.ndarray, ...]:
    """The runs end to end, in cells of about `stride`: their values and runs, and where they start and stop."""
    run_row, first = np.nonzero(cells.known & ~shifted(cells.known, 1, False))
    length = np.nonzero(cells.known & ~shifted(cells.known, -1, False))[1] + 1 - first
    counts = np.maximum((length / stride[run_row]).round(), 1).astype(int)
    run = np.arange(len(counts)).repeat(counts)
    edges = ranges(np.zeros_like(counts), counts)[:, None] + np.arange(2)
    edges = first[run, None] + edges * length[run, None] / counts[run, None]

    row = run_row[run]
    place = ranks_within(row)
    width = int(place.max()) + 2
    shape = (len(stride), bucket(width, smallest=SHORTEST_COMPILED) if engine.compiled else width)
    cell = np.minimum(edges.astype(int), cells.known.shape[1] - 1)
    area = running_sums(cells.values)[row[:, None], :, cell]
    area += (edges - cell)[..., None] * cells.values[row[:, None], :, cell]
    values = np.zeros((shape[0], cells.values.shape[1], shape[1]), np.float32)
    values[row, :, place] = (area[:, 1] - area[:, 0]) / np.diff(edges)
    runs = np.full(shape, -1, np.int32)
    runs[row, place] = ranks_within(run_row)[run]
    bounds = np.broadcast_to(cells.size, (2, *shape)).copy()
    bounds[:, row, place] = edges.round().T
    return values, runs, *bounds
