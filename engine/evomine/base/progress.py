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
    """The clock starts with the first piece of work done, because that one may have waited for a compilation."""

    def __init__(self, task: str, total: float, stack: ExitStack) -> None:
        self._task, self._left, self._stack = task, total, stack
        self._done, self._started, self._due = 0.0, 0.0, 0.0
        self._draw: Callable[[], None] | None = None

    def advance(self, amount: float) -> None:
        self._left -= amount
        if not self._started:
            self._started = time.monotonic()
            self._due = self._started + _QUIET_SECONDS
            return
        self._done += amount
        if time.monotonic() >= self._due and self._done > 0 and self._left > 0:
            self._draw = self._draw or self._open()
            self._draw()

    def _open(self) -> Callable[[], None]:
        from rich.console import Console
        from rich.progress import Progress

        console, total = Console(stderr=True), self._done + self._left
        if console.is_terminal or console.is_jupyter:
            bar = self._stack.enter_context(Progress(console=console, transient=True, redirect_stdout=False))
            task = bar.add_task(self._task, total=total, completed=int(self._done))
            return lambda: bar.update(task, completed=self._done)

        def log_line() -> None:
            now = time.monotonic()
            self._due = now + _LOG_SECONDS
            seconds = (now - self._started) * self._left / self._done
            console.out(f"{self._task}: {self._done / total:.0%}, about {seconds:.0f} s left")

        return log_line
