"""Gradient descent with Optax on the smooth neighbour loss, for the frames' weights and the distances' shares."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Float64, Int

from evomine.base.buckets import bucket
from evomine.base.devices import ONE_CORE
from evomine.base.programs import Program
from evomine.base.threads import in_threads, worker_count
from evomine_kernels.neighbour_loss import ABSENT, neighbour_error, neighbour_loss

# Only a series' nearest few have a say in its loss, so the cost is linear in the number of series.
CANDIDATES = 32
# A candidate's odds fall as this power of its squared distance.
_SHARPNESS = 5.0
MOST_TERMS = 2**23
_HISTORY = ["best_error", "mean_error", "loss"]
_FIRST_RATE = 0.2
_STEPS_AT_ONCE = 25
_MOST_STEPS_IN_A_THREAD = 200  # which Ctrl-C has to wait for


class Problem(NamedTuple):
    """Positive factors are wanted for the terms, whose sum is a squared distance or its logarithm.

    The factors start at 1, and cost `penalty` / 2 times their summed squared logarithms.
    """

    terms: Float[np.ndarray, "terms candidates series"]
    kinship: Int[np.ndarray, "candidates series"]
    penalty: np.float32


class Descent(NamedTuple):
    factors: Float64[np.ndarray, " terms"]  # may run on past the problem's own
    history: pd.DataFrame


def descend(
    problems: Iterable[Problem], sizes: list[tuple[int, int]], steps: int, *, logarithms: bool
) -> list[Descent]:
    """Solves problems of these numbers of terms and series with one compiled program."""
    import optax

    width, count = np.max(sizes, axis=0).tolist()
    rows = bucket(count, smallest=128 if width <= 1024 else 64)
    shape = width if logarithms else bucket(width, smallest=32), CANDIDATES, rows

    def padded(problem: Problem) -> Problem:
        terms, kinship = np.zeros(shape, np.float32), np.full(shape[1:], ABSENT, np.int8)
        terms[tuple(map(slice, problem.terms.shape))] = problem.terms
        kinship[tuple(map(slice, problem.kinship.shape))] = problem.kinship
        return Problem(terms, kinship, problem.penalty)

    def solve(problem: Problem) -> Descent:
        zeros = np.zeros(shape[0], np.float32)
        on_device = jax.device_put(padded(problem))
        state = zeros, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros)
        chunks = []
        for _ in range(steps // _STEPS_AT_ONCE + 1):
            state, rows = jax.device_get(_ADVANCE(state, on_device, np.int32(steps), logarithms))
            chunks.append(rows)
        history = np.concatenate(chunks)[: steps + 1].astype(float)
        return Descent(np.exp(state[0].astype(float)), pd.DataFrame(history, columns=_HISTORY))

    workers = worker_count() if steps <= _MOST_STEPS_IN_A_THREAD else 1
    return list(in_threads((partial(solve, problem) for problem in problems), workers))


def _advance(state: Any, problem: Problem, steps: ArrayLike, logarithms: bool) -> tuple[Any, Array]:
    import optax

    adam = optax.scale_by_adam(b1=0.8, b2=0.99, eps=1e-3)

    def loss(logs: Array) -> tuple[Array, tuple[Array, Array]]:
        summed = jnp.tensordot(jnp.exp(logs), problem.terms, 1, precision=lax.Precision.HIGHEST)
        distances = _SHARPNESS * (summed if logarithms else jnp.log(summed + 0.01))
        misfit, soft_error = neighbour_loss(distances, jnp.asarray(problem.kinship))
        return misfit + problem.penalty / 2 * (logs**2).sum(), (distances, soft_error)

    def step(state: Any, _: None) -> tuple[Any, Array]:
        logs, moments = state
        (value, (distances, soft_error)), slope = jax.value_and_grad(loss, has_aux=True)(logs)
        rate = _FIRST_RATE * jnp.maximum(1 - moments.count / steps, 0).astype(jnp.float32)
        update, moments = adam.update(slope, moments)
        row = jnp.stack([neighbour_error(distances, jnp.asarray(problem.kinship)), soft_error, value])
        return (jnp.clip(logs - rate * update, -8, 8), moments), row

    return lax.scan(step, state, length=_STEPS_AT_ONCE)


_ADVANCE = Program(_advance, ONE_CORE)
