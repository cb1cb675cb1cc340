"""Rules in words. Bounds are printed in full, so that the text selects exactly the rows that were counted."""

from numbers import Integral
from typing import Any

import pandas as pd

from evomine.rules.conditions import Condition


def rule_text(antecedent: list[Condition], consequent: list[Condition]) -> str:
    return "if {} then {}".format(*(" and ".join(map(condition_text, side)) for side in (antecedent, consequent)))


def condition_text(condition: Condition) -> str:
    name = f"column {name}" if isinstance(name := condition["column"], Integral) else name
    if "values" in condition:
        return f"{name} is {' or '.join(map(str, condition['values']))}"
    low, high = _value_text(condition["low"]), _value_text(condition["high"])
    if condition["open_low"]:
        return f"{name} ≤ {high}"
    if condition["open_high"]:
        return f"{name} ≥ {low}"
    return f"{name} = {low}" if low == high else f"{low} ≤ {name} ≤ {high}"


def _value_text(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return repr(float(value)).removesuffix(".0")


def names_text(names: list[Any]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last
