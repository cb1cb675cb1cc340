"""The quality of rules, from their counts: as the search's objectives on the device, and in float64 on the host."""

from types import ModuleType
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int32

from evomine.rules.genes import Chromosomes, parts
from evomine_kernels.rule_counts import ABSENT, ANTECEDENT, CONSEQUENT, RowIndex, RuleCounts, rule_counts

OBJECTIVES = ("confidence", "comprehensibility", "interestingness", "support")


class RuleMeasures(NamedTuple):
    support: Any
    confidence: Any
    lift: Any
    comprehensibility: Any
    interestingness: Any


def rule_measures(counts: RuleCounts, roles: Any, rows: Any, xp: ModuleType) -> RuleMeasures:
    support, confidence, recall = (counts.both / xp.maximum(n, 1) for n in (rows, counts.antecedent, counts.consequent))
    concluded, used = (roles == CONSEQUENT).sum(axis=1), xp.maximum((roles != ABSENT).sum(axis=1), 1)
    lift = confidence * rows / xp.maximum(counts.consequent, 1)
    return RuleMeasures(
        support, confidence, lift, xp.log1p(concluded) / xp.log1p(used), confidence * recall * (1 - support)
    )


class RuleCost(eqx.Module):
    """The negated objectives of an acceptable rule. Any other gets positive costs that fall as it gets closer."""

    index: RowIndex
    rows: Int32[ArrayLike, ""]
    least_rows: Int32[ArrayLike, ""]

    def __call__(self, rules: Chromosomes) -> Float[Array, "rules 4"]:
        roles, low, high = parts(rules)
        counts = rule_counts(self.index, roles, low, high)
        measures = rule_measures(counts, roles, self.rows, jnp)
        two_sided = (roles == ANTECEDENT).any(axis=1) & (roles == CONSEQUENT).any(axis=1)
        # The margin keeps float32 rounding from passing a lift of exactly 1.
        acceptable = two_sided & (counts.both >= self.least_rows) & (measures.lift > 1 + 1e-5)
        shortfall = (
            1 + jnp.maximum(1 - counts.both / self.least_rows, 0) + jnp.maximum(1 - measures.lift, 0) + 2 * ~two_sided
        )
        objectives = jnp.stack([getattr(measures, name) for name in OBJECTIVES], axis=1)
        return jnp.where(acceptable[:, None], -objectives, shortfall[:, None])
