"""The entry point: commands, notices and the exit status."""

import logging
import sys
import warnings
from typing import Annotated, Any

import typer

from evomine.base.devices import owns_process
from evomine.base.errors import InputError, Notice, announcing
from evomine.base.machine import keep_freed_memory
from evomine.base.version import __version__
from evomine.cli import (
    batch,
    classify,
    demo,
    doctor,
    dtw,
    forecast,
    inspect,
    patterns,
    predict,
    report,
    rules,
    running,
    summarize,
)
from evomine.cli.cache import mends_cache
from evomine.cli.interrupts import INTERRUPTED, leave_at_once, watch_for_ctrl_c
from evomine.cli.options import with_groups

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)
for command in (
    summarize.summarize,
    classify.classify,
    predict.predict,
    patterns.patterns,
    forecast.forecast,
    rules.rules,
    dtw.dtw,
    report.report,
    inspect.inspect,
    demo.demo,
    doctor.doctor,
):
    app.command()(with_groups(command))
app.add_typer(batch.app, name="batch")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"evomine {__version__}")
        raise typer.Exit


@app.callback()
def _evomine(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Mine time series and tables for results that a person can read."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    running.arguments.set(sys.argv[1:] if arguments is None else arguments)
    running.reading_lines.clear()
    with warnings.catch_warnings(), announcing(running.reading_lines.append):
        warnings.simplefilter("always", Notice)
        warnings.showwarning = _show_warning
        try:
            app(arguments)
        except (InputError, OSError, MemoryError) as error:
            running.say("error", error)
            sys.exit(2 if isinstance(error, InputError) else 1)


def run_process() -> None:
    """`main`, as the owner of its process."""
    watch_for_ctrl_c()
    owns_process.set(True)
    keep_freed_memory()
    logging.getLogger("bs4").setLevel(logging.ERROR)  # bytes that are no text get our own message
    try:
        main()
    except KeyboardInterrupt:
        leave_at_once()
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            leave_at_once()
        raise


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
    if not mends_cache(str(message)):
        running.say("note" if category is Notice else "warning", message)
