#!/usr/bin/env python3
"""Test errors of the classifier at ratios 8, 12 and 16: fitted on each training file, and the mean over seeds.

With no files it reproduces Table 2 of Muhammad Fuad (2015), from the folder ucr/ under EVOMINE_DATA. Given
NAME_TRAIN files, each beside its NAME_TEST, it compares the default with plain PAA on those instead.
"""

import argparse
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import evomine as em

RATIOS = [8, 12, 16]
# The paper's errors at those ratios: DE, then CGA.
PUBLISHED = {
    "Lightning7": [(0.370, 0.397, 0.427), (0.329, 0.342, 0.356)],
    "MedicalImages": [(0.337, 0.337, 0.378), (0.308, 0.308, 0.321)],
    "GunPoint": [(0.053, 0.067, 0.087), (0.060, 0.060, 0.060)],
    "CoffeeRaw": [(0.179, 0.179, 0.250), (0.179, 0.179, 0.179)],
    "Lightning2": [(0.213, 0.230, 0.246), (0.164, 0.180, 0.197)],
    "Mallat": [(0.094, 0.094, 0.095), (0.077, 0.082, 0.094)],
    "FacesUCR": [(0.238, 0.316, 0.366), (0.238, 0.238, 0.238)],
    "Fish": [(0.194, 0.229, 0.240), (0.194, 0.194, 0.194)],
    "SyntheticControl": [(0.110, 0.113, 0.113), (0.067, 0.067, 0.100)],
    "CBF": [(0.017, 0.021, 0.037), (0.017, 0.021, 0.021)],
    "ECG200": [(0.110, 0.120, 0.130), (0.090, 0.100, 0.100)],
    "Trace": [(0.140, 0.180, 0.190), (0.100, 0.120, 0.120)],
}
METHODS: dict[str, dict[str, Any]] = {
    "DE": {"profile": "paper", "optimizer": "de"},
    "CGA": {"profile": "paper", "optimizer": "cga"},
    "DE-long": {"profile": "paper", "optimizer": "de", "generations": 900},  # CGA's 10,812 evaluations
    "DE-margin": {"optimizer": "de", "margin": 1},
    "gradient": {"combine": False},
    "no-warp": {"warp": 0},
    "default": {},
}


def errors(train: Path, methods: list[str], seeds: range, most: int | None) -> pd.DataFrame:
    name = train.name.partition("_TRAIN")[0]
    test = next(train.parent.glob(f"{name}_TEST{train.suffix}*"))
    (X, y), (queries, truth) = em.read_collection(train), em.read_collection(test)
    rows = np.linspace(0, len(truth) - 1, min(most or len(truth), len(truth))).round().astype(int)
    held_out, columns = ([queries[row] for row in rows], truth[rows]), {}
    for method in methods:
        runs = em.WPAAClassifier(**METHODS[method]).sweep(X, y, ratios=RATIOS, seeds=seeds, test=held_out)
        means = runs.groupby("ratio").mean()
        columns |= {"PAA": means["baseline_error"], method: means["test_error"]}
    print(f"{name} is done", file=sys.stderr, flush=True)
    return pd.concat({name: pd.DataFrame(columns)}, names=["set"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="other sets' training files")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--seeds", type=int, default=5, help="how many")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--most-tests", type=int, help="score on at most so many evenly spaced test series")
    options = parser.parse_args()
    if not options.files and not os.environ.get("EVOMINE_DATA"):
        parser.error("set EVOMINE_DATA to the folder that holds ucr/, or name some training files")
    warnings.simplefilter("ignore", em.Notice)
    files = options.files or [Path(os.environ["EVOMINE_DATA"], "ucr", name, f"{name}_TRAIN.tsv") for name in PUBLISHED]
    methods = options.methods or (["default"] if options.files else list(METHODS))
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    table = pd.concat(errors(file, methods, seeds, options.most_tests) for file in files)
    if not options.files:
        table[["published DE", "published CGA"]] = np.concatenate([np.transpose(rows) for rows in PUBLISHED.values()])
    print(table.to_string(float_format="{:.3f}".format), end="\n\n")
    summary = {f"mean of {len(table)} cells": table.mean(), "share off PAA": 1 - table.mean() / table["PAA"].mean()}
    print(pd.DataFrame(summary).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
