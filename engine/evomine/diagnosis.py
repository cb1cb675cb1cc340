"""What `evomine doctor` reports: this installation, and its kernels' answers to problems whose answers are known."""

import platform
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd

import evomine as em
from evomine.base.devices import device_name, using
from evomine.base.machine import core_count, machine_memory
from evomine.display.result import Result, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PACKAGES = (
    "evomine",
    "jax",
    "jaxlib",
    "equinox",
    "optax",
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "distributed",
)


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis(Result):
    table: pd.DataFrame  # kernel, passed, seconds, error
    versions: dict[str, str]
    machine: dict[str, Any]
    run: Run

    def plot(self) -> "Figure":
        from evomine.display.plots import colour, stacked_axes

        figure, (axes,) = stacked_axes(1)
        axes.barh(self.table["kernel"], self.table["seconds"], color=colour(0))
        axes.set(xlabel="seconds, with compilation")
        return figure

    def _fields(self) -> dict[str, Any]:
        return {"passed": self.table["passed"].all(), "checks": self.table, "versions": self.versions, **self.machine}

    def _blocks(self) -> list[str | pd.DataFrame]:
        machine, passed = self.machine, self.table["passed"].all()
        return [
            f"{'Every kernel passed' if passed else 'A kernel FAILED'} on {self.run.device}.",
            self.table.dropna(axis=1, how="all"),
            f"Devices: {', '.join(machine['devices'])}. {machine['cores']} cores, {machine['memory'] / 1e9:.0f} GB.",
            f"Versions: {', '.join(f'{name} {version}' for name, version in self.versions.items())}.",
            f"Compilation cache: {machine['cache'] or 'off'}",
        ]


def diagnose(device: str = "auto") -> Diagnosis:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    machine = {
        "devices": [f"{one.platform}:{one.id} ({one.device_kind})" for one in jax.local_devices()],
        "cores": core_count(),
        "memory": machine_memory(),
        "cache": jax.config.jax_compilation_cache_dir,  # type: ignore[attr-defined]
    }
    checks = {"DTW": _dtw, "soft-DTW": _soft_dtw, "warping path": _path, "matrix product": _wpaad, "search": _search}
    with using(device):
        table = pd.DataFrame([{"kernel": name} | _tried(check) for name, check in checks.items()])
        return Diagnosis(table, versions, machine, Run(0, device_name(), {}, len(checks)))


def _tried(check: Callable[[], None]) -> dict[str, Any]:
    started, error = time.perf_counter(), None
    try:
        check()
    except Exception as failure:
        error = " ".join(f"{type(failure).__name__}: {failure}".split())[:300]
    return {"passed": error is None, "seconds": time.perf_counter() - started, "error": error}


def _dtw() -> None:
    """Steps of two heights align but for their tops, wherever they rise."""
    heights, rises = np.linspace(1, 1.5, 128), np.arange(128) % 20 + 2
    steps = heights[:, None] * (np.arange(24) >= rises[:, None])
    expected = np.abs(heights[:4, None] - heights) * np.maximum(24 - rises[:4, None], 24 - rises) ** 0.5
    np.testing.assert_allclose(em.dtw_matrix(steps[:4], steps), expected, rtol=1e-4, atol=1e-6)


def _soft_dtw() -> None:
    """Between two flat series of 3 and 4 samples, all 25 paths cost nothing."""
    np.testing.assert_allclose(em.soft_dtw_matrix([[0] * 3], [[0] * 4]), [[-np.log(25)]], rtol=1e-5)


def _path() -> None:
    np.testing.assert_array_equal(em.dtw_path([0, 1, 2], [0, 0, 1, 4])[0], [[0, 0], [0, 1], [1, 2], [2, 3]])


def _wpaad() -> None:
    """Only the first frame tells the classes apart."""
    frames, labels = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32), np.array([0, 0, 1, 1])
    errors = em.kernels.wpaad_loo_error(np.array([[1, 0.9999], [0.9999, 1]], np.float32), frames, labels)
    np.testing.assert_array_equal(errors, [0, 1])


def _search() -> None:
    outcome = em.evolution.minimize(lambda x: ((x - 1) ** 2).sum(), em.evolution.Box(-5, 5, size=2), em.evolution.DE())
    np.testing.assert_allclose(outcome.best, 1, atol=0.05)
