"""A rule set as the contents of a saved file."""

from typing import Any

import numpy as np
import pandas as pd

from evomine.base.archive import Archive
from evomine.rules.conditions import Condition

_SIDES = ("antecedent", "consequent")


def packed(fields: dict[str, Any], table: pd.DataFrame, history: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    """The result's JSON with the table's types, which an empty table would lose, and the history as arrays."""
    types = {
        name: "str" if pd.api.types.is_string_dtype(kind) and name not in _SIDES else str(kind)
        for name, kind in table.dtypes.items()
    }
    return fields | {"types": types}, {name: column.to_numpy() for name, column in history.items()}


def unpacked(archive: Archive) -> tuple[pd.DataFrame, pd.DataFrame]:
    rules = [rule | {side: list(map(_restored, rule[side])) for side in _SIDES} for rule in archive.fields["rules"]]
    types = dict(archive.fields["types"])
    table = pd.DataFrame({name: pd.Series([rule[name] for rule in rules], dtype=kind) for name, kind in types.items()})
    # JSON has no infinity.
    return table.assign(conviction=table["conviction"].fillna(np.inf)), pd.DataFrame(dict(archive.arrays))


def _restored(condition: Condition) -> Condition:
    name = tuple(name) if isinstance(name := condition["column"], list) else name
    if "values" in condition:
        return {"column": name, "values": list(condition["values"])}
    read = pd.Timestamp if isinstance(condition["low"], str) else float
    ends = {end: read(condition[end]) for end in ("low", "high")}
    return {"column": name, **ends, **{end: bool(condition[end]) for end in ("open_low", "open_high")}}
