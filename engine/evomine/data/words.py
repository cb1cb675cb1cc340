"""Reads a column of text as numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evomine.base.errors import InputError, notify
from evomine.data.dates import DATE, SERIAL, iso_dates, parse_dates
from evomine.data.missing import MISSING_LABELS, MISSING_WORDS
from evomine.data.numbers import NUMBER, PLAIN, Words, parse_numbers, plain_numbers, shown_mark
from evomine.data.options import Reading

Column: TypeAlias = np.ndarray | pd.Index | pd.api.extensions.ExtensionArray

# A column of numbers or dates may hold this share of stray words, which become missing.
_STRAY_SHARE = 0.05
_CODE_NAME = re.compile(r"(.*[\W_])?(id|no|key|code|zip|site|station|label|class)|.*[a-z](?-i:Id|ID)", re.I)
_SAMPLE = 48
_SAMPLED_COLUMNS = 40


class WordReader:
    """For the columns of one table, which share a decimal mark and a count of what is missing."""

    def __init__(
        self, columns: Sequence[Words], reading: Reading, delimiter: str | None, missing: Counter[str]
    ) -> None:
        self.reading, self.delimiter, self.missing = reading, delimiter, missing
        self.absent = MISSING_WORDS | {word.lower() for word in reading.na_words}
        spread = columns[:: max(1, len(columns) // _SAMPLED_COLUMNS)]
        self.table_sample = [word.strip() for words in spread for word in _sample(words) if word]

    def read(self, name: str, words: Words) -> Column:
        words = pc.utf8_trim_whitespace(words.fill_null("") if words.null_count else words)
        sample = self._present_sample(words)
        if not sample:
            distinct = set(words.unique().to_pylist()) - MISSING_LABELS - set(self.reading.na_words)
            is_text = sum(map(str.isalpha, {word.lower() for word in distinct})) > 1  # categories such as dry and ice
            return self._text(words) if is_text else self._numbers(name, words, sample)
        if self._fits_date_format(sample) or sum(bool(DATE.fullmatch(word)) for word in sample) > len(sample) / 2:
            return self._dates(name, words)
        if sum(bool(NUMBER.fullmatch(word)) for word in sample) >= len(sample) / 2:
            return self._numbers(name, words, sample)
        return self._text(words)

    def read_if_clean(self, name: str, words: Words) -> Column | None:
        """Most columns are plain numbers or ISO dates throughout, and need no closer look."""
        if self.reading.date_format is not None or words.null_count or _CODE_NAME.fullmatch(name):
            return None
        if not PLAIN.match(words[0].as_py()):
            return None if self.reading.na_words else iso_dates(words)
        if self._points_are_decimal:
            with suppress(pa.ArrowInvalid):
                numbers = words.cast(pa.float64()).to_numpy(zero_copy_only=False)
                if -(2**53) < numbers.min() <= numbers.max() < 2**53:
                    return numbers
        return None

    def _present_sample(self, words: Words) -> list[str]:
        sample = [word for word in _sample(words) if word.lower() not in self.absent]
        if len(sample) < min(len(words), _SAMPLE) / 2:
            sample = _sample(words.filter(pc.invert(pc.is_in(pc.utf8_lower(words), pa.array(self.absent)))))
        return [normalize("NFKC", word) for word in sample]

    def _fits_date_format(self, sample: list[str]) -> bool:
        layout = self.reading.date_format
        return layout not in (None, SERIAL) and parse_dates(sample, layout, "").notna().mean() > 0.5

    def _text(self, words: Words) -> Column:
        distinct = words.unique()
        codes = [word for word in distinct[:_SAMPLE].to_pylist() if word]
        are_countries = len(codes) > 1 and all(len(word) == 2 and word.isalpha() and word.isupper() for word in codes)
        labels = pa.array([*(MISSING_LABELS - {"NA"} if are_countries else MISSING_LABELS), *self.reading.na_words])
        if not pc.all(pc.string_is_ascii(distinct)).as_py():  # an accent may be part of its letter, or follow it
            composed = pa.array([normalize("NFC", word) for word in distinct.to_pylist()])
            words = composed.take(pc.index_in(words, distinct))
        if pc.any(pc.is_in(distinct, labels)).as_py():
            words = pc.if_else(pc.is_in(words, labels), None, words)
        return words.to_pandas().array

    def _dates(self, name: str, words: Words) -> Column:
        if self.reading.date_format is None and not self.reading.na_words and (dates := iso_dates(words)) is not None:
            return dates
        codes, distinct = _distinct(words)
        # A format that is meant for another column of the table leaves this one to be read by itself.
        layout = self.reading.date_format
        is_other = (
            layout is not None and not self._fits_date_format(distinct[:_SAMPLE]) and iso_dates(words[:1]) is not None
        )
        present = ["" if word.lower() in self.absent else word for word in distinct]
        dates = parse_dates(present, None if is_other else layout, name)
        if stray := self._too_stray(distinct, dates.isna(), np.bincount(codes), len(words)):
            raise InputError(f"column {name!r} holds dates, but {stray!r} cannot be read; check --date-format")
        return dates[codes]

    def _numbers(self, name: str, words: Words, sample: list[str]) -> Column:
        mark = self.reading.decimal or shown_mark(sample) or self._undecided_mark(name, words)
        numbers = plain_numbers(words, mark)
        if len(odd := np.flatnonzero(~np.isfinite(numbers))):
            codes, distinct = _distinct(words.take(odd))
            parsed = parse_numbers(["" if word.lower() in self.absent else word for word in distinct], mark, name)
            unread = {word.lower() for word, number in zip(distinct, parsed, strict=True) if np.isnan(number)}
            if _CODE_NAME.fullmatch(name) and unread - self.absent:  # such as 1, 2, 2b
                return self._text(words)
            if stray := self._too_stray(distinct, np.isnan(parsed), np.bincount(codes), len(words)):
                notify(f"column {name!r} is read as text because of {stray!r}; if that means missing, pass it to --na")
                return self._text(words)
            numbers[odd] = parsed[codes]
        return self._text(words) if _are_codes(name, words, numbers) else numbers

    def _undecided_mark(self, name: str, words: Words) -> str:
        """For a column whose sample reads either way: the rest of it decides, or else the rest of the table."""
        marked = _distinct(words.filter(pc.match_substring_regex(words, "[.,]")))[1]
        marked = [word for word in marked if NUMBER.fullmatch(word) and word.lower() not in self.absent]
        if mark := shown_mark(marked) or (None if len(self._table_marks) != 1 else min(self._table_marks)):
            return mark
        has_commas = any("," in word for word in marked)
        if not marked or (self.delimiter == "," and not self._table_marks if has_commas else self._points_are_decimal):
            return "."
        raise InputError(f"{marked[0]!r} in column {name!r} may hold decimals or thousands; set --decimal to . or ,")

    @cached_property
    def _table_marks(self) -> set[str]:
        commas = [word for word in self.table_sample if "," in word]
        points = (word for word in self.table_sample if "," not in word)
        return {mark for mark in (shown_mark(commas), shown_mark(points)) if mark}

    @cached_property
    def _points_are_decimal(self) -> bool:
        """Semicolons separate columns where commas mark decimals, so there even 1.234 is in doubt."""
        if self.reading.decimal is not None:
            return self.reading.decimal == "."
        return self._table_marks == {"."} or (not self._table_marks and self.delimiter != ";")

    def _too_stray(self, distinct: list[str], unread: np.ndarray, counts: np.ndarray, rows: int) -> str | None:
        """A stray word, if there are too many. Otherwise all that is unread is counted as missing."""
        stray = unread & np.array([word.lower() not in self.absent for word in distinct], bool)
        present = rows - counts[unread & ~stray].sum()
        if stray.any() and (counts[stray].sum() > max(1, _STRAY_SHARE * present) or counts[stray].sum() == present):
            return distinct[stray.argmax()]
        for index in np.flatnonzero(unread):
            self.missing[repr(distinct[index][:40]) if distinct[index] else "blank"] += int(counts[index])
        return None


def _are_codes(name: str, words: Words, numbers: np.ndarray) -> bool:
    """Identifiers that could run together as numbers: with leading zeros, or more digits than a float keeps."""
    is_long = bool((np.abs(numbers) >= 2**53).any()) and not re.search(r"time|date|epoch|unix|^ts?\b", name, re.I)
    if not (is_long or _CODE_NAME.fullmatch(name)):
        return False
    codes = words.filter(np.isfinite(numbers))
    if not len(codes) or not pc.all(pc.ascii_is_decimal(codes)).as_py():
        return False
    if _CODE_NAME.fullmatch(name):
        return is_long or any(len(code) > 1 and code[0] == "0" for code in codes.unique().to_pylist())
    return len(codes.unique()) > pd.Series(numbers).nunique()


def _sample(words: Words) -> list[str]:
    if len(words) <= _SAMPLE:
        return words.to_pylist()
    # Steps of the golden ratio fall in with no period that the rows may have.
    rows = (np.arange(_SAMPLE) * 0.6180339887 % 1 * len(words)).astype(int)
    return [words[row].as_py() for row in rows.tolist()]


def _distinct(words: Words) -> tuple[np.ndarray, list[str]]:
    distinct = words.unique()
    codes = pc.index_in(words, distinct).to_numpy(zero_copy_only=False)
    return codes, [normalize("NFKC", word) for word in distinct.to_pylist()]
