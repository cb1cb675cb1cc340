"""A set of series, of any lengths, as one validated float64 array."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int
from numpy.lib.stride_tricks import sliding_window_view

from evomine.base.errors import InputError, notify
from evomine.data.formats.contents import ambiguous_channels, channels_last
from evomine.data.options import check_channels_first, listed

Names = Sequence[str] | None


class Collection:
    """The series lie end to end in `values`, unless `starts` places them."""

    def __init__(
        self,
        values: Float64[np.ndarray, "samples channels"],
        lengths: Int[np.ndarray, " series"],
        starts: Int[np.ndarray, " series"] | None = None,
        names: Names = None,
        steps: Names = None,
    ) -> None:
        self.values = values
        self.lengths = lengths
        self.names = names  # of the channels
        self.steps = steps  # the names of the time steps, if those were the columns of a table
        self.starts = lengths.cumsum() - lengths if starts is None else starts

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Float64[np.ndarray, "time channels"]:
        return self.values[self.starts[index] : self.starts[index] + self.lengths[index]]

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def in_order_of(self, names: Names, steps: Names, name: str) -> "Collection":
        """With its channels and its time steps matched to these by name, where both have names."""
        values = self.values
        order = _matching(self.names, names, name)
        values = values if order is None else values[:, order]
        is_whole = self.steps is not None and len(values) == len(self) * len(self.steps)
        order = _matching(self.steps, steps, name) if is_whole and set(self.steps or ()) == set(steps or ()) else None
        values = values if order is None else values.reshape(len(self), -1)[:, order].reshape(-1, 1)
        return self if values is self.values else Collection(values, self.lengths, self.starts, names, steps)

    def padded(self, members: Int[np.ndarray, " some"], count: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """An array of (count, length, channels) and its lengths, filled out by repeating the last member."""
        chosen = members if len(members) == count else members[np.minimum(np.arange(count), len(members) - 1)]
        starts = self.starts[chosen]
        if count > 1 and starts.max() + length <= len(self.values):  # whole rows copy far faster than single samples
            values = sliding_window_view(self.values, (length, self.channels))[starts, 0]
        else:
            values = self.values.take(starts[:, None] + np.arange(length), axis=0, mode="clip")
        return values, self.lengths[chosen].astype(np.int32)


def as_collection(data: Any, name: str, *, channels_first: bool | None = None, fill_gaps: bool = False) -> Collection:
    """From an array of (series, time) or (series, time, channels), or a list of series.

    Args:
        data: The series. The columns of DataFrames in a list are matched by name.
        name: What messages call them.
        channels_first: Whether arrays have channels before time. If it is None, one that seems to is refused.
        fill_gaps: Whether trailing NaN end a series and inner ones are interpolated. Otherwise they are refused.
    """
    check_channels_first(channels_first)
    if isinstance(data, Collection):
        return data
    if isinstance(data, list | tuple) or (
        isinstance(data, np.ndarray | pd.Series) and data.dtype == object and data.ndim == 1
    ):
        collection = _of_list(list(data), name, channels_first)
    else:
        array = _as_real(data, name)
        if array.ndim not in (2, 3) or not array.size:
            raise InputError(
                f"{name} must have shape (series, time) or (series, time, channels), with none empty; got {array.shape}"
                + "; put a single series in a list" * (array.ndim == 1)
            )
        array = channels_last(array, channels_first, name) if array.ndim == 3 else array
        values = array.reshape(array.shape[0] * array.shape[1], -1)
        collection = Collection(values, np.full(len(array), array.shape[1]), steps=_names_of(data))
    if fill_gaps:
        collection = without_gaps(collection, name)
    return _checked(collection, lambda index: f"series {index} of {name}")


def as_series(data: Any, name: str, channels_first: bool | None = None) -> Collection:
    """One series of shape (time,) or (time, channels), as a set of one."""
    samples = _as_samples(data, name, check_channels_first(channels_first))
    return _checked(Collection(samples, np.array([len(samples)]), names=_names_of(data)), lambda _: name)


def _of_list(data: list[Any], name: str, channels_first: bool | None) -> Collection:
    if not data:
        raise InputError(f"{name} holds no series")
    names = next(filter(None, map(_names_of, data)), None)
    members = []
    for index, series in enumerate(data):
        samples = _as_samples(series, f"series {index} of {name}", channels_first)
        order = _matching(_names_of(series), names, f"series {index} of {name}")
        members.append(samples if order is None else samples[:, order])
    widths = {series.shape[1] for series in members}
    if len(widths) > 1:
        advice = "; if channels come before time, pass channels_first=True" * (channels_first is None)
        raise InputError(f"the series of {name} differ in their numbers of channels: {sorted(widths)}{advice}")
    return Collection(np.concatenate(members), np.array([len(series) for series in members]), names=names)


def _names_of(series: Any) -> Names:
    return list(map(str, series.columns)) if isinstance(series, pd.DataFrame) and series.columns.is_unique else None


def _matching(own: Names, wanted: Names, name: str) -> list[int] | None:
    """Where each wanted channel is among a series' own, or None if there is nothing to match."""
    if own is None or wanted is None or list(own) == list(wanted) or len(own) == len(wanted) == 1:
        return None
    if set(own) != set(wanted):
        if "".join(own).isdecimal() or "".join(wanted).isdecimal():  # pandas numbers the columns that have no names
            return None
        raise InputError(
            f"{name} has the columns {listed(own)}, where {listed(wanted)} are expected; "
            "rename them, or pass arrays to match them by position"
        )
    return [list(own).index(channel) for channel in wanted]


def stretched(series: Float64[np.ndarray, "time channels"], length: int, times: np.ndarray | None = None) -> np.ndarray:
    """Linear interpolation to `length` evenly spaced samples."""
    known = np.arange(len(series)) if times is None else times
    wanted = np.linspace(known[0], known[-1], length)
    return np.column_stack([np.interp(wanted, known, channel) for channel in series.T])


def _checked(collection: Collection, name_of: Callable[[int], str]) -> Collection:
    finite = np.isfinite(collection.values)
    if not finite.all():
        sample, channel = np.unravel_index(finite.argmin(), finite.shape)
        index = int(np.searchsorted(collection.starts, sample, side="right")) - 1
        value = "NaN" if np.isnan(collection.values[sample, channel]) else "an infinity"
        raise InputError(f"{name_of(index)} has {value} at position {sample - collection.starts[index]}")
    return collection


def _as_real(data: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(data)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        if array.dtype.kind not in "USMmc":
            return (
                np.where(np.ma.getmask(data), np.nan, array)
                if np.ma.is_masked(data)
                else array.astype(float, copy=False)
            )
    except (ValueError, TypeError):
        pass
    raise InputError(f"{name} must hold real numbers only")


def _as_samples(series: Any, name: str, channels_first: bool | None) -> Float64[np.ndarray, "time channels"]:
    array = _as_real(series, name)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} must have shape (time,) or (time, channels); got {array.shape}"
            + "; put a single series in a list" * (array.ndim == 0)
        )
    if not array.size:
        raise InputError(f"{name} is empty")
    if array.ndim == 1 or isinstance(series, pd.DataFrame):
        return array.reshape(len(array), -1)
    if channels_first is None and array.shape[1] >= max(8, 4 * array.shape[0]):  # a few short steps may be meant
        raise ambiguous_channels(name, array.shape)
    return channels_last(array, channels_first, name)


def without_gaps(collection: Collection, name: str) -> Collection:
    """Trailing NaN end a series, and inner ones are interpolated."""
    if not np.isnan(collection.values).any():
        return collection
    members, filled = [], 0
    for index in range(len(collection)):
        known = ~np.isnan(collection[index])
        if not known.any(axis=0).all():
            raise InputError(f"series {index} of {name} has no values")
        series = collection[index][: np.flatnonzero(known.any(axis=1))[-1] + 1].copy()
        for channel in series.T:
            gaps = np.isnan(channel)
            channel[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), channel[~gaps])
            filled += gaps.sum()
        members.append(series)
    if filled:
        notify(f"{filled:,} missing value(s) inside the series of {name} are interpolated")
    return Collection(
        np.concatenate(members), np.array(list(map(len, members))), names=collection.names, steps=collection.steps
    )
