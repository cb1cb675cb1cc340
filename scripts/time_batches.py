#!/usr/bin/env python3
"""Series per second through a batch of each long-series method, beside a warm loop over some of the same series."""

import argparse
import resource
import sys
import tempfile
import time
import warnings

import numpy as np

import evomine as em
from evomine.base.devices import core_count, device_name

METHODS = {"summarize": em.summarize, "patterns": em.find_patterns}
_LOOP_SECONDS = 3


def sensors(count: int, length: int) -> np.ndarray:
    """Cycles of differing period, on a drifting level, with noise."""
    rng = np.random.default_rng(0)
    cycles = np.sin(2 * np.pi * np.arange(length) / rng.uniform(40, 120, (count, 1)))
    return cycles + rng.normal(0, 0.03, (count, length)).cumsum(axis=1) + rng.normal(0, 0.1, (count, length))


def loop_rate(method: str, series: np.ndarray) -> float:
    """Of the second pass over the same series, so that nothing is compiled."""
    METHODS[method](series[0])
    started, count = time.perf_counter(), 0
    while count < len(series) and (count < 5 or time.perf_counter() - started < _LOOP_SECONDS):
        METHODS[method](series[count])
        count += 1
    started = time.perf_counter()
    for one in series[:count]:
        METHODS[method](one)
    return count / (time.perf_counter() - started)


def batch_rate(method: str, series: np.ndarray) -> tuple[float, float]:
    """With its helpers' start and the writing of its tables. Also the share of all cores' time that it used."""
    before, started = _cpu_seconds(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        batch = em.run_batch(method, series, out=folder, progress=True)
    seconds = time.perf_counter() - started
    return batch.done / seconds, (_cpu_seconds() - before) / seconds / core_count()


def _cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--series", type=int, default=10_000)
    parser.add_argument("--length", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", em.Notice)
    series = sensors(options.series, options.length)
    print(f"{options.series:,} series of {options.length:,} samples on {device_name()}")
    print(f"{'':<12}{'loop/s':>9}{'batch/s':>9}{'ratio':>7}{'cores busy':>12}{'peak GB':>9}")
    for method in options.methods:
        loop, (batch, busy) = loop_rate(method, series), batch_rate(method, series)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        print(f"{method:<12}{loop:>9.1f}{batch:>9.1f}{batch / loop:>7.1f}{busy:>12.0%}{peak:>9.2f}", flush=True)


if __name__ == "__main__":
    main()
