"""The jobs that gpu_check.py runs on the CPU and on the device."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import evomine as em
from evomine import evolution, kernels
from evomine.base.devices import current_device
from evomine.data import simulated

Job = tuple[Callable[[], Any], float]  # a call, and the work that it does


class Check(NamedTuple):
    """A larger job begins with a smaller one's input, so the CPU's answer is a corner of the device's."""

    name: str
    unit: str
    job: Callable[[int], Job]
    sizes: tuple[int, int, int]  # quick, on a CPU, on an accelerator
    tolerance: float = 1e-4


def draws(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).random(shape)


def on_device(function: Callable[..., Any], *arrays: Any) -> Callable[[], Any]:
    return partial(function, *jax.device_put(arrays, current_device()))


def dtw_job(measure: Callable[..., Any], count: int, *, channels: int = 1, ragged: bool = False, **options: Any) -> Job:
    length, radius = 256, options.get("radius")
    X, Y = (draws(seed, count, length, channels).cumsum(axis=1) % 4 for seed in (0, 1))
    if ragged:
        X, Y = ([series[: 30 + 37 * index % 227] for index, series in enumerate(side)] for side in (X, Y))
    cells = (
        sum(map(len, X)) * sum(map(len, Y))
        if radius is None
        else count**2 * (length * (2 * radius + 1) - radius * (radius + 1))
    )
    return partial(measure, X, Y, **options), cells


def kernel_dtw_job(kernel: Callable[..., Any], count: int) -> Job:
    return on_device(kernel, *(draws(seed, count, 256) for seed in (0, 1))), count**2 * 256**2


def subsequence_job(count: int) -> Job:
    match = on_device(kernels.subsequence_matches, draws(0, count, 32), draws(1, count, 128))
    return lambda: match().distance, count**2 * 32 * 128


def paths_job(count: int) -> Job:
    x, Y = np.floor(8 * draws(0, 128)), np.floor(8 * draws(1, count, 128))
    return on_device(kernels.warping_paths, x, Y), count * 128**2


def gradient_job(count: int) -> Job:
    gradients = jax.jit(jax.vmap(jax.grad(kernels.soft_dtw)))
    return on_device(gradients, draws(0, count, 128), draws(1, count, 128)), count * 128**2


def nearest_job(count: int) -> Job:
    queries, X = draws(0, count, 128), draws(1, 2048, 128)
    return lambda: em.dtw_nearest(queries, X, k=3)[0], count * X.size * 128


def dtw_search_job(length: int) -> Job:
    series = draws(0, length)
    return lambda: em.dtw_search(series[100:228:2], series, k=1).to_numpy(), length * 64


def path_job(length: int) -> Job:
    return lambda: em.dtw_path(*draws(0, 2, length), radius=length // 4)[1], 1


def barycenter_job(method: str, count: int) -> Job:
    X = simulated.labelled_curves(count=count)[0]
    return lambda: em.dtw_matrix([em.barycenter(X, method=method, iterations=5)], X).mean(), 1


def summary_job(count: int) -> Job:
    labels = (draws(0, count, 5) * [3, 20, 20, 20, 20]).astype(np.int32)
    sentences = kernels.Sentences(labels[:, 0], labels[:, 1:3], labels[:, 3:])
    quantifiers = np.array([[0, 0, 0.2, 0.4], [0.2, 0.4, 0.55, 0.75], [0.55, 0.75, 1, 1]])
    memberships = np.clip(3 * draws(1, 20, 1000) - 1, 0, 1)
    return on_device(kernels.summary_measures, sentences, memberships, draws(2, 20), quantifiers), count


def wpaad_job(count: int) -> Job:
    classes = (5 * draws(2, 384)).astype(np.int32)
    return on_device(kernels.wpaad_loo_error, draws(0, count, 16), draws(1, 384, 16), classes), count


def rules_job(count: int) -> Job:
    index = kernels.index_rows((256 * draws(0, 20_000, 12)).astype(np.int32), 256)
    role, low, width = np.moveaxis((draws(1, count, 12, 3) * [8, 100, 156]).astype(np.int32), -1, 0)
    return on_device(kernels.rule_counts, index, np.where(role < 3, role, 0), low, low + width), count


@jax.jit
@jax.vmap
def ranks_and_crowding(points: jax.Array) -> tuple[jax.Array, jax.Array]:
    ranks = kernels.pareto_ranks(points)
    return ranks, kernels.crowding_distance(points, ranks)


def pareto_job(count: int) -> Job:
    return on_device(ranks_and_crowding, draws(0, count, 512, 3)), count


def sphere(x: jax.Array) -> jax.Array:
    return ((x - 0.3) ** 2).sum()


def two_spheres(x: jax.Array) -> jax.Array:
    return jnp.stack([sphere(x), sphere(x - 0.2)])


def search_job(algorithm: evolution.AbstractAlgorithm, count: int) -> Job:
    """Runs over many seeds, each of which must end near the optimum of 0."""

    def best(seed: jax.Array) -> jax.Array:
        fitness = two_spheres if algorithm.multi_objective else sphere
        return evolution.minimize(fitness, evolution.Box(0, 1, 5), algorithm, seed=seed).best_fitness.min()

    return on_device(jax.jit(jax.vmap(best)), np.arange(count)), count


def classify_job(count: int) -> Job:
    X, y = simulated.labelled_curves(count=count)
    return lambda: np.array([(model := em.WPAAClassifier().fit(X, y)).train_error_, model.score(X, y)]), 1


def patterns_job(count: int) -> Job:
    series = simulated.recurring_shapes(count=count)
    return lambda: em.find_patterns(series, count=2).table[["share", "similarity"]].mean().to_numpy(), 1


def mine_rules_job(rows: int) -> Job:
    table = simulated.bike_hires(rows=rows)
    return lambda: em.mine_rules(table).table[["support", "confidence", "interestingness"]].max().to_numpy(), 1


def checks() -> Iterator[Check]:
    hard, soft = partial(dtw_job, em.dtw_matrix), partial(dtw_job, em.soft_dtw_matrix)
    yield Check("em.dtw_matrix", "cells", hard, (5, 512, 4096))
    yield Check("em.dtw_matrix, radius 25", "cells", partial(hard, radius=25), (5, 512, 4096))
    yield Check("em.dtw_matrix, ragged", "cells", partial(hard, ragged=True), (5, 512, 4096))
    yield Check("em.dtw_matrix, 6 channels", "cells", partial(hard, channels=6), (5, 256, 2048))
    yield Check("em.soft_dtw_matrix", "cells", partial(soft, gamma=0.01), (5, 128, 4096))
    yield Check("em.dtw_matrix, Itakura", "cells", partial(hard, itakura=2), (0, 128, 512))
    yield Check("em.dtw_nearest", "cells", nearest_job, (2, 256, 8192))
    yield Check("em.dtw_search", "cells", dtw_search_job, (0, 10**7, 10**7))
    yield Check("em.dtw_path", "runs", path_job, (20, 5000, 5000))
    yield Check("em.barycenter, dba", "runs", partial(barycenter_job, "dba"), (0, 1000, 1000), 0.01)
    yield Check("em.barycenter, soft", "runs", partial(barycenter_job, "soft"), (0, 60, 60), 0.01)
    yield Check("kernels.dtw_matrix", "cells", partial(kernel_dtw_job, kernels.dtw_matrix), (0, 64, 4096))
    yield Check("kernels.soft_dtw_matrix", "cells", partial(kernel_dtw_job, kernels.soft_dtw_matrix), (0, 32, 4096))
    yield Check("grad of kernels.soft_dtw", "cells", gradient_job, (2, 32, 8192), 1e-3)
    yield Check("kernels.subsequence_matches", "cells", subsequence_job, (4, 128, 1024))
    yield Check("kernels.warping_paths", "cells", paths_job, (2, 16, 4096), 0)
    yield Check("kernels.summary_measures", "sentences", summary_job, (64, 4096, 2**20))
    yield Check("kernels.wpaad_loo_error", "evaluations", wpaad_job, (4, 48, 4096), 0.003)
    yield Check("kernels.rule_counts", "rules", rules_job, (16, 1024, 2**18), 0)
    yield Check("pareto_ranks, crowding_distance", "sorts", pareto_job, (1, 16, 2048))
    for algorithm in (
        evolution.GA(),
        evolution.DE(),
        evolution.CGA(),
        evolution.BacterialForaging(),
        evolution.NSGA2(),
    ):
        name = type(algorithm).__name__
        yield Check(f"evolution.{name}", "runs", partial(search_job, algorithm), (2 * (name == "DE"), 16, 4096), 0.02)
    yield Check("em.WPAAClassifier", "runs", classify_job, (12, 300, 300), 0.08)
    yield Check("em.find_patterns", "runs", patterns_job, (12, 400, 400), 0.05)
    yield Check("em.mine_rules", "runs", mine_rules_job, (100, 20_000, 20_000), 0.08)
