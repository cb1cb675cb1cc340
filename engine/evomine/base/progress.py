"""A progress bar on standard error, which appears only once work has proved long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 1.5
_LOG_SECONDS = 10.0


@contextmanager
def progress_bar(task: str, total: float, *, show: bool) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each amount of work done."""
    with ExitStack() as stack:
        yield _Tracker(task, total, stack).advance if show else lambda amount: None


class _Tracker:
    def __init__(self, task: str, total: float, stack: ExitStack) -> None:
        self._task, self._total, self._stack = task, total, stack
        self._done = 0.0
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS
        self._draw: Callable[[], None] | None = None

    def advance(self, amount: float) -> None:
        self._done += amount
        if time.monotonic() >= self._due and 0 < self._done < self._total:
            self._draw = self._draw or self._open()
            self._draw()

    def _open(self) -> Callable[[], None]:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        if console.is_terminal or console.is_jupyter:
            bar = self._stack.enter_context(Progress(console=console, transient=True, redirect_stdout=False))
            task = bar.add_task(self._task, total=self._total, completed=self._done)
            return lambda: bar.update(task, completed=self._done)

        def log_line() -> None:
            now, share = time.monotonic(), self._done / self._total
            self._due = now + _LOG_SECONDS
            console.out(f"{self._task}: {share:.0%}, about {(now - self._started) * (1 / share - 1):.0f} s left")

        return log_line
