#!/usr/bin/env python3
"""Reproduces Tables 5 to 7 of Zhang, Mei, Zhou and Jia (2019) with the paper's profile, over ten seeds.

EVOMINE_DATA must name a folder that holds tables/basketball.csv, tables/bodyfat.csv and tables/quake.csv.
The exit status is 1 if a mean support, confidence or coverage is under the published one, or a lift is not above 1.
"""

import argparse
import sys

import pandas as pd

import evomine as em
from benchmarks.case import Skipped, real_data

FIGURES = ["support %", "size", "rules", "confidence %", "coverage %"]
PUBLISHED = {
    "basketball": [46.93, 3.83, 152.3, 88, 100],
    "bodyfat": [41.17, 7.90, 311.4, 85, 97.22],
    "quake": [47.69, 3.12, 332.6, 92, 99.68],
}
FLOORS = ["support %", "confidence %", "coverage %"]


def figures(rules: em.Rules) -> pd.Series:
    table = rules.table
    size = (table["antecedent"] + table["consequent"]).map(len).mean()
    values = [100 * table["support"].mean(), size, len(table), 100 * table["confidence"].mean(), 100 * rules.coverage]
    return pd.Series([*values, table["lift"].min()], [*FIGURES, "least lift"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds, reached = range(parser.parse_args().seeds), True
    for name, published in PUBLISHED.items():
        try:
            table = em.read_table(real_data(f"tables/{name}.csv"))
        except (Skipped, em.InputError) as reason:
            parser.error(str(reason))
        runs = pd.DataFrame([figures(em.mine_rules(table, profile="paper", seed=seed)) for seed in seeds])
        paper, least_lift = pd.Series(published, FIGURES), runs.pop("least lift").min()
        missed = [figure for figure in FLOORS if runs[figure].mean() < paper[figure]] + ["lift"] * int(least_lift <= 1)
        print(f"\n{name}: least lift {least_lift:.5f}; {'MISSED ' + ', '.join(missed) if missed else 'reached'}")
        print(pd.DataFrame({"paper": paper, "mean": runs.mean(), "deviation": runs.std()}).T.round(2), flush=True)
        reached &= not missed
    return int(not reached)


if __name__ == "__main__":
    sys.exit(main())
