"""How evomine refuses input, and how it says what it did to input that it accepted."""

import math
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class BadJobs(InputError):
    """Some of many jobs cannot be done. A batch records their `reasons`, and goes on with the rest."""

    reasons: dict[int, str]

    @staticmethod
    def of(jobs: Iterable[int], reasons: Iterable[str]) -> "BadJobs":
        pairs = list(zip(jobs, reasons, strict=True))
        error = BadJobs(pairs[0][1])
        error.reasons = dict(reversed(pairs))  # so that a job keeps its first
        return error


class Notice(UserWarning):
    """Input was used, but not quite as given: values were missing, say, or a column was left out."""


_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """Keeps a block's notices instead of raising them as warnings, whose filters all threads would share."""
    token = _collected.set(notices := list[str]())
    try:
        yield notices
    finally:
        _collected.reset(token)


# A command sets this, to say how it read each input even where Python would have nothing to remark on.
announcer: ContextVar[Callable[[str], None] | None] = ContextVar("announcer", default=None)


@contextmanager
def announcing(say: Callable[[str], None] | None) -> Iterator[None]:
    token = announcer.set(say)
    try:
        yield
    finally:
        announcer.reset(token)


def announce(line: str, notices: Iterable[str] = ()) -> None:
    """A command prints the line. The `notices` say what is notable in it, to whoever does not see it."""
    say = announcer.get()
    if say is not None:
        say(line)
    for notice in notices if say is None or _collected.get() is not None else ():
        notify(notice)


def notify(message: str) -> None:
    if (notices := _collected.get()) is not None:
        notices.append(message)
        return
    # Blame the first frame outside evomine, so that the warning points at the user's own line.
    package, frame, level = str(Path(__file__).parents[1]), sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, stacklevel=level)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
    return value


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= (high or math.inf):
        limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {limits}; got {value!r}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf, *, above: bool = False) -> float:
    """A finite number from `low` to `high`, or strictly `above` low."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        limits = f"{'above' if above else 'of at least'} {low:g}" + (
            f" and at most {high:g}" if high < math.inf else ""
        )
        raise InputError(f"{name} must be a number {limits}; got {value!r}")
    return number


def check_profile(profile: Any) -> str:
    return check_choice("profile", profile, ("default", "paper"))


def check_seed(seed: Any, name: str = "seed") -> int:
    return check_integer(name, seed, 0, 2**32 - 1)
