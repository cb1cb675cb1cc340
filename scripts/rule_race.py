#!/usr/bin/env python3
"""How long each miner needs to recover the rules of `planted_table`, and how evomine's time grows with the rows.

Needs the `benchmark` extra for `peers`. Times are processor seconds over all cores, and evomine's are warm.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import evomine as em
from benchmarks import rule_cases

# isort: split
from reference.planted import planted_table, rule_recovery  # on the path once rule_cases is imported

PEERS = {
    "Desbordante": (rule_cases.desbordante_search, rule_cases.desbordante_intervals),
    "NiaARM": (rule_cases.niaarm_search, rule_cases.niaarm_intervals),
}


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return call(*arguments), time.process_time() - started


def peers(seed: int, limit: float) -> None:
    """A peer's budget grows fourfold until its first twenty rules match ours, or the next run would pass the limit."""
    table, truth = planted_table(seed)
    em.mine_rules(table)
    rules, seconds = timed(em.mine_rules, table)
    ours = rule_recovery(truth, list(rules.matches().to_numpy().T[:20]))
    print(f"evomine: {seconds:.2f} s, {len(rules.table)} rules, recovery {ours:.2f}")
    for name, (prepare, intervals) in PEERS.items():
        search, evaluations, seconds, first = prepare(table), 2000, 0.0, 0.0
        while first < ours and 4 * seconds <= limit:
            found, seconds = timed(search, evaluations, seed)
            rows = [
                np.logical_and.reduce([table[c].between(low, high) for c, low, high in intervals(rule, table)])
                for rule in found
            ]
            first = rule_recovery(truth, rows[:20])
            print(
                f"{name}: {evaluations:,} evaluations, {seconds:.1f} s, {len(found):,} rules, "
                f"recovery {first:.2f} by the first twenty and {rule_recovery(truth, rows):.2f} by all",
                flush=True,
            )
            evaluations *= 4


def rows(seed: int) -> None:
    em.mine_rules(planted_table(seed, columns=30)[0])
    for count in (125_000, 250_000, 500_000, 1_000_000):
        table, truth = planted_table(seed, count, 30)
        rules, seconds = timed(em.mine_rules, table)
        recovery = rule_recovery(truth, list(rules.matches().to_numpy().T[:20]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        print(f"{count:>9,} x 30: {seconds:.1f} s, peak {peak:.2f} GB, recovery {recovery:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["peers", "rows"])
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--limit", type=float, default=100, help="seconds that one run of a peer may take")
    options = parser.parse_args()
    if options.study == "peers":
        peers(options.seed, options.limit)
    else:
        rows(options.seed)


if __name__ == "__main__":
    main()
