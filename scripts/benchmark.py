#!/usr/bin/env python3
"""Times evomine beside its peers, warm, after checking that the answers agree, and prints the ratios.

Needs the `benchmark` extra. Cases on real data need EVOMINE_DATA. Each case runs in a process of its own, where
evomine goes first, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import dtw_cases
from benchmarks.case import Case, Skipped

_MODULES = sorted(Path(__file__).parent.glob("benchmarks/*_cases.py"))
CASES = {name: case for file in _MODULES for name, case in import_module(f"benchmarks.{file.stem}").CASES.items()}
_ROUNDS = 3
_LEAST_SECONDS = 0.2


def seconds(call: Callable[[], Any]) -> float:
    started, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - started < _LEAST_SECONDS:
        call()
        calls += 1
    return (time.perf_counter() - started) / calls


def measure(name: str) -> tuple[str, float]:
    warnings.simplefilter("ignore")
    try:
        case: Case = CASES[name][1]()
    except Skipped as reason:
        return f"skipped: {reason}", np.nan
    started = time.perf_counter()
    answer = case.ours()
    cold = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    peers = case.peers()
    for peer, call in peers.items():
        if not case.agree(answer, call()):
            return f"DISAGREES with {peer}", 0
    # Taking turns spreads any drift in the machine's speed over everyone.
    times = {who: [] for who in ("evomine", *peers)}
    for _ in range(_ROUNDS):
        for who, call in {"evomine": case.ours, **peers}.items():
            times[who].append(seconds(call))
    ours = case.work / min(times.pop("evomine"))
    rates = {peer: case.peer_work / min(taken) for peer, taken in times.items()}
    fastest = max(rates, key=rates.__getitem__)
    ratio = ours / rates[fastest]
    return (
        f"{ratio:>7.1f} {ours:>9.3g} {rates[fastest]:>9.3g} {cold:>7.1f} {peak:>7.2f}  {case.unit}/s; {fastest}",
        ratio,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the cases whose name holds any of these")
    only = parser.parse_args().only
    ratios = {}
    print(f"{'':<30}{'target':>6} {'ratio':>7} {'evomine':>9} {'peer':>9} {'cold s':>7} {'peak GB':>7}")
    for name, (target, _) in CASES.items():
        if not only or any(text in name for text in only):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                line, ratios[name] = pool.apply(measure, (name,))
            print(f"{name:<30}{target:>6} {line}{'  MISSED' * (ratios[name] < target)}", flush=True)
    if all(name in ratios for name in dtw_cases.MEAN_OF):
        mean = np.prod([ratios[name] for name in dtw_cases.MEAN_OF]) ** (1 / len(dtw_cases.MEAN_OF))
        verdict = "  MISSED" if mean < dtw_cases.MEAN_TARGET else ""
        print(f"{'dtw, geometric mean':<30}{dtw_cases.MEAN_TARGET:>6} {mean:>7.1f}{verdict}")
    return int(0 in ratios.values())


if __name__ == "__main__":
    sys.exit(main())
