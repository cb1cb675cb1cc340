"""Reads a column of cells as numbers, dates or text."""

import re
import shlex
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
from evomine.data.cells.spelling import BOUNDS, DATE, FLAGS, MISSING_LABELS, MISSING_WORDS, NUMBER, UNIT, Words
from evomine.data.formats.tagged import PLAIN_NUMBER
from evomine.data.options import Decisions, Reading, listed
from evomine.data.typed.dates import SERIAL, Dates, distinct_words, iso_dates, parse_dates
from evomine.data.typed.numbers import mixes_units, parse_numbers, shown_mark, unadorned_numbers

Column: TypeAlias = np.ndarray | Dates | pd.api.extensions.ExtensionArray

HINTS_AT_TIME = re.compile(r"time|date|datum|fecha|zeit|epoch|unix|utc|period|_at$|^ts?\b|^day$|^month$", re.I)
UNREAD_DATES = "unread dates in"
EXACT_LIMIT = 2**53  # a float keeps every digit of a smaller whole number
STRAY_SHARE = 0.05  # of a column of numbers or dates may be stray words, which become missing
_CODE_NAME = re.compile(r"(.*[\W_])?(id|no|key|zip|site|station|label|class)|.*code|.*[a-z](?-i:Id|ID)", re.I)
_VERSION = re.compile(r"\d\.\d+\.\d\d|\d+\.\d\.\d\d")
_WITH_UNIT = re.compile(r"-?\d[\d.,]*(?: |(?=°))(\D\S*)")
_MOST_ADVISED = 5
_SAMPLE = 48
_SAMPLED_COLUMNS = 40


class WordReader:
    """For the columns of one table, which share a decimal mark and a way to write what is missing."""

    def __init__(self, columns: Sequence[Words], reading: Reading, delimiter: str, decisions: Decisions) -> None:
        self.reading = reading
        self.delimiter = delimiter
        self.decisions = decisions
        kept = set(reading.kept_words)
        self.labels = (MISSING_LABELS - kept) | set(reading.na_words)
        self.absent = (MISSING_WORDS - {word.lower() for word in kept - {"NA"}}) | {
            word.lower() for word in self.labels
        }
        spread = columns[:: max(1, len(columns) // _SAMPLED_COLUMNS)]
        self.table_sample = [word.strip() for words in spread for word in sample_of(words) if word]

    def read(self, name: str, words: Words) -> Column:
        words = trimmed(words)
        sample = self._present_sample(words)
        if not sample:
            distinct = {word.lower() for word in set(words.unique().to_pylist()) - self.labels}
            is_text = sum(map(str.isalpha, distinct)) > 1  # categories such as dry and ice
            return self.text(words) if is_text else self._numbers(name, words, sample)
        if self._are_dates(name, sample):
            return self._dates(name, words)
        if sum(bool(NUMBER.fullmatch(word)) for word in sample) >= len(sample) / 2:
            return self._numbers(name, words, sample)
        units = {found and found[1] for found in map(_WITH_UNIT.fullmatch, sample)}
        unit = units.pop() if len(units) == 1 else None
        if unit and UNIT.fullmatch(unit) and not _CODE_NAME.fullmatch(name):
            words = pc.replace_substring_regex(pc.utf8_normalize(words, "NFKC"), rf" ?{re.escape(unit)}$", "")
            return self._numbers(name, words, self._present_sample(words))
        return self.text(words)

    def read_if_clean(self, name: str, words: Words) -> Column | None:
        """Most columns are plain numbers or ISO dates throughout, and need no closer look."""
        if self.reading.date_format is not None or words.null_count or _CODE_NAME.fullmatch(name):
            return None
        if not PLAIN_NUMBER.match(words[0].as_py()):
            dates = None if self.reading.na_words else iso_dates(words)
            return None if dates is None else Dates(dates)
        if self._points_are_decimal:
            with suppress(pa.ArrowInvalid):
                numbers = words.cast(pa.float64()).to_numpy(zero_copy_only=False)
                if -EXACT_LIMIT < numbers.min() <= numbers.max() < EXACT_LIMIT:
                    return np.require(numbers, requirements="W")
        return None

    def text(self, words: Words) -> pd.api.extensions.ExtensionArray:
        distinct = words.unique()
        if not pc.all(pc.string_is_ascii(distinct)).as_py():  # an accent may be part of its letter, or follow it
            composed = pa.array([normalize("NFC", word) for word in distinct.to_pylist()])
            words = composed.take(pc.index_in(words, distinct))
        labels = pa.array(self.labels, distinct.type)
        if pc.any(pc.is_in(distinct, labels)).as_py():
            words = pc.if_else(pc.is_in(words, labels), None, words)
        return words.to_pandas().array

    def _present_sample(self, words: Words) -> list[str]:
        sample = [word for word in sample_of(words) if word.lower() not in self.absent]
        if len(sample) < min(len(words), _SAMPLE) / 2:
            sample = sample_of(words.filter(pc.invert(pc.is_in(pc.utf8_lower(words), pa.array(self.absent)))))
        return [normalize("NFKC", word) for word in sample]

    def _are_dates(self, name: str, sample: list[str]) -> bool:
        layout = self.reading.date_format
        if layout not in (None, SERIAL) and "%y" in str(layout).lower():
            with suppress(ValueError, re.error):  # which the time axis will raise, if it needs the format
                if pd.to_datetime(sample, format=layout, errors="coerce", utc=True).notna().mean() > 0.5:
                    return True
        dates = sum(bool(DATE.match(word)) and not word.isdecimal() for word in sample)
        return dates > len(sample) / 2 and not are_versions(name, sample)

    def _dates(self, name: str, words: Words) -> Column:
        """A column that cannot be read stays text, since only a time axis has to be dates."""
        codes, distinct = _distinct(words)
        present = pa.array(["" if word.lower() in self.absent else word for word in distinct], pa.string())
        try:
            dates = parse_dates(present, self.reading.date_format, name)
        except InputError as error:
            self.decisions.add(f"{UNREAD_DATES} {name!r}", f"text, since {error}", "--date-format")
            return self.text(words)
        if self._too_stray(distinct, dates.times.isna(), np.bincount(codes), len(words)):
            return self.text(words)
        if dates.day_format is not None:
            self.decisions.add(f"dates in {name!r}", dates.day_format, "--date-format")
        return Dates(dates.times[codes], None if dates.offsets is None else dates.offsets[codes])

    def _numbers(self, name: str, words: Words, sample: list[str]) -> Column:
        mark = self.reading.decimal or shown_mark(sample) or self._undecided_mark(name, words)
        numbers = unadorned_numbers(words, mark)
        is_plain = np.isfinite(numbers)
        if not is_plain.all():
            codes, distinct = _distinct(words.filter(~is_plain))
            parsed = parse_numbers(["" if word.lower() in self.absent else word for word in distinct], mark, name)
            adorned = [word for word, number in zip(distinct, parsed, strict=True) if not np.isnan(number)]
            unread = {word.lower() for word in set(distinct) - set(adorned)} - self.absent
            are_classes = not is_plain.any() and adorned and all(word[0] in BOUNDS for word in adorned)
            if are_classes or (unread and _CODE_NAME.fullmatch(name)):  # such as <5 and >5, or 1, 2 and 2b
                return self.text(words)
            if mixes_units(adorned, bool(numbers[is_plain].any())):
                notify(f"column {name!r} is read as text, since its numbers are not all in one unit")
                return self.text(words)
            stray = self._too_stray(distinct, np.isnan(parsed), np.bincount(codes), len(words))
            if stray:
                advice = " ".join(f"--na {shlex.quote(word)}" for word in stray)
                advice = f"; if that means missing, pass {advice}" if len(stray) <= _MOST_ADVISED else ""
                notify(f"column {name!r} is read as text because of {listed(stray, _MOST_ADVISED)}{advice}")
                return self.text(words)
            marked = [word for word in adorned if word[0] in BOUNDS or word[-1] in FLAGS]
            if marked:
                notify(f"in column {name!r}, a bound or a flagged value such as {marked[0]!r} is read as its number")
            numbers[~is_plain] = parsed[codes]
        if mark == ",":
            self.decisions.add("decimal mark", mark, "--decimal")
        return self.text(words) if _are_codes(name, words, numbers) else numbers

    def _undecided_mark(self, name: str, words: Words) -> str:
        """For a column whose sample reads either way: the rest of it decides, or else the rest of the table."""
        marked = _distinct(words.filter(pc.match_substring_regex(words, "[.,]")))[1]
        marked = [word for word in marked if NUMBER.fullmatch(word) and word.lower() not in self.absent]
        mark = shown_mark(marked) or (None if len(self._table_marks) != 1 else min(self._table_marks))
        if mark:
            return mark
        has_commas = any("," in word for word in marked)
        if not marked or (self.delimiter == "," and not self._table_marks if has_commas else self._points_are_decimal):
            return "."
        raise InputError(
            f"{marked[0]!r} in column {name!r} may hold decimals or thousands; pass --decimal . or --decimal ,"
        )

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

    def _too_stray(self, distinct: list[str], unread: np.ndarray, counts: np.ndarray, rows: int) -> list[str]:
        """The stray words, if there are too many. Otherwise all that is unread is counted as missing."""
        stray = unread & np.array([word.lower() not in self.absent for word in distinct], bool)
        present = rows - counts[unread & ~stray].sum()
        is_kept = any(distinct[place] in self.reading.kept_words for place in np.flatnonzero(stray))
        if is_kept or counts[stray].sum() > max(1, STRAY_SHARE * present) or 0 < counts[stray].sum() == present:
            return [distinct[place] for place in np.flatnonzero(stray)]
        for place in np.flatnonzero(unread):
            self.decisions.missing[repr(distinct[place][:40]) if distinct[place] else "blank"] += int(counts[place])
        return []


def trimmed(words: Words) -> Words:
    return pc.utf8_trim_whitespace(words.fill_null("") if words.null_count else words)


def sample_of(words: Words) -> list[str]:
    if len(words) <= _SAMPLE:
        return words.to_pylist()
    # Steps of the golden ratio fall in with no period that the rows may have.
    rows = (np.arange(_SAMPLE) * 0.6180339887 % 1 * len(words)).astype(int)
    return [words[row].as_py() for row in rows.tolist()]


def are_versions(name: str, words: Sequence[str]) -> bool:
    """Such as 1.2.10, which is a date only under a date's name."""
    return any(map(_VERSION.fullmatch, words)) and not HINTS_AT_TIME.search(name)


def has_leading_zeros(words: Words) -> bool:
    zeros = words.filter(pc.starts_with(words, "0"))
    return bool(len(zeros) and pc.any(pc.match_substring_regex(zeros.unique(), r"^0\d+\s*$")).as_py())


def _are_codes(name: str, words: Words, numbers: np.ndarray) -> bool:
    """Identifiers, by their name and leading zeros, or by having more digits than a float keeps."""
    is_long = bool((np.abs(numbers) >= EXACT_LIMIT).any()) and not HINTS_AT_TIME.search(name)
    if not (is_long or _CODE_NAME.fullmatch(name)):
        return False
    codes = words.filter(np.isfinite(numbers)).unique()
    are_digits = pc.all(pc.ascii_is_decimal(pc.ascii_ltrim(codes, "-"))).as_py()
    return bool(are_digits) and (is_long or has_leading_zeros(codes))


def _distinct(words: Words) -> tuple[np.ndarray, list[str]]:
    codes, distinct = distinct_words(words)
    return codes, [normalize("NFKC", word) for word in distinct.to_pylist()]
