"""Keeps compiled programs between runs of the command line."""

import hashlib
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

_CACHE_BYTES = 2**28


def cache_compilations() -> None:
    """JAX runs whatever is in this folder, so it must be the user's alone."""
    if os.environ.get("EVOMINE_NO_CACHE") or os.environ.get("JAX_COMPILATION_CACHE_DIR") or os.name != "posix":
        return
    with suppress(OSError, RuntimeError):  # with no usable home, each run compiles afresh
        (home := _folder().parent).mkdir(mode=0o700, parents=True, exist_ok=True)
        if (status := home.lstat()).st_uid == os.getuid() and not status.st_mode & 0o077 and os.access(home, os.W_OK):
            _set_for_jax("jax_compilation_cache_dir", str(_folder()))
            _set_for_jax("jax_compilation_cache_max_size", _CACHE_BYTES)
            _set_for_jax("jax_persistent_cache_min_compile_time_secs", 0)


def mends_cache(warning: str) -> bool:
    """Whether this was about our cache, which is then emptied.

    JAX does not write its entries atomically, and would complain in every later run of one that a kill cut short.
    """
    if "persistent compilation cache entry" not in warning:
        return False
    import jax

    with suppress(OSError, RuntimeError):
        if jax.config.jax_compilation_cache_dir != str(_folder()):  # type: ignore[attr-defined]
            return False
        for entry in _folder().glob("*-*"):
            entry.unlink(missing_ok=True)
    return True


def _set_for_jax(name: str, value: str | int) -> None:
    """JAX reads its variables as it is imported, which a command may never need."""
    if "jax" in sys.modules:
        sys.modules["jax"].config.update(name, value)
    else:
        os.environ[name.upper()] = str(value)


def _folder() -> Path:
    from importlib.metadata import version

    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "evomine" / f"jax-{version('jax')}-{_processor()}"


def _processor() -> str:
    """A home folder may be shared by machines whose instruction sets differ."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else [f"flags {platform.node()}"]
    features = {line for line in lines if line.startswith(("flags", "Features", "model name"))}
    return hashlib.sha256(repr((platform.machine(), sorted(features))).encode()).hexdigest()[:12]
