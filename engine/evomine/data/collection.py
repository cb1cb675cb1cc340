"""A set of series, of any lengths, as one validated float64 array."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import InputError, check_choice, notify


@dataclass(frozen=True, eq=False)
class Collection:
    values: Float64[np.ndarray, "samples channels"]  # the series, end to end
    lengths: Int[np.ndarray, " series"]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Float64[np.ndarray, "time channels"]:
        return self.values[self.starts[index] : self.starts[index] + self.lengths[index]]

    @cached_property
    def starts(self) -> Int[np.ndarray, " series"]:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def padded(self, members: Int[np.ndarray, " some"], count: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """An array of (count, length, channels) and its lengths, filled out by repeating the last member."""
        chosen = members[np.minimum(np.arange(count), len(members) - 1)]
        values = self.values.take(self.starts[chosen, None] + np.arange(length), axis=0, mode="clip")
        return values, self.lengths[chosen].astype(np.int32)

    def normalized(self, normalize: str) -> "Collection":
        """Per series and channel: "offset" takes away the mean, and "z" also divides by the standard deviation."""
        if check_choice("normalize", normalize, ("none", "offset", "z")) == "none":
            return self

        def each(reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
            return np.repeat(reduction.reduceat(values, self.starts), self.lengths, axis=0)

        counts = np.repeat(self.lengths, self.lengths)[:, None]
        # Starting from the minimum leaves a constant series at exactly 0, whatever its level.
        values = self.values - each(np.minimum, self.values)
        values -= each(np.add, values / counts)
        if normalize == "z":
            values /= np.where((peak := each(np.maximum, np.abs(values))) > 0, peak, 1)
            values /= np.where(peak > 0, np.sqrt(each(np.add, values**2) / counts), 1)
        return Collection(values, self.lengths)


def as_collection(data: Any, name: str, *, fill_gaps: bool = False) -> Collection:
    """With `fill_gaps`, trailing NaN end a series and inner ones are interpolated; otherwise they are refused."""
    if isinstance(data, Collection):
        return data
    if isinstance(data, list | tuple) or (
        isinstance(data, np.ndarray | pd.Series) and data.dtype == object and data.ndim == 1
    ):
        members = [_as_samples(series, f"series {index} of {name}") for index, series in enumerate(data)]
        if not members:
            raise InputError(f"{name} holds no series")
        if len(widths := {series.shape[1] for series in members}) > 1:
            raise InputError(f"the series of {name} differ in their numbers of channels: {sorted(widths)}")
        collection = Collection(np.concatenate(members), np.array([len(series) for series in members]))
    else:
        array = _as_real(data, name)
        if array.ndim not in (2, 3) or not array.size:
            raise InputError(
                f"{name} must have shape (series, time) or (series, time, channels), with none empty; got {array.shape}"
                + "; put a single series in a list" * (array.ndim == 1)
            )
        collection = Collection(array.reshape(array.shape[0] * array.shape[1], -1), np.full(len(array), array.shape[1]))
    if fill_gaps and np.isnan(collection.values).any():
        collection = _filled(collection, name)
    if not (finite := np.isfinite(collection.values)).all():
        sample, channel = np.unravel_index(finite.argmin(), finite.shape)
        index = np.searchsorted(collection.starts, sample, side="right") - 1
        value = "NaN" if np.isnan(collection.values[sample, channel]) else "an infinity"
        raise InputError(f"series {index} of {name} has {value} at position {sample - collection.starts[index]}")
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


def _as_samples(series: Any, name: str) -> Float64[np.ndarray, "time channels"]:
    array = _as_real(series, name)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} must have shape (time,) or (time, channels); got {array.shape}"
            + "; put a single series in a list" * (array.ndim == 0)
        )
    if not array.size:
        raise InputError(f"{name} is empty")
    return array.reshape(len(array), -1)


def _filled(collection: Collection, name: str) -> Collection:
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
    return Collection(np.concatenate(members), np.array([len(series) for series in members]))
