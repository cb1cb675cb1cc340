"""Gradient descent with Optax on the smooth neighbour loss, for the frames' weights and the distances' shares."""

from collections.abc import Iterable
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
from evomine.classify.batching import batch_width, each_member, in_batches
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
    """Solves problems of these numbers of terms and series as one batch."""
    import optax

    width, count = np.max(sizes, axis=0).tolist()
    rows = bucket(count, smallest=128 if width <= 1024 else 64)
    shape = width if logarithms else bucket(width, smallest=32), CANDIDATES, rows

    def padded(problem: Problem) -> Problem:
        terms, kinship = np.zeros(shape, np.float32), np.full(shape[1:], ABSENT, np.int8)
        terms[tuple(map(slice, problem.terms.shape))] = problem.terms
        kinship[tuple(map(slice, problem.kinship.shape))] = problem.kinship
        return Problem(terms, kinship, problem.penalty)

    def run(stacked: Problem) -> tuple[np.ndarray, np.ndarray]:
        zeros, on_device, chunks = np.zeros(stacked.terms.shape[:2], np.float32), jax.device_put(stacked), []
        state = zeros, optax.ScaleByAdamState(np.zeros(len(zeros), np.int32), zeros, zeros)
        for _ in range(steps // _STEPS_AT_ONCE + 1):
            state, rows = jax.device_get(_ADVANCE(state, on_device, np.int32(steps), logarithms))
            chunks.append(rows)
        return np.exp(state[0].astype(float)), np.concatenate(chunks, axis=1)[:, : steps + 1].astype(float)

    members = batch_width(len(sizes), np.prod(shape) / MOST_TERMS)
    solved = in_batches(run, map(padded, problems), members, threads=steps <= _MOST_STEPS_IN_A_THREAD)
    return [Descent(factors, pd.DataFrame(rows, columns=_HISTORY)) for factors, rows in solved]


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


def _advance_all(states: Any, problems: Problem, steps: ArrayLike, logarithms: bool) -> tuple[Any, Array]:
    return each_member(lambda member: _advance(member[0], member[1], steps, logarithms), (states, problems))


_ADVANCE = Program(_advance_all, ONE_CORE)
