"""The searches and scorers beside SciPy, NiaARM, pymoo and NumPy."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import Case, real_data
from evomine.base.devices import core_count

Peers = dict[str, Callable[[], Any]]


def wpaad_case() -> Case:
    X, y = em.read_collection(real_data("ucr/MedicalImages/MedicalImages_TRAIN.tsv"))
    starts = np.arange(0, X.shape[1], 8)
    frames = np.add.reduceat(X, starts, axis=1) / np.sqrt(np.diff(starts, append=X.shape[1]))

    def error(weights: np.ndarray) -> float:
        from scipy.spatial.distance import pdist, squareform

        distances = squareform(pdist(frames * np.sqrt(weights), "sqeuclidean"))
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(y[distances.argmin(axis=1)] != y))

    def peers() -> Peers:
        from scipy.optimize import differential_evolution

        first = np.random.default_rng(0).random((12, len(starts)))
        settings = {"strategy": "rand1bin", "maxiter": 100, "mutation": 0.9, "recombination": 0.5, "atol": -1, "tol": 0}
        search = partial(
            differential_evolution, error, [(0, 1)] * len(starts), init=first, polish=False, rng=0, **settings
        )
        pool = ThreadPoolExecutor(core_count())
        return {"SciPy": search, "SciPy, all cores": partial(search, updating="deferred", workers=pool.map)}

    def agree(model: Any, theirs: Any) -> bool:
        same_measure = abs(error(model.weights_) - model.train_error_) < 1e-9
        return same_measure and theirs.nfev == model.run_.evaluations and model.train_error_ < theirs.fun + 0.03

    return Case(lambda: em.WPAAClassifier(optimizer="de").fit(X, y), peers, agree, "evaluations", 1212, 1212)


def rules_case() -> Case:
    table, budget = pd.read_csv(real_data("tables/quake.csv")), 1000

    def peers() -> Peers:
        from niaarm import Dataset, get_rules

        dataset = Dataset(table.copy())
        return {
            "NiaARM": lambda: get_rules(
                dataset, "DifferentialEvolution", ("support", "confidence"), max_evals=budget, seed=0
            )
        }

    def agree(ours: Any, _: Any) -> bool:
        """The searches differ, so NiaARM recounts our rules."""
        from niaarm import Feature, Rule

        def recounted(rule: Any) -> tuple[float, float]:
            sides = (
                [Feature(c["column"], "float", c["low"], c["high"]) for c in side]
                for side in (rule.antecedent, rule.consequent)
            )
            theirs = Rule(*sides, transactions=table)
            return theirs.support, theirs.confidence

        return np.allclose(list(map(recounted, ours.table.itertuples())), ours.table[["support", "confidence"]])

    return Case(lambda: em.mine_rules(table), peers, agree, "evaluations", 20_100, budget)


def dtlz2(x: jax.Array) -> jax.Array:
    a, b = x[:2] * jnp.pi / 2
    return (1 + ((x[2:] - 0.5) ** 2).sum()) * jnp.stack([jnp.cos(a) * jnp.cos(b), jnp.cos(a) * jnp.sin(b), jnp.sin(a)])


def nsga2_case(population: int, generations: int) -> Case:
    def ours() -> np.ndarray:
        space, algorithm = em.evolution.Box(0, 1, 12), em.evolution.NSGA2()
        return np.asarray(
            em.evolution.minimize(dtlz2, space, algorithm, population=population, generations=generations - 1).fitness
        )

    def peers() -> Peers:
        from pymoo.algorithms.moo.nsga2 import NSGA2
        from pymoo.optimize import minimize
        from pymoo.problems import get_problem

        # Its search for duplicates is off, which is its fastest setting.
        algorithm, problem = NSGA2(population, eliminate_duplicates=False), get_problem("dtlz2", n_var=12)
        return {"pymoo": lambda: minimize(problem, algorithm, ("n_gen", generations), seed=0).F}

    def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:  # one seed each; the tests compare means
        from pymoo.indicators.hv import HV

        volume = HV(ref_point=np.full(3, 1.1))
        return volume(ours.astype(float)) > 0.96 * volume(theirs)

    return Case(ours, peers, agree, "generations", generations, generations)


def summary_case() -> Case:
    rng = np.random.default_rng(0)
    memberships, widths = np.clip(3 * rng.random((32, 1000)) - 1, 0, 1), rng.random(32)
    quantifiers = np.array([[-1, 0, 0.2, 0.4], [0.2, 0.4, 0.55, 0.75], [0.55, 0.75, 1, 2]])
    sentences = em.kernels.Sentences(rng.integers(0, 3, 4096), *rng.integers(0, 32, (2, 4096, 1)))

    def loop() -> list[tuple[float, ...]]:
        found, held = [], memberships > 0
        sums, counts = memberships.sum(axis=1), held.sum(axis=1)
        for quantifier, (r,), (s,) in zip(*(part.tolist() for part in sentences), strict=True):
            share = np.minimum(memberships[r], memberships[s]).sum() / sums[r]
            covering = np.count_nonzero(held[r] & held[s]) / counts[r]
            truth = np.interp(share, quantifiers[quantifier], (0, 1, 1, 0))
            found.append((truth, 1 - (widths[r] * widths[s]) ** 0.5, covering, abs(counts[s] / 1000 - covering)))
        return found

    def ours() -> np.ndarray:
        return np.column_stack(em.kernels.summary_measures(sentences, memberships, widths, quantifiers))

    return Case(ours, lambda: {"a NumPy loop": loop}, partial(np.allclose, atol=1e-4), "sentences", 4096, 4096)


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "wpaad fit, MedicalImages": (5, wpaad_case),
    "rule search, Quake": (100, rules_case),
    "nsga-ii 100": (10, partial(nsga2_case, 100, 200)),
    "nsga-ii 1000": (10, partial(nsga2_case, 1000, 50)),
    "summary scoring": (10, summary_case),
}
