"""Finds the true sentences of a series' views, by enumeration or by evolution."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.evolution import GA, NSGA2, Bits, Box, Breeding, minimize, roulette_selection, uniform_crossover
from evomine.summaries.genomes import BITS, GENES, Fitness, choices_of, decode
from evomine.summaries.grammar import Grammar, grammar_of
from evomine.summaries.novelty import Unrepeated, redraw
from evomine.summaries.profiles import Profile
from evomine.summaries.scoring import MEASURES, Scored, score
from evomine.summaries.views import View

SEARCHES = ("auto", "exhaustive", "ga", "nsga2")
_PAPER_BUDGET = 15, 100
_PAPER_ALGORITHMS = {
    "ga": GA(Breeding(selection=roulette_selection, mutation_rate=0.1)),
    "nsga2": NSGA2(Breeding(mutation_rate=0.1), cuts=1),
}
_BREEDING = Breeding(crossover=uniform_crossover, mutation=redraw, mutation_rate=0.3)
_ALGORITHMS = {"ga": GA(_BREEDING, elites=10), "nsga2": NSGA2(_BREEDING, cuts=1)}
_POPULATION = 100
_FEWEST_EVALUATIONS, _MOST_EVALUATIONS = 10_000, 200_000
_MOST_KEPT = 10_000_000
_COMPILING = 1e10  # sentences × rows that are scored in the time that a search takes to compile


class Search(NamedTuple):
    method: str
    population: int | None
    generations: int | None
    seed: int
    progress: bool


class Searched(NamedTuple):
    view: View
    scored: Scored
    space: int  # how many sentences the view has
    evaluations: int
    history: pd.DataFrame | None


def search_views(views: list[View], profile: Profile, search: Search) -> list[Searched]:
    """A search scores a tenth as many candidates as there are sentences, shared evenly among the views.

    A view that its share can cover is enumerated, and leaves the rest to larger ones. The largest is always searched.
    """
    spaces = [(view, grammar_of(view, profile.labels_a_side)) for view in views]
    spaces = sorted((space for space in spaces if len(space[1].sides)), key=lambda space: len(space[1].sides))
    sizes = [len(grammar.sides) * len(profile.quantifiers) for _, grammar in spaces]
    left, found = int(np.clip(sum(sizes) // 10, _FEWEST_EVALUATIONS, _MOST_EVALUATIONS)), []
    for waiting, (view, grammar), size in zip(range(len(spaces), 0, -1), spaces, sizes, strict=True):
        budget, pairs, method = left // waiting, len(grammar.sides), search.method
        if method == "auto":
            method = "nsga2" if profile.eight_bits or (pairs - budget) * len(view.starts) > _COMPILING else "exhaustive"
        if method == "exhaustive" or (pairs <= budget and waiting > 1):
            evaluations = size if method == "exhaustive" else pairs
            found.append(Searched(view, score(view, grammar.sides, profile), size, evaluations, None))
        else:
            found.append(_evolved(view, grammar, profile, search._replace(method=method), size, budget))
        left -= min(found[-1].evaluations, budget)
    return found


def _evolved(view: View, grammar: Grammar, profile: Profile, search: Search, size: int, budget: int) -> Searched:
    population = search.population or (_PAPER_BUDGET[0] if profile.eight_bits else _POPULATION)
    generations = search.generations or (_PAPER_BUDGET[1] if profile.eight_bits else max(budget // population - 1, 1))
    if population * generations > _MOST_KEPT:
        raise InputError(f"population × generations must be at most {_MOST_KEPT:,}; got {population * generations:,}")
    choices = choices_of(grammar)
    outcome = minimize(
        Fitness.of(view, choices, profile, single=search.method == "ga"),
        Bits(BITS) if profile.eight_bits else Box(0, 1, size=GENES),
        _PAPER_ALGORITHMS[search.method] if profile.eight_bits else Unrepeated(_ALGORITHMS[search.method], choices),
        population=population,
        generations=generations,
        seed=search.seed,
        batched=True,
        keep_candidates=True,
        progress=search.progress,
    )
    genomes = np.asarray(outcome.history.candidates)
    quantifier, sides, valid = decode(genomes.reshape(-1, genomes.shape[-1]), choices, np)
    met = np.unique(np.column_stack([sides] if quantifier is None else [sides, quantifier])[valid], axis=0)
    scored = score(view, met[:, :4], profile, None if quantifier is None else met[:, 4])
    best = -np.asarray(outcome.history.best, float).reshape(generations + 1, -1)
    names = ["score"] if profile.curated and search.method == "ga" else MEASURES[: best.shape[1]]
    history = pd.DataFrame(np.where(np.isfinite(best), best, 0), columns=[f"best_{name}" for name in names])
    history = history.rename_axis("generation").reset_index()
    return Searched(view, scored, size, outcome.evaluations, history)
