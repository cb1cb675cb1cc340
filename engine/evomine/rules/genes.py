"""A rule as a chromosome: for each column, a role and two bounds."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int32, PRNGKeyArray

from evomine.evolution import AbstractSpace
from evomine_kernels.rule_counts import ABSENT, ANTECEDENT, CONSEQUENT

Chromosomes = Int32[Array, "rules columns 3"]


def parts(rules: Chromosomes | np.ndarray) -> tuple[Any, Any, Any]:
    """Roles, low levels and high levels."""
    return rules[..., 0], rules[..., 1], rules[..., 2]


class RuleSpace(AbstractSpace):
    top: Int32[Array | np.ndarray, "1 columns"]  # the highest level
    categorical: Bool[Array | np.ndarray, "1 columns"]
    may_lead: Bool[Array | np.ndarray, "1 columns"]
    may_follow: Bool[Array | np.ndarray, "1 columns"]

    def sample(self, key: PRNGKeyArray, count: int) -> Chromosomes:
        """One condition on each side and a couple more, since a rule with many seldom holds for any row."""
        columns = self.top.shape[1]
        pick, extra, side, place, width = jax.random.uniform(key, (5, count, columns))
        column = jnp.arange(columns)[None, :]
        follows = column == jnp.where(self.may_follow, pick, -1).argmax(axis=1, keepdims=True)
        leads = column == jnp.where(self.may_lead & ~follows, pick, -1).argmax(axis=1, keepdims=True)
        roles = jnp.where(extra < min(0.4, 2 / columns), jnp.where(side < 0.5, ANTECEDENT, CONSEQUENT), ABSENT)
        roles = jnp.where(follows, CONSEQUENT, jnp.where(leads, ANTECEDENT, roles))
        reach = jnp.where(self.categorical, 0, 0.1 + 0.4 * width)
        return self._repaired(roles, (place - reach) * (self.top + 1), (place + reach) * (self.top + 1))

    def decode(self, genomes: Chromosomes) -> Chromosomes:
        return genomes

    def mutate(self, key: PRNGKeyArray, rules: Chromosomes, chosen: Bool[Array, "rules columns"]) -> Chromosomes:
        """Each chosen gene takes another role, or moves one bound by a step of any size from fine to coarse."""
        roles, low, high = parts(rules)
        kind, side, step = jax.random.uniform(key, (3, *roles.shape))
        recast = chosen & ((kind < 0.3) | (roles == ABSENT))
        roles = jnp.where(recast, (roles + 1 + (side < 0.5)) % 3, roles)
        signed = 2 * step - 1
        shift = jnp.sign(signed) * jnp.ceil(jnp.where(self.categorical, jnp.abs(signed), signed**2 / 2) * self.top)
        shift = jnp.where(chosen & ~recast, shift, 0)
        moves_low = (side < 0.5) | self.categorical
        return self._repaired(roles, low + shift * moves_low, high + shift * (~moves_low | self.categorical))

    def similarity(self, a: Chromosomes, b: Chromosomes) -> Float[Array, " rules"]:
        """Over the columns that either rule uses: 0 where the roles differ, else from a half to 1 by the overlap."""
        (a_roles, a_low, a_high), (b_roles, b_low, b_high) = parts(a), parts(b)
        shared = jnp.maximum(jnp.minimum(a_high, b_high) - jnp.maximum(a_low, b_low) + 1, 0)
        overlap = shared / (jnp.maximum(a_high, b_high) - jnp.minimum(a_low, b_low) + 1)
        used = (a_roles != ABSENT) | (b_roles != ABSENT)
        return jnp.where(used & (a_roles == b_roles), (1 + overlap) / 2, 0).sum(axis=1) / jnp.maximum(
            used.sum(axis=1), 1
        )

    def _repaired(self, roles: Array, one: Array, other: Array) -> Chromosomes:
        low, high = (jnp.clip(f(one, other), 0, self.top).astype(jnp.int32) for f in (jnp.minimum, jnp.maximum))
        roles = jnp.where((roles == ANTECEDENT) & ~self.may_lead, CONSEQUENT, roles)
        roles = jnp.where((roles == CONSEQUENT) & ~self.may_follow, ANTECEDENT, roles)
        # A condition that spans a whole column says nothing, yet would raise comprehensibility.
        roles = jnp.where((low == 0) & (high == self.top), ABSENT, roles)
        return jnp.stack([roles.astype(jnp.int32), low, high], axis=-1)
