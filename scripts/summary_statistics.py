#!/usr/bin/env python3
"""How often `summarize` finds a planted behaviour, how often noise earns a claim, and how good NSGA-II's front is.

All data is simulated. `front` needs pymoo, for the hypervolume.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import evomine as em

MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
Make = Callable[[np.random.Generator], pd.Series | pd.DataFrame]


def timestamps(rng: np.random.Generator, days: int, step: str) -> pd.DatetimeIndex:
    first = pd.Timestamp("2020-01-01") + pd.Timedelta(hours=int(rng.integers(24 * 365)))
    return pd.date_range(first, first + pd.Timedelta(days=days), freq=step, inclusive="left")


def walk(days: int, step: str, *, tails: float = 1000, memory: float = 1, columns: int = 1) -> Make:
    def make(rng: np.random.Generator) -> pd.DataFrame:
        from scipy.signal import lfilter

        times = timestamps(rng, days, step)
        moves = rng.standard_t(tails, (len(times), columns))
        return pd.DataFrame(lfilter([1], [1, -memory], moves, axis=0), times).add_prefix("x")

    return make


def daily(days: int, step: str, hours: list[float], heights: list[float], noise: float, weekend: float = 1) -> Make:
    """A shape of height 1 each day, in white noise and on a walk that strays by twice `noise` a day."""

    def make(rng: np.random.Generator) -> pd.Series:
        times = timestamps(rng, days, step)
        shape = np.interp(times.hour + times.minute / 60, hours, heights) * np.where(times.day_of_week < 5, 1, weekend)
        drift = rng.normal(0, 2 * noise * (days / len(times)) ** 0.5, len(times)).cumsum()
        return pd.Series(shape + drift + rng.normal(0, noise, len(times)), times)

    return make


def spring_flood(rng: np.random.Generator) -> pd.Series:
    times = timestamps(rng, 3652, "D")
    weather = pd.Series(rng.exponential(1, len(times))).ewm(span=8).mean().to_numpy()
    return pd.Series(np.exp(1.5 * np.exp(-(((times.day_of_year - 105) / 35) ** 2)) + weather), times)


def heater(rng: np.random.Generator) -> pd.DataFrame:
    times = timestamps(rng, 14, "10min")
    on = np.cumsum(rng.random(len(times)) < 0.03) % 2
    warmth = pd.Series(on).ewm(span=80).mean().to_numpy() + rng.normal(0, 0.02, len(times))
    return pd.DataFrame({"warmth": warmth, "heater": on}, times)


SAW, PLATEAU, BRIEF = ([0, 6, 12, 24], [1 / 3, 0, 1, 1 / 3]), ([6, 12, 18, 22], [0, 1, 1, 0]), ([7, 10, 24], [0, 1, 0])
RISE = r"morning.* increasing"
PLANTED: dict[str, tuple[Make, str]] = {
    "a rise each morning, 30 days, hourly": (daily(30, "h", *SAW, 0.1), RISE),
    "the same in twice the noise": (daily(30, "h", *SAW, 0.2), RISE),
    "the same over 7 days, every 5 minutes": (daily(7, "5min", *SAW, 0.1), RISE),
    "a rise, a plateau and an evening fall": (daily(30, "15min", *PLATEAU, 0.1), RISE),
    "a rise from 7 to 10 h only": (daily(30, "15min", *BRIEF, 0.1), RISE),
    "a rise from 8 to 11 h, hourly": (daily(28, "h", [8, 11, 18, 24], [0, 1, 1, 0], 0.1), RISE),
    "a rise on weekday mornings": (daily(42, "30min", *PLATEAU, 0.1, weekend=0), "weekday " + RISE),
    "a spring flood, 10 years, daily": (spring_flood, r"April.* high"),
    "warming while a heater is on": (heater, r"heater is 1.* increasing"),
}
NOISE: dict[str, Make] = {
    "random walk, 7 days, every 10 minutes": walk(7, "10min"),
    "random walk, 30 days, hourly": walk(30, "h"),
    "random walk, 180 days, hourly": walk(180, "h"),
    "random walk, 5 years, daily": walk(1826, "D"),
    "heavy-tailed walk, 14 days, hourly": walk(14, "h", tails=2),
    "white noise, 30 days, hourly": walk(30, "h", memory=0),
    "three unrelated walks, 14 days, hourly": walk(14, "h", columns=3),
}


def found_rate(make: Make, pattern: str, seeds: range) -> float:
    tables = (em.summarize(make(np.random.default_rng(seed))).table for seed in seeds)
    return float(np.mean([table["text"].head(3).str.contains(pattern).any() for table in tables]))


def claim_rates(make: Make, seeds: range) -> np.ndarray:
    """The share of series with a calendar sentence, and with any sentence."""
    claims = []
    for seed in seeds:
        table = em.summarize(data := make(np.random.default_rng(seed))).table
        kinds = [table["kind"][table["series"] == name] for name in data.columns]
        claims += [((own == "calendar").any(), len(own) > 0) for own in kinds]
    return np.mean(claims, axis=0)


def building(rng: np.random.Generator, states: int = 6) -> pd.DataFrame:
    """One series, and columns of six states each, which make a space of over 100,000 sentences."""
    times = timestamps(rng, 21, "30min")
    modes = {
        f"mode {k}": rng.integers(0, 6, len(times))[np.cumsum(rng.random(len(times)) < 0.08)] for k in range(states)
    }
    load = sum(pd.Series(mode).ewm(span=10).mean().to_numpy() / (k + 1) for k, mode in enumerate(modes.values()))
    load = load + np.interp(times.hour, *PLATEAU) + rng.normal(0, 0.1, len(times))
    return pd.DataFrame({"load": load} | {name: np.array(list("abcdef"))[mode] for name, mode in modes.items()}, times)


def front_quality(seed: int) -> tuple[int, float, float]:
    """The size of the space, the share of it that NSGA-II scored, and the share of the hypervolume that it reached."""
    from pymoo.indicators.hv import HV

    data = building(np.random.default_rng(seed))
    exact, found = (em.summarize(data, search=search, seed=seed) for search in ("exhaustive", "nsga2"))
    volumes = [HV(np.zeros(4))(-one.first_front[MEASURES].to_numpy()) for one in (found, exact)]
    return exact.space_size, found.run.evaluations / exact.space_size, volumes[0] / volumes[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["planted", "noise", "front"], help="planted, noise or front")
    parser.add_argument("--runs", type=int, default=200, help="of each case; a tenth as many for front")
    parser.add_argument("--first-seed", type=int, default=40_000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    warnings.simplefilter("ignore", em.Notice)
    for name, (make, pattern) in PLANTED.items() if "planted" in options.parts else ():
        print(f"{name:<42} among the first three: {found_rate(make, pattern, seeds):.1%}", flush=True)
    for name, make in NOISE.items() if "noise" in options.parts else ():
        print("{:<42} a calendar claim: {:.1%}; any claim: {:.1%}".format(name, *claim_rates(make, seeds)), flush=True)
    if "front" in options.parts:
        sizes, effort, volume = np.transpose([front_quality(seed) for seed in seeds[: max(len(seeds) // 10, 1)]])
        print(
            f"NSGA-II on {sizes.min():,.0f} sentences, with {effort.max():.1%} of the evaluations: "
            f"{volume.mean():.2%} of the hypervolume on average, {volume.min():.2%} at least"
        )


if __name__ == "__main__":
    main()
