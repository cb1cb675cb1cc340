"""The few operations that NumPy and JAX spell differently, so that one program runs on either.

JAX compiles such a program for a device. NumPy runs it at once, which is quicker for work that is shorter than a
compilation. Arrays have a row for each series, and work is along the last axis. An array of one row serves all series.
"""

from collections.abc import Callable, Sequence
from itertools import starmap
from operator import methodcaller
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

T = TypeVar("T")
# A NumPy array, a JAX array, or a tracer of one.
AnyArray = Any


# NumPy or jax.numpy, whichever made an array.
namespace: Callable[[AnyArray], ModuleType] = methodcaller("__array_namespace__")
_TILE_FLOATS = 2**19  # what stays in a CPU's cache


def take(array: Shaped[AnyArray, "series *labels items"], index: Int[AnyArray, "series taken"]) -> AnyArray:
    """The items at each series' own indices. An index past the end gives the last item."""
    if type(index) is np.ndarray and index.shape[0] == 1:
        return array.take(index[0], axis=-1, mode="clip")
    return take_each([array], index)[0]


def take_each(arrays: Sequence[AnyArray], index: Int[AnyArray, "series taken"]) -> list[AnyArray]:
    """`take` for several arrays of one shape."""
    first = arrays[0]
    aligned = index[(slice(None), *[None] * (first.ndim - 2))]
    if type(index) is not np.ndarray:
        return [namespace(index).take_along_axis(array, aligned, axis=-1, mode="clip") for array in arrays]
    # One flat index is several times quicker than NumPy's take_along_axis.
    row_starts = np.arange(0, first.size, first.shape[-1]).reshape(*first.shape[:-1], 1)
    flat = row_starts + np.minimum(aligned, first.shape[-1] - 1)
    return list(map(methodcaller("take", flat, mode="clip"), arrays))


def take_rows(table: Shaped[AnyArray, "series labels items"], labels: Int[AnyArray, "series taken"]) -> AnyArray:
    """Whole rows of each series' table."""
    return table[np.arange(table.shape[0])[:, None], labels]


def side_by_side(parts: Sequence[Shaped[AnyArray, "#series _labels *items"]]) -> AnyArray:
    """Joined on their second axis, with a row for each series if any part has."""
    xp = namespace(parts[0])
    height = max(map(len, parts))
    if xp is not np:
        return xp.concatenate([xp.broadcast_to(part, (height, *part.shape[1:])) for part in parts], axis=1)
    whole = np.empty((height, sum([part.shape[1] for part in parts]), *parts[0].shape[2:]), parts[0].dtype)
    first = 0
    for part in parts:
        whole[:, first : first + part.shape[1]] = part
        first += part.shape[1]
    return whole


def flagged(flags: Bool[AnyArray, "series items"], capacity: int, fill: Any) -> Int[AnyArray, "series found"]:
    """Where the flags are set, in order, and then `fill` at least once.

    JAX gives `capacity` columns, which must be more than any series has flags. NumPy gives no more than are needed.
    """
    xp = namespace(flags)
    height, width = flags.shape
    if xp is np:
        places = flags.ravel().nonzero()[0]
        row_starts = np.arange(0, flags.size + 1, width)[:, None]
        firsts = places.searchsorted(row_starts)
        counts = firsts[1:] - firsts[:-1]
        used = np.arange(counts.max() + 1) < counts
        found = np.empty(used.shape, np.intp)
        found[used] = places
        return np.where(used, found - row_starts[:-1], fill)
    positions = xp.arange(width, dtype=xp.int32)
    places = xp.where(flags, flags.cumsum(axis=1, dtype=xp.int32) - 1, capacity + positions)
    found = xp.broadcast_to(xp.asarray(fill, xp.int32), (height, capacity))
    return found.at[xp.arange(height)[:, None], places].set(positions, mode="drop", unique_indices=True)


def count_up_to(marks: Int[AnyArray, "series marks"], width: int) -> Int[AnyArray, "series width"]:
    """For each position below `width`, how many of a series' marks are at or before it."""
    xp = namespace(marks)
    height = marks.shape[0]
    cells = xp.minimum(marks, width) + (width + 1) * xp.arange(height)[:, None]
    sized = {"minlength" if xp is np else "length": height * (width + 1)}
    counts = xp.bincount(cells.reshape(-1), **sized).reshape(height, -1)
    return counts[:, :width].cumsum(axis=1, dtype=marks.dtype)


def running_max(array: AnyArray) -> AnyArray:
    if type(array) is np.ndarray:
        return np.maximum.accumulate(array, axis=-1)
    from jax import lax

    return lax.cummax(array, axis=array.ndim - 1)


def shifted(array: AnyArray, by: int, fill: Any = 0) -> AnyArray:
    """The items moved `by` places towards the end, or back if that is negative."""
    if type(array) is not np.ndarray:
        widths = [(0, 0)] * (array.ndim - 1) + [(max(by, 0), max(-by, 0))]
        return namespace(array).pad(array[..., :-by] if by > 0 else array[..., -by:], widths, constant_values=fill)
    moved = np.empty(array.shape, array.dtype)
    if by > 0:
        moved[..., :by] = fill
        moved[..., by:] = array[..., :-by]
    else:
        moved[..., by:] = fill
        moved[..., :by] = array[..., -by:]
    return moved


def changes(numbers: AnyArray) -> Bool[AnyArray, "series items"]:
    """Where each stretch of equal numbers begins."""
    xp = namespace(numbers)
    return xp.concatenate([xp.ones_like(numbers[:, :1], bool), numbers[:, 1:] != numbers[:, :-1]], axis=1)


def largest(scores: Float[AnyArray, "series items"], count: int) -> Int[AnyArray, "series count"]:
    """The places of the `count` highest scores, best first. Of equal scores the earlier wins.

    NumPy leaves off the columns, but for the first, in which no series has a score above 0.
    """
    if type(scores) is np.ndarray:
        needed = min(count, max((scores > 0).sum(axis=1).max(), 1))
        return (-scores).argsort(axis=-1, kind="stable")[:, :needed]
    from jax import lax

    return lax.top_k(scores, min(count, scores.shape[-1]))[1]


def matmul(a: AnyArray, b: AnyArray) -> AnyArray:
    """At full precision, which a GPU does not give float32 unless asked."""
    if type(a) is np.ndarray:
        return a @ b
    return namespace(a).matmul(a, b, precision="highest")


def in_tiles(function: Callable[..., AnyArray], floats_each: int, *arrays: AnyArray) -> AnyArray:
    """`function(*arrays)`. NumPy fuses nothing, so it takes a few series at a time, each needing `floats_each`."""
    height = max(map(len, arrays))
    step = max(_TILE_FLOATS // floats_each, 1)
    if type(arrays[0]) is not np.ndarray or step >= height:
        return function(*arrays)
    tiles = [
        [array[first : first + step] if array.shape[0] > 1 else array for array in arrays]
        for first in range(0, height, step)
    ]
    return np.concatenate(list(starmap(function, tiles)))


def is_needless(needed: Bool[AnyArray, "..."]) -> bool:
    """Whether work that only the flagged need can be left out. NumPy can look; a compiled program does it anyway."""
    return type(needed) is np.ndarray and not needed.any()


def repeat_while(goes_on: Callable[[T], Any], step: Callable[[T], T], state: T, xp: ModuleType) -> T:
    """The state once `goes_on` is false. Under NumPy, its arrays may shrink from step to step."""
    if xp is np:
        while goes_on(state):
            state = step(state)
        return state
    from jax import lax

    return lax.while_loop(goes_on, step, state)


def in_order(values: Float[AnyArray, "*rows items"], kept: Bool[AnyArray, "*rows items"]) -> AnyArray:
    """The kept values, sorted, and then infinities."""
    xp = namespace(values)
    return xp.sort(xp.where(kept, values, np.inf), axis=-1, stable=False)


def quantiles(
    ordered: Float[AnyArray, "series items"], count: Int[AnyArray, "series 1"], shares: Sequence[float]
) -> Float[AnyArray, "series shares"]:
    """Of the first `count` of sorted values, interpolated as NumPy does. With no values, they are 0."""
    xp = namespace(ordered)
    last = xp.maximum(count - 1, 0)
    place = last * np.array([shares])
    below = place.astype(count.dtype)
    lower = take(ordered, below)
    upper = take(ordered, xp.minimum(below + 1, last))
    lower = xp.where(count > 0, lower, 0)
    upper = xp.where(count > 0, upper, 0)
    return lower + (place - below) * (upper - lower)


def masked_mean(values: AnyArray, kept: Bool[AnyArray, "*rows items"]) -> Float[AnyArray, "*rows 1"]:
    xp = namespace(values)
    sums = xp.where(kept, values, 0).sum(axis=-1, keepdims=True)
    return sums / xp.maximum(kept.sum(axis=-1, keepdims=True, dtype=sums.dtype), 1)
