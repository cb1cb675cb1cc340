"""The four things that a file may hold."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import InputError

SERIES_COLUMN = "series"


class Text(NamedTuple):
    """Delimited lines."""

    text: str


class Sheet(NamedTuple):
    """A grid whose header is still to be found."""

    columns: list[list[str]]


class Records(NamedTuple):
    """Named columns that have their types already."""

    frame: pd.DataFrame
    untyped: Sequence[str] = ()  # columns of text that may hold more, since their format has no type for dates
    date_formats: Mapping[str, str | None] = {}  # of text that is declared to hold dates
    is_array: bool = False  # in which case evomine made up the names


@dataclass(frozen=True)
class SeriesSet:
    values: Float64[np.ndarray, "samples channels"]  # the series end to end, with NaN where a value is missing
    lengths: Int[np.ndarray, " series"]
    attributes: pd.DataFrame  # a row for each series, or no columns at all
    label: str | None = None  # the attribute that is the class
    times: pd.Index | None = None  # of every sample
    channel_names: Sequence[str] | None = None
    step_names: Sequence[str] | None = None  # if the time steps were a table's named columns

    @staticmethod
    def of_array(array: np.ndarray, attributes: pd.DataFrame | None = None, label: str | None = None) -> "SeriesSet":
        """From (series, time) or (series, time, channels)."""
        count, length = array.shape[:2]
        attributes = pd.DataFrame() if attributes is None else attributes
        return SeriesSet(array.reshape(count * length, -1), np.full(count, length), attributes, label)

    @property
    def owners(self) -> Int[np.ndarray, " samples"]:
        return np.arange(len(self.lengths)).repeat(self.lengths)

    def long_table(self, *, with_attributes: bool = True) -> pd.DataFrame:
        """A row for each sample: its series, its time if there is one, its values, and its series' attributes."""
        owners = self.owners
        columns: dict[str, object] = {}
        if len(self.lengths) > 1:
            columns[SERIES_COLUMN] = pd.Categorical.from_codes(owners, self._names())
        if self.times is not None:
            columns[str(self.times.name or "time")] = self.times
        count = self.values.shape[1]
        numbered = ["value"] if count == 1 else [f"channel {number + 1}" for number in range(count)]
        columns |= dict(zip(self.channel_names or numbered, self.values.T, strict=True))
        for name, attribute in self.attributes.items() if with_attributes else ():
            if name not in (SERIES_COLUMN, *columns):
                columns[str(name)] = attribute.astype("category").array.take(owners)
        return pd.DataFrame(columns)

    def _names(self) -> list[str]:
        if SERIES_COLUMN in self.attributes and self.attributes[SERIES_COLUMN].astype(str).is_unique:
            return self.attributes[SERIES_COLUMN].astype(str).tolist()
        return [str(number) for number in range(len(self.lengths))]


Contents = Text | Sheet | Records | SeriesSet


def positions_within(lengths: Int[np.ndarray, " series"]) -> Int[np.ndarray, " samples"]:
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


def channels_last(array: np.ndarray, channels_first: bool | None, name: str) -> np.ndarray:
    """An array with time before channels. A 3-D one that may as well be in aeon's order is refused."""
    if channels_first is None and array.ndim == 3 and array.shape[1] < array.shape[2]:
        raise ambiguous_channels(name, array.shape)
    return array.swapaxes(-1, -2) if channels_first and array.ndim > 1 else array


def ambiguous_channels(name: str, shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"{name} has shape {shape}, which gives fewer time steps than channels; if channels come before time, as in "
        "aeon, pass --channels-first (channels_first=True), and otherwise --no-channels-first (channels_first=False)"
    )


def spelled(cells: Sequence[Any], decimal: str | None = None) -> list[str]:
    """Values of any types as cells of text, such that each number reads back as itself."""
    has_commas = decimal == "," or any(type(cell) is str and "," in cell for cell in cells)
    return [_spelled(cell, has_commas) for cell in cells]


def without_drift(seconds: Float64[np.ndarray, " times"]) -> Float64[np.ndarray, " times"]:
    """A spreadsheet's times, rounded to the minute or second that all of them miss by a hair, and otherwise to 1 ms."""
    least = len(pd.unique(seconds)) / 2  # samples that are only a hair apart must stay so
    for unit, hair in ((60, 0.5), (1, 0.05)):
        whole = (seconds / unit).round() * unit
        if not (np.abs(whole - seconds) > hair).any() and len(pd.unique(whole)) >= least:
            return whole
    return seconds.round(3)


def bytes_as_text(value: bytes) -> str:
    """Older tools store text as bytes. Any other bytes are an identifier."""
    text = value.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else value.hex()


def _spelled(cell: Any, has_commas: bool) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, Decimal) and cell.is_finite() and cell == int(cell):
        return str(int(cell))
    if isinstance(cell, float | Decimal):
        text = repr(float(cell)).removesuffix(".0")
        if not has_commas or "." not in text:
            return text
        # 1.234 as 1234e-3, which means the same whatever decimal mark the numbers typed as text have.
        sign, digits, exponent = Decimal(text).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    if isinstance(cell, datetime.timedelta) and cell.days >= 0:
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    if isinstance(cell, bytes):
        return bytes_as_text(cell)
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)
