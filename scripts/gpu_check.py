#!/usr/bin/env python3
"""Times whole commands on the GPU and on all CPU cores. Then compares every kernel's answer and rate on the two.

Runs from a checkout, with no install, within eight minutes. The exit status is 1 if any answer differs.
"""

import argparse
import sys
import time
import traceback
import warnings
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "engine"), str(ROOT / "kernels")]

import jax
import jax.numpy as jnp
import numpy as np

import evomine as em
from benchmarks.command_checks import check_commands
from benchmarks.device_checks import Check, Job, checks, draws
from evomine.base.devices import current_device, device_name
from evomine.base.machine import core_count
from evomine_kernels.dtw.fused import Tuning, can_fuse, fused_matrix
from evomine_kernels.dtw.pairs import as_packed

_COMMAND_SECONDS = 250
_LAST_START_SECONDS = 450


def measure(job: Job, repeats: int) -> tuple[list[np.ndarray], float]:
    """The answer, and the best rate once compiled."""
    call, work = job
    answer, seconds = jax.block_until_ready(call()), []
    while len(seconds) < repeats and sum(seconds) < 2:
        started = time.perf_counter()
        jax.block_until_ready(call())
        seconds.append(time.perf_counter() - started)
    return [np.atleast_1d(np.asarray(leaf, float)) for leaf in jax.tree.leaves(answer)], work / min(seconds)


def difference(expected: np.ndarray, found: np.ndarray) -> float:
    """Relative above 1 and absolute below."""
    found = found[tuple(map(slice, expected.shape))]
    same = (expected == found) | (np.isnan(expected) & np.isnan(found))
    with np.errstate(invalid="ignore"):
        return float(np.where(same, 0, np.abs(found - expected) / np.maximum(np.abs(expected), 1)).max())


def rate_text(rate: float) -> str:
    power = int(np.clip(np.log10(rate) // 3, 0, 4))
    return f"{rate / 1000**power:.3g} {' kMGT'[power]}".strip()


def run_check(check: Check, quick: bool) -> tuple[bool, str]:
    small = check.sizes[0 if quick else 1]
    large = small if quick or current_device().platform == "cpu" else check.sizes[2]
    repeats = 1 if quick else 5
    with jax.default_device(jax.devices("cpu")[0]):
        expected, cpu_rate = measure(job := check.job(small), repeats)
    with jax.default_device(current_device()):  # or "auto" would keep small work on the CPU
        found, rate = measure(job if current_device().platform == "cpu" else check.job(large), repeats)
    worst = float(np.max([difference(*pair) for pair in zip(expected, found, strict=True)]))
    passed = worst <= check.tolerance
    figures = f"{worst:>9.1e} {large:>9,} {rate_text(cpu_rate):>8} {rate_text(rate):>8} {rate / cpu_rate:>8.1f}"
    return passed, f"{'ok' if passed else 'DIFFERS':<8}{figures}  {check.unit}/s"


def sweep_tunings() -> None:
    series = [as_packed(jnp.asarray(draws(seed, 2048, 256)), None) for seed in (0, 1)]
    print("\nFused DTW, 2,048 × 2,048 series of 256, in cells/s")
    for tuning in (Tuning(strip, 132 * per_core) for strip in (16, 32, 64) for per_core in (4, 8)):
        jobs = (
            jax.jit(partial(fused_matrix, gamma=gamma, radius=None, wanted=None, tuning=tuning))
            for gamma in (None, 1.0)
        )
        hard, soft = (rate_text(measure((partial(job, *series), 2048**2 * 256**2), 3)[1]) for job in jobs)
        print(f"{tuning}: hard {hard}, soft {soft}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny inputs; the rates mean nothing")
    parser.add_argument("--only", default="", help="run the checks whose name holds this text")
    parser.add_argument("--sweep", action="store_true", help="also time the fused DTW kernel's settings")
    options = parser.parse_args()
    warnings.simplefilter("ignore", em.Notice)
    started = time.perf_counter()
    # The commands go first, since this process will claim most of the card's memory.
    failures = check_commands(ROOT, options.only, options.quick, started + _COMMAND_SECONDS)
    print()
    fused = "on" if can_fuse(1) else "off"
    print(f"{device_name()} against {core_count()} CPU cores; JAX {jax.__version__}; fused DTW {fused}")
    print(f"{'':<33}{'answer':<8}{'off by':>9} {'size':>9} {'CPU':>8} {'device':>8} {'ratio':>8}")
    for check in checks():
        if options.only in check.name and (check.sizes[0] or not options.quick):
            if time.perf_counter() > started + _LAST_START_SECONDS:
                print(f"{check.name:<33}no time was left; run it with --only")
                continue
            try:
                passed, line = run_check(check, options.quick)
            except Exception as error:  # one broken kernel must not hide the others
                traceback.print_exc(limit=-3)
                passed, line = False, f"FAILED  {type(error).__name__}"
            failures += not passed
            print(f"{check.name:<33}{line}", flush=True)
    if options.sweep and can_fuse(1):
        sweep_tunings()
    print(f"{failures} failed, in {time.perf_counter() - started:.0f} s")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
