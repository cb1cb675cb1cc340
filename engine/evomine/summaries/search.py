"""Finds the best sentences about one series' trends."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float

from evomine.base.buckets import pad_to
from evomine.evolution import GA, NSGA2, Bits, Breeding, minimize, pareto_ranks, roulette_selection
from evomine.summaries.sentences import ALL_CODES, BITS, code_numbers, decode, in_words
from evomine.summaries.vocabulary import QUANTIFIERS, Vocabulary, grade
from evomine_kernels.fuzzy import SummaryMeasures, summary_measures

MEASURES = list(SummaryMeasures._fields)
_MUTATION_RATE = 0.1
_ALGORITHMS = {
    "ga": GA(Breeding(selection=roulette_selection, mutation_rate=_MUTATION_RATE)),
    "nsga2": NSGA2(Breeding(mutation_rate=_MUTATION_RATE), cuts=1),
}


class Found(NamedTuple):
    sentences: pd.DataFrame
    history: pd.DataFrame
    evaluations: int


def find_sentences(
    trends: pd.DataFrame,
    vocabulary: Vocabulary,
    search: str,
    population: int,
    generations: int,
    seed: int,
    progress: bool,
) -> Found:
    """Every sentence that the search met and that is true to some degree, best first."""
    memberships, widths, weights = grade(trends, vocabulary)
    sentences, valid = decode(ALL_CODES)
    # With so few sentences, one call scores them all, and the search looks its candidates up.
    scored = summary_measures(sentences, memberships, widths, np.array(list(QUANTIFIERS.values())), weights=weights)
    measures = np.where(valid[:, None], np.column_stack(scored), np.nan).astype(np.float32)
    met, history, evaluations = np.flatnonzero(valid), pd.DataFrame(), int(valid.sum())
    if search != "exhaustive":
        fitness = jax.tree_util.Partial(_cost, measures[:, 0] if search == "ga" else measures)
        outcome = minimize(
            fitness,
            Bits(BITS),
            _ALGORITHMS[search],
            population=population,
            generations=generations,
            seed=seed,
            batched=True,
            keep_candidates=True,
            progress=progress,
        )
        met, evaluations = np.unique(code_numbers(np.asarray(outcome.history.candidates))), outcome.evaluations
        best = -np.asarray(outcome.history.best, float).reshape(generations + 1, -1)
        history = pd.DataFrame(best, columns=[f"best_{name}" for name in MEASURES[: best.shape[1]]])

    met = met[measures[met, 0] > 0]
    fronts = np.asarray(pareto_ranks(-pad_to(measures[met], len(ALL_CODES), value=np.nan)))[: len(met)] + 1
    words = [in_words(sentences.quantifier[c], sentences.qualifier[c, 0], sentences.summariser[c, 0]) for c in met]  # type: ignore[arg-type]
    table = pd.DataFrame(words, columns=["text", "quantifier", "qualifier", "summariser"])
    table = table.assign(**dict(zip(MEASURES, measures[met].astype(float).T, strict=True)), front=fronts.astype(int))
    order = ["truth", "front", "covering"] if search == "ga" else ["front", "truth", "covering"]
    table = table.sort_values(order, ascending=[name == "front" for name in order], kind="stable")
    return Found(table, history.rename_axis("generation").reset_index(), evaluations)


def _cost(measures: Float[Array, "codes *measures"], bits: Bool[Array, "population 8"]) -> Array:
    return -jnp.asarray(measures)[code_numbers(bits)]
