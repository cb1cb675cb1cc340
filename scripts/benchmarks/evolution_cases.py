from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import evomine as em
from benchmarks.case import Case

Peers = dict[str, Callable[[], Any]]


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


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "nsga-ii 100": (10, partial(nsga2_case, 100, 200)),
    "nsga-ii 1000": (10, partial(nsga2_case, 1000, 50)),
}
