#!/usr/bin/env python3
"""Scores `em.find_patterns` on series with a known answer: planted shapes, the same under drift, and mere noise.

The planted series need EVOMINE_DATA, and the comparison with LoCoMotif needs the `benchmark` extra.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import real_data

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference.planted import Span, pattern_f1, planted_series

SETS = {
    "main": ["CBF", "ECG200", "FacesUCR", "Lightning7", "Trace", "GunPoint"],
    "other": ["Coffee", "Fish", "Lightning2", "Mallat", "MedicalImages", "SyntheticControl", "ArrowHead", "OSULeaf"],
}
LENGTHS = {"min_length": 70, "max_length": 140}
DRIFTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "a ramp of 10 deviations": lambda time: 10 * time,
    "one wave of ±3 deviations": lambda time: 3 * np.sin(2 * np.pi * time),
}
NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "white": lambda rng, size: rng.normal(size=size),
    "skewed white": lambda rng, size: rng.exponential(size=size),
    "random walk": lambda rng, size: rng.normal(size=size).cumsum(),
    "walk with jumps": lambda rng, size: rng.standard_t(2, size).cumsum(),
    "walk in noise": lambda rng, size: rng.normal(size=size).cumsum() + rng.normal(0, 3, size),
    "red": lambda rng, size: np.convolve(rng.normal(size=size + 99), 0.9 ** np.arange(100), "valid"),
}


def instances(name: str) -> tuple[np.ndarray, np.ndarray]:
    files = list(real_data(f"ucr/{name}").glob("*_TEST.*"))
    if not files:
        files = list(Path(find_spec("aeon").origin).parent.glob(f"datasets/data/{name}/*_TEST.ts"))
    series, labels = em.read_collection(files[0])
    return np.asarray(series), np.asarray(labels)


def spans_of(result: em.Patterns) -> list[list[Span]]:
    return [list(zip(part["start"], part["end"], strict=True)) for _, part in result.occurrences.groupby("pattern")]


def locomotif(series: np.ndarray, count: int | None) -> list[list[Span]]:
    from locomotif.locomotif import apply_locomotif

    found = apply_locomotif((series - series.mean()) / series.std(), *LENGTHS.values(), rho=0.8, nb=count)
    return [list(members) for _, members in found]


METHODS: dict[str, Callable[[np.ndarray], list[list[Span]]]] = {
    "count": lambda series: spans_of(em.find_patterns(series, count=2, **LENGTHS)),
    "no-count": lambda series: spans_of(em.find_patterns(series, **LENGTHS)),
    "no-settings": lambda series: spans_of(em.find_patterns(series)),
    "paper": lambda series: spans_of(em.find_patterns(series, count=2, profile="paper", **LENGTHS)),
    "locomotif-count": lambda series: locomotif(series, 2),
    "locomotif-no-count": lambda series: locomotif(series, None),
}


def planted(names: list[str], seeds: range, methods: list[str]) -> pd.DataFrame:
    scores = {}
    for name in names:
        data = instances(name)
        cases = [planted_series(*data, seed) for seed in seeds]
        scores[name] = [np.mean([pattern_f1(truth, METHODS[m](series)) for series, truth in cases]) for m in methods]
    table = pd.DataFrame(scores, methods)
    return table.assign(mean=table.mean(axis=1)).T


def kept_under_drift(seeds: range) -> pd.Series:
    """The share of occurrences that are found again, by an overlap of more than half."""
    kept: dict[str, list[bool]] = {name: [] for name in DRIFTS}
    for data in map(instances, SETS["main"]):
        for series, _ in (planted_series(*data, seed) for seed in seeds):
            before = em.find_patterns(series, **LENGTHS).occurrences[["start", "end"]].to_numpy()
            for name, drift in DRIFTS.items():
                drifting = series + series.std() * drift(np.linspace(0, 1, len(series)))
                after = em.find_patterns(drifting, **LENGTHS).occurrences[["start", "end"]].to_numpy()
                kept[name] += [any(pattern_f1([[old]], [[new]]) for new in after) for old in before]
    return pd.Series({name: np.mean(hits) for name, hits in kept.items()}, name="occurrences kept")


def silent_on_noise(seeds: range) -> pd.DataFrame:
    """The share of runs with no patterns."""
    settings = {"lengths given": LENGTHS, "no settings": {}}
    silent = {
        (noise, name): np.mean(
            [em.find_patterns(draw(np.random.default_rng(s), 3000), **given).table.empty for s in seeds]
        )
        for noise, draw in NOISES.items()
        for name, given in settings.items()
    }
    return pd.Series(silent).unstack()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=[*SETS, "drift", "noise"])
    parser.add_argument("--seeds", type=int, nargs=2, default=[1000, 1010], metavar=("FIRST", "STOP"))
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    options = parser.parse_args()
    seeds = range(*options.seeds)
    warnings.simplefilter("ignore", em.Notice)
    for check in options.checks:
        measure = {"drift": kept_under_drift, "noise": silent_on_noise}.get(check)
        table = measure(seeds) if measure else planted(SETS[check], seeds, options.methods)
        print(f"{check}, seeds {seeds.start} to {seeds.stop - 1}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
