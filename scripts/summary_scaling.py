#!/usr/bin/env python3
"""How `summarize`'s time and memory grow with a series' length, and what one short series costs."""

import resource
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import evomine as em


def sensor(samples: int, step: str, seed: int = 0) -> pd.Series:
    rng, times = np.random.default_rng(seed), pd.date_range("2022-01-01", periods=samples, freq=step)
    daily = np.sin(2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24)
    return pd.Series(daily + rng.normal(0, 0.01, samples).cumsum() + rng.normal(0, 0.1, samples), times)


def least_seconds(call: Callable[[Any], Any], data: Any) -> float:
    taken = []
    for _ in range(4):
        started = time.perf_counter()
        call(data)
        taken.append(time.perf_counter() - started)
    return min(taken)


def main() -> None:
    warnings.simplefilter("ignore", em.Notice)
    one = sensor(1000, "h")
    print(f"one series of 1,000: {1e3 * least_seconds(lambda data: em.summarize(data).table, one):.0f} ms")
    for name, call in (("segment", em.segment), ("summarize", lambda data: em.summarize(data).table)):
        short, long = (least_seconds(call, sensor(samples, "min")) for samples in (100_000, 1_000_000))
        print(f"{name}: {short:.3f} s for 100,000 samples, {long:.3f} s for a million: {long / short:.1f} times")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"peak memory: {peak:.2f} GB")


if __name__ == "__main__":
    main()
