"""Whole commands, with start-up, reading and writing, as gpu_check.py times them."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.fleets import write_fleet
from evomine.base.machine import core_count
from evomine.data import simulated

# Rounding may tip a sentence that is just on a threshold.
_LEAST_AGREEMENT = 0.995
_SMALL_SECONDS = 40


class Command(NamedTuple):
    line: str
    write: Callable[[Path, bool], object]  # its input, which is small if the check is quick
    devices: tuple[str, ...] = ("cpu", "auto", "gpu")


class Timing(NamedTuple):
    seconds: float
    busy: float | None  # the share of that time in which the card ran a kernel
    error: str | None

    def __str__(self) -> str:
        return self.error or f"{self.seconds:.1f} s" + ("" if self.busy is None else f" ({self.busy:.0%} busy)")


def _curves(path: Path, quick: bool) -> None:
    np.savetxt(path, np.column_stack(simulated.labelled_curves()[::-1]), delimiter="\t")


# A device that comes again finds its programs compiled.
COMMANDS = [
    Command(
        "batch summarize fleet.parquet --id meter --out",
        lambda path, quick: write_fleet(path, 8 if quick else 100_000),
        ("cpu", "gpu", "gpu"),
    ),
    Command("summarize room.csv", lambda path, _: simulated.room_temperature().to_csv(path), ("cpu", "auto")),
    Command("classify curves.tsv", _curves),
    Command("patterns shapes.npy", lambda path, _: np.save(path, simulated.recurring_shapes())),
    Command("rules hires.csv", lambda path, _: simulated.bike_hires().to_csv(path, index=False)),
    Command("dtw set.npy", lambda path, _: np.save(path, np.random.default_rng(0).random((4000, 512)))),
    Command(
        "batch patterns meters.parquet --id meter --out",
        lambda path, _: write_fleet(path, 8 * core_count()),
        ("auto",),
    ),
]


def check_commands(root: Path, only: str, quick: bool, deadline: float) -> int:
    """Prints a line for each command, and returns how many failed."""
    has_gpu = shutil.which("nvidia-smi") is not None
    failures = 0
    print(f"Whole commands, on {core_count()} CPU cores" + (" and the GPU" if has_gpu else "; there is no GPU"))
    for command in (one for one in COMMANDS[: 2 if quick else None] if only in f"evomine {one.line}"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            words = command.line.split()
            command.write(folder / next(word for word in words if "." in word), quick)
            timings = []
            for number, device in enumerate(command.devices if has_gpu else command.devices[:1]):
                out = [f"run{number}"] if words[-1] == "--out" else []
                left = deadline - time.perf_counter()
                limit = left if words[:2] == ["batch", "summarize"] else min(left, _SMALL_SECONDS)
                timings.append((device, _timed(root, folder, [*words, *out, "--device", device], limit, has_gpu)))
            report = "; ".join(f"{device} {timing}" for device, timing in timings)
            failed = any(timing.error and timing.error.startswith("FAILED") for _, timing in timings)
            if len(timings) > 1 and words[-1] == "--out" and not any(timing.error for _, timing in timings):
                agreement = _agreement(folder / "run0", folder / "run1")
                report += f"; {agreement:.2%} of the sentences agree"
                failed = agreement < _LEAST_AGREEMENT
        failures += failed
        print(f"evomine {command.line.removesuffix(' --out')}: {report}", flush=True)
    return failures


def _timed(root: Path, folder: Path, arguments: list[str], limit: float, has_gpu: bool) -> Timing:
    if limit <= 0:
        return Timing(0, None, "not run, for lack of time")
    paths = os.pathsep.join([str(root / "engine"), str(root / "kernels")])
    environment = os.environ | {"PYTHONPATH": paths, "XDG_CACHE_HOME": str(folder / "cache")}
    started = time.perf_counter()
    try:
        with _utilisation(has_gpu) as samples:
            command = [sys.executable, "-m", "evomine", *arguments]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return Timing(limit, None, f"unfinished after {limit:.0f} s")
    error = f"FAILED: {done.stderr.strip()[-300:]}" if done.returncode else None
    return Timing(time.perf_counter() - started, float(np.mean(samples)) / 100 if samples else None, error)


@contextmanager
def _utilisation(has_gpu: bool) -> Iterator[list[float]]:
    """Once the block has ended: the first card's utilisation in per cent, ten times a second."""
    samples: list[float] = []
    if not has_gpu:
        yield samples
        return
    query = ["nvidia-smi", "--id=0", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=100"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
            samples += [float(word) for word in watcher.communicate()[0].split() if word.isdecimal()]


def _agreement(one: Path, other: Path) -> float:
    first, second = (pd.read_parquet(folder / "results", columns=["id", "text"]) for folder in (one, other))
    return len(first.merge(second)) / max(len(first), len(second), 1)
