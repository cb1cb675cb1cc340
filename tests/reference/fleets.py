"""Long tables of meters."""

import itertools
import sys
import threading

import numpy as np
import pandas as pd

from evomine.data import simulated


def hourly_fleet(count, seed=0, length=1000):
    """A daily cycle of any strength and phase, drift and noise."""
    rng = np.random.default_rng(seed)
    hours = np.arange(length) + rng.integers(0, 24, (count, 1))
    daily = rng.uniform(0, 3, (count, 1)) * np.sin(2 * np.pi * hours / 24)
    values = 20 + daily + 0.1 * rng.normal(size=daily.shape).cumsum(1) + 0.2 * rng.normal(size=daily.shape)
    meters = pd.Categorical.from_codes(np.repeat(np.arange(count), length), [f"m{k}" for k in range(count)])
    times = np.tile(pd.date_range("2024-01-01", periods=length, freq="h"), count)
    return pd.DataFrame({"meter": meters, "time": times, "kwh": values.ravel()})


def awkward_meters():
    """Series by name, nearly all of which pad to one length, and no two of which are sampled alike."""
    rng = np.random.default_rng(0)
    room = simulated.room_temperature(days=42).rename("kwh").rename_axis("time")
    gaps = room[:900].copy()
    gaps.iloc[[5, 77, 78, *range(200, 290), *range(500, 505)]] = np.nan
    return {
        "room": room,
        "gaps": gaps,
        "constant": 0 * room[:700] + 3,
        "skewed": np.exp(np.exp(room[100:] - 20.5)),
        "quantised": room[:600].round(),
        "wild": room[:800].where(np.arange(800) != 400, 1e12),
        "jittered": room[:640].set_axis(room.index[:640] + pd.to_timedelta(rng.integers(0, 1200, 640), "s")),
        "quarter hours": room[:240].resample("15min").interpolate() + rng.normal(0, 0.05, 957),
        "walk": pd.Series(rng.normal(size=1000).cumsum(), room.index[:1000], name="kwh"),
        "six": room[:6],
        "one": room[:1],
    }


def as_long(series):
    return pd.concat(series, names=["meter", "time"]).reset_index()


def assert_same_rows(found, expected):
    """To rounding."""
    columns = [name for name in expected.columns if name not in ("series", "start", "end")]
    found, expected = (table[columns].reset_index(drop=True) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-6, atol=3e-5)


def python_calls(work):
    """The Python and builtin calls that it makes, in every thread."""
    calls = itertools.count()
    threading.setprofile(lambda frame, event, _: event.endswith("call") and next(calls))
    sys.setprofile(threading.getprofile())
    try:
        work()
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return next(calls)
