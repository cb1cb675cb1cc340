"""Seeded, simulated data with a known story, for the demo and the device check."""

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int


def room_temperature(seed: int = 0, days: int = 90) -> pd.Series:
    """Hourly readings: quick warming on weekday mornings, slow cooling at night, and quiet weekends."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    daily = np.interp(times.hour, [0, 6, 10, 17, 24], [0.8, 0, 4, 4.3, 0.8]) * np.where(times.day_of_week < 5, 1, 0.1)
    drift = np.cumsum(rng.normal(0, 0.03, len(times)))
    return pd.Series(18 + daily + drift + rng.normal(0, 0.15, len(times)), times, name="temperature")


def labelled_curves(
    seed: int = 0, count: int = 60, length: int = 128
) -> tuple[Float64[np.ndarray, "count length"], Int[np.ndarray, " count"]]:
    """Three classes that differ in a small bump near the middle, between large swings that say nothing."""
    rng = np.random.default_rng(seed)
    labels, time = np.arange(count) % 3, np.linspace(0, 1, length)

    def bump(centre: float) -> np.ndarray:
        return np.exp(-(((time - centre) / 0.06) ** 2))[None, :]

    swings = sum(rng.normal(0, 2.5, (count, 1)) * bump(centre) for centre in (0.1, 0.25, 0.75, 0.9))
    return (labels[:, None] - 1) * bump(0.5) + swings + rng.normal(0, 0.3, (count, length)), labels


def recurring_shapes(seed: int = 0, count: int = 60, length: int = 100) -> Float64[np.ndarray, " time"]:
    """A pulse and a double wave in random order, each stretched by up to a fifth, in light noise."""
    rng = np.random.default_rng(seed)
    shapes = ([0, 0, 0, 3, -1, 0, 0.5, 0, 0], [0, 0, -1.5, 1.5, -1.5, 1.5, 0, 0, 0])
    parts = [
        np.interp(np.linspace(0, 8, round(length * rng.uniform(0.8, 1.2))), np.arange(9), shapes[kind])
        for kind in rng.integers(0, 2, count)
    ]
    series = np.concatenate(parts)
    return series + rng.normal(0, 0.05, len(series))


def bike_hires(seed: int = 0, rows: int = 1000) -> pd.DataFrame:
    """Days on which hires rise with warmth and fall with rain. Wind plays no part."""
    rng = np.random.default_rng(seed)
    temperature, rainy = rng.uniform(0, 30, rows).round(), rng.random(rows) < 0.3
    hires = ((100 + 12 * temperature) * np.where(rainy, 0.4, 1) * rng.normal(1, 0.1, rows)).round()
    weather, wind = np.where(rainy, "rain", "dry"), rng.gamma(4, 4, rows).round()
    return pd.DataFrame({"temperature": temperature, "weather": weather, "wind": wind, "hires": hires})


def river(seed: int = 0, days: int = 1500) -> pd.DataFrame:
    """Daily flow and rain. Rain reaches the river after two days, and drains over the next week."""
    rng = np.random.default_rng(seed)
    rain = rng.exponential(8, days) * (rng.random(days) < 0.15)
    response = np.append([0, 0], 0.75 ** np.arange(30))
    flow = 5 + np.convolve(rain, response)[:days] + rng.normal(0, 0.1, days)
    return pd.DataFrame({"flow": flow, "rain": rain}, pd.date_range("2020-01-01", periods=days))
