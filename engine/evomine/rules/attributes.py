"""A table's columns as integer levels, so that the device compares ranks and never the values themselves."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int32

from evomine.base.buckets import bucket, pad_to
from evomine.base.errors import InputError, notify
from evomine.data.columns import is_date, is_number
from evomine.data.tables import why_uninformative
from evomine_kernels.rule_counts import MISSING, RowIndex, index_rows

_MOST_LEVELS, _FEWEST_LEVELS = 1024, 32
_INDEX_BYTES = 2**28
_MOST_INDEX_BYTES = 2**32


class Attribute(NamedTuple):
    name: Hashable
    lows: list[Any]  # each level's least value, or its category
    highs: list[Any] | None  # each level's greatest value; None for categories

    def condition(self, low: int, high: int) -> dict[str, Any]:
        if self.highs is None:
            return {"column": self.name, "values": [self.lows[low]]}
        ends = {"open_low": bool(low == 0), "open_high": bool(high == len(self.lows) - 1)}
        return {"column": self.name, "low": self.lows[low], "high": self.highs[high], **ends}


def informative_columns(table: pd.DataFrame) -> pd.DataFrame:
    reasons = {name: reason for name in table.columns if (reason := why_uninformative(table, name))}
    if reasons:
        notify(f"not used in rules: {', '.join(f'{str(name)!r} ({reason})' for name, reason in reasons.items())}")
    return table.drop(columns=list(reasons))


def encode(table: pd.DataFrame) -> tuple[list[Attribute], RowIndex]:
    rows = bucket(len(table), smallest=128, per_doubling=4)
    bytes_per_level = table.shape[1] * rows // 8
    if bytes_per_level * _FEWEST_LEVELS > _MOST_INDEX_BYTES:
        raise InputError(f"the table has {table.size:,} cells, more than the limit of about a billion; take a sample")
    most = int(np.clip(_INDEX_BYTES // bytes_per_level, _FEWEST_LEVELS, _MOST_LEVELS))
    attributes, levels = zip(*(_levels(name, column, most) for name, column in table.items()), strict=True)
    level_count = min(most, bucket(max(len(attribute.lows) for attribute in attributes), smallest=128))
    return list(attributes), index_rows(pad_to(np.column_stack(levels), rows), level_count, np.int32(len(table)))


def _levels(name: Hashable, column: pd.Series, most: int) -> tuple[Attribute, Int32[np.ndarray, " rows"]]:
    ordered = is_number(column) or is_date(column)
    codes, values = pd.factorize(column, sort=ordered)
    counts = np.bincount(codes[codes != MISSING])
    level = np.arange(len(values))
    if not ordered:
        # Past the limit, the rarest categories are left out of conditions.
        kept = np.argsort(-counts, kind="stable")[:most]
        level = np.full(len(values), MISSING)
        level[kept] = np.arange(len(kept))
        attribute = Attribute(name, values[kept].tolist(), None)
    else:
        if len(values) > most:  # neighbouring values share a level, in bins of about equal numbers of rows
            level = np.unique((np.cumsum(counts) - counts) * most // counts.sum(), return_inverse=True)[1]
        firsts = np.flatnonzero(np.diff(level, prepend=-1))
        attribute = Attribute(name, values[firsts].tolist(), values[np.append(firsts[1:], len(values)) - 1].tolist())
    return attribute, np.append(level, MISSING)[codes].astype(np.int32)
