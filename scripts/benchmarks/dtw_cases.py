"""DTW beside dtaidistance, aeon and tslearn, on seeded random walks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import evomine as em
from benchmarks.case import Case
from evomine.base.machine import core_count

Peers = dict[str, Callable[[], Any]]


def walks(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=1)


def close(ours: Any, theirs: Any) -> bool:
    theirs = np.asarray(theirs)
    return np.allclose(np.asarray(ours)[: len(theirs)].reshape(theirs.shape), theirs, rtol=2e-4, atol=1e-4)


def matrix_case(
    length: int, count: int, share: int, *, radius: int | None = None, channels: int = 1, shortest: int = 0
) -> Case:
    """Peers get the first `count // share` rows."""
    X, Y = ([x if channels > 1 else x[:, 0].copy() for x in walks(seed, count, length, channels)] for seed in (0, 1))
    if shortest:
        lengths = np.random.default_rng(2).integers(shortest, length + 1, (2, count))
        X, Y = ([x[:n] for x, n in zip(side, ns, strict=True)] for side, ns in zip((X, Y), lengths, strict=True))
    else:
        X, Y = np.array(X), np.array(Y)
    few = X[: count // share]

    def peers() -> Peers:
        from aeon.distances import dtw_pairwise_distance
        from dtaidistance import dtw, dtw_ndim
        from tslearn.metrics import cdist_dtw

        joined, block = (
            [*few, *Y] if shortest else np.concatenate([few, Y]),
            ((0, len(few)), (len(few), len(few) + count)),
        )
        fast = (dtw_ndim if channels > 1 else dtw).distance_matrix_fast
        window = None if radius is None else radius + 1
        turned = [[np.ascontiguousarray(np.atleast_2d(x.T)) for x in side] for side in (few, Y)]
        turned = turned if shortest else [np.array(side) for side in turned]
        share_of_length = None if radius is None else (radius + 0.5) / length
        return {
            "dtaidistance": lambda: np.reshape(
                fast(joined, block=block, compact=True, window=window), (len(few), count)
            ),
            "aeon": lambda: dtw_pairwise_distance(*turned, window=share_of_length, n_jobs=core_count()) ** 0.5,
            "tslearn": lambda: cdist_dtw(few, Y, sakoe_chiba_radius=radius, n_jobs=core_count()),
        }

    def cells(rows: Any) -> float:
        if radius is None:
            return sum(map(len, rows)) * sum(map(len, Y))
        return len(rows) * count * (length * (2 * radius + 1) - radius * (radius + 1))

    return Case(partial(em.dtw_matrix, X, Y, radius=radius), peers, close, "cells", cells(X), cells(few))


def soft_case(length: int, count: int) -> Case:
    X, Y = walks(0, count, length), walks(1, count, length)
    few = X[: count // 8]

    def peers() -> Peers:
        from aeon.distances import soft_dtw_pairwise_distance
        from tslearn.metrics import cdist_soft_dtw

        return {
            "aeon": lambda: soft_dtw_pairwise_distance(few, Y, n_jobs=core_count()),
            "tslearn": lambda: cdist_soft_dtw(few, Y),
        }

    def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:  # aeon drops the sign
        return np.allclose(np.abs(ours[: len(few)]), np.abs(theirs), rtol=1e-4, atol=1e-2)

    return Case(partial(em.soft_dtw_matrix, X, Y), peers, agree, "cells", X.size * Y.size, few.size * Y.size)


def pair_case(path: bool) -> Case:
    x, y = walks(0, 2, 100)

    def peers() -> Peers:
        from tslearn import metrics

        return {"tslearn": (lambda: [metrics.dtw_path(x, y)[1]]) if path else (lambda: [metrics.dtw(x, y)])}

    return Case(
        (lambda: [em.dtw_path(x, y)[1]]) if path else (lambda: em.dtw_matrix([x], [y])), peers, close, "pairs", 1, 1
    )


def dba_case() -> Case:
    X, steps = walks(0, 200, 250), 5

    def peers() -> Peers:
        from aeon.clustering.averaging import elastic_barycenter_average
        from dtaidistance.dtw_barycenter import dba_loop
        from tslearn.barycenters import dtw_barycenter_averaging_petitjean

        return {
            "dtaidistance": lambda: dba_loop(X, c=X[0].copy(), max_it=steps, thr=None, use_c=True),
            "aeon": lambda: elastic_barycenter_average(
                X[:, None], init_barycenter=X[:1], max_iters=steps, tol=0, n_jobs=core_count()
            ),
            "tslearn": lambda: dtw_barycenter_averaging_petitjean(
                X, init_barycenter=X[0][:, None], max_iter=steps, tol=0, n_jobs=core_count()
            ),
        }

    def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:  # one near-tie in one path moves all later steps
        costs = (em.dtw_matrix([ours, np.ravel(theirs)], X) ** 2).sum(axis=1)
        return costs[0] <= 1.01 * costs[1]

    return Case(partial(em.barycenter, X, init=X[0], iterations=steps), peers, agree, "runs", 1, 1)


def search_case() -> Case:
    series = walks(0, 1, 10**7)[0]
    query, first = series[50_000:50_256:2] + 0.05, series[:200_000]

    def peers() -> Peers:
        from dtaidistance.subsequence.dtw import subsequence_alignment
        from tslearn.metrics import dtw_subsequence_path

        return {
            "dtaidistance": lambda: subsequence_alignment(query, first, penalty=0, use_c=True).best_match().segment[1],
            "tslearn": lambda: dtw_subsequence_path(query, first)[0][-1][1],
        }

    return Case(
        partial(em.dtw_search, query, series),
        peers,
        lambda ours, last: ours["end"][0] == last + 1,
        "samples",
        len(series),
        len(first),
    )


def nearest_case(radius: int | None) -> Case:
    queries, X = (
        (w - w.mean(axis=1, keepdims=True)) / w.std(axis=1, keepdims=True)
        for w in (walks(0, 64, 256), walks(1, 5000, 256))
    )
    few = queries[:4]

    def peers() -> Peers:
        from aeon.distances import dtw_pairwise_distance
        from dtaidistance.subsequence.dtw import subsequence_search

        def pruned(query: np.ndarray, bound: bool) -> list[int]:
            options = {} if radius is None else {"window": radius + 1}
            return [
                match.idx for match in subsequence_search(query, X, options, use_lb=bound, use_c=True).kbest_matches(5)
            ]

        def threaded(bound: bool) -> list[list[int]]:
            with ThreadPoolExecutor(core_count()) as pool:
                return list(pool.map(partial(pruned, bound=bound), few))

        window = None if radius is None else (radius + 0.5) / 256
        return {
            "dtaidistance, lower bound and early abandoning": partial(threaded, True),
            "dtaidistance, early abandoning": partial(threaded, False),
            "aeon": lambda: dtw_pairwise_distance(few, X, window=window, n_jobs=core_count()).argsort(axis=1)[:, :5],
        }

    return Case(
        lambda: em.dtw_nearest(queries, X, k=5, radius=radius)[1], peers, close, "queries", len(queries), len(few)
    )


MEAN_OF, MEAN_TARGET = [f"dtw {length}" for length in (24, 100, 300, 1000, 5000)], 30
CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "dtw 24": (15, partial(matrix_case, 24, 2000, 50)),
    "dtw 100": (15, partial(matrix_case, 100, 600, 20)),
    "dtw 128": (10, partial(matrix_case, 128, 500, 20)),
    "dtw 300": (15, partial(matrix_case, 300, 200, 16)),
    "dtw 512": (10, partial(matrix_case, 512, 120, 15)),
    "dtw 1000": (15, partial(matrix_case, 1000, 64, 16)),
    "dtw 5000": (15, partial(matrix_case, 5000, 16, 8)),
    "dtw 128, 10% band": (15, partial(matrix_case, 128, 600, 20, radius=12)),
    "dtw 512, 10% band": (15, partial(matrix_case, 512, 200, 20, radius=51)),
    "dtw ragged 30 to 400": (15, partial(matrix_case, 400, 300, 15, shortest=30)),
    "dtw 100, six channels": (15, partial(matrix_case, 100, 300, 15, channels=6)),
    "soft-dtw 128": (15, partial(soft_case, 128, 128)),
    "soft-dtw 512": (15, partial(soft_case, 512, 32)),
    "one pair of 100": (1, partial(pair_case, False)),
    "one path of 100": (1, partial(pair_case, True)),
    "dba": (10, dba_case),
    "subsequence search": (10, search_case),
    "top 5": (10, partial(nearest_case, None)),
    "top 5, 10% band": (10, partial(nearest_case, 25)),
}
