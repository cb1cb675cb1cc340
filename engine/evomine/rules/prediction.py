"""Scores rows from a list of rules: a ridge regression on which of its antecedents, and of their conditions, hold."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.data.typed.table import is_date, is_number
from evomine.rules.conditions import Cells, Condition
from evomine.rules.findings import Sides

# A target, its categories or None, and for each of those a constant and then a weight for each feature.
Model = dict[str, Any]

_PENALTY = 10.0  # A feature that holds in so many rows keeps half of its effect.
_FITTED_ROWS = 2**16  # at most
_MOST_CLASSES = 100


def fit_models(rules: Sequence[Sides], table: pd.DataFrame, targets: Sequence[Hashable]) -> list[Model]:
    """One for each target that holds numbers or a few categories."""
    models = []
    for target in targets:
        rows = np.flatnonzero(table[target].notna())
        known = table.iloc[rows[:: len(rows) // _FITTED_ROWS + 1]]
        column = known[target]
        is_measure = is_number(column) and column.nunique() > 2
        if is_date(column) or not (is_measure or 0 < column.nunique() <= _MOST_CLASSES):
            continue
        classes = None if is_measure else sorted(column.unique().tolist(), key=None if is_number(column) else str)
        outcomes = column.to_numpy(float)[:, None] if classes is None else column.to_numpy()[:, None] == classes
        features = _features(rules, known, target)
        penalty = _PENALTY * np.diag(np.arange(features.shape[1]) > 0)
        weights = np.linalg.solve(features.T @ features + penalty, features.T / len(known) @ outcomes) * len(known)
        models.append({"target": target, "classes": classes, "weights": weights.T.tolist()})
    return models


def predictions(model: Model, rules: Sequence[Sides], table: pd.DataFrame) -> pd.Series:
    """A number; the probability of the later of two categories; or the likeliest of more."""
    target = tuple(model["target"]) if isinstance(model["target"], list) else model["target"]
    scores = _features(rules, table, target) @ np.array(model["weights"], float).T
    classes = model["classes"]
    if classes is None:
        return pd.Series(scores[:, 0], table.index, name=target)
    if len(classes) <= 2:
        return pd.Series(scores[:, -1].clip(0, 1), table.index, name=target)
    return pd.Series(pd.Index(classes)[scores.argmax(axis=1)], table.index, name=target)


def _features(rules: Sequence[Sides], table: pd.DataFrame, target: Hashable) -> Float64[np.ndarray, "rows features"]:
    """The first is a constant."""
    sides: list[list[Condition]] = [[]]
    for antecedent, consequent in rules:
        if consequent[0]["column"] == target:
            sides.append(antecedent)
            sides += [[condition] for condition in antecedent] if len(antecedent) > 1 else []
    cells = Cells(table)
    return np.array([cells.satisfying(side) for side in sides], float).T
