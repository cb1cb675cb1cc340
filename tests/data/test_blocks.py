"""Working days, running totals, and limits."""

import numpy as np
import pandas as pd
import pytest

import evomine as em

HOLIDAYS = ["2024-02-19", "2024-03-29", "2024-04-01"]


def open_times(weekmask, step, zone=None):
    days = pd.bdate_range("2024-01-08", "2024-05-01", freq="C", weekmask=weekmask, holidays=HOLIDAYS)
    times = pd.date_range("2024-01-08", "2024-05-01", freq=step, tz=zone)
    return times[times.tz_localize(None).normalize().isin(days)]


@pytest.mark.parametrize("weekmask", ["1111100", "1111110", "1111001"])
@pytest.mark.parametrize("step", ["D", "h"])
def test_working_days_are_consecutive_steps(series_of, rng, weekmask, step):
    times = open_times(weekmask, step, "Europe/Paris" if weekmask != "1111001" else None)
    data = pd.Series(rng.normal(size=len(times)), times, name="x")
    series = series_of(data)["x"]
    assert series.clock.tolist() == (series.step * np.arange(len(times))).tolist()
    assert em.series_table(data, lags=1)["x (lag 1)"].tolist()[1:] == data.tolist()[:-1]
    assert series_of(data[:-30])["x"].following(2).tolist() == times[-30:-28].tolist()


def test_one_outage_closes_no_day_of_the_week(series_of, rng):
    times = pd.date_range("2024-01-01", periods=12 * 24, freq="h")
    times = times[~times.day.isin([3, 4])][: 7 * 24]
    assert len(series_of(pd.Series(rng.normal(size=len(times)), times))["series"].run_edges) == 3


HOURS = pd.date_range("2024", periods=240, freq="h")
RATE = 1 + np.sin(np.arange(240) * np.pi / 12) ** 2 + np.random.default_rng(0).random(240)


@pytest.mark.parametrize("resets", [False, True])
def test_a_total_gives_its_rate_through_resets_and_missing_rows(series_of, resets):
    rate = pd.Series(RATE, HOURS)
    total = rate.groupby(HOURS.day // 3 * resets).cumsum().drop(HOURS[100])
    found = series_of(total)["series"]
    expected = rate[1:].drop(HOURS[100]).mask(lambda own: own.index == HOURS[101], RATE[100:102].mean())
    expected = expected[total.diff()[1:] > 0]
    assert found.times.tolist() == expected.index.tolist()
    np.testing.assert_allclose(found.values, expected)
    assert series_of(total, transform="none")["series"].values.tolist() == total.tolist()


@pytest.mark.parametrize(
    "values",
    [
        np.arange(240.0),
        np.arange(240) + np.random.default_rng(0).random(240) * 0.9,
        (np.arange(240) * 0.3).round(),
        1.02 ** np.arange(240),
        np.arange(240) % 40 * 1.0,
        np.arange(240) // 60 * 1.0,
        np.interp(np.arange(240), [0, 80, 160, 240], [0, 10, 100, 120]),
    ],
    ids=["line", "noisy line", "rounded line", "growth", "sawtooth", "steps", "ramps"],
)
def test_what_only_rises_need_not_be_a_total(series_of, values):
    assert series_of(pd.Series(values, HOURS))["series"].values.tolist() == values.tolist()


def test_differences_can_be_asked_for(series_of):
    assert series_of([5, 3, 4, 9], transform="diff")["series"].values.tolist() == [-2, 1, 5]
    assert em.series_table([5, 3, 4, 9], transform="diff")["series"].tolist() == [-2, 1, 5]
    with pytest.raises(em.InputError, match="one sample"):
        series_of([5], transform="diff")


def test_sensors_with_unshared_times_are_refused_before_they_are_put_side_by_side(rng):
    times = HOURS[0] + pd.to_timedelta(rng.permutation(10**5)[:20_000], "s")
    table = pd.DataFrame({"time": times, "sensor": np.arange(200).repeat(100).astype(str), "x": rng.random(20_000)})
    with pytest.raises(em.InputError, match=r"20,000 rows of 400 columns.*--resample"):
        em.series_table(table, lags=1)
    assert em.series_table(table, lags=1, resample="1h").shape == (28, 400)
