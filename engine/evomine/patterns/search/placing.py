"""Turns matches that overlap into stretches that do not, for a whole block at once."""

import numpy as np
from jaxtyping import Bool, Float, Int

from evomine.base.blocks import Members, ranges, rows_of
from evomine.patterns.episodes import Spans
from evomine.patterns.prepare.shapes import Places, Signal

_OVERLAP = 0.25  # of the shorter of two matches. With more, they are rivals.


def winners(row: Members, start: Places, length: Places, rank: Int[np.ndarray, " matches"]) -> Members:
    """The matches that are kept if each is taken in order of `rank`, unless a rival has been. They are in time order.

    A match with no better rival left must win, so each round settles many.
    """
    start = start + row * (np.abs(start).max(initial=0) + length.max(initial=0) + 1) * 2
    order = start.argsort(kind="stable")
    start = start[order]
    stop = start + length[order]
    following = np.arange(1, len(order) + 1)
    counts = start.searchsorted(stop) - following
    one = np.arange(len(order)).repeat(counts)
    other = ranges(following, counts)
    shared = np.minimum(stop[one], stop[other]) - start[other]
    pairs = np.stack([one, other])[:, shared > _OVERLAP * np.minimum(length[order[one]], length[order[other]])]
    better, worse = np.where(rank[order[pairs[0]]] < rank[order[pairs[1]]], pairs, pairs[::-1])

    is_kept: Bool[np.ndarray, " matches"] = np.ones(len(order), bool)
    while len(better):
        is_threatened = np.zeros(len(order), bool)
        is_threatened[worse] = True
        is_kept[worse[~is_threatened[better]]] = False
        is_open = is_kept[better] & is_kept[worse]
        better = better[is_open]
        worse = worse[is_open]
    return order[is_kept]


def trimmed(
    signal: Signal,
    row: Members,
    start: Places,
    length: Float[np.ndarray, " matches"],
    shortest: int | None,
    longest: int | None,
) -> tuple[Spans, Members]:
    """Winners as whole cells within their runs and the limits, meeting half way; and which of them that leaves."""
    shortest = shortest or 2
    middle = start + length / 2
    length = np.minimum(length.round(), longest or np.inf)
    start = (middle - length / 2).round()
    stop = start + length
    first, last = signal.run_of(row, middle)
    is_next = row[1:] == row[:-1]
    meeting = (stop[:-1] + start[1:]) // 2
    first[1:] = np.where(is_next, np.maximum(first[1:], meeting), first[1:])
    last[:-1] = np.where(is_next, np.minimum(last[:-1], meeting), last[:-1])

    stop = np.minimum(stop, last)
    start = np.maximum(np.minimum(start, stop - shortest), first)
    stop = np.minimum(np.maximum(stop, start + shortest), last)
    kept = np.flatnonzero(stop - start >= np.maximum(shortest, length / 2))
    return rows_of(Spans(row, start.astype(int), stop.astype(int)), kept), kept


def ranked(*keys: np.ndarray) -> Int[np.ndarray, " items"]:
    """Each item's place when they are sorted by the first key, then by the second, and so on."""
    return np.lexsort(keys[::-1]).argsort()
