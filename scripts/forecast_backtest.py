#!/usr/bin/env python3
"""Backtests `em.CaseBase` on two rivers, and sets its footprint index beside a full scan. Needs EVOMINE_DATA.

A case base is built from the first half of a river. At each origin after that it has retained only the days up to
the origin, and so have the baselines. `--half first` runs the same test inside the first half, for tuning.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

import evomine as em
from benchmarks.case import real_data
from evomine.data.options import SeriesOptions
from evomine.data.series import one_series

RIVERS = {
    "Wildcat Creek": "rivers/WildcatCreek_Discharge_03335000_19540601-20200315.txt",
    "Saugeen": "rivers/saugeenday_dataset.tsf",
}
HORIZONS = (1, 7, 30)
_QUERIES, _RETRIEVED = 100, 10


def read_river(name: str) -> pd.Series:
    series = one_series(real_data(RIVERS[name]), SeriesOptions(transform="none"))
    return pd.Series(series.values, series.times, name=name)


def backtest(flow: pd.Series, every: int, **settings: object) -> pd.DataFrame:
    """Errors by horizon and method."""
    known, rows = len(flow) // 2, []
    base = em.CaseBase(flow[:known], **settings)
    day_of_year, values = flow.index.day_of_year.to_numpy(), flow.to_numpy()
    for origin in range(known + every, len(flow) - max(HORIZONS), every):
        base.retain(flow[known:origin])
        known, table = origin, base.forecast(max(HORIZONS)).table
        for horizon in HORIZONS:
            step = table.iloc[horizon - 1]
            if (actual := flow.get(step["time"])) is None:
                continue
            forecasts = {
                "cases": step["value"],
                "persistence": values[origin - 1],
                "day-of-year median": np.median(values[:origin][day_of_year[:origin] == step["time"].day_of_year]),
            }
            for method, value in forecasts.items():
                inside = step["low"] <= actual <= step["high"] if method == "cases" else np.nan
                rows.append((horizon, method, abs(value - actual), abs(np.log(value / actual)), float(inside)))
    errors = pd.DataFrame(rows, columns=["days", "method", "MAE", "MAE of log", "in 80% range"])
    groups = errors.groupby(["days", "method"], sort=False)
    return groups.mean().assign(origins=groups.size())


def index_against_scan(flow: pd.Series) -> str:
    base = em.CaseBase(flow)
    queries = [flow[end - base.length : end] for end in np.linspace(0.9 * len(flow), len(flow), _QUERIES, dtype=int)]
    found, seconds = {}, {}
    for exhaustive in (False, True):
        base.retrieve(exhaustive=exhaustive)
        started = time.perf_counter()
        found[exhaustive] = [set(base.retrieve(q, k=_RETRIEVED, exhaustive=exhaustive)["end"]) for q in queries]
        seconds[exhaustive] = (time.perf_counter() - started) / _QUERIES
    recall = np.mean([len(quick & exact) / len(exact) for quick, exact in zip(*found.values(), strict=True)])
    return (
        f"{len(base):,} cases: recall of the {_RETRIEVED} nearest {recall:.3f}; "
        f"{1e3 * seconds[False]:.1f} ms a query with the index, {1e3 * seconds[True]:.1f} ms by a full scan"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=["errors", "index"], help="errors, index, or both")
    parser.add_argument("--every", type=int, default=11, help="days between origins")
    parser.add_argument("--half", choices=["first", "second"], default="second")
    options = parser.parse_args()
    warnings.simplefilter("ignore", em.Notice)
    for name in RIVERS:
        flow = read_river(name)
        flow = flow[: len(flow) // 2] if options.half == "first" else flow
        print(f"{name}, {flow.index[0]:%Y} to {flow.index[-1]:%Y}")
        if "errors" in options.checks:
            print(backtest(flow, options.every).round(3).to_string())
        if "index" in options.checks:
            print(index_against_scan(flow), flush=True)


if __name__ == "__main__":
    main()
