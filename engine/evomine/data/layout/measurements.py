"""Measurements that are not stored as numbers: durations, and numbers that share a column with words."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import notify
from evomine.data.cells.spelling import MISSING_WORDS
from evomine.data.layout.columns import asked_columns
from evomine.data.layout.groups import codes_of, id_names
from evomine.data.options import Reading, SeriesOptions, as_list, listed
from evomine.data.typed.numbers import shown_mark, unadorned_numbers
from evomine.data.typed.table import as_words
from evomine.data.typed.words import STRAY_SHARE, sample_of


def with_measurements(
    frame: pd.DataFrame, others: list[Hashable], ids: list[Hashable], options: SeriesOptions
) -> pd.DataFrame:
    """The table with those of the `others`, which are neither ids nor times, as numbers."""
    frame = frame.copy(deep=False)
    asked = asked_columns(frame, options.columns)
    kinds = {name: kind.kind for name, kind in zip(frame.columns, frame.dtypes, strict=True)}
    has_numbers = any(kinds[name] == "f" for name in others)
    for name in others:
        is_needed = name in asked or not (asked or has_numbers)
        if kinds[name] == "m":
            frame[name] = frame[name].dt.total_seconds()
        elif kinds[name] == "O" and (ids or is_needed) and name not in as_list(options.text):
            frame[name] = _numbers_among_text(frame, name, ids, options, is_needed=is_needed)
    return frame


def numbers_by_id(column: pd.Series, owners: np.ndarray, reading: Reading) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers in a column of text; whether each id's values are numbers; and whether they are words."""
    words = as_words(column)
    numbers = unadorned_numbers(words, reading.decimal or shown_mark(sample_of(words)) or ".")
    is_word = np.isnan(numbers) & ~words.to_pandas().str.lower().isin(MISSING_WORDS).to_numpy()
    counts = np.bincount(owners, np.isfinite(numbers))
    has_words = np.bincount(owners, is_word) > STRAY_SHARE * counts
    return numbers, (counts > 0) & ~has_words, has_words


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
