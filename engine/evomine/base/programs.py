"""Compiled programs, and the merging of like calls from jobs that run side by side into one vmapped call."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar

import equinox as eqx
import jax
import numpy as np

from evomine.base.devices import WIDE_VECTORS, current_device, device_memory
from evomine.base.threads import one_thread

P = ParamSpec("P")
T = TypeVar("T")

_MEMORY_SHARE = 0.25


class Program(Generic[P, T]):
    """A pure JAX function, compiled. Arrays among its arguments are traced, and everything else is static."""

    def __init__(self, function: Callable[P, T], options: dict[str, Any] = WIDE_VECTORS) -> None:
        def stacked(arguments: tuple, named: dict[str, Any]) -> Any:
            return function(*arguments, **named)

        self.function = function
        compiling: dict[str, Any] = {"compiler_options": options} if options else {}
        self._alone = eqx.filter_jit(function, **compiling)
        self._together = eqx.filter_jit(eqx.filter_vmap(stacked), **compiling)
        self._bytes: dict[Hashable, int] = {}

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> T:
        if (meeting := _meeting.get()) is not None:
            leaves, structure = jax.tree.flatten((arguments, named))
            if not any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
                kinds = tuple((leaf.shape, leaf.dtype) if eqx.is_array(leaf) else (type(leaf), leaf) for leaf in leaves)
                x64 = jax.config.jax_enable_x64  # type: ignore[attr-defined]
                return meeting.join(_Call(self, (structure, kinds, x64), (arguments, named)))
        return self._alone(*arguments, **named)

    def merged(self, calls: list["_Call"], most: int) -> list[T]:
        """The stack's height follows from the call's shape alone, so a result never depends on its company."""
        signature, (arguments, named) = calls[0].signature, calls[0].inputs
        with jax.enable_x64(signature[-1]):
            if signature not in self._bytes:
                needs = self._alone.lower(*arguments, **named).compile().compiled.memory_analysis()  # type: ignore[attr-defined]
                self._bytes[signature] = (
                    needs.argument_size_in_bytes + needs.temp_size_in_bytes + needs.output_size_in_bytes
                )
            height = int(max(1, min(most, _MEMORY_SHARE * device_memory() / (self._bytes[signature] + 1))))
            results = []
            for first in range(0, len(calls), height):
                inputs = [call.inputs for call in calls[first : first + height]]
                padded = inputs + inputs[-1:] * (height - len(inputs))
                stack = jax.tree.map(_on_host, self._together(*jax.tree.map(_stacked, *padded)))
                results += [
                    jax.tree.map(lambda a, i=i: a[i] if eqx.is_array(a) else a, stack) for i in range(len(inputs))
                ]
        return results


def side_by_side(jobs: Sequence[Callable[[], T]], width: int) -> list[T]:
    """Run up to `width` jobs at once. Whenever all wait for a Program, their like calls are made as one."""
    meeting, device, outcomes = _Meeting(len(jobs), width), current_device(), [Future[T]() for _ in jobs]

    def attend(job: Callable[[], T], outcome: Future[T]) -> None:
        _meeting.set(meeting)
        with jax.default_device(device), one_thread():
            try:
                outcome.set_result(job())
            except BaseException as error:
                outcome.set_exception(error)
            meeting.leave()

    for job, outcome in zip(jobs, outcomes, strict=True):
        threading.Thread(target=copy_context().run, args=(attend, job, outcome), daemon=True).start()
    return [outcome.result() for outcome in outcomes]


@dataclass
class _Call:
    program: Program
    signature: tuple
    inputs: tuple[tuple, dict[str, Any]]
    outcome: Future = field(default_factory=Future)


class _Meeting:
    def __init__(self, jobs: int, width: int) -> None:
        self._present, self._width, self._lock = jobs, width, threading.Lock()
        self._waiting: dict[Hashable, list[_Call]] = defaultdict(list)

    def join(self, call: _Call) -> Any:
        with self._lock:
            self._waiting[call.program, call.signature].append(call)
            self._serve()
        return call.outcome.result()

    def leave(self) -> None:
        with self._lock:
            self._present -= 1
            self._serve()

    def _serve(self) -> None:
        if not self._waiting or sum(map(len, self._waiting.values())) < self._present:
            return
        # Only the largest group goes on, so that jobs which are out of step meet again.
        calls = self._waiting.pop(max(self._waiting, key=lambda kind: len(self._waiting[kind])))
        try:
            for call, result in zip(calls, calls[0].program.merged(calls, self._width), strict=True):
                call.outcome.set_result(result)
        except Exception as error:
            for call in calls:
                call.outcome.set_exception(error)


_meeting: ContextVar[_Meeting | None] = ContextVar("meeting", default=None)


def _is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def _stacked(*leaves: Any) -> Any:
    if not eqx.is_array(leaves[0]):
        return leaves[0]
    return jax.numpy.stack(leaves) if _is_key(leaves[0]) else np.stack(leaves)


def _on_host(leaf: Any) -> Any:
    """One transfer for the whole stack, rather than a slicing call for each job."""
    return np.asarray(leaf) if isinstance(leaf, jax.Array) and not _is_key(leaf) else leaf
