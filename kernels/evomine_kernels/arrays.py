"""The few operations that NumPy and JAX spell differently, so that one program runs on either.

JAX compiles such a program for a device. NumPy runs it at once, which is quicker for work that is shorter than a
compilation. Arrays have a row for each series, and work is along the last axis. An array of one row serves all series.
"""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

T = TypeVar("T")
# A NumPy array, a JAX array, or a tracer of one.
AnyArray = Any


def namespace(array: AnyArray) -> ModuleType:
    """NumPy or jax.numpy, whichever made the array."""
    return array.__array_namespace__()


def take(array: Shaped[AnyArray, "series *labels items"], index: Int[AnyArray, "series taken"]) -> AnyArray:
    """The items at each series' own indices. An index past the end gives the last item."""
    return take_each([array], index)[0]


def take_each(arrays: Sequence[AnyArray], index: Int[AnyArray, "series taken"]) -> list[AnyArray]:
    """`take` for several arrays of one shape."""
    shape = arrays[0].shape
    aligned = index[(slice(None), *[None] * (len(shape) - 2))]
    if not isinstance(index, np.ndarray):
        return [namespace(index).take_along_axis(array, aligned, axis=-1, mode="clip") for array in arrays]
    if index.shape[0] == 1:
        return [array.take(index[0], axis=-1, mode="clip") for array in arrays]
    # One flat index is several times quicker than NumPy's take_along_axis.
    row_starts = np.arange(0, arrays[0].size, shape[-1]).reshape(*shape[:-1], 1)
    flat = row_starts + np.minimum(aligned, shape[-1] - 1)
    return [array.take(flat, mode="clip") for array in arrays]


def take_rows(table: Shaped[AnyArray, "series labels items"], labels: Int[AnyArray, "series taken"]) -> AnyArray:
    """Whole rows of each series' table."""
    return table[np.arange(table.shape[0])[:, None], labels]


def flagged(flags: Bool[AnyArray, "series items"], capacity: int, fill: Any) -> Int[AnyArray, "series found"]:
    """Where the flags are set, in order, and then `fill` at least once.

    JAX gives `capacity` columns, which must be more than any series has flags. NumPy gives no more than are needed.
    """
    xp = namespace(flags)
    height, width = flags.shape
    if xp is np:
        counts = flags.sum(axis=1, keepdims=True)
        used = np.arange(counts.max() + 1) < counts
        found = np.empty(used.shape, np.intp)
        found[used] = flags.reshape(-1).nonzero()[0]
        return np.where(used, found - np.arange(0, flags.size, width)[:, None], fill)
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
    if isinstance(array, np.ndarray):
        return np.maximum.accumulate(array, axis=-1)
    from jax import lax

    return lax.cummax(array, axis=array.ndim - 1)


def shifted(array: AnyArray, by: int, fill: Any = 0) -> AnyArray:
    """The items moved `by` places towards the end, or back if that is negative."""
    xp = namespace(array)
    blank = xp.full((*array.shape[:-1], abs(by)), fill, array.dtype)
    parts = [blank, array[..., :-by]] if by > 0 else [array[..., -by:], blank]
    return xp.concatenate(parts, axis=-1)


def changes(numbers: AnyArray) -> Bool[AnyArray, "series items"]:
    """Where each stretch of equal numbers begins."""
    xp = namespace(numbers)
    return xp.concatenate([xp.ones_like(numbers[:, :1], bool), numbers[:, 1:] != numbers[:, :-1]], axis=1)


def largest(scores: Float[AnyArray, "series items"], count: int) -> Int[AnyArray, "series count"]:
    """The places of the `count` highest scores, best first. Of equal scores the earlier wins."""
    if isinstance(scores, np.ndarray):
        return (-scores).argsort(axis=-1, kind="stable")[:, :count]
    from jax import lax

    return lax.top_k(scores, min(count, scores.shape[-1]))[1]


def matmul(a: AnyArray, b: AnyArray) -> AnyArray:
    """At full precision, which a GPU does not give float32 unless asked."""
    if isinstance(a, np.ndarray):
        return a @ b
    return namespace(a).matmul(a, b, precision="highest")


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
    return xp.sort(xp.where(kept, values, np.inf), axis=-1)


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
    count = xp.maximum(kept.sum(axis=-1, keepdims=True), 1).astype(values.dtype)
    return xp.where(kept, values, 0).sum(axis=-1, keepdims=True) / count
