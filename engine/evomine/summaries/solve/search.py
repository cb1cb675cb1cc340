"""Evolutionary searches for a block's sentences: one compiled program, vmapped over series and their seeds."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, UInt32

from evomine.base.blocks import Engine, map_arrays
from evomine.base.buckets import bucket, pad_to
from evomine.base.devices import ONE_CORE
from evomine.base.errors import InputError
from evomine.base.programs import Program
from evomine.evolution import GA, NSGA2, Bits, Box, Breeding, minimize, roulette_selection, uniform_crossover
from evomine.summaries.language.grammar import Grammar, grammars_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.prepare.blocks import Block
from evomine.summaries.settings import Settings
from evomine.summaries.solve.genomes import BITS, GENES, Fitness, Unrepeated, decode, redraw
from evomine.summaries.solve.scoring import has_labels
from evomine.summaries.solve.views import grade
from evomine_kernels.arrays import AnyArray

_PAPER_POPULATION = 15
_PAPER_GENERATIONS = 100
_PAPER_ALGORITHMS = {
    "ga": GA(Breeding(selection=roulette_selection, mutation_rate=0.1)),
    "nsga2": NSGA2(Breeding(mutation_rate=0.1), cuts=1),
}
_BREEDING = Breeding(crossover=uniform_crossover, mutation=redraw, mutation_rate=0.3)
_ALGORITHMS = {"ga": GA(_BREEDING, elites=10), "nsga2": NSGA2(_BREEDING, cuts=1)}
_POPULATION = 100
_FEWEST_EVALUATIONS = 10_000
_MOST_EVALUATIONS = 200_000
_MOST_KEPT = 10_000_000
# How many evaluations one call makes: some searches of the paper's on a CPU, and thousands on a GPU.
_CPU_EVALUATIONS = 2**15
_GPU_EVALUATIONS = 2**22


class Budget(NamedTuple):
    population: int
    generations: int

    @property
    def evaluations(self) -> int:
        return self.population * (self.generations + 1)


class Searched(NamedTuple):
    met: Bool[Array, "series quantifiers sentences"]  # one row serves all quantifiers, unless a genome holds its own
    best: Float[Array, "series generations objectives"]


@cache
def budgets_of(layout: Layout) -> dict[int, Budget]:
    """Of the spaces that are searched, by their numbers.

    A search scores a tenth as many candidates as there are sentences, shared evenly among the spaces. One that its
    share can cover is enumerated, and leaves the rest to larger ones. The largest is always searched.
    """
    settings = layout.settings
    pairs = [len(grammar.sides) for grammar in grammars_of(layout)]
    left = int(np.clip(sum(pairs) * len(settings.profile.quantifiers) // 10, _FEWEST_EVALUATIONS, _MOST_EVALUATIONS))
    budgets = {}
    for done, number in enumerate(np.argsort(pairs, kind="stable").tolist()):
        waiting = len(pairs) - done
        share = left // waiting
        if pairs[number] > share or waiting == 1:
            budgets[number] = _budget(settings, share)
        left -= min(budgets[number].evaluations if number in budgets else pairs[number], share)
    return budgets


def search(
    block: Block, layout: Layout, seeds: UInt32[np.ndarray, " series"], engine: Engine, height: int
) -> dict[int, Searched]:
    """What a search of each series met, in each space that is searched."""
    found = {}
    for number, (degrees, weights, widths, known) in engine.solve(_searched_views, block, layout, height).items():
        if not has_labels(known, grammars_of(layout)[number].sides).any():
            continue
        budget = budgets_of(layout)[number]
        rows = bucket(weights.shape[1], smallest=256)
        arrays = (pad_to(degrees, rows, axis=2), pad_to(weights, rows, axis=1), widths, known, seeds)
        most = max((_GPU_EVALUATIONS if engine.compiled else _CPU_EVALUATIONS) // budget.evaluations, 1)
        # Two heights are compiled for: one series, and many.
        step = 1 if len(seeds) == 1 else min(most, height) if engine.compiled else most
        problem = _Problem(grammars_of(layout)[number], layout.settings, budget)
        parts = []
        for first in range(0, len(seeds), step):
            members = np.minimum(np.arange(first, first + step), len(seeds) - 1)
            parts.append(jax.device_get(_EVOLVE(tuple(array[members] for array in arrays), problem)))
        found[number] = map_arrays(lambda *columns: np.concatenate(columns)[: len(seeds)], *parts)
    return found


def _budget(settings: Settings, evaluations: int) -> Budget:
    paper = settings.profile.eight_bits
    population = settings.population or (_PAPER_POPULATION if paper else _POPULATION)
    generations = settings.generations or (_PAPER_GENERATIONS if paper else max(evaluations // population - 1, 1))
    if population * generations > _MOST_KEPT:
        raise InputError(f"population × generations must be at most {_MOST_KEPT:,}; got {population * generations:,}")
    return Budget(population, generations)


def _searched_views(block: Block, layout: Layout) -> dict[int, tuple]:
    views = grade(block, layout).views
    return {n: (views[n].degrees, views[n].weights, views[n].widths, views[n].known) for n in budgets_of(layout)}


@dataclass(frozen=True)
class _Problem:
    grammar: Grammar
    settings: Settings
    budget: Budget


def _evolve(arrays: tuple[AnyArray, ...], problem: _Problem) -> Searched:
    """`arrays` are each series' memberships, weights, widths, known labels and seed."""
    grammar = problem.grammar
    settings = problem.settings
    profile = settings.profile
    method = settings.search

    def codes(sides: AnyArray) -> AnyArray:
        digits = (len(grammar.space.labels) + 1) ** np.arange(4, dtype=np.uint32)
        return ((sides + 1).astype(np.uint32) * digits[None]).sum(axis=1, dtype=np.uint32)

    order = codes(grammar.sides).argsort()

    def of_one(degrees: Array, weights: Array, widths: Array, known: Array, seed: Array) -> Searched:
        outcome = minimize(
            Fitness(degrees, weights, widths, known, grammar, profile, settings.t_norm, single=method == "ga"),
            Bits(BITS) if profile.eight_bits else Box(0, 1, size=GENES),
            _PAPER_ALGORITHMS[method] if profile.eight_bits else Unrepeated(_ALGORITHMS[method], grammar),
            population=problem.budget.population,
            generations=problem.budget.generations,
            seed=seed,
            batched=True,
            keep_candidates=True,
        )
        genomes = jnp.asarray(outcome.history.candidates)
        quantifier, sides, valid = decode(genomes.reshape(-1, genomes.shape[-1]), grammar)
        sentence = jnp.asarray(order)[jnp.searchsorted(codes(grammar.sides)[order], codes(sides))]
        met = jnp.zeros((1 if quantifier is None else len(profile.quantifiers), len(order)), bool)
        met = met.at[0 if quantifier is None else quantifier, jnp.where(valid, sentence, len(order))].set(
            True, mode="drop"
        )
        return Searched(met, -outcome.history.best.reshape(problem.budget.generations + 1, -1))

    return jax.vmap(of_one)(*arrays)


_EVOLVE = Program(_evolve, ONE_CORE)
