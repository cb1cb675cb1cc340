"""Gives each column its type: numbers, dates or text, with one notice for all that is missing."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from evomine.base.errors import InputError, notify
from evomine.data.dates import DATE, in_timezone, parse_dates
from evomine.data.numbers import MISSING_LABELS, MISSING_WORDS, NUMBER, decimal_marks, is_sentinel, parse_numbers
from evomine.data.options import Reading

# A column of numbers or dates may hold this share of stray words, which become missing.
_STRAY_SHARE = 0.05
_SAMPLE = 200
_WIDE = 50


def typed(frame: pd.DataFrame, reading: Reading, delimiter: str | None = None) -> pd.DataFrame:
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    typist = _Typist(frame, reading, delimiter)
    # Thousands of columns of plain numbers are far quicker to convert in one piece.
    numbers = typist.plain_numbers(frame) if frame.shape[1] > _WIDE else None
    if numbers is not None:
        table = pd.DataFrame(numbers, frame.index, frame.columns)
    else:
        table = pd.DataFrame({name: typist.column(str(name), cells) for name, cells in frame.items()}).set_axis(
            frame.index
        )
    if typist.missing:
        kinds = ", ".join(f"{count:,} {word}" for word, count in typist.missing.most_common(4))
        notify(f"{typist.missing.total():,} value(s) are missing: {kinds}{', …' * (len(typist.missing) > 4)}")
    return table


def is_number(column_or_dtype: Any) -> bool:
    return types.is_numeric_dtype(column_or_dtype) and not types.is_bool_dtype(column_or_dtype)


def is_date(column_or_dtype: Any) -> bool:
    return types.is_datetime64_any_dtype(column_or_dtype)


class _Typist:
    def __init__(self, frame: pd.DataFrame, reading: Reading, delimiter: str | None) -> None:
        self.reading = reading
        self.missing: Counter[str] = Counter()
        self.na_numbers = pd.to_numeric(pd.Index(reading.na_words, dtype=object), errors="coerce").dropna()
        sample = frame.iloc[:: max(1, len(frame) * frame.shape[1] // 5000)].select_dtypes(["object", "string"])
        marks = decimal_marks(pd.Index([cell.strip() for cell in sample.to_numpy().ravel() if isinstance(cell, str)]))
        # Semicolons separate columns where commas mark decimals, so there even 1.234 is in doubt.
        self.points_are_plain = reading.decimal == "." or (
            reading.decimal is None and (marks == {"."} or (not marks and delimiter != ";"))
        )
        self.decimal = marks.pop() if len(marks) == 1 else "." if delimiter == "," and not marks else None

    def column(self, name: str, cells: pd.Series) -> np.ndarray | pd.api.extensions.ExtensionArray:
        if types.is_complex_dtype(cells):
            raise InputError(f"column {name!r} holds complex numbers")
        if is_date(cells):
            return in_timezone(pd.DatetimeIndex(cells), self.reading.timezone).array
        if is_number(cells):
            return self._without_sentinels(cells.to_numpy(float, na_value=np.nan))
        if types.is_timedelta64_dtype(cells):
            return cells.dt.total_seconds().to_numpy()
        if isinstance(cells.dtype, pd.CategoricalDtype) or types.infer_dtype(cells) == "boolean":
            return cells.array
        numbers = None if self._fits_date_format(cells) else self.plain_numbers(cells.to_frame())
        return self._from_words(name, cells) if numbers is None else numbers[:, 0]

    def plain_numbers(self, frame: pd.DataFrame) -> np.ndarray | None:
        if not self.points_are_plain or not all(map(types.is_string_dtype, set(frame.dtypes))):
            return None
        cells = frame.to_numpy(object)
        try:
            numbers = cells.astype(float)
        except (ValueError, TypeError):
            return None
        if "_" in "".join(map(str, cells[0])):  # Python reads 1_2 as twelve
            return None
        gaps = cells[np.isnan(numbers)]
        self.missing += Counter({"NaN": int(pd.notna(gaps).sum())})
        return self._without_sentinels(numbers)

    def _fits_date_format(self, cells: pd.Series) -> bool:
        if self.reading.date_format is None:
            return False
        sample = pd.Index(cells.iloc[:: max(1, len(cells) // _SAMPLE)].astype(str).str.strip(), dtype=object)
        return parse_dates(sample, self.reading.date_format, "").notna().mean() > 0.5

    def _from_words(self, name: str, cells: pd.Series) -> np.ndarray | pd.api.extensions.ExtensionArray:
        codes, distinct = pd.factorize(cells.astype(str).str.strip().where(cells.notna(), ""))
        words, counts = pd.Index(distinct, dtype=object), np.bincount(codes)
        declared = words.isin(self.reading.na_words)
        absent = declared | words.str.lower().isin(MISSING_WORDS)
        if absent.all() and (~declared & ~words.isin(MISSING_LABELS)).sum() > 1:  # categories such as dry and ice
            absent = declared | words.isin(MISSING_LABELS)
        values = self._parse(
            name, words.where(~absent, "").str.normalize("NFKC"), counts * ~absent, self._fits_date_format(cells)
        )
        if values is None:
            return words.where(~(declared | words.isin(MISSING_LABELS)), None).to_numpy()[codes]
        for word, count in zip(words[values.isna()], counts[values.isna()], strict=True):
            self.missing[repr(word) if word else "blank"] += int(count)
        if isinstance(values, pd.DatetimeIndex):
            return in_timezone(values[codes], self.reading.timezone).array
        return self._without_sentinels(values.to_numpy()[codes])

    def _parse(self, name: str, words: pd.Index, counts: np.ndarray, formatted_dates: bool) -> pd.Index | None:
        """The words as dates or numbers, or None if they are text."""
        sample = words[counts > 0][:: max(1, len(words) // _SAMPLE)]
        if not len(sample):
            return pd.Index(np.full(len(words), np.nan))
        if formatted_dates or sum(bool(DATE.fullmatch(word)) for word in sample) > len(sample) / 2:
            values = parse_dates(words, self.reading.date_format, name)
        elif sum(bool(NUMBER.fullmatch(word)) for word in sample) >= len(sample) / 2:
            marks = decimal_marks(words)
            decimal = self.reading.decimal or (max(marks) if marks else self.decimal)
            values = pd.Index(parse_numbers(words, decimal or ("." if self._only_plain(words) else None), name))
        else:
            return None
        stray = values.isna() & (counts > 0)
        if counts[stray].sum() <= max(1, _STRAY_SHARE * counts.sum()) and values.notna().any():
            return values
        if isinstance(values, pd.DatetimeIndex):
            raise InputError(
                f"column {name!r} holds dates, but {words[stray][0]!r} cannot be read; check --date-format"
            )
        notify(
            f"column {name!r} is read as text because of {words[stray][0]!r}; if that means missing, pass it to --na"
        )
        return None

    def _only_plain(self, words: pd.Index) -> bool:
        return self.points_are_plain and not words.str.contains(",").any()

    def _without_sentinels(self, values: np.ndarray) -> np.ndarray:
        coded = is_sentinel(values) | np.isin(values, self.na_numbers)
        self.missing.update(f"at {code:g}" for code in values[coded])
        return np.where(coded, np.nan, values)
