#!/usr/bin/env python3
"""How often `find_periods` sees a cycle in noise, and how often it gets a real one right. Both are in percent."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from evomine.statistics.periods import find_periods

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference.cycles import NOISES, WAVES, as_block, wave

SAMPLES_A_BLOCK = 2**18


def steady(series: list[np.ndarray]) -> np.ndarray:
    height = max(SAMPLES_A_BLOCK // len(series[0]), 1)
    blocks = [as_block(series[first : first + height]) for first in range(0, len(series), height)]
    return np.concatenate([find_periods(*block).steady for block in blocks])


def false_alarms(rng: np.random.Generator, size: int, runs: int) -> dict[str, float]:
    return {kind: steady([draw(rng, size) for _ in range(runs)]).any(axis=1).mean() for kind, draw in NOISES.items()}


def hits(rng: np.random.Generator, size: int, runs: int, drifting: bool) -> dict[str, float]:
    """In white noise as large as the cycle. A hit is the one period found, within a quarter of a cycle in all."""
    rates = {}
    for kind in WAVES:
        shortest = 20 if kind in ("pulse", "two peaks") else 4
        periods = np.exp(rng.uniform(np.log(shortest), np.log(size / 4), runs))
        series = np.array([wave(kind, period, size, rng.random()) for period in periods])
        series += rng.normal(size=series.shape)
        if drifting:
            series += 0.1 * rng.normal(size=series.shape).cumsum(axis=1) + np.linspace(0, 10, size)
            series[:, rng.integers(0, size, 3)] += 50
        found = steady(list(series))
        is_close = np.abs(found[:, 0] - periods) < 0.25 * periods**2 / size
        rates[kind] = np.mean(is_close & (found[:, 1] == 0))
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 300, 1000, 3000])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    measures = {
        "False alarms": lambda size: false_alarms(rng, size, options.runs),
        "Hits": lambda size: hits(rng, size, options.runs // 5, drifting=False),
        "Hits under a trend, a walk and wild values": lambda size: hits(rng, size, options.runs // 5, drifting=True),
    }
    for title, measure in measures.items():
        table = 100 * pd.DataFrame({size: measure(size) for size in options.sizes})
        print(f"{title}\n{table.round(1).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
