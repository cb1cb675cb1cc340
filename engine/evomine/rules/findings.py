"""What either profile finds, and its table of figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.rules.conditions import Cells, Condition
from evomine.rules.measures import rule_measures
from evomine.rules.wording import rule_text
from evomine_kernels.rule_counts import RuleCounts

Sides = tuple[list[Condition], list[Condition]]


class Findings(NamedTuple):
    rules: list[Sides]
    details: dict[str, Any]  # further columns of the table
    groups: list[dict[str, Any]]
    history: pd.DataFrame
    evaluations: int


def history_table(names: Sequence[str], mean_costs: Any) -> pd.DataFrame:
    table = pd.DataFrame(-np.asarray(mean_costs, float), columns=[f"mean_{name}" for name in names])
    return table.rename_axis("generation").reset_index()


def measured(rules: Sequence[Sides], table: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """The rules' figures over all of a table's rows, counted from the printed conditions, and their coverage."""
    cells, covered = Cells(table), np.zeros(len(table), bool)
    sizes = np.zeros((5, len(rules)), np.int64)
    for number, (antecedent, consequent) in enumerate(rules):
        lead, follow = cells.satisfying(antecedent), cells.satisfying(consequent)
        covered |= (both := lead & follow)
        sizes[:3, number] = [np.count_nonzero(rows) for rows in (lead, follow, both)]
        sizes[3:, number] = len(consequent), len(antecedent + consequent)
    counts = RuleCounts(*sizes[:3])
    measures = rule_measures(counts, len(table), sizes[3], sizes[4], np)
    certain = (counts.both == counts.antecedent) & (measures.conviction > 0)
    figures = {
        "text": pd.Series([rule_text(*sides) for sides in rules], dtype=str),
        "antecedent": pd.Series([sides[0] for sides in rules], dtype=object),
        "consequent": pd.Series([sides[1] for sides in rules], dtype=object),
        **measures._replace(conviction=np.where(certain, np.inf, measures.conviction))._asdict(),
        **{f"{side}_rows": count for side, count in counts._asdict().items()},
    }
    return pd.DataFrame(figures), np.count_nonzero(covered) / len(table)


def fronts(table: pd.DataFrame, objectives: Sequence[str]) -> np.ndarray:
    """Each rule's Pareto front, from 1. On the host, since a short list is not worth a compilation."""
    points = table[list(objectives)].to_numpy(float).T
    nowhere_worse = np.logical_and.reduce([values[:, None] >= values[None, :] for values in points])
    beats, front, left = nowhere_worse & ~nowhere_worse.T, np.zeros(len(table), np.int64), np.ones(len(table), bool)
    while left.any():
        front += left
        left = left & beats[left].any(axis=0)
    return front
