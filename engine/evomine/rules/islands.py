"""The default search: many small islands, each improving one rule in a niche of its own."""

from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int32, PRNGKeyArray

from evomine.base.buckets import bucket, pad_to
from evomine.evolution import AbstractAlgorithm, AbstractSpace, Outcome, Population, State, Step, minimize
from evomine.rules.index import Bins
from evomine.rules.measures import HISTORY, Goal, Tally
from evomine.rules.niches import find_niches
from evomine.rules.terms import Coded, Draft, Term
from evomine_kernels.rule_counts import UNUSED, RowIndex, short_rule_counts

_BINS = 64
_BROOD = 8
_SLOTS = 4
_FEWEST_ISLANDS, _MOST_ISLANDS = 256, 2048
_RESHAPING_RATE, _MOVING_RATE = 0.35, 0.3

# A column, a low bin and a high bin in each slot. The first slot is the conclusion.
Genome = Int32[Array, "slots 3"]


class Niche(NamedTuple):
    """An island's rules keep the first two slots' columns, and go on touching the cell that they began in.

    Each field has a leading axis of islands, which `vmap` takes off.
    """

    first: Genome | np.ndarray
    floor: Int32[Array | np.ndarray, " slots"]  # a high bin stays at or above this
    ceiling: Int32[Array | np.ndarray, " slots"]  # a low bin stays at or under this
    slots: Int32[Array | np.ndarray, ""]  # how many the island may fill
    partners: Int32[Array | np.ndarray, " columns"]
    partner_count: Int32[Array | np.ndarray, ""]


class NicheSpace(AbstractSpace):
    niches: Niche
    tops: Int32[Array | np.ndarray, " columns"]
    ordered: Any

    def sample(self, key: PRNGKeyArray, count: int) -> Array:
        return jnp.repeat(self.niches.first, count // len(self.niches.first), axis=0)

    def decode(self, genomes: Array) -> Array:
        return genomes

    def child(self, draws: Float[Array, "slots+1 6"], parent: Genome, niche: Niche) -> Genome:
        """Either one of the free slots is emptied or filled afresh, or some bounds move."""
        reshape, place, empty, partner, middle, reach = draws[0]
        columns, bounds, slot = parent[:, 0], parent[:, 1:], jnp.arange(len(parent))
        reshaping = (reshape < _RESHAPING_RATE) & (niche.slots > 2)

        # Steps are of every size from one bin to the whole column.
        signed = 2 * draws[1:, 2:4] - 1
        steps = jnp.sign(signed) * jnp.ceil(signed**4 * self.tops[columns][:, None])
        bounds = bounds + jnp.where((draws[1:, :2] < _MOVING_RATE) & ~reshaping, steps, 0).astype(jnp.int32)

        # Columns related to the conclusion are tried most, but any may be.
        column = niche.partners[(partner**2 * niche.partner_count).astype(jnp.int32)]
        half = jnp.where(self.ordered[column], 0.1 + 0.4 * reach, 0)
        fresh = (jnp.stack([middle - half, middle + half]) * (self.tops[column] + 1)).astype(jnp.int32)
        chosen = reshaping & (slot == 2 + (place * (niche.slots - 2)).astype(jnp.int32))
        repeated = ((columns == column) & ~chosen).any()
        columns = jnp.where(chosen, jnp.where((empty < 0.1) | repeated, UNUSED, column), columns)
        bounds = jnp.clip(jnp.where(chosen[:, None], fresh[None, :], bounds), 0, self.tops[columns][:, None])
        low, high = jnp.minimum(bounds[:, 0], bounds[:, 1]), jnp.maximum(bounds[:, 0], bounds[:, 1])
        return jnp.stack([columns, jnp.minimum(low, niche.ceiling), jnp.maximum(high, niche.floor)], axis=1)


class Islands(AbstractAlgorithm):
    """Each island keeps its best rule, and replaces it with any child that is no worse."""

    multi_objective: ClassVar[bool] = True  # only the first objective selects; the others are for the history
    space: NicheSpace
    broods: int = eqx.field(static=True)

    @property
    def rounds(self) -> int:
        return self.broods

    def init(self, first: Population) -> State:
        return State(first.take(slice(None, None, _BROOD)))

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        parents = state.population.genomes
        draws = jax.random.uniform(key, (len(parents), _BROOD, parents.shape[1] + 1, 6), jnp.float32)
        brood = jax.vmap(self.space.child, in_axes=(0, None, None))
        return jax.vmap(brood)(draws, parents, self.space.niches).reshape(-1, *parents.shape[1:]), state

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        costs = scored.fitness[:, 0].reshape(-1, _BROOD)
        best = scored.take(_BROOD * jnp.arange(len(costs)) + costs.argmin(axis=1))
        return State(state.population.replace_where(best.fitness[:, 0] <= state.population.fitness[:, 0], best))


class IslandCost(eqx.Module):
    index: RowIndex
    sizes: Any
    goal: Goal
    tops: Any
    column_cost: Any
    bound_costs: Any  # by column, of an interval's closed side
    width_costs: Any  # by column, of each category

    def __call__(self, rules: Int32[Array, "rules slots 3"]) -> Float[Array, "rules 5"]:
        columns, low, high = rules[..., 0], rules[..., 1], rules[..., 2]
        counts, known, known_antecedent = short_rule_counts(self.index, self.sizes, columns, low, high)
        closed = (low > 0).astype(jnp.int32) + (high < self.tops[columns])
        costs = self.column_cost + closed * self.bound_costs[columns] + (high - low + 1) * self.width_costs[columns]
        used = columns != UNUSED
        cost = jnp.where(used, costs, 0).sum(axis=1)
        tally = Tally(counts, known, known_antecedent, used.sum(axis=1) - 1, cost, columns[:, 0])
        measures = self.goal.measures(tally, jnp)
        return -jnp.stack([self.goal.assess(tally, jnp).score, *(getattr(measures, name) for name in HISTORY)], axis=1)


def search_islands(
    table: Coded, goal: Goal, most_conditions: int, population: int, **search: Any
) -> tuple[list[Draft], Outcome]:
    """Each island's best rule. A niche has two islands: one for a single premise, and one for more."""
    bins, width = Bins.of(table.attributes, _BINS), bucket(len(table.attributes), smallest=32)
    concluded = int(table.allowed.any(axis=1).sum())
    count = min(bucket(4 * concluded, smallest=_FEWEST_ISLANDS), _MOST_ISLANDS)

    def by_column(values: Any, dtype: type) -> np.ndarray:
        return pad_to(np.asarray(values, dtype), width, value=1)

    ordered, tops = by_column([a.ordered for a in table.attributes], bool), by_column(bins.tops, np.int32)
    space = NicheSpace(_lay_out(bins, table.allowed, count, most_conditions, width), tops, ordered)
    numbers = (goal.rows, goal.least_rows, goal.class_support, goal.least_confidence)
    rows, least_rows, class_support, least_confidence = (np.asarray(number, np.float32) for number in numbers)
    index = bins.bitsets(width, _BINS + 1)
    cost = IslandCost(
        index,
        np.bitwise_count(index.below).sum(axis=2, dtype=np.int32),
        Goal(
            goal.objectives,
            rows,
            least_rows,
            class_support,
            least_confidence,
            by_column(goal.is_state, bool),
            by_column(goal.inflation, np.float32),
        ),
        tops,
        np.asarray(np.log(2 * len(table.attributes)), np.float32),
        by_column(np.log(np.minimum(tops, 16) + 1) * ordered, np.float32),
        by_column(np.log(tops + 1) * ~ordered, np.float32),
    )
    space, cost = jax.device_put((space, cost))
    islands = Islands(space, -(-population // _BROOD))
    outcome = minimize(cost, space, islands, population=count * _BROOD, batched=True, **search)
    drafts = []
    for rule in np.asarray(outcome.population).tolist():
        conclusion, *premises = (Term(c, bins.levels(c, low, high)) for c, low, high in rule if c != UNUSED)
        drafts.append(Draft(tuple(sorted(premises, key=lambda term: term.column)), conclusion))
    return list(dict.fromkeys(drafts)), outcome


def _lay_out(bins: Bins, allowed: np.ndarray, count: int, most_conditions: int, width: int) -> Niche:
    found = find_niches(bins, allowed, count // 2 if most_conditions > 2 else count)
    niche, slots = np.arange(count) % len(found.cells), max(most_conditions, _SLOTS)
    first, single = pad_to(found.cells[niche], slots, axis=1), np.arange(count) < len(found.cells)
    first[:, 3:, 0] = first[single, 2, 0] = UNUSED
    concluded = first[:, 0, 0]
    return Niche(
        first,
        pad_to(first[:, :2, 1], slots, axis=1),
        pad_to(first[:, :2, 2], slots, axis=1, value=_BINS),
        np.where(single, 2, most_conditions).astype(np.int32),
        pad_to(found.partners[concluded], width, axis=1),
        allowed.sum(axis=1).astype(np.int32)[concluded],
    )
