"""Finds the true sentences of a series' views, by enumeration or by evolution."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evomine.evolution import GA, NSGA2, Bits, Box, Breeding, minimize, roulette_selection, uniform_crossover
from evomine.summaries.genomes import BITS, GENES, Fitness, choices_of, decode, redraw
from evomine.summaries.grammar import Grammar, grammar_of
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
    """A search gets a tenth of the evaluations of all the views, of which the small ones are enumerated."""
    spaces = [(view, grammar_of(view, profile.labels_a_side)) for view in views]
    spaces = sorted((space for space in spaces if len(space[1].sides)), key=lambda space: len(space[1].sides))
    sizes = [len(grammar.sides) * len(profile.quantifiers) for _, grammar in spaces]
    left, found = int(np.clip(sum(sizes) // 10, _FEWEST_EVALUATIONS, _MOST_EVALUATIONS)), []
    for place, ((view, grammar), size) in enumerate(zip(spaces, sizes, strict=True)):
        budget, method = left * size // sum(sizes[place:]), search.method
        if method == "auto":
            # Enumeration scores each pair of sides once, for all the quantifiers.
            dear = (len(grammar.sides) - budget) * len(view.starts) > _COMPILING
            method = "nsga2" if dear or profile.eight_bits else "exhaustive"
        elif place < len(spaces) - 1 and size <= left // (len(spaces) - place):
            method = "exhaustive"
        if method == "exhaustive":
            found.append(Searched(view, score(view, grammar.sides, profile), size, size, None))
        else:
            found.append(_evolved(view, grammar, profile, search._replace(method=method), size, budget))
        left = max(left - found[-1].evaluations, 0) if search.method != "auto" else left - budget
    return found


def _evolved(view: View, grammar: Grammar, profile: Profile, search: Search, size: int, budget: int) -> Searched:
    population = search.population or (_PAPER_BUDGET[0] if profile.eight_bits else _POPULATION)
    generations = search.generations or (_PAPER_BUDGET[1] if profile.eight_bits else max(budget // population - 1, 1))
    choices = choices_of(grammar, len(profile.quantifiers))
    outcome = minimize(
        Fitness.of(view, choices, profile, single=search.method == "ga"),
        Bits(BITS) if profile.eight_bits else Box(0, 1, size=GENES),
        (_PAPER_ALGORITHMS if profile.eight_bits else _ALGORITHMS)[search.method],
        population=population,
        generations=generations,
        seed=search.seed,
        batched=True,
        keep_candidates=True,
        progress=search.progress,
    )
    genomes = np.asarray(outcome.history.candidates)
    quantifier, sides, valid = decode(genomes.reshape(-1, genomes.shape[-1]), choices, np)
    met = np.unique(np.column_stack([sides, quantifier])[valid], axis=0)
    best = -np.asarray(outcome.history.best, float).reshape(generations + 1, -1)
    names = ["score"] if profile.curated and search.method == "ga" else MEASURES[: best.shape[1]]
    history = pd.DataFrame(np.where(np.isfinite(best), best, 0), columns=[f"best_{name}" for name in names])
    history = history.rename_axis("generation").reset_index()
    return Searched(view, score(view, met[:, :4], profile, met[:, 4]), size, outcome.evaluations, history)
