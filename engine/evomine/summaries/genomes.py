"""Sentences as genomes, and their fitness as a JAX function."""

from types import ModuleType
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from evomine.base.buckets import bucket, pad_to
from evomine.summaries.grammar import Grammar, R, S
from evomine.summaries.profiles import Profile
from evomine.summaries.scoring import LEAST_LABELS
from evomine.summaries.views import View
from evomine_kernels.fuzzy import NO_LABEL, label_prevalence, measures_from_sums, summary_sums, trapezoid

BITS = 8
GENES = 4  # two labels a side; the quantifier is the one that makes them truest
_EMPTY = 0.3  # the part of a second label's gene that stands for no label


class Decoded(NamedTuple):
    quantifier: Int[Array, " population"] | None
    sides: Int[Array, "population 4"]
    valid: Bool[Array, " population"]


class Choices(NamedTuple):
    """What genes choose from, padded so that all views share a program."""

    labels: Int[np.ndarray, "2 labels"]  # for R and for S
    counts: Int[np.ndarray, " 2"]  # of those
    joinable: Bool[np.ndarray, "labels labels"]
    may_follow: Bool[np.ndarray, "labels labels"]
    simple_form: Bool[np.ndarray, ""]
    four_labels: Bool[np.ndarray, ""]


def choices_of(grammar: Grammar) -> Choices:
    size = bucket(len(grammar.joinable) - 1, smallest=LEAST_LABELS)
    joinable, may_follow = (
        np.pad(table, (0, size + 1 - len(table)), constant_values=True)
        for table in (grammar.joinable, grammar.may_follow)
    )
    labels = np.stack([pad_to(side, size, value=NO_LABEL) for side in (grammar.qualifying, grammar.summarising)])
    counts = np.array([len(grammar.qualifying), len(grammar.summarising)], np.int32)
    return Choices(labels, counts, joinable, may_follow, np.array(grammar.simple_form), np.array(grammar.four_labels))


def decode(genomes: Any, choices: Choices, xp: ModuleType = jnp) -> Decoded:
    return _from_bits(genomes, xp) if genomes.dtype == bool else _from_genes(genomes, choices, xp)


def _from_bits(bits: Any, xp: ModuleType) -> Decoded:
    """The paper's code: two bits for Q, then an attribute bit and two label bits for each of R and S."""
    quantifier, r, s = (2 * bits[:, place] + bits[:, place + 1] for place in (0, 3, 6))
    valid = (xp.maximum(quantifier, xp.maximum(r, s)) < 3) & (bits[:, 2] != bits[:, 5])
    none = xp.full_like(r, NO_LABEL)
    sides = xp.stack([(3 * bits[:, 2] + r) * valid, none, (3 * bits[:, 5] + s) * valid, none], axis=1)
    return Decoded(quantifier * valid, sides, valid)


def _from_genes(genes: Any, choices: Choices, xp: ModuleType) -> Decoded:
    """A label that cannot stand with those before it is dropped, so nearly every genome is a sentence."""
    labels, counts, joinable, may_follow, simple_form, four_labels = map(xp.asarray, choices)

    def index(gene: Any, count: Any) -> Any:
        return xp.minimum((gene * count.astype(gene.dtype)).astype(xp.int32), count - 1)

    def optional(gene: Any, side: int) -> Any:
        return xp.where(
            gene < _EMPTY, NO_LABEL, labels[side, index(xp.abs(gene - _EMPTY) / (1 - _EMPTY), counts[side])]
        )

    s1 = labels[1, index(genes[:, 2], counts[1])]
    r1 = xp.append(labels[0], NO_LABEL)[index(genes[:, 0], counts[0] + simple_form)]
    r2, s2 = optional(genes[:, 1], 0), optional(genes[:, 3], 1)
    r1 = xp.where(may_follow[r1, s1], r1, NO_LABEL)
    r2 = xp.where(joinable[r1, r2] & may_follow[r2, s1], r2, NO_LABEL)
    room = four_labels | (xp.minimum(r1, r2) == NO_LABEL)
    s2 = xp.where(room & joinable[s1, s2] & may_follow[r1, s2] & may_follow[r2, s2], s2, NO_LABEL)

    def in_order(a: Any, b: Any) -> list[Any]:
        low, high = xp.minimum(a, b), xp.maximum(a, b)
        return [xp.where(low < 0, high, low), xp.where(low < 0, low, high)]

    sides = xp.stack([*in_order(r1, r2), *in_order(s1, s2)], axis=1)
    return Decoded(None, sides, simple_form | (sides[:, 0] != NO_LABEL))


class Fitness(eqx.Module):
    """Minus the four measures or, for a single objective, minus the truth (times the appropriateness, if `curated`)."""

    choices: Choices
    degrees: Float[np.ndarray, "labels rows"]
    weights: Float[np.ndarray, " rows"]
    widths: Float[np.ndarray, " labels"]
    prevalence: Float[np.ndarray, " labels"]
    quantifiers: Float[np.ndarray, "quantifiers 4"]
    floors: Float[np.ndarray, " 2"]  # of truth and of focus
    t_norm: str
    single: bool
    curated: bool

    @staticmethod
    def of(view: View, choices: Choices, profile: Profile, *, single: bool) -> "Fitness":
        size, rows = choices.labels.shape[1], bucket(len(view.starts), smallest=1024)
        widths, prevalence = (
            np.array([label.width for label in view.labels]),
            label_prevalence(view.degrees, view.weights),
        )
        return Fitness(
            choices,
            pad_to(pad_to(view.degrees, rows, axis=1), size),
            pad_to(view.weights / view.weights.sum(), rows).astype(np.float32),
            pad_to(widths, size).astype(np.float32),
            pad_to(prevalence, size).astype(np.float32),
            np.array(list(profile.quantifiers.values()), np.float32),
            np.array([profile.least_truth, profile.least_focus], np.float32),
            view.t_norm,
            single,
            profile.curated,
        )

    def __call__(self, genomes: Array) -> Array:
        quantifier, sides, valid = decode(genomes, self.choices)
        sums = summary_sums(sides[R], sides[S], jnp.asarray(self.degrees), jnp.asarray(self.weights), self.t_norm)
        share, *others = measures_from_sums(sums, sides[R], sides[S], self.prevalence, self.widths)
        truths = trapezoid(share[:, None], jnp.asarray(self.quantifiers)[None])
        truth = truths.max(axis=1) if quantifier is None else truths[jnp.arange(len(share)), quantifier]
        if self.curated:
            valid &= (truth >= self.floors[0]) & (sums.qualified >= self.floors[1])
        if self.single:
            return jnp.where(valid, -truth * (others[-1] if self.curated else 1), jnp.nan)
        return jnp.where(valid[:, None], -jnp.stack([truth, *others], axis=1), jnp.nan)
