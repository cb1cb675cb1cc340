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


def test_a_total_may_drop_out_or_be_corrected_and_a_monthly_index_is_none(series_of):
    total = pd.Series(5000 + RATE.cumsum(), HOURS)
    total.iloc[[50, 51, 150]] = [0, 0, total.iloc[149] - 0.01]
    assert series_of(total)["series"].values.max() < 2 * RATE.max()
    assert series_of(total.set_axis(pd.date_range("2000", periods=240, freq="MS")))["series"].values.max() > 5000


def test_a_case_base_of_differences_takes_later_readings(tmp_path):
    total = pd.Series(5000 + RATE.cumsum(), HOURS)
    em.CaseBase(total[:200], transform="diff").save(tmp_path / "base.npz")
    grown = em.load(tmp_path / "base.npz").retain(total[200:230]).retain(total.iloc[230])
    np.testing.assert_allclose(grown.history["series"], RATE[1:231])


def test_periods_keep_to_the_clock_when_it_changes(series_of, rng):
    hours = pd.date_range("2024-03-29", periods=120, freq="h", tz="Europe/Paris")
    assert set(series_of(pd.Series(rng.random(120), hours), resample="6h")["series"].times.hour) == {0, 6, 12, 18}


def test_sites_in_two_zones_share_their_days(cases):
    assert em.series_table(cases / "usgs_east_west.rdb", resample="1D").dropna().shape == (28, 2)


def test_a_daily_series_may_close_for_christmas(series_of, rng):
    days = pd.date_range("2023-12-01", "2024-01-20").drop(pd.date_range("2023-12-24", "2023-12-26"))
    assert series_of(pd.Series(rng.random(48), days))["series"].run_edges.tolist() == [0, 48]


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
