"""Tables with a day, a month or a year in each row, whose columns are named by the next part of the time."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.data.cells.spelling import CLOCK, MONTH
from evomine.data.layout.columns import is_whole
from evomine.data.layout.time_axis import TIMES_OF_DAY, WHOLE_DATES, TimeColumns, build_times, month_numbers
from evomine.data.typed.dates import clock_seconds
from evomine.data.typed.table import as_words, is_number, number_columns
from evomine.data.typed.zones import wall_clock

_NUMBERED = re.compile(r"(|h|hr|he|hh|hour|p|period|interval|slot|m|month|d|day|value)[ _]?(\d{1,3})h?", re.I)
_SAMPLES_A_DAY = {24: 24, 25: 24, 48: 48, 50: 48, 96: 96, 100: 96, 144: 144, 288: 288}  # a long day has an hour more
_FEWEST = 4


class Fold(NamedTuple):
    rows: TimeColumns  # what gives each row's day, month or year
    part: str  # that the columns' names give
    columns: list[Hashable]
    values: Float64[np.ndarray, " columns"]  # of that part


def find_fold(frame: pd.DataFrame, axis: TimeColumns, *, is_asked: bool) -> Fold | None:
    """Names that merely count, such as 1 to 24, must also have neighbours that are alike, unless this `is_asked`."""
    numeric = [name for name in number_columns(frame) if name not in axis.columns] if frame.shape[1] > _FEWEST else []
    if len(numeric) < _FEWEST or axis.parts.keys() & set(TIMES_OF_DAY):
        return None
    if not axis.is_dated:
        firsts = [name for name in (*axis.columns, *number_columns(frame)[:3]) if is_number(frame[name])]
        years = [name for name in firsts if frame[name].between(1600, 2300).all() and is_whole(frame[name])]
        if not years:
            return None
        axis = TimeColumns({"year": years[0]})
        numeric = [name for name in numeric if name != years[0]]
    has_days = bool(axis.parts.keys() & {*WHOLE_DATES, "day", "day of year"})
    part = "clock" if has_days else {("year",): "month", ("year", "month"): "day"}.get(tuple(axis.parts))
    spelling = {"clock": CLOCK, "month": re.compile(f"{MONTH}$", re.I)}.get(str(part))
    named = [name for name in numeric if spelling and spelling.match(str(name))]
    if len(named) >= _FEWEST and part == "month":
        months = month_numbers(pd.Index(named))
        # A year that starts in, say, October runs on into the next. A water year is named by its end.
        turns = (np.diff(months, prepend=0) == -11).cumsum()
        turns -= turns[-1] * bool(re.search("water|wy|fiscal|fy", str(axis.parts["year"]), re.I))
        return Fold(axis, "month", named, months + 12 * turns)
    if len(named) >= _FEWEST and _are_whole_days(frame, axis):
        seconds = clock_seconds(as_words(pd.Index(named, object)))
        return Fold(axis, "clock", named, seconds + 86400 * (np.diff(seconds, prepend=0) < -43200).cumsum())
    matches = {name: _NUMBERED.fullmatch(str(name)) for name in numeric}
    numbers = {name: int(match[2]) for name, match in matches.items() if match}
    values = np.array(list(numbers.values()), float)
    counts = {"clock": _SAMPLES_A_DAY, "month": [12], "day": [31]}.get(str(part), [])
    if len(values) not in counts or values[0] > 1 or (np.diff(values) != 1).any() or not _are_whole_days(frame, axis):
        return None
    names_a_part = re.match(r"he|hour|hh|hr|period|interval|month|day", str(next(iter(numbers))), re.I)
    if not (is_asked or names_a_part or _neighbours_are_alike(frame[list(numbers)].to_numpy(float))):
        return None
    values = values * 86400 / _SAMPLES_A_DAY[len(values)] if has_days else values - values[0] + 1
    return Fold(axis, str(part), list(numbers), values)


def unfolded(
    labels: pd.DataFrame, frame: pd.DataFrame, fold: Fold, ids: list[Hashable]
) -> tuple[pd.DataFrame, TimeColumns]:
    """A row for each cell of the frame's folded columns, with its ids and the parts of its time from `labels`."""
    rows = np.arange(len(frame)).repeat(len(fold.columns))
    long = labels[[*ids, *fold.rows.columns]].iloc[rows].reset_index(drop=True)
    name = "hour" if fold.part == "clock" else fold.part
    name += " (folded)" * (name in long.columns)
    long[name] = np.tile(fold.values, len(frame))
    if fold.part == "clock":
        long[name] = pd.to_timedelta(long[name], unit="s")
    if fold.part == "month":
        years, months = np.divmod(long[name] - 1, 12)
        long[fold.rows.parts["year"]] += years
        long[name] = months + 1
    long["value"] = frame[fold.columns].to_numpy(float).ravel()
    return long, replace(fold.rows, parts={**fold.rows.parts, fold.part: name}, others={})


def _are_whole_days(frame: pd.DataFrame, axis: TimeColumns) -> bool:
    times = build_times(frame, axis)
    return times is not None and bool(pd.DatetimeIndex(wall_clock(times.index, times.offsets)).dropna().is_normalized)


def _neighbours_are_alike(values: np.ndarray) -> bool:
    shift = values.shape[1] // 3
    near, far = (pd.Series(np.abs(values[:, lag:] - values[:, :-lag]).ravel()).mean() for lag in (1, shift))
    return bool(near < 0.8 * far)
