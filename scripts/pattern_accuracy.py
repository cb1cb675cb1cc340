#!/usr/bin/env python3
"""Scores `em.find_patterns` on series with a known answer: planted shapes, the same under drift, and mere noise.

Shapes come from the UCR test files that are named, or else from those of EVOMINE_DATA. The comparison with LoCoMotif
needs the `benchmark` extra.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import real_data

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference.cycles import NOISES
from reference.planted import Span, pattern_f1, planted_series

LENGTHS = {"min_length": 70, "max_length": 140}
DRIFTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "a ramp of 10 deviations": lambda time: 10 * time,
    "one wave of ±3 deviations": lambda time: 3 * np.sin(2 * np.pi * time),
}


def instances(file: Path) -> tuple[list[np.ndarray], np.ndarray]:
    """Without padding, missing values, or instances that are too short or flat to have a shape."""
    series, labels = em.read_collection(file)
    series = [values[~np.isnan(values)] for values in map(np.ravel, series)]
    kept = [number for number, values in enumerate(series) if len(values) > 5 and values.std() > 0]
    return [series[number] for number in kept], np.asarray(labels)[kept]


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


def planted(files: list[Path], seeds: range, methods: list[str]) -> pd.DataFrame:
    scores = {}
    for file in files:
        name = file.name.partition("_")[0]
        data = instances(file)
        cases = [planted_series(*data, seed) for seed in seeds]
        scores[name] = [np.mean([pattern_f1(truth, METHODS[m](series)) for series, truth in cases]) for m in methods]
    table = pd.DataFrame(scores, methods)
    return table.assign(mean=table.mean(axis=1)).T


def kept_under_drift(files: list[Path], seeds: range) -> pd.Series:
    """The share of occurrences that are found again, by an overlap of more than half."""
    kept: dict[str, list[bool]] = {name: [] for name in DRIFTS}
    for data in map(instances, files):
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
            [em.find_patterns(draw(np.random.default_rng(s), 1440), **given).table.empty for s in seeds]
        )
        for noise, draw in NOISES.items()
        for name, given in settings.items()
    }
    return pd.Series(silent).unstack()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=["planted", "drift", "noise"])
    parser.add_argument("--files", nargs="+", type=Path, help="UCR test files")
    parser.add_argument("--seeds", type=int, nargs=2, default=[5000, 5010], metavar=("FIRST", "STOP"))
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    options = parser.parse_args()
    seeds = range(*options.seeds)
    warnings.simplefilter("ignore", em.Notice)
    for check in options.checks:
        if check == "noise":
            table = silent_on_noise(seeds)
        else:
            files = options.files or sorted(real_data("ucr").glob("*/*_TEST.*"))
            table = kept_under_drift(files, seeds) if check == "drift" else planted(files, seeds, options.methods)
        print(f"{check}, seeds {seeds.start} to {seeds.stop - 1}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
