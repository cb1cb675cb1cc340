"""Rows that are no fresh evidence wherever they lie: copies of another row, and further rows of one subject."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.data.layout.columns import IDENTIFIER, find_column, is_whole
from evomine.data.typed.table import is_number

Subjects = Int[np.ndarray, " rows"]

_SUBJECT = re.compile(r"customer|client|patient|participant|subject|user", re.IGNORECASE)
_SERIAL = r"^([A-Za-z]+)[-_ ]?\d{3,}$"
_FEWEST_SUBJECTS = 10  # With fewer values, a column named like an id is a category.
# Columns depend on each other, so only a row's rarest cells say how likely an equal row is.
_TELLING_CELLS = 3
_MANY_VALUES = 20  # Cells of columns with fewer tell nothing: a basket's rare items may come as a set.
_CHANCE_COPIES = 0.1


def id_columns(table: pd.DataFrame, named: Sequence[Hashable]) -> list[Hashable]:
    """Those that are named, or else those that look like ids and have many values, which repeat."""
    if named:
        return [] if list(named) == ["none"] else [find_column(table, name) for name in named]
    return [name for name, column in table.items() if _is_id(str(name), column)]


def _is_id(name: str, column: pd.Series) -> bool:
    is_named = bool(_SUBJECT.fullmatch(name) or (IDENTIFIER.fullmatch(name) and name.lower().endswith("id")))
    if is_number(column):
        may_be = is_named and is_whole(column.dropna())
    else:
        prefixes = column.head(100).dropna().astype(str).str.extract(_SERIAL, expand=False)
        may_be = is_named or (prefixes.notna().all() and prefixes.nunique() == 1)
    return may_be and _FEWEST_SUBJECTS <= column.nunique() < column.count()


def subjects_of(table: pd.DataFrame, ids: Sequence[Hashable]) -> list[Subjects]:
    """A number for each row, by each id. A row with no id is a subject of its own."""
    codes = (pd.factorize(table[name])[0] for name in ids)
    return [np.where(own < 0, own.max() + 1 + np.arange(len(own)), own) for own in codes]


def is_copy(table: pd.DataFrame) -> Bool[np.ndarray, " rows"]:
    """Whether each row repeats an earlier one that chance would not have repeated, as it does rows of categories."""
    repeats = table.duplicated().to_numpy()
    if not repeats.any():
        return repeats
    codes = (pd.factorize(column, use_na_sentinel=False)[0] for _, column in table.items())
    shares = np.sort([np.bincount(own)[own] / len(own) for own in codes if own.max() >= _MANY_VALUES], axis=0)
    return repeats & (len(table) * shares[:_TELLING_CELLS].prod(axis=0) < _CHANCE_COPIES)


def design_effect(a: Float64[np.ndarray, " rows"], b: Float64[np.ndarray, " rows"], subjects: Subjects) -> float:
    """How many rows are worth one independent row, in a test of two series that both differ between subjects."""
    sizes = np.bincount(subjects).astype(float)
    pairs = sizes @ (sizes - 1)
    if not pairs or not a.std() or not b.std():
        return 1.0

    def within(values: Float64[np.ndarray, " rows"]) -> float:
        """The correlation of two rows of one subject."""
        sums = np.bincount(subjects, (values - values.mean()) / values.std())
        return max((sums @ sums - len(values)) / pairs, 0)

    return 1 + pairs / len(a) * within(a) * within(b)
