import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import Case, real_data
from evomine.base.machine import core_count

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from reference.planted import planted_table

Intervals = list[tuple[Any, float, float]]  # a column and its bounds, for each condition on either side


def desbordante_search(table: pd.DataFrame) -> Callable[[int, int], list[Any]]:
    """From a number of evaluations and a seed to its rules, best first. Loading the table is left out of the time."""
    import desbordante

    miner = desbordante.nar.algorithms.Default()
    miner.load_data(table=table)

    def search(evaluations: int, seed: int) -> list[Any]:
        miner.execute(minconf=0.6, minsup=0.05, population_size=100, max_fitness_evaluations=evaluations, seed=seed)
        return sorted(miner.get_nars(), key=lambda rule: -rule.fitness)

    return search


def desbordante_intervals(rule: Any, table: pd.DataFrame) -> Intervals:
    return [(table.columns[i], span.lower_bound, span.upper_bound) for i, span in (rule.ante | rule.cons).items()]


def niaarm_search(table: pd.DataFrame) -> Callable[[int, int], list[Any]]:
    from niaarm import Dataset, get_rules

    dataset = Dataset(table.copy())

    def search(evaluations: int, seed: int) -> list[Any]:
        measures = ("support", "confidence")
        return list(get_rules(dataset, "DifferentialEvolution", measures, max_evals=evaluations, seed=seed).rules)

    return search


def niaarm_intervals(rule: Any, table: pd.DataFrame) -> Intervals:
    return [(feature.name, feature.min_val, feature.max_val) for feature in rule.antecedent + rule.consequent]


def _case(table: pd.DataFrame, budget: int, evaluations: int) -> Case:
    def peers() -> dict[str, Callable[[], Any]]:
        search = desbordante_search(table)
        return {"Desbordante": lambda: search(budget, 0)}

    def agree(ours: Any, _: Any) -> bool:
        """The searches differ, so NiaARM recounts our rules."""
        from niaarm import Feature, Rule

        def recounted(rule: Any) -> tuple[float, float]:
            sides = (
                [Feature(c["column"], "float", c["low"], c["high"]) for c in side]
                for side in (rule.antecedent, rule.consequent)
            )
            theirs = Rule(*sides, transactions=table)
            return theirs.support, theirs.confidence

        figures = list(map(recounted, ours.table.itertuples()))
        return ours.run.evaluations == evaluations and np.allclose(figures, ours.table[["support", "confidence"]])

    # Desbordante uses one core, so it is credited with a perfect gain from the others.
    return Case(lambda: em.mine_rules(table), peers, agree, "evaluations", evaluations, budget * core_count())


_EVALUATIONS = 2048 * 81
CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "rule search, Quake": (5, lambda: _case(pd.read_csv(real_data("tables/quake.csv")), 10_000, _EVALUATIONS)),
    "rule search, planted": (50, lambda: _case(planted_table(0)[0], 1000, _EVALUATIONS)),
}
