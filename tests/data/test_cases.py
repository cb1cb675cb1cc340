"""Each file stands for a kind of export that is easy to misread."""

import numpy as np
import pandas as pd
import pytest

import evomine as em

HOURLY = ("2023-05-13", 240, "h")


@pytest.mark.parametrize(
    ("name", "series", "axis"),
    [
        ("delta_utf8.csv", ["Δp [Pa]", "b"], ("2024-01-01", 5, "h")),
        ("meter.csv", ["meter", "temp"], ("2024-01-01", 720, "h")),
        ("month_day_hour.csv", ["Wind (m/s)", "Output (W)"], ("1700-01-01", 2160, "h")),
        ("from_to.csv", ["kWh"], ("2023-05-13", 72, "h")),
        ("preamble_table.csv", ["T2m", "RH", "SP"], ("2023-01-01", 1000, "h")),
        ("epw_like.epw", [f"column {n}" for n in range(7, 11)], ("2023-05-13 01:00", 240, "h")),
        ("units_last.csv", ["Yield", "Import"], ("2015-01-01", 40, "D")),
        ("period_index.parquet", ["v"], ("2020-01-01", 50, "MS")),
        ("drift.xlsx", ["v"], ("2024-01-01", 3000, "h")),
        ("hour_ending.xlsx", ["v"], ("2024-01-01 01:00", 72, "h")),
        ("merged_block.xlsx", ["v [A]", "v [B]"], ("2024-01-01", 4, "D")),
        ("long_ids.csv", ["kwh [990000000011111111]", "kwh [990000000022222222]"], ("2015-01-01", 30, "D")),
        ("yyyymmdd.csv", ["TG"], ("2015-01-01", 1461, "D")),
        ("year_doy.csv", ["temp"], HOURLY),
        ("month_names.csv", ["visitors"], ("2012-01-01", 96, "MS")),
        ("time_ranges.csv", ["kwh"], HOURLY),
        ("energyplus.csv", ["Room:Air Temperature [C](Hourly)"], ("1700-05-13 01:00", 240, "h")),
        ("day_per_row.csv", ["value"], ("2015-01-01", 1440, "30min")),
        ("month_per_column.csv", ["value"], ("1990-01-01", 360, "MS")),
        ("dotted_time.csv", ["T"], HOURLY),
        ("provisional.txt", ["tmax", "rain", "sun"], ("1990-01-01", 360, "MS")),
        ("usgs_guam.rdb", ["Temperature, water, degrees Celsius"], ("2024-01-01 00:00+10:00", 48, "h")),
        ("date_zone.arff", ["v"], ("2020-01-01 08:00-08:00", 2, "h")),
    ],
)
def test_the_series_and_their_times(cases, series_of, name, series, axis):
    found = series_of(cases / name, transform="none")
    assert list(found) == series
    start, count, step = axis
    for one in found.values():
        assert list(map(str, one.times)) == list(map(str, pd.date_range(start, periods=count, freq=step)))


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("region_na.csv", "region", ["NA", "EMEA", "APAC", "NA", "LATAM"]),
        ("avg.csv", "rating", ["Poor", "Good", "Great", "Average"]),
        ("hash.csv", "item", ["bolt", "# of nuts", "screw", "nail"]),
        ("cur.csv", "p", ["$10", "¥1000", "€9"]),
        ("pct.csv", "p", ["50%", "0.5", "25%"]),
        ("ver.csv", "version", ["1.2.10", "1.3.11", "2.1.12", "2.10.13"]),
        ("decimal_x1000.parquet", "price", [1.234, 2.75, 12.5]),
        ("decimal_x1000.parquet", "size", ["1,5", "2,5", "3"]),
        ("binary_id.parquet", "uuid", [f"{byte:x}" * 16 for byte in range(200, 205)]),
        *((name, "c", ["x", "y"]) for name in ("tabs.arff", "comment.arff", "weights.arff")),
    ],
)
def test_values_stay_as_they_are(cases, name, column, values):
    assert em.read_table(cases / name)[column].tolist() == values


@pytest.mark.parametrize(
    ("name", "series", "times"),
    [
        ("timedelta_index.parquet", ["v"], 1.5 * np.arange(50)),
        ("clock_past_24h.xlsx", ["v"], 6 * 3600 * np.arange(12)),
        ("single_quotes.csv", ["MLII", "V5"], (np.arange(3600) / 360).round(3)),
        ("wide_years.csv", [f"value [Land {n}]" for n in range(25)], np.arange(1990, 2020)),
    ],
)
def test_times_that_are_numbers(cases, series_of, name, series, times):
    found = series_of(cases / name)
    assert list(found) == series
    np.testing.assert_allclose(found[series[0]].times, times, atol=1e-3)


def test_a_real_price_of_999_is_kept_in_a_file_and_in_a_dataframe(cases, series_of):
    for data in (cases / "price999_half.csv", pd.read_csv(cases / "price999_half.csv")):
        assert (series_of(data, time="none")["price"].values == 999).sum() == 141


def test_a_bound_is_its_number(cases):
    with pytest.warns(em.Notice, match="'>500' is read as its number"):
        lead = em.read_table(cases / "censored.csv")["lead"]
    assert (lead.count(), lead.max()) == (400, 500)


def test_sensors_that_share_a_column(cases, series_of):
    found = series_of(cases / "home_assistant_two_sensors.csv")
    assert [(one.values.min().round(), one.values.max().round()) for one in found.values()] == [(18, 22), (44, 56)]
    with pytest.warns(em.Notice, match="'switch.heater', whose values in 'state' are words"):
        assert list(series_of(cases / "home_assistant.csv")) == ["state [sensor.room_temperature]"]


def test_the_calendar_follows_each_rows_own_clock(cases, series_of):
    written = pd.read_csv(cases / "dst.csv")["time"]
    assert em.read_series(cases / "dst.csv").index.astype(str).tolist() == written.tolist()
    assert (np.diff(series_of(cases / "dst.csv")["x"].clock) == 3600).all()
    assert [one.times[0].hour for one in series_of(cases / "usgs_cst_pst.rdb").values()] == [0, 0]
    alone = em.summarize(cases / "usgs_west.rdb").table["text"].tolist()
    for data in (cases / "usgs_east_west.rdb", em.read_series(cases / "usgs_east_west.rdb")):
        both = em.summarize(data).table
        assert both["text"][both["series"].str.contains("11447650")].tolist() == alone


def test_days_and_periods_follow_each_sites_clock(cases, series_of):
    (alone,) = series_of(cases / "usgs_west.rdb", resample="1D", end="2024-07-20").values()
    _, west = series_of(cases / "usgs_east_west.rdb", resample="1D", end="2024-07-20").values()
    assert (west.values.tolist(), list(map(str, west.times))) == (alone.values.tolist(), list(map(str, alone.times)))


def test_a_blank_time_of_day_keeps_the_date(cases, series_of):
    assert series_of(cases / "usgs_peaks.rdb")["peak_va"].times.year.tolist() == list(range(1960, 2021))


def test_a_north_wind_averages_to_north(cases, series_of):
    (wind,) = series_of(cases / "wind.csv", resample="1h").values()
    assert np.minimum(wind.values, 360 - wind.values).max() < 20


def test_a_running_total_is_described_by_its_rate(cases):
    with pytest.warns(em.Notice, match="running total"):
        found = em.summarize(cases / "counter.csv")
    assert found.table["text"][0].startswith("In the evening, the rate of meter_kwh is high")


def test_dates_with_no_year_say_nothing_of_weekdays():
    hours = pd.date_range("1700-01-01", periods=24 * 70, freq="h")
    values = np.sin(hours.hour / 24 * 2 * np.pi) * (1 + 2 * (hours.day_of_week >= 5)) + 3 * (hours.day_of_week >= 5)
    table = pd.DataFrame({"Month": hours.month, "Day": hours.day, "Hour": hours.hour, "x": values})
    unknown, known = (em.summarize(data).table["text"] for data in (table, table.assign(Year=1709)))
    assert unknown.str.contains("morning").any()
    assert not unknown.str.contains("(?i)week|sunday|saturday|monday").any()
    assert known.str.contains("(?i)week").any()


def test_sets_of_series(cases):
    assert em.read_collection(cases / "aeon_unlabelled.ts").series.tolist() == [[1, 2, 3], [4, 5, 7]]
    assert em.read_collection(cases / "weka_bag.arff").series[0].T.tolist() == [[1, 2, 3, 4, 5], [10, 20, 30, 40, 50]]
    layout = em.read_collection(cases / "aeon_layout.npy", channels_first=True).series
    np.testing.assert_array_equal(layout, np.load(cases / "aeon_layout.npy")[:, 0])


def test_baskets_are_true_or_false_columns(cases):
    table = em.read_table(cases / "baskets.csv")
    baskets = [set(line.split(",")) for line in (cases / "baskets.csv").read_text().splitlines()]
    assert [set(table.columns[row]) for row in table.to_numpy()] == baskets
