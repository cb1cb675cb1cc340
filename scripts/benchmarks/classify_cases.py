from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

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


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "wpaad fit, MedicalImages": (5, wpaad_case),
}
