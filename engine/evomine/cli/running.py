"""What surrounds every command: checking where the result goes, setting up JAX, and printing."""

import hashlib
import os
import platform
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from evomine.base.errors import InputError, collecting_notices, notify
from evomine.base.saving import check_destination, check_writable, is_same_file
from evomine.cli.options import Output

if TYPE_CHECKING:
    from evomine.display.result import Result

_CACHE_BYTES = 2**28

arguments: ContextVar[Sequence[str]] = ContextVar("arguments", default=())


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

    print(json_text(result) if as_json else result)


def cache_compilations() -> None:
    """Keep compiled programs between runs. JAX runs whatever is in this folder, so it must be the user's alone."""
    import jax

    if os.environ.get("EVOMINE_NO_CACHE") or os.environ.get("JAX_COMPILATION_CACHE_DIR") or os.name != "posix":
        return
    with suppress(OSError, RuntimeError):  # with no usable home, each run compiles afresh
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "evomine"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (status := home.lstat()).st_uid == os.getuid() and not status.st_mode & 0o077 and os.access(home, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(home / f"jax-{jax.__version__}-{_processor()}"))
            jax.config.update("jax_compilation_cache_max_size", _CACHE_BYTES)
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _processor() -> str:
    """A home folder may be shared by machines whose instruction sets differ."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else [f"flags {platform.node()}"]
    features = {line for line in lines if line.startswith(("flags", "Features", "model name"))}
    return hashlib.sha256(repr((platform.machine(), sorted(features))).encode()).hexdigest()[:12]
