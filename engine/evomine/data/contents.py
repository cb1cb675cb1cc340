"""The two things that a file may hold: a table, or a set of series."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.missing import blanked, is_sentinel, may_be_sentinel, report
from evomine.data.options import Reading

SERIES_COLUMN = "series"


class Table(NamedTuple):
    frame: pd.DataFrame
    has_header: bool
    missing: Counter[str]  # how often each word stood for a missing value
    is_array: bool = False


@dataclass(frozen=True)
class SeriesSet:
    values: Float64[np.ndarray, "samples channels"]  # the series end to end, with NaN where a value is missing
    lengths: Int[np.ndarray, " series"]
    attributes: pd.DataFrame  # a row for each series, or no columns at all
    label: str | None = None  # the attribute that is the class
    times: pd.Index | None = None  # of every sample
    missing: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of_array(
        cls, array: np.ndarray, attributes: pd.DataFrame | None = None, label: str | None = None
    ) -> "SeriesSet":
        """From (series, time) or (series, time, channels)."""
        count, length = array.shape[:2]
        attributes = pd.DataFrame() if attributes is None else attributes
        return cls(array.reshape(count * length, -1), np.full(count, length), attributes, label)

    def cleaned(self, reading: Reading) -> "SeriesSet":
        """Without the NaN that pad a shorter series, and with NaN for codes, each judged against its own series."""
        missing, starts = self.missing.copy(), self.lengths.cumsum() - self.lengths
        coded = np.isinf(self.values) | np.isin(self.values, reading.na_numbers)
        for series in np.flatnonzero(np.logical_or.reduceat(may_be_sentinel(self.values).any(axis=1), starts)):
            span = slice(starts[series], starts[series] + self.lengths[series])
            coded[span] |= is_sentinel(np.where(coded[span], np.nan, self.values[span]))
        values = blanked(self.values, coded, missing)
        report(missing)
        if not np.isnan(values).any():
            return replace(self, values=values)
        positions = positions_within(self.lengths)
        lengths = np.maximum.reduceat(np.where(np.isnan(values).all(axis=1), 0, positions), starts) + 1
        kept = positions < lengths.repeat(self.lengths)
        return replace(
            self, values=values[kept], lengths=lengths, times=None if self.times is None else self.times[kept]
        )

    def long_table(self, *, with_attributes: bool = True) -> pd.DataFrame:
        """A row for each sample: its series, its time if there is one, its values, and its series' attributes."""
        owners = np.repeat(np.arange(len(self.lengths)), self.lengths)
        columns: dict[str, object] = {}
        if len(self.lengths) > 1:
            columns[SERIES_COLUMN] = pd.Categorical.from_codes(owners, self._names())
        if self.times is not None:
            columns[str(self.times.name or "time")] = self.times
        for number, channel in enumerate(self.values.T, 1):
            columns["value" if self.values.shape[1] == 1 else f"channel {number}"] = channel
        for name, attribute in self.attributes.items() if with_attributes else ():
            if name not in (SERIES_COLUMN, *columns):
                columns[str(name)] = attribute.astype("category").array.take(owners)
        return pd.DataFrame(columns)

    def _names(self) -> list[str]:
        if SERIES_COLUMN in self.attributes and (names := self.attributes[SERIES_COLUMN].astype(str)).is_unique:
            return names.tolist()
        return [str(number) for number in range(len(self.lengths))]


def positions_within(lengths: Int[np.ndarray, " series"]) -> Int[np.ndarray, " samples"]:
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
