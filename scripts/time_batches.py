#!/usr/bin/env python3
"""Series per second through `evomine batch`, with reading and writing, and the host's own share of that."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import evomine as em
from benchmarks.fleets import write_fleet
from evomine.base.blocks import Engine
from evomine.base.machine import core_count, keep_freed_memory

_GPU_HEIGHT = 2048  # series of 1,000 in a block


def time_command(method: str, table: Path, count: int, *options: str) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "evomine", "batch", method, str(table), "--id", "meter", "--out", out]
        subprocess.run([*command, *options], check=True, capture_output=True)
        seconds = time.perf_counter() - started
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / seconds / core_count()
    memory = after.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{method}: {count:,} series in {seconds:.1f} s, {count / seconds:,.0f} a second; ", end="")
    print(f"{busy:.0%} of {core_count()} cores; {memory:.2f} GB in the largest process")


def time_host(table: Path, count: int) -> None:
    """All that the host does beside a GPU. The solver is replaced by its answer for the first block."""
    solve = Engine.solve
    answers = {}

    def replayed(engine: Engine, solver: Any, block: Any, layout: Any, height: int) -> Any:
        jobs, width = block.series.values.shape
        if jobs not in answers:
            answer = solve(engine, solver, block, layout, height)
            # A compiled solver gives back room for the most trends that there can be.
            room = ((0, 0), (0, width // 2 - answer.trends.slope.shape[1]))
            answers[jobs] = answer._replace(
                trends=type(answer.trends)(*(np.pad(a, room, "edge") for a in answer.trends))
            )
        return answers[jobs]

    Engine.solve = replayed
    keep_freed_memory()  # as the command does
    for _ in range(2):
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            used = time.process_time()
            em.run_batch("summarize", table, out=out, id="meter", width=_GPU_HEIGHT, device="cpu")
            seconds = time.perf_counter() - started
            used = time.process_time() - used
    print(
        f"host alone: {1e3 * seconds / count:.3f} ms a series on {core_count()} cores, {1e3 * used / count:.3f} CPU-ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", nargs="?", default="summarize", help="summarize, patterns, or host")
    parser.add_argument("--series", type=int, default=50_000)
    parser.add_argument("--length", type=int, default=1000, help="in hours")
    parser.add_argument("--interleaved", action="store_true", help="order the rows by time")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = write_fleet(Path(folder, "fleet.parquet"), options.series, options.length, options.interleaved)
        if options.method == "host":
            time_host(table, options.series)
        else:
            time_command(options.method, table, options.series, "--device", options.device)


if __name__ == "__main__":
    main()
