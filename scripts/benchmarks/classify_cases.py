from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import evomine as em
from benchmarks.case import Case, real_data
from evomine.base.machine import core_count

Peers = dict[str, Callable[[], Any]]

_POPULATION = 12


def _read(name: str, part: str = "TRAIN") -> tuple[np.ndarray, np.ndarray]:
    return em.read_collection(real_data(f"ucr/{name}/{name}_{part}.tsv"))


def _frames(X: np.ndarray) -> np.ndarray:
    starts = np.arange(0, X.shape[1], 8)
    return np.add.reduceat(X, starts, axis=1) / np.sqrt(np.diff(starts, append=X.shape[1]))


def fit_case(name: str) -> Case:
    X, y = _read(name)
    frames = _frames(X)

    def error(weights: np.ndarray) -> float:
        from scipy.spatial.distance import pdist, squareform

        distances = squareform(pdist(frames * np.sqrt(weights), "sqeuclidean"))
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(y[distances.argmin(axis=1)] != y))

    def peers() -> Peers:
        from scipy.optimize import differential_evolution

        first = np.random.default_rng(0).random((_POPULATION, frames.shape[1]))
        settings = {"strategy": "rand1bin", "maxiter": 100, "mutation": 0.9, "recombination": 0.5, "atol": -1, "tol": 0}
        search = partial(
            differential_evolution, error, [(0, 1)] * frames.shape[1], init=first, polish=False, rng=0, **settings
        )
        pool = ThreadPoolExecutor(core_count())
        return {"SciPy": search, "SciPy, all cores": partial(search, updating="deferred", workers=pool.map)}

    def agree(model: Any, theirs: Any) -> bool:
        same_measure = abs(error(model.weights_) - model.train_error_) < 1e-9
        return same_measure and theirs.nfev == model.run_.evaluations and model.train_error_ < theirs.fun + 0.03

    return Case(lambda: em.WPAAClassifier(8, "paper", "de").fit(X, y), peers, agree, "evaluations", 1212, 1212)


def fitness_case(name: str) -> Case:
    X, y = _read(name)
    frames, classes = _frames(X).astype(np.float32), y.astype(np.int32)
    weights = np.random.default_rng(0).random((_POPULATION, frames.shape[1]), np.float32)
    own = np.arange(len(y))

    def errors(distances: np.ndarray) -> np.ndarray:
        distances[:, own, own] = np.inf
        return (y[distances.argmin(axis=2)] != y).mean(axis=1)

    def by_gram() -> np.ndarray:
        weighted = frames * weights[:, None]
        distances = -2 * weighted @ frames.T
        distances += (weighted * frames).sum(axis=2)[:, None]
        return errors(distances)

    def peers() -> Peers:
        squares = np.ascontiguousarray((frames.T[:, :, None] - frames.T[:, None]) ** 2).reshape(frames.shape[1], -1)
        return {
            "NumPy, stored squares": lambda: errors((weights @ squares).reshape(-1, len(y), len(y))),
            "NumPy, Gram matrices": by_gram,
        }

    def ours() -> np.ndarray:
        return np.asarray(em.kernels.wpaad_loo_error(weights, frames, classes))

    return Case(ours, peers, partial(np.allclose, atol=1.5 / len(y)), "evaluations", _POPULATION, _POPULATION)


def predict_case(name: str) -> Case:
    """Ours starts from the samples, while the peer is handed the frames."""
    (X, y), (queries, _) = _read(name), _read(name, "TEST")
    model = em.WPAAClassifier(warp=0).fit(X, y)

    def peers() -> Peers:
        from sklearn.neighbors import KNeighborsClassifier

        peer = KNeighborsClassifier(1, algorithm="brute").fit(model.transform(X), y)
        return {"scikit-learn": partial(peer.predict, model.transform(queries))}

    return Case(partial(model.predict, queries), peers, np.array_equal, "series", len(queries), len(queries))


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    f"wpaad {task}, {name}": (target, partial(case, name))
    for task, target, case in (("fit", 8, fit_case), ("fitness", 2, fitness_case), ("predict", 1, predict_case))
    for name in ("MedicalImages", "Fish")
}
