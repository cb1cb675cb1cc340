"""What surrounds every command: checking where the result goes, setting up JAX, and printing."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from evomine.base.errors import InputError, collecting_notices, notify
from evomine.base.saving import check_destination, check_writable, is_same_file
from evomine.cli.cache import cache_compilations
from evomine.cli.options import Output
from evomine.display.escaping import printable

if TYPE_CHECKING:
    from evomine.display.result import Result

arguments: ContextVar[Sequence[str]] = ContextVar("arguments", default=())
# How each input was read. They wait for the result, so that a refusal is a single line.
reading_lines: list[str] = []


def present(compute: Callable[[], "Result"], output: Output, inputs: Sequence[Path | None]) -> None:
    from evomine.display.export import TABLE_SUFFIXES, export

    check_destination(out := output.out, (*TABLE_SUFFIXES, ".html"), inputs)
    cache_compilations()
    if out is not None and out.suffix.lower() == ".html":
        from evomine.report.results_page import Section, write_results_page

        with collecting_notices() as notices:
            result = compute()
        for notice in notices:
            notify(notice)
        write_results_page(out, [Section(result.heading, result)], filter(None, inputs), notices, command_line())
    else:
        result = compute()
        if out is not None:
            export(result, out)
    show(result, output.json)


def check_saving(option: str, path: Path | None, *others: Path | None) -> None:
    if path is None:
        return
    if any(other is not None and is_same_file(path, other) for other in others):
        raise InputError(f"{option} {path} would overwrite an input or --out")
    check_writable(path)


def command_line() -> str:
    """With files by their names alone, since a page gets passed on."""
    words = (re.fullmatch(r"(--[\w-]+=)?(.*)", word, re.DOTALL) for word in arguments.get())
    short = ((w[1] or "") + (Path(w[2]).name if _is_path(w[2]) else w[2]) for w in words if w)
    return shlex.join(["evomine", *short])


def _is_path(word: str) -> bool:
    return os.path.isfile(word) or (word.lower().endswith(".html") and os.path.isdir(os.path.dirname(word)))


def show(result: "Result", as_json: bool) -> None:
    from evomine.display.export import json_text

    for line in dict.fromkeys(reading_lines):
        say("note", line)
    print(json_text(result) if as_json else result)


def say(kind: str, message: object) -> None:
    print(f"evomine: {kind}: {printable(str(message) or type(message).__name__)}", file=sys.stderr)
