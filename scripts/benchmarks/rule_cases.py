from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import Case, real_data

Peers = dict[str, Callable[[], Any]]


def rules_case() -> Case:
    table, budget = pd.read_csv(real_data("tables/quake.csv")), 1000

    def peers() -> Peers:
        from niaarm import Dataset, get_rules

        dataset = Dataset(table.copy())
        return {
            "NiaARM": lambda: get_rules(
                dataset, "DifferentialEvolution", ("support", "confidence"), max_evals=budget, seed=0
            )
        }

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

        return np.allclose(list(map(recounted, ours.table.itertuples())), ours.table[["support", "confidence"]])

    return Case(lambda: em.mine_rules(table), peers, agree, "evaluations", 20_100, budget)


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "rule search, Quake": (100, rules_case),
}
