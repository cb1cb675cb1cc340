"""How many rows satisfy each side of each rule. A condition is two lookups in a table of bitsets."""

from functools import partial, reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Int, Int32, UInt32

from evomine_kernels.bits import WORD, pack_bits, word_count

ABSENT, ANTECEDENT, CONSEQUENT = 0, 1, 2
MISSING = -1
UNUSED = -1

Genes = Int[Array, "rules columns"]
Slots = Int[Array, "rules slots"]


class RowIndex(NamedTuple):
    below: UInt32[Array, "columns cuts words"]  # the rows whose level in the column is under the cut
    rows: UInt32[Array, " words"]  # the rows that are not padding


class RuleCounts(NamedTuple):
    antecedent: Int32[Array, " rules"]
    consequent: Int32[Array, " rules"]
    both: Int32[Array, " rules"]


@partial(jax.jit, static_argnames="level_count")
def index_rows(levels: Int[Array, "rows columns"], level_count: int, count: ArrayLike | None = None) -> RowIndex:
    """Index the first `count` rows of a table whose cells are levels from 0, or -1 where they are missing."""
    rows, columns = levels.shape
    row = jnp.arange(rows)
    real = row < (rows if count is None else count)
    bit = jnp.where((levels != MISSING) & real[:, None], jnp.uint32(1) << (row % WORD).astype(jnp.uint32)[:, None], 0)
    at_level = jnp.zeros((level_count + 1, columns, word_count(rows)), jnp.uint32)
    at_level = at_level.at[levels.astype(jnp.int32) + 1, jnp.arange(columns)[None, :], row[:, None] // WORD].add(bit)
    below = lax.scan(lambda lower, level: (lower | level,) * 2, at_level[0], at_level)[1]
    return RowIndex(below.swapaxes(0, 1), pack_bits(real))


@jax.jit
def rule_counts(index: RowIndex, roles: Genes, low: Genes, high: Genes) -> RuleCounts:
    """A role is 0 for absent, 1 for the antecedent and 2 for the consequent. Bounds are inclusive levels."""
    antecedent, consequent = _sides(index, roles, low, high)
    return RuleCounts(_count(antecedent), _count(consequent), _count(antecedent & consequent))


def short_rule_counts(
    index: RowIndex, sizes: Int[Array, "columns cuts"], columns: Slots, low: Slots, high: Slots
) -> tuple[RuleCounts, Int32[Array, " rules"], Int32[Array, " rules"]]:
    """For rules listed as a few conditions, at a cost that does not grow with the table's width.

    `sizes` counts the rows of each set in the index. The first slot is the consequent and the second a premise; a
    later slot's column is -1 if it is unused. Also returns how many rows have a value in the consequent's column,
    and how many of those satisfy the antecedent.
    """
    _, cuts, words = index.below.shape
    sets, sizes = index.below.reshape(-1, words), sizes.ravel()
    first, stop = (columns * cuts + jnp.clip(cut, 0, cuts - 1) for cut in (low, high + 1))
    # An unused slot repeats the first premise, which spares a branch for each word.
    first, stop = (jnp.where(columns == UNUSED, places[:, 1:2], places) for places in (first, stop))
    last = columns[:, 0] * cuts + cuts - 1

    def lookup(places: Array) -> Array:
        return sets.at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)

    consequent, *premises = (lookup(stop[:, slot]) & ~lookup(first[:, slot]) for slot in range(columns.shape[1]))
    antecedent = reduce(jnp.bitwise_and, premises)
    counts = RuleCounts(_count(antecedent), sizes[stop[:, 0]] - sizes[first[:, 0]], _count(antecedent & consequent))
    return counts, sizes[last], _count(antecedent & lookup(last))


@jax.jit
def covered_rows(index: RowIndex, roles: Genes, low: Genes, high: Genes) -> Int32[Array, ""]:
    """How many rows satisfy both sides of at least one rule."""
    antecedent, consequent = _sides(index, roles, low, high)
    return _count(jnp.bitwise_or.reduce(antecedent & consequent, axis=0))


def _count(rows: UInt32[Array, "*sets words"]) -> Int32[Array, "*sets"]:
    return lax.population_count(rows).sum(axis=-1, dtype=jnp.int32)


def _sides(index: RowIndex, roles: Genes, low: Genes, high: Genes) -> tuple[Array, Array]:
    def narrow(sides: tuple[Array, Array], column: Array) -> tuple[tuple[Array, Array], None]:
        role = roles[:, column, None]
        first, stop = (jnp.clip(cut[:, column], 0, index.below.shape[1] - 1) for cut in (low, high + 1))
        inside = index.below[column, stop] & ~index.below[column, first]
        antecedent, consequent = sides
        return (
            jnp.where(role == ANTECEDENT, antecedent & inside, antecedent),
            jnp.where(role == CONSEQUENT, consequent & inside, consequent),
        ), None

    everything = jnp.tile(index.rows[None, :], (len(roles), 1))
    return lax.scan(narrow, (everything, everything), jnp.arange(len(index.below)))[0]
