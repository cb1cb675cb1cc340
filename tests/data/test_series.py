import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data.options import SeriesOptions
from evomine.data.series import all_series

DAYS = pd.date_range("2024-01-30", periods=6)
VALUES = [1.5, 3, 2, 5, 4, 6]


def prepared(data, **options):
    return all_series(data, SeriesOptions(**options))


@pytest.mark.parametrize(
    "data", [VALUES, np.array(VALUES, np.float16), jnp.array(VALUES), pd.Series(VALUES, range(10, 16)), np.c_[VALUES]]
)
def test_any_container_is_one_series_placed_by_row(data):
    (series,) = prepared(data)
    assert (series.name, series.values.tolist(), series.first_row.tolist()) == ("series", VALUES, list(range(6)))


def test_only_informative_numeric_columns_are_series():
    frame = pd.DataFrame({"when": DAYS, "n": range(6), "x": VALUES, "on": [0, 1] * 3, "same": 2, "note": "a"})
    with pytest.warns(em.Notice, match=r"'n' \(row numbers\), 'on' \(two-valued\), 'same' \(constant\), 'note'"):
        (series,) = prepared(frame)
    assert (series.name, series.unit, series.step) == ("x", "seconds", 86400)
    assert [series.name for series in prepared(frame, columns=["on"])] == ["on"]


def test_unsorted_and_repeated_times_keep_their_rows():
    with pytest.warns(em.Notice, match="1 repeated"):
        (series,) = prepared(pd.Series([30, 10, 20, 22], DAYS[[2, 0, 1, 1]]))
    assert series.values.tolist() == [10, 21, 30]
    assert (series.first_row.tolist(), series.last_row.tolist()) == ([1, 2, 0], [1, 3, 0])


@pytest.mark.parametrize("sites", [["north", "south"], [17, 42]])
def test_an_id_column_keeps_series_apart(sites):
    north, south = prepared(pd.DataFrame({"day": DAYS.repeat(2), "site": sites * 6, "x": np.arange(12) / 2}))
    assert (north.name, south.name) == (f"x [{sites[0]}]", f"x [{sites[1]}]")
    assert south.first_row.tolist() == [1, 3, 5, 7, 9, 11]


def test_a_weekend_is_no_gap_but_a_month_is():
    days = pd.bdate_range("2024-01-01", "2024-03-01").append(pd.bdate_range("2024-04-01", "2024-05-01"))
    assert prepared(pd.Series(np.sin(np.arange(len(days))), days))[0].run_edges.tolist() == [0, 45, len(days)]


@pytest.mark.parametrize(
    ("index", "options", "values", "rows"),
    [
        (DAYS, {"start": "2024-01-31", "end": "2024-02-02"}, [3, 2, 5], [1, 2, 3]),
        (DAYS + pd.Timedelta(hours=23), {"end": "2024-01"}, [1.5, 3], [0, 1]),
        (DAYS.tz_localize("Asia/Tokyo"), {"start": "2024-02-03"}, [4, 6], [4, 5]),
        (DAYS, {"resample": "1MS"}, [2.25, 4.25], [0, 2]),
        (None, {"start": "2", "end": "4"}, [2, 5], [2, 3]),
        (None, {"resample": "2"}, [2.25, 3.5, 5], [0, 2, 4]),
    ],
)
def test_periods_and_resampling(index, options, values, rows):
    (series,) = prepared(pd.Series(VALUES, index), **options)
    assert (series.values.tolist(), series.first_row.tolist()) == (values, rows)


def test_a_skewed_series_gets_a_zero_safe_log_scale(rng):
    flow = np.append(rng.lognormal(0, 1.5, 500), 0)
    with pytest.warns(em.Notice, match="log scale"):
        (series,) = prepared(flow)
    np.testing.assert_allclose(series.in_user_units(series.analysed), flow, atol=1e-12)
    assert prepared(flow, transform="none")[0].log_offset is None
    assert prepared(rng.normal(20, 1, 500))[0].log_offset is None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "empty"),
        ([np.nan] * 3, {}, "no values"),
        (np.zeros((2, 2, 2, 2)), {}, "a table, a series or a set"),
        (["a", "b"], {}, "no column holds a numeric series"),
        ([1j, 2j], {}, "complex"),
        ({"a": VALUES}, {"columns": "b"}, "no column 'b'"),
        ([-1, 2, 3], {"transform": "log"}, "negative values"),
        (pd.Series(VALUES, DAYS), {"start": "2030"}, "no rows lie in the period"),
        (pd.Series(VALUES, DAYS), {"start": "01/02/2024"}, "must be a date such as"),
        (pd.Series(VALUES, DAYS), {"resample": "often"}, "resample must be a period"),
        (pd.Series(VALUES, DAYS), {"timezone": "Mars/Base"}, "unknown time zone"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(em.InputError, match=message):
        prepared(data, **options)


def test_ids_stay_apart_despite_repeats_long_numbers_and_a_second_id():
    frame = pd.DataFrame({"day": DAYS.repeat(4), "site": [3335001, 3335002] * 12, "kind": ["a", "a", "b", "b"] * 6})
    frame["x"] = np.arange(24) / 2
    found = {series.name: series.values[0] for series in prepared(pd.concat([frame, frame[:3]]))}
    assert sorted(found.values()) == [0, 0.5, 1, 1.5]
    assert found["x [3335002, b]"] == 1.5


def test_slower_sampling_is_no_gap_but_a_break_in_it_is():
    hours = [*range(100), *range(120, 600, 24), *range(1000, 1300, 24)]
    (series,) = prepared(pd.Series(np.sin(hours), pd.to_datetime(hours, unit="h")))
    assert series.run_edges.tolist() == [0, 120, len(hours)]


HOURS = pd.date_range("1999-12-31 21:00", periods=6, freq="h")


@pytest.mark.parametrize(
    ("data", "times"),
    [
        ({"date": HOURS.strftime("%Y%m%d%H").astype(int), "x": VALUES}, HOURS),
        ({"time": HOURS.strftime("%Y%m%d%H%M%S").astype(int), "x": VALUES}, HOURS),
        ({"date": HOURS.normalize(), "time": HOURS.hour * 100, "x": VALUES}, HOURS),
        ({"date": HOURS.normalize(), "Hour": HOURS.hour, "x": VALUES}, HOURS),
        ({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day, "x": VALUES}, DAYS),
        (pd.Series(VALUES, DAYS.date)[::-1], DAYS),
        (pd.Series(VALUES, DAYS.astype(str))[::-1], DAYS),
        (pd.DataFrame({"a": "k", "d": DAYS, "x": VALUES}).set_index(["a", "d"], drop=False), DAYS),
        ({"d": [f"12/31/{year}" for year in range(66, 72)], "x": VALUES}, pd.date_range("1966", periods=6, freq="YE")),
    ],
)
def test_time_axes_in_other_forms(data, times):
    (series,) = prepared(data)
    assert (series.times.tolist(), series.values.tolist()) == (times.tolist(), VALUES)


def test_a_period_beyond_the_calendar_is_refused():
    with pytest.raises(em.InputError, match="resample must be a period"):
        prepared(pd.Series(VALUES, DAYS), resample="99999999999D")


def test_a_file_with_a_series_in_each_row(write, rng):
    walks = rng.normal(size=(40, 30)).cumsum(axis=1)
    rows = "".join(f"{number % 2},{','.join(map(str, walk))}\n" for number, walk in enumerate(walks))
    with pytest.warns(em.Notice, match="each row is taken as a series"):
        found = prepared(write(rows), transform="none")
    np.testing.assert_array_equal([series.values for series in found], walks)
    assert {name: at.tolist() for name, at in found[3].locate(np.array([2]), np.array([9])).items()} == {
        "start": [2],
        "end": [9],
    }
    (chosen,) = prepared(write(rows), columns="3", start=28)
    assert (chosen.name, chosen.values.tolist()) == ("value [3]", walks[3, 28:].tolist())
    assert len(prepared(write(rows), time="none")[0].values) == 40
    assert len(prepared(write(pd.DataFrame(walks.T).to_csv(header=False, index=False, columns=range(25))))) == 25


def test_sensors_stay_apart_when_their_times_never_repeat():
    frame = pd.DataFrame({"when": DAYS, "sensor": ["a", "b"] * 3, "x": VALUES, "y": VALUES})
    assert [series.name for series in prepared(frame, columns=["x", "b"])] == ["x [b]"]
    assert [series.name for series in prepared(frame, columns=["x [a]", "y [b]"])] == ["x [a]", "y [b]"]
    assert [series.name for series in prepared(frame, id="none")] == ["x", "y"]


def test_many_series_share_one_notice():
    frame = pd.DataFrame({"site": np.repeat(range(50), 6).astype(str), "day": np.tile(DAYS, 50), "x": VALUES * 50})
    with pytest.warns(em.Notice) as notices:
        prepared(frame[frame["day"] != DAYS[2]])
    assert len(notices) == 2
    assert "and 47 more have 50 short break(s)" in str(notices[1].message)


@pytest.mark.parametrize(
    ("clocks", "seconds"),
    [
        (["23:59:00", "00:00:00", "00:01:30"], [0, 60, 150]),
        (["23:00:00", "24:00:00", "25:00:00"], [0, 3600, 7200]),
        (["11:59 AM", "12:00 PM", "1:00 PM"], [0, 60, 3660]),
        (["00:59.5", "01:00.0", "01:01.0"], [0, 0.5, 1.5]),
    ],
)
def test_clock_times_and_durations(clocks, seconds):
    assert prepared({"time": clocks, "x": VALUES[:3]})[0].clock.tolist() == seconds


def test_dates_that_cannot_be_read_are_not_passed_over():
    with pytest.raises(em.InputError, match="set --date-format, or --time none"):
        prepared({"date": ["week 3", "week 2", "week 1"], "x": VALUES[:3]})


@pytest.mark.parametrize("step", ["1h", "20min"])
@pytest.mark.parametrize("order", ["site", "instant"])
def test_each_series_of_a_long_table_passes_through_the_repeated_hour(step, order):
    instants = pd.date_range("2023-10-28 22:00", "2023-10-29 04:00", freq=step, tz="UTC").tz_convert("Europe/Paris")
    frame = pd.concat(
        pd.DataFrame({"instant": instants, "site": site, "x": np.sin(range(len(instants)))}) for site in "ab"
    )
    frame = frame.sort_values(order, kind="stable")
    for series in prepared(frame.assign(instant=frame["instant"].dt.tz_localize(None)), timezone="Europe/Paris"):
        assert series.times.tolist() == instants.tolist()


@pytest.mark.parametrize(
    ("names", "first"), [("2003,2002,2001", 2001), ("1/24/20,1/23/20,1/22/20", pd.Timestamp("2020-01-22"))]
)
def test_a_row_for_each_country_and_a_column_for_each_date(write, names, first):
    _, chad = prepared(write(f"country,region,area,{names}\nPeru,America,12.5,4,2,1\nChad,Africa,12.8,11,9,3\n"))
    assert (chad.name, chad.values.tolist(), chad.times[0]) == ("value [Chad]", [3, 9, 11], first)


@pytest.mark.parametrize(("header", "start"), [("", 0), ("", 1.7e9), ("time_utc,x\n", 1.7e9)])
def test_a_time_column_that_is_not_named_as_one(write, header, start):
    (series,) = prepared(write(header + "".join(f"{start + row / 2},{x}\n" for row, x in enumerate(VALUES))))
    assert (series.values.tolist(), series.step) == (VALUES, 0.5)
