"""How a target follows from the columns that it is tied to, in words."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.data.typed.table import is_number
from evomine.rules.wording import names_text

_DIGITS = 3
_LARGEST = 1e100  # whose square can be summed
_EXACT = 1e-6  # of the target's standard deviation
_CLOSE = 0.15  # the same. A rank correlation of 0.99 leaves about this.
_NEGLIGIBLE = 0.02  # the same, for a constant


def formula_text(table: pd.DataFrame, target: Hashable, parts: list[Hashable]) -> str:
    """Such as "total is day + night" or "y is about 2 × a". What is no weighted sum is only named."""
    columns = [target, *parts]
    if all(is_number(table[name]) for name in columns):
        values = table[columns].to_numpy(float)
        values = values[(np.abs(values) < _LARGEST).all(axis=1)]
        if len(values) > 2 * len(columns) and (text := _sum_text(values[:, 0], values[:, 1:], parts)):
            return f"{target} is {text}"
    return f"{target} all but follows from {names_text(parts)}"


def _sum_text(target: Float64[np.ndarray, " rows"], parts: Float64[np.ndarray, "rows parts"], names: list) -> str:
    """Empty unless the sum, as it is printed, fits."""
    weights = _rounded(np.linalg.lstsq(parts - parts.mean(axis=0), target - target.mean())[0])
    left = target - parts @ weights
    constant = _rounded(left.mean(keepdims=True))[0] * (abs(left.mean()) > _NEGLIGIBLE * target.std())
    error = np.sqrt(np.mean((left - constant) ** 2)) / target.std()
    if not error < _CLOSE:
        return ""
    terms = [(w, str(name) if abs(w) == 1 else f"{abs(w):g} × {name}") for w, name in zip(weights, names, strict=True)]
    terms += [(constant, f"{abs(constant):g}")] if constant else []
    terms.sort(key=lambda term: term[0] < 0)
    text = " ".join(f"{'−' if weight < 0 else '+'} {term}" for weight, term in terms).removeprefix("+ ")
    return text if error < _EXACT else f"about {text}"


def _rounded(numbers: Float64[np.ndarray, " numbers"]) -> Float64[np.ndarray, " numbers"]:
    return np.array([float(f"{number:.{_DIGITS}g}") for number in numbers])
