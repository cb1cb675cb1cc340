"""Rules in words. Bounds are printed in full, so that the text selects exactly the rows that were counted."""

from typing import Any

import pandas as pd

Condition = dict[str, Any]


def rule_text(antecedent: list[Condition], consequent: list[Condition]) -> str:
    return "if {} then {}".format(*(" and ".join(map(_condition_text, side)) for side in (antecedent, consequent)))


def _condition_text(condition: Condition) -> str:
    name = condition["column"]
    if "values" in condition:
        return f"{name} is {' or '.join(map(str, condition['values']))}"
    low, high = _value_text(condition["low"]), _value_text(condition["high"])
    if low == high:
        return f"{name} = {low}"
    if condition["open_low"]:
        return f"{name} ≤ {high}"
    return f"{name} ≥ {low}" if condition["open_high"] else f"{low} ≤ {name} ≤ {high}"


def _value_text(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return repr(float(value)).removesuffix(".0")
