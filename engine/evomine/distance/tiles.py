"""Cuts a matrix of pairs into tiles of a few fixed shapes, each of series of like length."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Int

from evomine.base.buckets import bucket
from evomine.base.devices import current_device, device_memory, usable_devices
from evomine.base.machine import core_count
from evomine_kernels.dtw.rows import LANES, suits_rows

# Of a set against itself: each unordered pair once, those of two different series, or each series with itself.
Part = Literal["all", "triangle", "off-diagonal", "diagonal"]
Members = Int[np.ndarray, " members"]

# About 30 ms of work on a CPU core and 100 ms on a GPU: long beside a dispatch, short beside Ctrl-C.
_CPU_CELLS, _GPU_CELLS = 2**28, 2**38
_LEAST_CELLS = 2**24
_SMALL_JOB_SAMPLES = 2**24
_CPU_SAMPLES, _GPU_SAMPLES = 2**14, 2**19
_GPU_BYTES_A_PAIR = 256  # its scale and its result, in each of the tiles that are under way
_SHORT, _LONG = 512, 8192


class TileShape(NamedTuple):
    rows: int
    columns: int
    x_length: int
    y_length: int
    even: bool = False  # its columns have one length, and fill the lanes of the row sweep


class Tile(NamedTuple):
    rows: Members
    columns: Members
    wanted: Int[np.ndarray, "rows 2"]  # each row's first and past-the-last column
    shape: TileShape
    cells: float


def plan_tiles(x_lengths: Members, y_lengths: Members, part: Part = "all", *, even: bool = False) -> Iterator[Tile]:
    longest = _length_bucket(int(max(x_lengths.max(), y_lengths.max())))
    on_cpu = current_device().platform == "cpu"
    cells = float(x_lengths.sum()) * float(y_lengths.sum())
    if on_cpu:
        budget = min(_CPU_CELLS, max(_LEAST_CELLS, cells / (8 * core_count())))
    else:
        budget = min(_GPU_CELLS, max(_GPU_CELLS / 16, cells / len(usable_devices())))
    # A small job is padded to its longest series, which costs less than compiling for a second length.
    least = longest if len(x_lengths) * len(y_lengths) * longest <= _SMALL_JOB_SAMPLES else 1
    if not on_cpu:  # the fused kernel never touches padding
        least = max(least, min(longest, _SHORT))
    y_groups = _by_length(y_lengths, least)
    for x_bucket, xs in _by_length(x_lengths, least).items():
        for y_bucket, ys in y_groups.items():
            own = part != "all" and x_bucket == y_bucket
            if part != "all" and not own and (part == "diagonal" or y_bucket > x_bucket):
                continue
            shape = _shape(len(x_lengths), len(y_lengths), x_bucket, y_bucket, on_cpu, even)
            for left in range(0, len(ys), shape.columns):
                columns = ys[left : left + shape.columns]
                width = float(y_lengths[columns].sum())
                height = int(min(max(budget // (width * x_lengths[xs[-1]]), 1), shape.rows))
                skipped = part == "off-diagonal"
                stop = left + len(columns) - skipped if own else len(xs)
                for top in range(left if part == "diagonal" else 0, stop, height):
                    rows = xs[top : min(top + height, stop)]
                    first = np.maximum(np.arange(top, top + len(rows)) + skipped - left, 0) * own
                    end = first + 1 if part == "diagonal" else np.full(len(rows), len(columns))
                    cells = float(x_lengths[rows] @ (end - first)) * width / len(columns)
                    yield Tile(rows, columns, np.column_stack([first, end]).astype(np.int32), shape, cells)


def fills_rows(y_lengths: Members, channels: int, part: Part) -> bool:
    """Whether hard DTW to these series is faster by the CPU's row sweep."""
    blocks = -(-len(y_lengths) // LANES)
    fill = len(y_lengths) / (LANES * blocks) if part == "all" else len(y_lengths) / (LANES * (blocks + 1))
    return not np.ptp(y_lengths) and suits_rows(_length_bucket(int(y_lengths[0])), channels, fill)


def pair_tile(x_length: int, y_length: int) -> Tile:
    """The plan for a lone pair, without the planning, which would take longer than a short pair's sweep."""
    only, length = np.zeros(1, int), _length_bucket(max(x_length, y_length))
    return Tile(only, only, np.array([[0, 1]], np.int32), TileShape(1, 1, length, length), x_length * y_length)


def _length_bucket(length: int) -> int:
    """Padding costs only set-up, which counts for less as series grow, so the ladder widens."""
    size = bucket(length, smallest=32)
    return size if size <= _SHORT or size.bit_length() % 2 == 0 else 2 * size


def _by_length(lengths: Members, least: int) -> dict[int, Members]:
    order = np.argsort(lengths, kind="stable")
    ladder = sorted({_length_bucket(max(least, int(length))) for length in np.unique(lengths)})
    return dict(zip(ladder, np.split(order, np.searchsorted(lengths[order], ladder[:-1], side="right")), strict=True))


def _shape(x_count: int, y_count: int, x_bucket: int, y_bucket: int, on_cpu: bool, even: bool) -> TileShape:
    """Both sides are padded alike, to keep the shapes few, unless one is very much longer."""
    length = max(x_bucket, y_bucket)
    x_length, y_length = (_SHORT if own <= _SHORT and length >= _LONG else length for own in (x_bucket, y_bucket))
    if not on_cpu:
        most = bucket(math.isqrt(int(device_memory()) // _GPU_BYTES_A_PAIR) // 2)
        rows, columns = (
            min(max(1, _GPU_SAMPLES // size), bucket(count, smallest=128), most)
            for size, count in ((x_length, x_count), (y_length, y_count))
        )
        return TileShape(rows, columns, x_length, y_length)
    columns = max(_CPU_SAMPLES // y_length, min(16, 8 * _CPU_SAMPLES // y_length), 1)
    if x_count == 1 and y_count > 4 * columns:  # one query against many
        return TileShape(1, max(16 * columns, LANES * even), x_length, y_length, even)
    if even:
        return TileShape(max(1, _CPU_SAMPLES // x_length), max(columns, LANES), x_length, y_length, even)
    # Idle lanes cost little on short series, and another shape would cost a compilation.
    columns = next((few for few in (1, 4) if y_count <= few < columns and length > _SHORT), columns)
    return TileShape(min(512, max(1, 4 * _CPU_SAMPLES // x_length)), columns, x_length, y_length)
