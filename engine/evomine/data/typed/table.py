"""The stage as a whole: cells or records in, a table of numbers, dates and text out."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from evomine.base.errors import InputError, notify
from evomine.base.machine import core_count
from evomine.base.threads import in_threads
from evomine.data.cells.body import TOTAL
from evomine.data.cells.grid import Cells
from evomine.data.cells.spelling import Words
from evomine.data.formats.contents import Records, spelled
from evomine.data.options import Decisions, Reading, as_list, listed
from evomine.data.typed.dates import SERIAL, Dates, are_serial_dates, from_serial, parse_dates
from evomine.data.typed.missing import Owners, without_codes
from evomine.data.typed.words import EXACT_LIMIT, HINTS_AT_TIME, Column, WordReader, has_leading_zeros, trimmed
from evomine.data.typed.zones import offset_names

OFFSET_COLUMN = "{} (UTC offset)"  # beside times whose rows keep different clocks
_WIDE = 64
_LARGE = 500_000


@dataclass(frozen=True, eq=False)
class Table:
    """Codes such as -9999 are still in it, since each is judged against its own series."""

    frame: pd.DataFrame
    decisions: Decisions
    has_header: bool = True
    is_array: bool = False
    digits: Mapping[Hashable, Words] = field(default_factory=dict)  # numbers as written, where they have leading zeros

    def without_codes(self, reading: Reading, owners: Owners | None = None, but: Any = ()) -> "Table":
        """`owners` gives each row's series. The columns in `but` hold no measurements."""
        frame = self.frame.copy(deep=False)
        decisions = self.decisions.copy()
        for name in number_columns(frame):
            values = self.frame[name].to_numpy()
            blanked = values if name in but else without_codes(values, str(name), owners, reading, decisions)
            if blanked is not values:
                frame[name] = blanked
        return replace(self, frame=frame, decisions=decisions)


def typed_cells(cells: Cells, reading: Reading, decisions: Decisions) -> Table:
    """Takes the cells over, so that each column's text is freed once it is read."""
    columns: dict[Any, Any] = cells.columns
    for name, words in columns.items():
        columns[name] = words.to_pandas().array if words.type == pa.bool_() else words
    digits = _read_words(columns, reading, cells.delimiter, decisions)
    table = Table(_without_totals(_frame(columns, None), reading), decisions, cells.has_header)
    return replace(table, digits={name: words[: len(table.frame)] for name, words in digits.items()})


def typed_records(records: Records, reading: Reading, decisions: Decisions) -> Table:
    """What has a type keeps it. Only a column that mixes types, or whose format lacks them, is read as cells."""
    frame = records.frame
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    columns = {name: _own_type(name, column, records, reading) for name, column in frame.items()}
    digits = _read_words(columns, reading, ",", decisions)
    columns |= {name: words.to_pandas().array for name, words in digits.items()}  # they were text on purpose
    return Table(_frame(columns, frame.index), decisions, not records.is_array, records.is_array)


def is_number(column_or_dtype: Any) -> bool:
    return types.is_numeric_dtype(column_or_dtype) and not types.is_bool_dtype(column_or_dtype)


def is_date(column_or_dtype: Any) -> bool:
    return types.is_datetime64_any_dtype(column_or_dtype)


def number_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name, kind in zip(frame.columns, frame.dtypes, strict=True) if kind.kind in "fiu"]


def date_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name, kind in zip(frame.columns, frame.dtypes, strict=True) if kind.kind == "M"]


def kind_name(column: pd.Series) -> str:
    return {"f": "numbers", "M": "dates", "m": "durations", "b": "true or false"}.get(column.dtype.kind, "text")


def as_words(column: pd.Series | pd.Index) -> Words:
    """Text or categories, with blanks for what is missing."""
    return trimmed(pa.array(column.astype("string"), pa.large_string(), from_pandas=True))


def _read_words(columns: dict[Any, Any], reading: Reading, delimiter: str, decisions: Decisions) -> dict[Any, Words]:
    """Replaces each column of cells by what it holds. Returns the cells of numbers that might be padded ids."""
    as_text = {str(name) for name in as_list(reading.text)}
    unknown = as_text - set(map(str, columns))
    if unknown:
        raise InputError(f"there is no column {min(unknown)!r}; the columns are {listed(columns)}")
    names = [name for name, column in columns.items() if isinstance(column, Words)]
    if not names:
        return {}
    reader = WordReader([columns[name] for name in names], reading, delimiter, decisions)
    is_large = len(names) * len(columns[names[0]]) > _LARGE
    attempts = (partial(reader.read_if_clean, str(name), columns[name]) for name in names)
    digits = {}
    for name, clean in zip(names, in_threads(attempts, core_count() if is_large else 1), strict=True):
        words = columns[name]
        if str(name) in as_text:
            columns[name] = reader.text(trimmed(words))
            continue
        column = reader.read(str(name), words) if clean is None else clean
        if isinstance(column, np.ndarray):
            if len(names) <= _WIDE and (np.trunc(column[:100]) == column[:100]).any() and has_leading_zeros(words):
                digits[name] = words
            column = _dates_if_serial(str(name), name == names[0], column, reading)
        columns[name] = column
    if is_large:
        pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow holds on to
    if decisions.missing["'NA'"] and "NA" not in reading.kept_words:
        worded = [name for name in names if hasattr(columns[name], "isin") and str(name) not in as_text]
        for name in (name for name in worded if not _may_hold_na(str(name), columns[name])):
            is_missing = columns[name].isin(["NA"])
            decisions.missing["'NA'"] += int(is_missing.sum())
            columns[name] = pd.Series(columns[name]).mask(is_missing).array
    return digits


def _may_hold_na(name: str, words: pd.api.extensions.ExtensionArray) -> bool:
    """As a place or a code, although the same file writes NA for a missing number."""
    others = [word for word in words[:1000].dropna().unique() if word != "NA"]
    are_codes = all(word.isupper() and len(word) > 1 and word.isalpha() for word in others)
    return are_codes or bool(re.search("region|countr|continent|market|territor|code", name, re.I))


def _frame(columns: dict[Any, Any], index: pd.Index | None) -> pd.DataFrame:
    for name, dates in [(name, column) for name, column in columns.items() if isinstance(column, Dates)]:
        columns[name] = dates.times.array
        if dates.offsets is not None:
            columns[OFFSET_COLUMN.format(name)] = offset_names(dates.offsets)
    # pandas is slow with many columns unless it copies them into one block.
    return pd.DataFrame(columns, index, copy=len(columns) > _WIDE)


def _without_totals(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A last row that is labelled as a total or a mean is left out only if its numbers bear that out."""
    worded = [name for name, kind in zip(frame.columns, frame.dtypes, strict=True) if kind.kind == "O"]
    labels = [label for label in frame[worded].iloc[-1] if TOTAL.fullmatch(str(label))] if worded else []
    if not labels or len(frame) < 3 or labels[0] in reading.kept_words or (frame[worded] == labels[0]).sum().sum() > 1:
        return frame
    above = _without_totals(frame[:-1], reading)
    last = frame[number_columns(frame)].iloc[-1].dropna()

    def agrees(*statistics: str) -> list[bool]:
        return [np.isclose(above[name].agg(list(statistics)), value, 5e-3, 0.051).any() for name, value in last.items()]

    is_sum = re.search("total|sum|gesamt", labels[0], re.I) and any(agrees("sum"))
    if not (is_sum or sum(agrees("mean", "median", "std")) > len(last) / 2):
        return frame
    notify(f"skipped the row {labels[0]!r}, which sums up the others; --keep {labels[0]!r} keeps it")
    return above.copy()


def _dates_if_serial(name: str, is_first: bool, numbers: np.ndarray, reading: Reading) -> Column:
    if reading.date_format == SERIAL:
        asked = as_list(getattr(reading, "time", None))[:1]
        is_time = name == str(asked[0]) if asked else is_first or are_serial_dates(numbers, name)
        return Dates(from_serial(numbers)) if is_time else numbers
    if not are_serial_dates(numbers, name):
        return numbers
    dates = from_serial(numbers)
    notify(f"column {name!r} is read as a spreadsheet's day numbers, from {dates.min()} to {dates.max()}")
    return Dates(dates)


def _own_type(name: Hashable, column: pd.Series, records: Records, reading: Reading) -> Column | Words:
    if name in records.date_formats:
        dates = parse_dates(as_words(column), records.date_formats[str(name)], str(name))
        if (dates.times.isna() & column.notna().to_numpy()).any():
            raise InputError(f"the dates of {name!r} do not all fit the format that is declared for them")
        return dates
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas(date_as_object=False, integer_object_nulls=True)
    if types.is_complex_dtype(column):
        raise InputError(f"column {name!r} holds complex numbers")
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp().array
    if is_number(column) and str(name) not in map(str, as_list(reading.text)):
        numbers = np.require(column.to_numpy(float, na_value=np.nan), requirements="W")
        is_long = column.dtype.kind in "iu" and (np.abs(numbers) >= EXACT_LIMIT).any()
        return column.astype("string").array if is_long and not HINTS_AT_TIME.search(str(name)) else numbers
    holds = types.infer_dtype(column)
    is_plain_text = holds == "string" and name not in records.untyped
    if is_plain_text and reading.na_words:
        return column.mask(column.isin(reading.na_words)).array
    if is_plain_text or column.dtype.kind in "Mm" or holds in ("boolean", "categorical"):
        return column.array.copy()
    if holds == "timedelta":
        return pd.to_timedelta(column).array
    if holds == "mixed" and name not in records.untyped and types.is_list_like(column.dropna().iloc[0]):
        raise InputError(f"column {name!r} holds lists; give each value a row of its own, beside a series id")
    cells = spelled(column.astype(object).where(column.notna(), None).tolist(), reading.decimal)
    if holds == "bytes":
        return pd.Series(cells).where(column.notna().to_numpy()).array
    return pa.array(cells, pa.large_string())
