"""Compiled programs."""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import equinox as eqx

from evomine.base.devices import WIDE_VECTORS

P = ParamSpec("P")
T = TypeVar("T")


class Program(Generic[P, T]):
    """A pure JAX function, compiled. Arrays among its arguments are traced, and everything else is static."""

    def __init__(self, function: Callable[P, T], options: dict[str, Any] = WIDE_VECTORS) -> None:
        self.function = function
        compiling: dict[str, Any] = {"compiler_options": options} if options else {}
        self._compiled = eqx.filter_jit(function, **compiling)

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> T:
        return self._compiled(*arguments, **named)
