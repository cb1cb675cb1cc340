"""The block engine: which jobs go together, and where a block of them is solved.

A solver is a pure function of arrays that have a row for each job. It is written against the namespace of its
arguments. JAX compiles it for a GPU. On a CPU NumPy runs it as it stands, which needs no compilation, and there is
quicker than XLA's code.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import cycle
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from jaxtyping import Int

from evomine.base.buckets import bucket, buckets
from evomine.base.devices import current_device, device_for, device_memory, device_name, usable_devices, using
from evomine.base.machine import core_count
from evomine.base.threads import in_threads, on_device, one_blas_thread

T = TypeVar("T")
Members = Int[np.ndarray, " members"]  # some of many jobs

SHORTEST_COMPILED = 256  # shorter series are padded to this length, so that they share a program
_SHORTEST = 8
# Enough that a block's ten thousand calls to NumPy are a small part of its time, while its memory stays modest.
_HOST_SAMPLES = 2**19
_LEAST_TO_SHARE = 2**15  # samples that are worth a core of their own
# NumPy holds Python's lock for a part of its time, which more threads than this would queue for.
MOST_THREADS = 6
_DEVICE_SAMPLES = 2**21
# What a block of summaries takes of a device's memory, and how many may be under way on it.
_BYTES_A_SAMPLE = 1000
_BLOCKS_A_DEVICE = 4
# Compiling the summaries' solver for an H100 took one core a minute. Some of that spreads over more cores.
_COMPILING_SECONDS = 40.0
# Or threads that meet a new shape together would each compile it. A compiled call returns at once.
_DISPATCH = threading.Lock()


class Engine(NamedTuple):
    """How blocks are solved."""

    height: int | None = None  # in jobs, if the user has set it
    compiled: bool = False  # by JAX, on its default devices; or else by NumPy
    samples: int = _HOST_SAMPLES  # how many a block holds
    device: str = "cpu"  # its name
    cores: int = 1  # that NumPy's blocks are spread over

    def height_for(self, length: int) -> int:
        """How many series of about this length make a block."""
        return self.height or max(self.samples // bucket(length, smallest=self._shortest), 1)

    def blocks(
        self, lengths: Int[np.ndarray, " jobs"], *kinds: np.ndarray, costs: Any = 0
    ) -> Iterator[tuple[Members, int]]:
        """Jobs of like length that also agree in each of `kinds`, with the most that such a block can hold.

        `costs` is how many samples' worth of memory each job takes, where that is more than its length.
        """
        padded = buckets(lengths, smallest=self._shortest)
        weighted = np.maximum(padded, costs)
        for group in groups_of(padded, weighted, *kinds):
            group = group[lengths[group].argsort(kind="stable")]
            height = self.height_for(int(weighted[group[0]]))
            if self.compiled:
                parts = np.split(group, range(height, len(group), height))
            else:
                shared = min(self.cores, weighted[group].sum() // _LEAST_TO_SHARE, len(group))
                parts = np.array_split(group, max(-(-len(group) // height), shared))
            yield from ((members, height) for members in parts)

    def map(self, work: Callable[[Members, int], T], blocks: Iterable[tuple[Members, int]]) -> Iterator[T]:
        """`work` on each block, in order. There is a block on each core, or a few for each GPU."""
        devices = usable_devices() if self.compiled else [None]

        def on(device: Any, members: Members, height: int) -> T:
            with on_device(device):
                return work(members, height)

        jobs = (partial(on, device, *block) for device, block in zip(cycle(devices), blocks))
        with one_blas_thread():
            yield from in_threads(jobs, self.workers)

    @property
    def workers(self) -> int:
        """How many blocks are under way at once. Beside a GPU, most are being prepared or tabulated."""
        return _BLOCKS_A_DEVICE * len(usable_devices()) if self.compiled else self.cores

    def solve(self, solver: Callable[[Any, Any], T], arrays: Any, settings: Any, height: int) -> T:
        """`solver(arrays, settings)`, as NumPy arrays.

        Args:
            solver: Gives arrays that have a row for each job, or one row for all.
            arrays: Nested tuples and dictionaries of such arrays.
            settings: Anything hashable. Each value is compiled for.
            height: The most jobs that there can be. A compiled block is padded to it.
        """
        if not self.compiled:
            with np.errstate(all="ignore"):  # masked work is thrown away, as it is on a device
                return solver(arrays, settings)
        import jax

        jobs = max(map(len, jax.tree.leaves(arrays)))
        padded = jax.tree.map(partial(_with_rows, jobs=jobs, height=height), arrays)
        with jax.enable_x64(True), jax.numpy_rank_promotion("allow"):
            padded = jax.device_put(padded)
            with _DISPATCH:
                solved = compiled(solver)(padded, settings)
        return jax.tree.map(lambda array: array[:jobs], jax.device_get(solved))

    def solve_in_parts(self, solver: Callable[[Any, Any], T], arrays: Any, settings: Any, cost: int) -> T:
        """`solve` for any number of rows, each of which takes `cost` samples' worth of memory.

        `arrays` are nested tuples, in which every array has all the rows.
        """
        first = arrays
        while isinstance(first, tuple):
            first = first[0]
        rows = np.arange(len(first))
        height = max(self.samples // bucket(cost, smallest=1), 1)
        if self.compiled:
            height = min(height, 4 ** int(np.ceil(np.log2(len(rows)) / 2)))
            parts = np.split(rows, range(height, len(rows), height))
        else:
            shared = min(self.cores, len(rows) * cost // _LEAST_TO_SHARE, len(rows))
            parts = np.array_split(rows, max(-(-len(rows) // height), shared))

        def solved(part: Members, height: int) -> T:
            return self.solve(solver, rows_of(arrays, slice(part[0], part[-1] + 1)), settings, height)

        return joined(list(self.map(solved, ((part, height) for part in parts))))

    @property
    def _shortest(self) -> int:
        return SHORTEST_COMPILED if self.compiled else _SHORTEST


def device_for_blocks(device: str, core_seconds: float) -> str:
    """Turns "auto" into "cpu" where the CPU's cores would be done before a method had been compiled."""
    return device_for(device, core_seconds, start=_COMPILING_SECONDS)


@contextmanager
def engine_for(device: str, core_seconds: float = np.inf, height: int | None = None) -> Iterator[Engine]:
    """The engine for work that would take one core so long. For a CPU, JAX is not even imported."""
    device = device_for_blocks(device, core_seconds)
    if device == "cpu":
        yield host_engine(height)
        return
    with using(device):
        yield host_engine(height) if current_device().platform == "cpu" else compiling_engine(height)


def host_engine(height: int | None = None) -> Engine:
    return Engine(height, cores=min(core_count(), MOST_THREADS))


def compiling_engine(height: int | None = None) -> Engine:
    """For JAX's default device."""
    fitting = device_memory() / (_BYTES_A_SAMPLE * _BLOCKS_A_DEVICE)
    return Engine(height, True, min(_DEVICE_SAMPLES, 1 << int(np.log2(fitting))), device_name())


@cache
def compiled(solver: Callable[..., Any]) -> Callable[..., Any]:
    import jax

    return jax.jit(solver, static_argnums=1)


def map_arrays(function: Callable[..., Any], *trees: Any) -> Any:
    """`jax.tree.map` over tuples, for work that should not wait for JAX to be imported."""
    if not isinstance(trees[0], tuple):
        return function(*trees)
    parts = [map_arrays(function, *part) for part in zip(*trees, strict=True)]
    return type(trees[0])(*parts) if hasattr(trees[0], "_fields") else tuple(parts)


def rows_of(tree: T, rows: Any) -> T:
    """Each array of nested tuples, indexed by `rows`."""
    return map_arrays(itemgetter(rows), tree)


def joined(trees: Sequence[T]) -> T:
    """Nested tuples of arrays, with the rows of each in turn."""
    return trees[0] if len(trees) == 1 else map_arrays(lambda *parts: np.concatenate(parts), *trees)


def groups_of(*keys: np.ndarray) -> list[Members]:
    """The places of the jobs that agree in every key. Each group is in order."""
    order = np.lexsort(keys[::-1])
    changes = np.logical_or.reduce([key[order][1:] != key[order][:-1] for key in keys])
    return np.split(order, np.flatnonzero(changes) + 1) if len(order) else []


def ranges(starts: Int[np.ndarray, " ranges"], sizes: Int[np.ndarray, " ranges"]) -> Int[np.ndarray, " items"]:
    """The whole numbers of each range, end to end."""
    return np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)


def ranks_within(groups: Int[np.ndarray, " items"]) -> Int[np.ndarray, " items"]:
    """How many items of its group come before each. The groups rise."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def _with_rows(array: np.ndarray, jobs: int, height: int) -> np.ndarray:
    """Padded with copies. Of a lone job nothing tells which rows are shared, so all become its own."""
    return array if len(array) != jobs or jobs == height else array[np.arange(height) % jobs]
