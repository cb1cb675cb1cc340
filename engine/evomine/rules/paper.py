"""The paper's profile: the non-dominated rules that REM_MOCGA finds, with no test against chance."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from evomine.base.buckets import bucket
from evomine.evolution import minimize
from evomine.rules.attributes import Attribute
from evomine.rules.coevolution import Coevolution
from evomine.rules.conditions import Condition, condition_of
from evomine.rules.findings import Findings, history_table
from evomine.rules.genes import Chromosomes, RuleSpace, parts
from evomine.rules.index import Bins
from evomine.rules.measures import rule_measures
from evomine.rules.settings import Roles, Settings
from evomine_kernels.rule_counts import ABSENT, ANTECEDENT, CONSEQUENT, RowIndex, rule_counts

_MOST_BINS, _FEWEST_BINS = 1024, 32
_INDEX_BYTES = 2**28
_TIE_BREAKERS = ("confidence", "interestingness")


class RuleCost(eqx.Module):
    """The negated objectives of an acceptable rule. Any other gets positive costs that fall as it gets closer."""

    index: RowIndex
    objectives: tuple[str, ...] = eqx.field(static=True)
    rows: Any
    least_rows: Any
    least_confidence: Any
    most_conditions: Any

    def __call__(self, rules: Chromosomes) -> Float[Array, "rules objectives"]:
        roles, low, high = parts(rules)
        counts = rule_counts(self.index, roles, low, high)
        concluded, conditions = (roles == CONSEQUENT).sum(axis=1), (roles != ABSENT).sum(axis=1)
        measures = rule_measures(counts, self.rows, concluded, conditions, jnp)
        shortfalls = (
            1 - counts.both / self.least_rows,
            1 + 1e-5 - measures.lift,  # the margin keeps float32 rounding from passing a lift of exactly 1
            self.least_confidence - measures.confidence,
            conditions - self.most_conditions,
            2 * ((concluded == 0) | (concluded == conditions)),
        )
        shortfall = sum(jnp.maximum(part, 0) for part in shortfalls)
        objectives = jnp.stack([getattr(measures, name) for name in self.objectives], axis=1)
        acceptable = (shortfall < 1e-6) & (counts.both >= self.least_rows)
        return jnp.where(acceptable[:, None], -objectives, 1 + jnp.asarray(shortfall)[:, None])


def find_front(
    attributes: Sequence[Attribute], roles: Roles, settings: Settings, seed: int, progress: bool
) -> Findings:
    rows, objectives = len(attributes[0].levels), tuple(settings.objectives)
    most = int(np.clip(8 * _INDEX_BYTES // (rows * len(attributes)), _FEWEST_BINS, _MOST_BINS))
    bins = Bins.of(attributes, most)
    index = bins.bitsets(len(attributes), 1 + min(most, bucket(max(map(len, bins.edges)) - 1, smallest=128)))
    categorical = np.array([not attribute.ordered for attribute in attributes])
    space = RuleSpace(*(part[None, :] for part in (bins.tops, categorical, roles.may_lead, roles.may_follow)))
    limits = rows, settings.least_rows(rows), settings.min_confidence or 0, settings.max_conditions or len(attributes)
    outcome = minimize(
        RuleCost(jax.device_put(index), objectives, *(np.asarray(limit, np.float32) for limit in limits)),
        space,
        Coevolution(space, tuple(i for i, name in enumerate(objectives) if name in _TIE_BREAKERS) or (0,)),
        population=2 * settings.population,
        generations=settings.generations,
        seed=seed,
        batched=True,
        progress=progress,
    )

    @cache
    def condition(column: int, low: int, high: int) -> Condition:
        return condition_of(attributes[column], bins.levels(column, low, high))

    def side(rule: list[list[int]], role: int) -> list[Condition]:
        return [dict(condition(column, low, high)) for column, (own, low, high) in enumerate(rule) if own == role]

    elite = np.asarray(outcome.population)[np.isfinite(np.asarray(outcome.fitness)[:, 0])].tolist()
    rules = [(side(rule, ANTECEDENT), side(rule, CONSEQUENT)) for rule in elite]
    return Findings(rules, {}, [], history_table(objectives, outcome.history.mean), outcome.evaluations)
