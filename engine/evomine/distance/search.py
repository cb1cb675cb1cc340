"""The stretches of a long series that are nearest to a query."""

import heapq
from bisect import bisect_left, insort
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd

from evomine.base.buckets import bucket, pad_to
from evomine.base.devices import ONE_CORE, current_device, using
from evomine.base.errors import InputError, check_integer
from evomine.base.progress import progress_bar
from evomine.base.threads import in_threads, worker_count
from evomine.data.blocks.collection import Collection
from evomine.distance.inputs import checked_region, two_series
from evomine.distance.matrix import dtw_matrix
from evomine.distance.normalization import check_normalize
from evomine.distance.paths import Samples
from evomine_kernels.dtw.subsequence import subsequence_matches

# Pieces overlap by this many query lengths, so that any match up to that long lies whole in one of them.
_LONGEST_MATCH = 8
_PIECE_OVERLAPS = 8
_REACH = 30  # in ranges of the query
_CPU_CELLS, _GPU_SAMPLES = 2**27, 2**24
_WINDOWS_AT_ONCE = 2**18
_matches = jax.jit(subsequence_matches, static_argnames="locate", compiler_options=ONE_CORE)


class _Match(NamedTuple):
    distance: float
    start: int
    end: int


def dtw_search(
    query: Any,
    series: Any,
    *,
    k: int = 1,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    device: str = "auto",
    progress: bool = False,
) -> pd.DataFrame:
    """The best match for `query` in `series`, then the best that does not overlap it, and so on, up to `k`.

    A match is any stretch of up to eight times the query's length. With `normalize`, `radius` or `itakura`, it is a
    window of exactly the query's length, normalised by itself. Columns: start, end (exclusive) and distance, and
    start_time and end_time if the series has timestamps.
    """
    pattern, values = two_series(query, series, "none", channels_first, ("the query", "the series"))
    k, windowed = check_integer("k", k, 1), check_normalize(normalize) != "none"
    options: dict[str, Any] = checked_region(radius, itakura)._asdict()
    with using(device, saving=0):
        if windowed or radius is not None or itakura is not None:
            found = _best_windows(pattern, values, k, progress, normalize=normalize, **options)
        else:
            found = _best_stretches(pattern, values, k, progress)
    table = pd.DataFrame(sorted(found), columns=_Match._fields)[["start", "end", "distance"]]
    if isinstance(times := getattr(series, "index", None), pd.DatetimeIndex):
        table = table.assign(start_time=times[table["start"]], end_time=times[table["end"] - 1])
    return table


def _best_windows(query: Samples, series: Samples, k: int, progress: bool, **options: Any) -> list[_Match]:
    length = len(query)
    if length > len(series):
        raise InputError(f"the query has {length:,} samples, so the series, with {len(series):,}, has no window for it")
    distances = np.empty(len(series) - length + 1)
    with progress_bar("Searching", len(distances), show=progress) as advance:
        for first in range(0, len(distances), _WINDOWS_AT_ONCE):
            starts = np.arange(first, min(first + _WINDOWS_AT_ONCE, len(distances)))
            distances[starts] = dtw_matrix(
                [query], Collection(series, np.full(len(starts), length), starts), channels_first=False, **options
            )[0]
            advance(len(starts))
    # Each match rules out fewer than 2 × length windows, so the answer is among this many of the nearest.
    bar = np.partition(distances, rank := min(2 * k * length, len(distances) - 1))[rank]
    near = np.flatnonzero(distances <= bar)
    found, free = list[_Match](), np.ones(len(distances), bool)
    for start in near[np.argsort(distances[near], kind="stable")]:
        if free[start]:
            found.append(_Match(distances[start], start, start + length))
            free[max(0, start - length + 1) : start + length] = False
            if len(found) == k:
                break
    return found


def _best_stretches(query: Samples, series: Samples, k: int, progress: bool) -> list[_Match]:
    """Values far from the query's would leave float32 no digits for the rest, so they are clipped.

    That only lowers distances, so a best match with no clipped value is the true best. Otherwise the clip widens.
    """
    taken: list[tuple[int, int]] = []
    steps = np.abs(np.diff(series[:10_000], axis=0))
    reach = _REACH * (np.ptp(query, axis=0).max() or (np.median(steps[steps > 0]) if steps.any() else np.inf))
    while True:
        low, high = query.min(axis=0) - reach, query.max(axis=0) + reach
        for start, end in _in_order(_Scanner(query, series, low, high), taken, progress):
            if (series[start:end] < low).any() or (series[start:end] > high).any():
                reach *= _REACH**2
                break
            insort(taken, (start, end))
            if len(taken) == k:
                return _measured(query, series, taken)
        else:
            return _measured(query, series, taken)


def _measured(query: Samples, series: Samples, spans: list[tuple[int, int]]) -> list[_Match]:
    distances = dtw_matrix([query], [series[start:end] for start, end in spans], channels_first=False)[0]
    return [_Match(distance, *span) for distance, span in zip(distances, spans, strict=True)]


def _in_order(scanner: "_Scanner", taken: list[tuple[int, int]], progress: bool) -> Iterator[tuple[int, int]]:
    """The best match clear of `taken`, again and again as the caller adds to it.

    Every piece is scanned for its least distance. Only a piece that leads the queue is looked at again.
    """
    queue: list[tuple[float, int, int, int, int]] = []  # distance, the match or (-1, -1), and the piece
    with progress_bar("Searching", len(scanner.starts), show=progress) as advance:
        for starts, stops, distances in scanner.scan():
            queue += [
                (d, -1, -1, a, b) for d, a, b in zip(distances.tolist(), starts.tolist(), stops.tolist(), strict=True)
            ]
            advance(len(starts))
    heapq.heapify(queue)
    while queue:
        _, start, end, first, stop = heapq.heappop(queue)
        if start >= 0 and _free_parts(start, end, taken) == [(start, end)]:
            yield start, end
        for part in _free_parts(first, stop, taken):
            heapq.heappush(queue, (*scanner.locate(*part), *part))


def _free_parts(first: int, stop: int, taken: list[tuple[int, int]]) -> list[tuple[int, int]]:
    near = taken[max(0, bisect_left(taken, (first, 0)) - 1) : bisect_left(taken, (stop, 0))]
    gaps = zip([first, *(max(first, end) for _, end in near)], [*(start for start, _ in near), stop], strict=True)
    return [(start, end) for start, end in gaps if start < end]


class _Scanner:
    """Matches the query against overlapping pieces of the series, clipped between `low` and `high`."""

    def __init__(self, query: Samples, series: Samples, low: np.ndarray, high: np.ndarray) -> None:
        self._query, self._length = pad_to(query, bucket(len(query), smallest=32))[None], len(query)
        self._series, self._bounds, self._device = series, (low, high), current_device()
        overlap = _LONGEST_MATCH * len(query)
        self._size = bucket(min(_PIECE_OVERLAPS * overlap, len(series)), smallest=2048)
        self.starts = (
            np.arange(0, len(series) - overlap, self._size - overlap) if len(series) > self._size else np.zeros(1, int)
        )

    def scan(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The starts, stops and least distances of a few pieces at a time."""
        starts = self.starts
        if len(starts) == 1:  # it will be located anyway
            return iter([(starts, starts + len(self._series), np.zeros(1))])
        on_cpu = self._device.platform == "cpu"
        most = min(16, _CPU_CELLS // (self._size * self._query.shape[1])) if on_cpu else _GPU_SAMPLES // self._size
        count = max(1, min(most, bucket(len(starts))))

        def least(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            lengths = np.minimum(self._size, len(self._series) - block)
            return block, block + lengths, self._match(block, lengths, count, locate=False).distance[0, : len(block)]

        blocks = np.split(starts, range(count, len(starts), count))
        return in_threads((partial(least, block) for block in blocks), worker_count())

    def locate(self, first: int, stop: int) -> _Match:
        found = self._match(np.array([first]), np.array([stop - first]), 1, locate=True)
        return _Match(float(found.distance[0, 0]), first + int(found.start[0, 0]), first + int(found.end[0, 0]))

    def _match(self, starts: np.ndarray, lengths: np.ndarray, count: int, *, locate: bool) -> Any:
        pieces, lengths = Collection(self._series, lengths, starts).padded(np.arange(len(starts)), count, self._size)
        np.clip(pieces, *self._bounds, out=pieces)
        with jax.enable_x64(True), jax.default_device(self._device):
            return jax.device_get(
                _matches(self._query, pieces, x_lengths=self._length, y_lengths=lengths, locate=locate)
            )
