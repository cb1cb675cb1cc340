"""Conditions as a user sees them: on values, with short bounds. Every reported figure is counted from these."""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.layout.columns import find_column
from evomine.data.typed.table import is_date, is_number
from evomine.rules.attributes import Attribute, Levels
from evomine.rules.rounding import shortest_number, shortest_time
from evomine.rules.terms import Rows, Term

Condition = dict[str, Any]
_FEW_VALUES = 4  # such a column holds codes, so that "x = 0" reads better than "x ≤ 0"


def condition_of(attribute: Attribute, levels: Levels) -> Condition:
    """With bounds as short as they can be while the same rows satisfy it."""
    name, lows, highs = attribute.name, attribute.lows, attribute.highs
    if lows is None or highs is None:
        return {"column": name, "values": sorted(((attribute.categories or [])[level] for level in levels), key=str)}
    first, last = levels[0], levels[-1]
    low, high = _item(lows, first), _item(highs, last)
    open_low, open_high = first == 0, last == attribute.size - 1
    if low == high and (attribute.size <= _FEW_VALUES or not (open_low or open_high)):
        return {"column": name, "low": low, "high": high, "open_low": False, "open_high": False}
    low = low if open_low else _shortest(low, _item(highs, first - 1))
    high = high if open_high else _shortest(high, _item(lows, last + 1))
    return {"column": name, "low": low, "high": high, "open_low": open_low, "open_high": open_high}


def side_of(table: pd.DataFrame, attributes: Sequence[Attribute], terms: Sequence[Term]) -> list[Condition]:
    """Bounds are shorter still where the side's other conditions leave a wider gap around them."""
    side = [condition_of(attributes[column], levels) for column, levels in terms]
    for _ in range(2 * (len(side) > 1)):
        for place, condition in enumerate(side):
            if "values" not in condition and condition["low"] != condition["high"]:
                among = table[condition["column"]][Cells(table).satisfying(side[:place] + side[place + 1 :])]
                side[place] = _shortened(condition, among, attributes[terms[place].column])
    return side


def _shortened(condition: Condition, cells: pd.Series, attribute: Attribute) -> Condition:
    under, over = cells[cells < condition["low"]], cells[cells > condition["high"]]
    inside = cells[cells.between(condition["low"], condition["high"])]
    if inside.empty or (under.empty and over.empty):
        return condition
    return condition | {
        "low": _item(attribute.lows, 0) if under.empty else _shortest(inside.min(), under.max()),
        "high": _item(attribute.highs, -1) if over.empty else _shortest(inside.max(), over.min()),
        "open_low": under.empty,
        "open_high": over.empty,
    }


def _item(values: Any, position: int) -> Any:
    return values[position] if is_date(values) else float(values.values[position])


def _shortest(inside: Any, outside: Any) -> Any:
    if isinstance(inside, pd.Timestamp):
        return shortest_time(inside, outside)
    return shortest_number(float(inside), float(outside))


def amplitude(conditions: Sequence[Condition], attributes: Mapping[Hashable, Attribute]) -> float:
    """1 less the mean width of the intervals, each as a share of its column's range. Categories have no width."""

    def width(condition: Condition) -> float:
        if "values" in condition:
            return 0.0
        attribute = attributes[condition["column"]]
        ends = condition["low"], condition["high"], _item(attribute.lows, 0), _item(attribute.highs, -1)
        low, high, least, most = (end if isinstance(end, pd.Timestamp) else end / 2 for end in ends)
        return float((high - low) / (most - least)) if most > least else 0.0

    return 1 - sum(map(width, conditions)) / len(conditions)


class Cells:
    """Tests conditions on any table that has their columns. An open side sets no limit."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table
        self._prepared: dict[tuple[Hashable, str], Any] = {}

    def satisfying(self, side: Sequence[Condition]) -> Rows:
        return reduce(np.logical_and, map(self._satisfying, side), np.ones(len(self._table), bool))

    def _satisfying(self, condition: Condition) -> Rows:
        if "values" in condition:
            codes, words = self._column(condition["column"], "categories")
            wanted = {_word(value) for value in condition["values"]}
            return np.array([word in wanted for word in words] + [False])[codes]
        low, high = condition["low"], condition["high"]
        cells = self._column(condition["column"], "dates" if isinstance(low, pd.Timestamp) else "numbers")
        if isinstance(low, pd.Timestamp) and (low.tz is None) != (cells.tz is None):
            # With a zone on one side only, the two are compared by the clock.
            cells, low, high = cells.tz_localize(None), low.tz_localize(None), high.tz_localize(None)
        if condition["open_low"]:
            return cells <= high
        return cells >= low if condition["open_high"] else (cells >= low) & (cells <= high)

    def _column(self, name: Hashable, kind: str) -> Any:
        if (name, kind) not in self._prepared:
            self._prepared[name, kind] = _prepared(self._table[find_column(self._table, name)], kind)
        return self._prepared[name, kind]


def _prepared(column: pd.Series, kind: str) -> Any:
    if kind == "categories":
        codes, values = pd.factorize(column)
        return codes, [_word(value) for value in values]
    if column.isna().all():
        return pd.DatetimeIndex([pd.NaT] * len(column)) if kind == "dates" else np.full(len(column), np.nan)
    if kind == "dates" and is_date(column):
        return pd.DatetimeIndex(column)
    if kind == "numbers" and (is_number(column) or pd.api.types.is_bool_dtype(column)):
        return column.to_numpy(float, na_value=np.nan)
    raise InputError(f"the rules need {kind} in column {column.name!r}, which holds {column.dropna().iloc[0]!r}")


def _word(value: Any) -> str:
    """A category read as 1.0 from one file may be the text 1 in another."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
