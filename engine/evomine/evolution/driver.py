"""The one loop that runs every algorithm."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from evomine.base.errors import InputError, check_integer, check_seed
from evomine.base.programs import Program
from evomine.base.progress import progress_bar
from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step, check_suited
from evomine.evolution.selection import worst_if_not_finite
from evomine.evolution.spaces import AbstractSpace
from evomine_kernels.ordering import MAX_POINTS

MAX_POPULATION = MAX_POINTS // 2
MAX_GENERATIONS = 10_000_000
_CHUNK_GENERATIONS = 256
_CHUNK_SECONDS = 0.25


class History(NamedTuple):
    """One row for the first population and one for each generation, over the members of finite fitness."""

    best: Float[Array, "generations *objectives"]
    mean: Float[Array, "generations *objectives"]
    candidates: Array | None  # with `keep_candidates`, what each generation's last round scored


class Outcome(eqx.Module):
    """`best` is the best candidate ever scored; with several objectives, the best on the first."""

    best: Array
    best_fitness: Float[Array, "*objectives"]
    population: Array
    fitness: Float[Array, "population *objectives"]
    history: History
    evaluations: int = eqx.field(static=True)


def minimize(
    fitness: Callable[[Array], Any],
    space: AbstractSpace,
    algorithm: AbstractAlgorithm,
    *,
    population: int = 50,
    generations: int = 100,
    seed: int | Array = 0,
    batched: bool = False,
    keep_candidates: bool = False,
    progress: bool = False,
) -> Outcome:
    """Search `space` for the candidate of least fitness.

    `fitness` is a JAX function of one candidate or, if `batched`, of a population. `seed` is an integer or a JAX
    key. The whole call works under `jit` and `vmap`; outside them it runs in chunks, so that Ctrl-C works.

    >>> outcome = minimize(lambda x: ((x - 1) ** 2).sum(), Box(-5, 5, size=3), DE())
    """
    if not isinstance(space, AbstractSpace) or not isinstance(algorithm, AbstractAlgorithm):
        raise InputError("minimize takes a fitness function, a space such as Box(0, 1, size=5), and then DE() or so")
    size = check_integer("population", population, algorithm.smallest_population, MAX_POPULATION)
    generations = check_integer("generations", generations, 1, MAX_GENERATIONS)
    search = _Search(fitness, space, algorithm, size, batched, keep_candidates)
    carry, first = _start(search, seed if isinstance(seed, jax.Array) else np.uint32(check_seed(seed)))

    if isinstance(carry.best.fitness, jax.core.Tracer):
        carry, rest = search.advance(carry, 0, generations, generations, generations)
        history = jax.tree.map(lambda *parts: jnp.concatenate(parts), first, rest)
    else:
        carry, chunks = _advance_in_chunks(search, carry, generations, progress)
        history = jax.tree.map(lambda *parts: np.concatenate(parts), first, *chunks)
    return Outcome(*_finish(space, carry), history, size * (1 + generations * algorithm.rounds))


class _Carry(NamedTuple):
    key: PRNGKeyArray
    state: State
    best: Population  # of one


class _Search(eqx.Module):
    fitness: Callable[[Array], Any]
    space: AbstractSpace
    algorithm: AbstractAlgorithm
    size: int
    batched: bool
    keep_candidates: bool

    def start(self, seed: Any) -> tuple[_Carry, History]:
        sample_key, key = jax.random.split(_as_key(seed))
        first = self.score(self.space.sample(sample_key, self.size))
        check_suited(self.algorithm, first)
        state = self.algorithm.init(first)
        return _Carry(key, state, _best_of(first)), jax.tree.map(lambda a: a[None], self.describe(state, first.genomes))

    def advance(self, carry: _Carry, first: Any, count: Any, generations: Any, capacity: int) -> tuple[_Carry, History]:
        """Run `count` generations. Their history fills the top of `capacity` rows, so that chunks share a program."""
        blank = jnp.zeros((self.size, *carry.best.genomes.shape[1:]), carry.best.genomes.dtype)

        def generation(row: Array, loop: tuple[_Carry, History]) -> tuple[_Carry, History]:
            def one_round(index: Array, inner: tuple[_Carry, Array]) -> tuple[_Carry, Array]:
                return self.play(inner[0], Step(first + row, generations, index))

            carry, candidates = lax.fori_loop(0, self.algorithm.rounds, one_round, (loop[0], blank))
            rows = self.describe(carry.state, candidates)
            return carry, jax.tree.map(lambda table, new: table.at[row].set(new), loop[1], rows)

        shapes = jax.eval_shape(lambda: self.describe(carry.state, blank))
        history = jax.tree.map(lambda s: jnp.zeros((capacity, *s.shape), s.dtype), shapes)
        return lax.fori_loop(0, count, generation, (carry, history))

    def play(self, carry: _Carry, step: Step) -> tuple[_Carry, Array]:
        key, ask_key, tell_key = jax.random.split(carry.key, 3)
        genomes, state = self.algorithm.ask(ask_key, carry.state, step)
        scored = self.score(genomes)
        return _Carry(
            key, self.algorithm.tell(tell_key, state, scored, step), _best_of(carry.best.join(scored))
        ), genomes

    def score(self, genomes: Array) -> Population:
        def of_one(candidate: Array) -> Array:
            return jnp.asarray(self.fitness(candidate))

        evaluate = self.fitness if self.batched else jax.vmap(of_one)
        return Population(genomes, worst_if_not_finite(evaluate(self.space.decode(genomes))))

    def describe(self, state: State, candidates: Array) -> History:
        fitness = state.population.fitness
        kept = self.space.decode(candidates) if self.keep_candidates else None
        return History(fitness.min(axis=0), fitness.mean(axis=0, where=jnp.isfinite(fitness)), kept)


def _as_key(seed: Array) -> PRNGKeyArray:
    if jnp.issubdtype(seed.dtype, jax.dtypes.prng_key):
        return seed
    # On a CPU, Philox compiles and runs several times faster than JAX's default generator.
    return jax.random.key(seed, impl="philox4x32") if seed.ndim == 0 else jax.random.wrap_key_data(seed)


def _best_of(members: Population) -> Population:
    return members.take(members.fitness.reshape(len(members.fitness), -1)[:, 0].argmin()[None])


_start = Program(_Search.start, {})  # options would keep it from running under the user's jit
_advance = Program(_Search.advance)


@partial(Program, options={})
def _finish(space: AbstractSpace, carry: _Carry) -> tuple[Array, Array, Array, Array]:
    last = carry.state.population
    return space.decode(carry.best.genomes[0]), carry.best.fitness[0], space.decode(last.genomes), last.fitness


def _advance_in_chunks(
    search: _Search, carry: _Carry, generations: int, progress: bool
) -> tuple[_Carry, list[History]]:
    chunks, done, count = [], 0, 1
    with progress_bar("Searching", generations, show=progress) as advance:
        while done < generations:
            started = time.perf_counter()
            first, steps, total = np.array([done, count, generations], np.int32)
            carry, history = _advance(search, carry, first, steps, total, _CHUNK_GENERATIONS)
            chunks.append(jax.tree.map(lambda rows, count=count: np.array(np.asarray(rows)[:count]), history))
            advance(count)
            done += count
            affordable = int(count * _CHUNK_SECONDS / (time.perf_counter() - started))
            count = min(max(affordable, 1), _CHUNK_GENERATIONS, generations - done)
    return carry, chunks
