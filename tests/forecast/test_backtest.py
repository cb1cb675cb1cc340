import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated

RIVER = simulated.river(days=400)
ROOM = simulated.room_temperature(days=30)
FORECAST = ["value", "low", "high"]


def growing_months(rng):
    months = np.arange(144)
    logs = (
        months / 100 + 0.2 * np.sin(np.pi * months / 6) + rng.normal(0, 0.01, 144).cumsum() + rng.normal(0, 0.02, 144)
    )
    return pd.Series(100 * np.exp(logs), pd.date_range("2000", periods=144, freq="MS"))


def assert_sound(table):
    means = table.mean()
    assert 0.72 <= means["coverage"] <= 0.88
    assert means["error"] <= min(means["persistence_error"], means["seasonal_error"])


@pytest.mark.parametrize("options", [{}, {"transform": "diff"}, {"transform": "log", "season": 9, "k": 3}])
def test_no_later_value_reaches_an_earlier_forecast(options, rng):
    """What follows the cut has another level, scale, skew and period."""
    cut = 300
    changed = RIVER.copy()
    changed.iloc[cut:] = np.exp(3 * rng.normal(size=(100, 2)) + 9 * (np.arange(100) % 5 == 0)[:, None])
    before, after = (
        em.backtest(t, horizon=4, origins=20, context="rain", **options).forecasts for t in (RIVER, changed)
    )
    is_earlier = before["origin"] <= cut
    assert 0 < is_earlier.mean() < 1
    np.testing.assert_allclose(after[FORECAST][is_earlier], before[FORECAST][is_earlier], rtol=1e-6)
    assert (after["value"] != before["value"])[~is_earlier].all()


def test_a_dated_query_is_forecast_as_if_the_history_ended_with_it():
    whole = em.CaseBase(RIVER, context="rain")
    past = em.CaseBase(RIVER[:300], context="rain")
    pd.testing.assert_frame_equal(whole.forecast(4, RIVER[280:300]).table, past.forecast(4).table)


def test_a_backtest_equals_case_bases_of_each_past_and_plain_baselines():
    result = em.backtest(ROOM, horizon=30, origins=5)
    season = {"day": 24, "week": 168}[result.run.settings["season"]]
    measures = []
    for origin, own in result.forecasts.groupby("origin"):
        past = ROOM[:origin]
        actual = ROOM[origin : origin + 30].to_numpy()
        value, low, high = em.CaseBase(past).forecast(30).table[FORECAST].to_numpy().T
        np.testing.assert_allclose(own[[*FORECAST, "actual"]].T, [value, low, high, actual], rtol=1e-6)
        forecasts = (value, past.iloc[-1], np.resize(past[-season:], 30))
        measures.append([*(np.abs(forecast - actual) for forecast in forecasts), (low <= actual) & (actual <= high)])
    assert list(result.table) == ["step", "error", "persistence_error", "seasonal_error", "coverage"]
    np.testing.assert_allclose(result.table.iloc[:, 1:].T, np.mean(measures, axis=0), rtol=1e-5)


def test_an_outcome_in_a_gap_is_left_out_and_later_ones_keep_their_steps():
    line = pd.Series(np.arange(200.0), pd.date_range("2020", periods=200, freq="h"))
    forecasts = em.backtest(line.drop(line.index[150:156]), horizon=10, origins=200).forecasts
    own = forecasts[forecasts["origin"] == 148]
    np.testing.assert_array_equal(own["actual"], [148, 149, *[np.nan] * 6, 156, 157])


@pytest.mark.parametrize("coverage", [pytest.param(0.5, marks=pytest.mark.slow), 0.8])
def test_the_range_holds_its_share_of_random_walks_at_every_step(coverage, rng):
    walks = rng.normal(size=(6, 500)).cumsum(axis=1)
    tables = [em.backtest(walk, horizon=4, origins=50, coverage=coverage).table for walk in walks]
    np.testing.assert_allclose(np.mean([table["coverage"] for table in tables], axis=0), coverage, atol=0.07)


def test_ranges_and_errors_under_growth(rng):
    assert_sound(pd.concat([em.backtest(growing_months(rng), horizon=12, origins=30).table for _ in range(4)]))


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("rivers/WildcatCreek_Discharge_03335000_19540601-20200315.txt", {"resample": "MS", "horizon": 12}),
        ("tables/bike_days.csv", {"columns": "casual", "horizon": 7}),
        ("anomalies/nyc_taxi.csv.gz", {"resample": "h", "horizon": 24}),
    ],
    ids=["monthly", "daily", "hourly"],
)
def test_real_series(data, file, options):
    assert_sound(em.backtest(data / file, **options).table)
