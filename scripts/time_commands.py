#!/usr/bin/env python3
"""How long each command keeps a user waiting, in seconds and in multiples of B, the time to import its libraries.

Each runs with an empty compilation cache, then again, then on a second input of like size, then on one ten times
larger. Real data comes from EVOMINE_DATA.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.case import real_data

# Each command's arguments. `{}` is the folder of one size of input.
COMMANDS = {
    "summarize": "{}/office.csv",
    "classify": "{}/train.tsv {}/test.tsv --save model",
    "predict": "model {}/test.tsv",
    "patterns": "{}/ecg.csv",
    "forecast": "{}/office.csv --horizon 24",
    "rules": "{}/basketball.csv",
    "dtw": "{}/test.tsv --out matrix.npy",
    "report": "{}/office.csv --out report.html",
}


def write_inputs(folder: Path, scale: float, seed: int) -> None:
    """The real files, cut or repeated to `scale` times their rows. With a seed, noise makes each row its own."""
    rng = np.random.default_rng(seed)

    def resized(table: pd.DataFrame, first_measured: int = 0) -> pd.DataFrame:
        table = table.iloc[np.arange(round(scale * len(table))) % len(table)].reset_index(drop=True)
        for name in table.columns[first_measured:] if seed else ():
            table[name] = (table[name] + rng.normal(0, 0.01 * table[name].std(), len(table))).round(5)
        return table

    folder.mkdir()
    office = resized(pd.read_csv(real_data("sensors/ambient_temperature_system_failure.csv")), 1)
    if scale > 1:
        office["timestamp"] = pd.date_range("2013-07-04", periods=len(office), freq="h")
    office.to_csv(folder / "office.csv", index=False)
    resized(pd.read_csv(real_data("ecg/mitbih_208_mlii.csv"), nrows=5000)).to_csv(folder / "ecg.csv", index=False)
    resized(pd.read_csv(real_data("tables/basketball.csv"))).to_csv(folder / "basketball.csv", index=False)
    for part in ("train", "test"):
        series = pd.read_csv(real_data(f"ucr/GunPoint/GunPoint_{part.upper()}.tsv"), sep="\t", header=None)
        resized(series, 1).to_csv(folder / f"{part}.tsv", sep="\t", header=False, index=False)


def seconds(arguments: list[str], interrupt_after: float | None = None) -> float:
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        if interrupt_after is not None:
            time.sleep(interrupt_after)
            process.send_signal(signal.SIGINT)
        started, errors = time.perf_counter(), process.communicate()[1]
    if process.returncode and interrupt_after is None:
        sys.exit(errors.decode())
    return time.perf_counter() - started


def measure(name: str, work: Path, base: float, larger: bool) -> str:
    def run(size: str, interrupt_after: float | None = None) -> float:
        return seconds(["-m", "evomine", name, *COMMANDS[name].replace("{}", size).split()], interrupt_after)

    def programs() -> int:
        return len(list(cache.rglob("*-cache")))

    os.environ["XDG_CACHE_HOME"] = str(cache := work / f"cache of {name}")
    cold, warm, compiled = run("small"), min(run("small"), run("small")), programs()
    run("second")
    line = f"{name:<10}{cold:>6.1f}{cold / base:>6.1f}{warm:>6.1f}{warm / base:>6.1f}{programs() - compiled:>5}"
    if larger:
        line += f"{run('large'):>7.1f}{run('large'):>7.1f}"
        os.environ["XDG_CACHE_HOME"] = str(work / f"second cache of {name}")
        line += f"{run('small', 0.6 * cold):>8.1f}"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=list(COMMANDS), help="predict must follow classify")
    parser.add_argument("--small", action="store_true", help="leave out the larger input and Ctrl-C")
    options = parser.parse_args()
    for name in ("JAX_COMPILATION_CACHE_DIR", "EVOMINE_NO_CACHE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as work:
        for seed, (size, scale) in enumerate({"small": 1, "second": 0.97, "large": 10}.items()):
            write_inputs(Path(work, size), scale, seed)
        os.chdir(work)
        base = float(np.median([seconds(["-c", "import jax, equinox, pandas"]) for _ in range(3)]))
        print(f"B is {base:.2f} s; --help takes {seconds(['-m', 'evomine', '--help']):.2f} s")
        print(f"{'':<10}{'cold':>6}{'B':>6}{'warm':>6}{'B':>6}{'new':>5}{'large':>7}{'warm':>7}{'Ctrl-C':>8}")
        for name in options.commands:
            print(measure(name, Path(work), base, not options.small), flush=True)


if __name__ == "__main__":
    main()
