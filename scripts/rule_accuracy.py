#!/usr/bin/env python3
"""Measures how well `mine_rules`, with default settings, finds planted rules, and how seldom it finds false ones.

All data is simulated. A run's seed makes its table and seeds its search.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import evomine as em

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.planted import planted_table, rule_recovery

Random = np.random.Generator


def named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def mixed(rng: Random, rows: int) -> pd.DataFrame:
    table = named(rng.normal(size=(rows, 3))).assign(
        skewed=rng.lognormal(0, 2, rows).round(1),
        count=rng.poisson(0.4, rows),
        flag=rng.random(rows) < 0.15,
        kind=rng.choice(list("abcde"), rows),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
    )
    return table.mask(rng.random(table.shape) < 0.1)


def walks(rng: Random, rows: int, memory: float = 1.0, columns: int = 5) -> pd.DataFrame:
    return named(lfilter([1], [1, -memory], rng.normal(size=(rows, columns)), axis=0))


def timed(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))


def panel(rng: Random) -> pd.DataFrame:
    parts = [timed(walks(rng, 600)[500:]).assign(site=f"site {site}") for site in range(20)]
    return pd.concat(parts).sort_values("time", kind="stable")


def related_walks(rng: Random) -> pd.DataFrame:
    table = walks(rng, 2000)
    return table.assign(x1=table["x0"] + 0.5 * table["x1"])


def correlated(rng: Random, rows: int, correlation: float) -> pd.DataFrame:
    table = named(rng.normal(size=(rows, 5)))
    return table.assign(x1=correlation * table["x0"] + np.sqrt(1 - correlation**2) * table["x1"])


UNRELATED: dict[str, Callable[[Random], pd.DataFrame]] = {
    "independent, 96 x 5": lambda rng: named(rng.normal(size=(96, 5))),
    "independent, 250 x 18": lambda rng: named(rng.normal(size=(250, 18))),
    "independent, mixed and gappy, 2,000 x 8": lambda rng: mixed(rng, 2000),
    "walks, 200 x 5": lambda rng: walks(rng, 200),
    "walks, 2,000 x 5": lambda rng: walks(rng, 2000),
    "walks with a time column, shuffled": lambda rng: timed(walks(rng, 2000)).sample(frac=1, random_state=rng),
    "walks in noise, with a time column": lambda rng: timed(walks(rng, 2000) + rng.normal(0, 15, (2000, 5))),
    "walks with drift": lambda rng: walks(rng, 2000) + np.outer(np.arange(2000), rng.normal(0, 0.1, 5)),
    "walks beside a running total": lambda rng: walks(rng, 2000).assign(total=rng.random(2000).cumsum()),
    "walks, smoothed": lambda rng: walks(rng, 2050).rolling(50).mean().dropna(),
    "walks as on-off states": lambda rng: (lambda table: table > table.median())(walks(rng, 2000)),
    "walks at 20 sites, interleaved": panel,
    "walks as lags": lambda rng: em.series_table(timed(walks(rng, 2000, columns=3)), lags=2),
    "walks as trends": lambda rng: em.series_table(timed(walks(rng, 2000, columns=3)), trends=True),
    "autoregressions, 0.9": lambda rng: walks(rng, 2000, 0.9),
}
# In each, x0 and x1 are related and no other columns are.
RELATED: dict[str, Callable[[Random], pd.DataFrame]] = {
    "correlation 0.5, 96 rows": lambda rng: correlated(rng, 96, 0.5),
    "correlation 0.5, 200 rows, sorted": lambda rng: correlated(rng, 200, 0.5).sort_values("x0"),
    "correlation 0.3, 2,000 rows": lambda rng: correlated(rng, 2000, 0.3),
    "one walk follows another": related_walks,
}


def planted(seeds: range, columns: int) -> str:
    scores, sizes = [], []
    for seed in seeds:
        table, truth = planted_table(seed, columns=columns)
        rules = em.mine_rules(table, seed=seed)
        scores.append(rule_recovery(truth, list(rules.matches().to_numpy().T[:20])))
        sizes.append(len(rules.table))
    return f"recovery {np.mean(scores):.3f}, least {min(scores):.3f}, {np.mean(sizes):.1f} rules"


def unrelated(seeds: range, make: Callable[[Random], pd.DataFrame]) -> str:
    results = [em.mine_rules(make(np.random.default_rng(seed)), seed=seed) for seed in seeds]
    empty, grouped = sum(rules.table.empty for rules in results), sum(bool(rules.groups) for rules in results)
    return f"no rules in {empty} of {len(seeds)} runs, a group in {grouped}"


def related(seeds: range, make: Callable[[Random], pd.DataFrame]) -> str:
    found = false = 0
    for seed in seeds:
        rules = em.mine_rules(make(np.random.default_rng(seed)), seed=seed)
        sets = [{c["column"] for c in both} for both in rules.table["antecedent"] + rules.table["consequent"]]
        sets += [set(group["columns"]) for group in rules.groups]
        found += any(columns >= {"x0", "x1"} for columns in sets)
        false += any(columns - {"x0", "x1"} for columns in sets)
    return f"found in {found} of {len(seeds)} runs, another column named in {false}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the studies whose name holds any of these")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    warnings.simplefilter("ignore", em.Notice)
    studies: list = [(f"planted, {columns} columns", planted, columns) for columns in (12, 50)]
    studies += [(name, unrelated, make) for name, make in UNRELATED.items()]
    studies += [(name, related, make) for name, make in RELATED.items()]
    for name, study, subject in studies:
        if not options.only or any(text in name for text in options.only):
            seeds = range(options.first_seed, options.first_seed + options.runs)
            print(f"{name:<42}{study(seeds, subject)}", flush=True)


if __name__ == "__main__":
    main()
