"""Sentences as genomes: their code, their fitness, and breeding that does not repeat itself."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, UInt32

from evomine.evolution import AbstractAlgorithm, Population, State, Step
from evomine.summaries.language.grammar import Grammar, R, S
from evomine.summaries.settings import Profile
from evomine_kernels.arrays import namespace
from evomine_kernels.fuzzy import NO_LABEL, Sentences, joined, summary_measures

BITS = 8
GENES = 4  # two labels a side; the quantifier is the one that makes them truest
_EMPTY = 0.3  # the part of a second label's gene that stands for no label
_HASH_BITS = 22
_BROODS = 6


class Decoded(NamedTuple):
    quantifier: Int[Array, " population"] | None
    sides: Int[Array, "population 4"]
    valid: Bool[Array, " population"]


def decode(genomes: Any, grammar: Grammar) -> Decoded:
    return _from_bits(genomes) if genomes.dtype == bool else _from_genes(genomes, grammar)


class Fitness(eqx.Module):
    """Minus the four measures or, for a single objective, minus the truth (by default, times the appropriateness)."""

    degrees: Float[Array, "labels+1 rows"]
    weights: Float[Array, " rows"]
    widths: Float[Array, " labels"]
    known: Bool[Array, " labels+1"]
    grammar: Grammar = eqx.field(static=True)
    profile: Profile = eqx.field(static=True)
    t_norm: str = eqx.field(static=True)
    single: bool = eqx.field(static=True)

    def __call__(self, genomes: Array) -> Array:
        profile = self.profile
        quantifier, sides, valid = decode(genomes, self.grammar)
        quantifiers = np.array(profile.quantifiers, np.float32)
        tried = np.arange(len(quantifiers))[:, None] if quantifier is None else quantifier[None]
        sentences = Sentences(tried, sides[R], sides[S])
        truths, *others = summary_measures(
            sentences, self.degrees[:-1], self.widths, quantifiers, weights=self.weights, t_norm=self.t_norm
        )
        truth = truths.max(axis=0)
        valid &= self.known[sides].all(axis=1)
        if profile.curated:
            qualified = (joined(self.degrees[None], sides[R][None], self.t_norm)[0] * self.weights[None]).sum(axis=1)
            valid &= (truth >= profile.least_truth) & (qualified >= profile.least_focus * self.weights.sum())
        if self.single:
            return jnp.where(valid, -truth * (others[-1] if profile.curated else 1), jnp.nan)
        return jnp.where(valid[:, None], -jnp.stack([truth, *others], axis=1), jnp.nan)


def redraw(key: PRNGKeyArray, genomes: Float[Array, "population genes"], rate: float) -> Array:
    """Labels have no order, so a mutated gene is drawn afresh."""
    chance, fresh = jax.random.uniform(key, (2, *genomes.shape), genomes.dtype)
    return jnp.where(chance < rate, fresh, genomes)


class Unrepeated(AbstractAlgorithm):
    """Has an algorithm breed several broods, and takes the first children whose sentences have not been scored.

    In a space of discrete sentences, a plain search would mostly score the same ones again.
    """

    algorithm: AbstractAlgorithm
    grammar: Grammar = eqx.field(static=True)

    @property
    def multi_objective(self) -> bool:  # type: ignore[override]
        return self.algorithm.multi_objective

    def init(self, first: Population) -> State:
        met = jnp.zeros(2**_HASH_BITS, bool).at[self._slots(first.genomes)[0]].set(True)
        return State(self.algorithm.init(first).population, met)

    def ask(self, key: PRNGKeyArray, state: State, step: Step) -> tuple[Array, State]:
        broods = jax.vmap(lambda key: self.algorithm.ask(key, State(state.population), step)[0])
        children = jnp.concatenate(broods(jax.random.split(key, _BROODS)))
        slots, valid = self._slots(children)
        order = jnp.arange(len(slots))
        eldest = jnp.full(8 * len(slots), len(slots)).at[slots % (8 * len(slots))].min(order)
        novel = valid & ~state.memory[slots] & (eldest[slots % (8 * len(slots))] == order)
        taken = jnp.sort(jnp.where(novel, order, order + len(slots)))[: len(slots) // _BROODS] % len(slots)
        return children[taken], State(state.population, state.memory.at[slots[taken]].set(True))

    def tell(self, key: PRNGKeyArray, state: State, scored: Population, step: Step) -> State:
        return State(self.algorithm.tell(key, State(state.population), scored, step).population, state.memory)

    def _slots(self, genomes: Array) -> tuple[UInt32[Array, " genomes"], Array]:
        _, sides, valid = decode(genomes, self.grammar)
        mixed = jnp.zeros(len(sides), jnp.uint32)
        for labels in sides.T:
            mixed = ((mixed ^ mixed >> 15) * np.uint32(257) + (labels + 1).astype(jnp.uint32)) * np.uint32(0x9E3779B1)
        return mixed >> (32 - _HASH_BITS), valid


def _from_bits(bits: Any) -> Decoded:
    """The paper's code: two bits for Q, then an attribute bit and two label bits for each of R and S."""
    xp = namespace(bits)
    quantifier, r, s = (2 * bits[:, place] + bits[:, place + 1] for place in (0, 3, 6))
    valid = (xp.maximum(quantifier, xp.maximum(r, s)) < 3) & (bits[:, 2] != bits[:, 5])
    none = xp.full_like(r, NO_LABEL)
    sides = xp.stack([(3 * bits[:, 2] + r) * valid, none, (3 * bits[:, 5] + s) * valid, none], axis=1)
    return Decoded(quantifier * valid, sides, valid)


def _from_genes(genes: Array, grammar: Grammar) -> Decoded:
    """A label that cannot stand with those before it is dropped, so nearly every genome is a sentence."""
    joinable = jnp.asarray(grammar.joinable)
    may_follow = jnp.asarray(grammar.may_follow)

    def among(labels: np.ndarray, gene: Array) -> Array:
        return jnp.asarray(labels)[jnp.minimum((gene * len(labels)).astype(jnp.int32), len(labels) - 1)]

    def optional(labels: np.ndarray, gene: Array) -> Array:
        return jnp.where(gene < _EMPTY, NO_LABEL, among(labels, jnp.abs(gene - _EMPTY) / (1 - _EMPTY)))

    def in_order(a: Array, b: Array) -> list[Array]:
        low = jnp.minimum(a, b)
        high = jnp.maximum(a, b)
        return [jnp.where(low < 0, high, low), jnp.where(low < 0, low, high)]

    s1 = among(grammar.summarising, genes[:, 2])
    r1 = among(np.append(grammar.qualifying, [NO_LABEL] * grammar.space.simple_form).astype(np.int32), genes[:, 0])
    r2 = optional(grammar.qualifying, genes[:, 1])
    s2 = optional(grammar.summarising, genes[:, 3])
    r1 = jnp.where(may_follow[r1, s1], r1, NO_LABEL)
    r2 = jnp.where(joinable[r1, r2] & may_follow[r2, s1], r2, NO_LABEL)
    room = grammar.four_labels | (jnp.minimum(r1, r2) == NO_LABEL)
    s2 = jnp.where(room & joinable[s1, s2] & may_follow[r1, s2] & may_follow[r2, s2], s2, NO_LABEL)
    sides = jnp.stack([*in_order(r1, r2), *in_order(s1, s2)], axis=1)
    return Decoded(None, sides, jnp.asarray(grammar.leads)[sides[:, 0]])
