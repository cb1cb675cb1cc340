"""What surrounds every command: checking where the result goes, setting up JAX, and printing."""

import hashlib
import os
import platform
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evomine.base.errors import InputError
from evomine.base.saving import check_writable
from evomine.cli.options import Output

if TYPE_CHECKING:
    from evomine.display.result import Result

_CACHE_BYTES = 2**28


def present(compute: Callable[[], "Result"], output: Output, inputs: Iterable[Path | None]) -> None:
    from evomine.display.export import TABLE_SUFFIXES, export

    check_destination(output.out, TABLE_SUFFIXES, inputs)
    cache_compilations()
    result = compute()
    if output.out is not None:
        export(result, output.out)
    show(result, output.json)


def show(result: "Result", as_json: bool) -> None:
    from evomine.display.export import json_text

    print(json_text(result) if as_json else result)


def check_destination(out: Path | None, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> None:
    if out is None:
        return
    if out.exists() and any(path is not None and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} would overwrite the input")
    if out.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {', '.join(suffixes)}; got {out}")
    check_writable(out)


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
