"""The stage as a whole: a typed table in, and out a panel, whose rows each have a time and belong to a series."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.errors import InputError, announce, collecting_notices, notify
from evomine.data.cells.spelling import MISSING_WORDS, is_stamp
from evomine.data.formats.contents import SERIES_COLUMN, Records, SeriesSet
from evomine.data.layout.columns import find_column, matching_columns
from evomine.data.layout.groups import codes_of, first_rows_in_set, id_names
from evomine.data.layout.ids import find_ids
from evomine.data.layout.rows import ARCHIVE_NAME, find_label, rows_as_series, seems_to_hold_rows, without_padding
from evomine.data.layout.time_axis import TimeColumns, Times, build_times, restates, time_unit
from evomine.data.layout.time_columns import find_time_columns
from evomine.data.layout.time_parts import is_time_name
from evomine.data.layout.unfolding import Fold, find_fold, unfolded
from evomine.data.options import Decisions, Reading, SeriesOptions, as_list, listed
from evomine.data.typed.dates import NO_YEARS
from evomine.data.typed.numbers import shown_mark, unadorned_numbers
from evomine.data.typed.table import Table, as_words, is_number, typed_records
from evomine.data.typed.words import STRAY_SHARE, sample_of, trimmed


@dataclass(frozen=True, eq=False)
class Panel:
    table: Table
    axis: TimeColumns
    times: Times | None
    ids: list[Hashable]

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The columns that are neither ids nor parts of the time."""
        return _without(self.frame, [*self.ids, *self.axis.columns, *self.axis.others])

    @cached_property
    def origins(self) -> Int[np.ndarray, " rows"]:
        """The row that each row's position counts from."""
        return first_rows_in_set(self.frame, self.ids)

    @property
    def unit(self) -> str:
        return time_unit(self.times)

    @property
    def summary(self) -> str:
        return "; ".join(f"{subject}: {self.table.decisions.made[subject].choice}" for subject in ("time axis", "ids"))

    @property
    def clock(self) -> Times:
        """The times or, if there are none, the rows' positions."""
        return self.times or Times(pd.Index(np.arange(len(self.frame)) - self.origins))

    def take(self, rows: np.ndarray | slice) -> "Panel":
        table = replace(self.table, frame=self.frame.iloc[rows], digits={})
        return replace(self, table=table, times=self.times and self.times.take(rows))

    def without_codes(self, reading: Reading) -> "Panel":
        """Each code, such as -9999, is judged against the series of its own id."""
        owners = (lambda: codes_of(self.frame, self.ids)) if self.ids else None
        return replace(self, table=self.table.without_codes(reading, owners, [*self.ids, *self.axis.columns]))

    def tell(self, options: SeriesOptions) -> None:
        """Says which time axis and ids are used."""
        made = self.table.decisions.made
        notices = []
        if len(self.axis.parts.keys() - {"zone"}) > 1 and options.time is None:
            notices.append(f"the time axis is put together from {made['time axis'].choice}")
        if self.ids and options.id is None and self.ids != [SERIES_COLUMN]:
            notices.append(f"each value of {listed(self.ids)} is a separate series; --id names another column, or none")
        announce(self.summary, notices)


def lay_out(found: Table | SeriesSet, options: SeriesOptions, decisions: Decisions, file_name: str | None) -> Panel:
    """Only a file is taken to have a series in each row without being asked."""
    if isinstance(found, SeriesSet):
        decisions.add("layout", "a set of series")
        return _of_set(found, options, decisions)
    table, axis = with_time_columns(found, options)
    is_open = options.layout == "auto" and not _has_any(table, options.columns)
    if options.layout == "folded" or (is_open and table.has_header):
        fold = find_fold(table.frame, axis, is_asked=not is_open)
        if fold is not None:
            return _of_fold(table, fold, options)
        if not is_open:
            raise InputError("--layout folded needs a date or a year in each row, and columns named by hours or months")
    is_open = is_open and options.time is None and not axis.is_dated and not _has_any(table, options.id)
    if options.layout == "rows" or (is_open and file_name and seems_to_hold_rows(table, file_name)):
        if is_open:
            notify("each row is taken as a series; --layout columns takes each column instead")
        decisions.add("layout", "a series in each row", "--layout")
        label = find_label(table, None, is_expected=bool(ARCHIVE_NAME.match(file_name or "")))
        return _of_set(rows_as_series(table, label, options.date_format), options, decisions)
    decisions.add("layout", "a series in each column", "--layout")
    return in_columns(table, axis, options)


def with_time_columns(table: Table, options: SeriesOptions) -> tuple[Table, TimeColumns]:
    """The table with whatever its index says as columns, and the columns of its time."""
    frame = table.frame
    index = frame.index
    is_named = index.name is not None and (
        index.dtype.kind == "O" or is_time_name(index.name) or index.name in as_list(options.time) + as_list(options.id)
    )
    is_period = isinstance(index, pd.PeriodIndex)
    if not (index.dtype.kind in "Mm" or is_period or index.nlevels > 1 or is_named or is_stamp(str(index[0]))):
        return table, find_time_columns(frame, options, has_header=table.has_header)
    frame = frame.reset_index(drop=True)
    names = [name or f"index {level or ''}".strip() for level, name in enumerate(index.names)]
    for place, name in enumerate(names):
        level = pd.Series(index.get_level_values(place).array)
        if not isinstance(index, pd.DatetimeIndex):
            level = typed_records(Records(level.to_frame(name)), Reading(), Decisions()).frame[name]
        if name in frame.columns and not frame[name].equals(level):
            names[place] = f"{name} (index)"
        if names[place] not in frame.columns:
            frame = pd.concat([level.rename(names[place]), frame], axis=1)
    preferred = names[0] if index.nlevels == 1 else None
    axis = find_time_columns(frame, options, has_header=table.has_header, index=preferred)
    if (
        preferred is not None
        and preferred not in (*axis.columns, *table.frame.columns, *as_list(options.id))
        and is_number(frame[preferred])
    ):
        frame = frame.drop(columns=[preferred])
    return replace(table, frame=frame), axis


def in_columns(table: Table, axis: TimeColumns, options: SeriesOptions, not_ids: Sequence[Hashable] = ()) -> Panel:
    """The panel of a table whose series run down its columns."""
    frame = table.frame
    decisions = table.decisions
    asked = [name for column in as_list(options.columns) for name in matching_columns(frame, column)]
    ids = _asked_ids(frame, options.id)
    times = build_times(frame, axis, options.timezone)
    others = {name: part for name, part in axis.others.items() if name in frame and name not in (*asked, *(ids or ()))}
    axis = replace(axis, others={n: part for n, part in others.items() if times and restates(frame[n], part, times)})
    if times is not None and times.date_format is not None:
        axis = replace(axis, date_format=times.date_format)
        decisions.add(f"dates in {str(axis.parts['date'])!r}", times.date_format, "--date-format")
    kinds = dict(zip(frame.columns, frame.dtypes, strict=True))
    rest = [name for name in kinds if name not in (*axis.columns, *axis.others)]
    if ids is None:
        ids = find_ids(_without(frame, [*axis.columns, *axis.others]), times and times.index, [*asked, *not_ids])
    frame = frame.copy(deep=False)
    for name in table.digits.keys() & ids:
        frame[name] = trimmed(table.digits[name]).to_pandas().array
    kinds = {name: kinds[name].kind for name in rest if name not in ids}
    has_numbers = "f" in kinds.values()
    for name, kind in kinds.items():
        is_needed = name in asked or not (asked or has_numbers)
        if kind == "m":
            frame[name] = frame[name].dt.total_seconds()
        elif kind == "O" and (ids or is_needed) and name not in as_list(options.text):
            frame[name] = _numbers_among_text(frame, name, ids, options, is_needed=is_needed)
    decisions.add("time axis", listed(axis.columns) or "none, so the rows as they come", "--time")
    decisions.add("ids", listed(ids) or "none", "--id")
    if axis.is_dated and times is not None:
        zone = "each row's own" if times.offsets is not None else times.index.tz
        decisions.add("time zone", str(zone or "none"), "--timezone")
        if times.index.min().year in NO_YEARS:
            notify(f"the dates have no year, so they are shown in {times.index.min().year}, and weekdays are unknown")
    return Panel(replace(table, frame=frame), axis, times, ids)


def _numbers_among_text(
    frame: pd.DataFrame, name: Hashable, ids: list[Hashable], reading: Reading, *, is_needed: bool
) -> Any:
    """Text that is all numbers was typed as text on purpose, so it changes only if it `is_needed` as a series."""
    column = frame[name]
    if not any(word.lstrip("-")[:1].isdecimal() for word in sample_of(as_words(pd.Index(column.unique())))):
        return column
    owners = codes_of(frame, ids)
    numbers, has_numbers, has_words = numbers_by_id(column, owners, reading)
    is_shared = has_words.any() and np.isnan(numbers[has_words[owners]]).all()
    if not has_numbers.any() or not (is_needed or is_shared):
        return column
    if has_words.any():
        others = id_names(frame[ids][has_words[owners]].drop_duplicates())
        notify(f"not analysed as series: {listed(others)}, whose values in {str(name)!r} are words")
    return np.where(has_numbers[owners], numbers, np.nan)


def numbers_by_id(column: pd.Series, owners: np.ndarray, reading: Reading) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers in a column of text; whether each id's values are numbers; and whether they are words."""
    words = as_words(column)
    numbers = unadorned_numbers(words, reading.decimal or shown_mark(sample_of(words)) or ".")
    is_word = np.isnan(numbers) & ~words.to_pandas().str.lower().isin(MISSING_WORDS).to_numpy()
    counts = np.bincount(owners, np.isfinite(numbers))
    has_words = np.bincount(owners, is_word) > STRAY_SHARE * counts
    return numbers, (counts > 0) & ~has_words, has_words


def _of_set(found: SeriesSet, options: SeriesOptions, decisions: Decisions) -> Panel:
    table = Table(without_padding(found, options, decisions).long_table(with_attributes=False), decisions)
    if found.times is not None and options.time is None:
        options = replace(options, time=found.times.name or "time")
    return in_columns(table, find_time_columns(table.frame, options), options)


def _of_fold(table: Table, fold: Fold, options: SeriesOptions) -> Panel:
    """The ids are found among the folded rows, which one of the samples stands in for."""
    narrow = replace(table, frame=table.frame.drop(columns=fold.columns[1:]))
    with collecting_notices():
        rows = in_columns(narrow, fold.rows, replace(options, timezone=None), fold.columns[:1])
    frame, axis = unfolded(rows.frame, table.frame, fold._replace(rows=rows.axis), rows.ids)
    times = build_times(frame, axis, options.timezone)
    assert times is not None
    is_real = times.index.notna()  # as 30 February is not
    idle = [name for name in rows.measured.columns if name != fold.columns[0]]
    notify(
        f"the columns from {str(fold.columns[0])!r} to {str(fold.columns[-1])!r} are a series that runs on from row "
        f"to row{f', without {listed(idle)}' if idle else ''}; --layout columns takes each as its own"
    )
    table.decisions.add("layout", f"folded, with {len(fold.columns)} samples in each row", "--layout")
    table.decisions.add("time axis", f"{listed(fold.rows.columns)} and the names of the columns", "--time")
    return Panel(Table(frame[is_real].reset_index(drop=True), table.decisions), axis, times.take(is_real), rows.ids)


def _asked_ids(frame: pd.DataFrame, asked: Any) -> list[Hashable] | None:
    if asked is None:
        return None
    names = [] if as_list(asked) == ["none"] and "none" not in frame.columns else as_list(asked)
    return list(dict.fromkeys(find_column(frame, name) for name in names))


def _without(frame: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """Unlike `drop`, this never copies the other columns."""
    frame = frame.copy(deep=False)
    for name in set(names).intersection(frame.columns):
        del frame[name]
    return frame


def _has_any(table: Table, names: Any) -> bool:
    """Whether an option names a column. A number may as well be a series of a set."""
    return any(matching_columns(table.frame, name) for name in as_list(names) if not str(name).isdecimal())
