"""The time axis, the ids and the direction of a table's series."""

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data.options import SeriesOptions
from evomine.data.series import many_series
from reference.fleets import python_calls

TIMES = pd.date_range("2023-12-30", periods=144, freq="30min")
WAVE = (20 + 3 * np.sin(np.arange(144) / 8)).round(2)
DAYS = pd.date_range("2023-01-02", periods=144)
MONTHS = pd.date_range("2001", periods=144, freq="MS")
ENDS = TIMES + pd.Timedelta("30min")


def spelled(times, **formats):
    return {name: times.strftime(layout) for name, layout in formats.items()}


@pytest.mark.parametrize(
    ("times", "columns"),
    [
        (TIMES, spelled(TIMES, yr="%Y", mo="%m", dy="%d", hr="%H", mn="%M")),
        (TIMES, spelled(TIMES, YY="%y", MM="%m", DD="%d", hh="%H", mm="%M")),
        (TIMES, spelled(TIMES, Year="%Y", Month="%b", Day="%d", Time="%I:%M %p")),
        (TIMES, spelled(TIMES, year="%Y", day_of_year="%j", hhmm="%H%M")),
        (TIMES, spelled(TIMES, date="%Y%m%d", time="%H%M%S")),
        (TIMES, spelled(TIMES, date="%d.%m.%Y", time="%H.%M")),
        (TIMES, spelled(TIMES, Date="%d/%m/%Y", Heure="%Hh%M")),
        (TIMES, spelled(ENDS, end="%Y%m%d%H%M") | spelled(TIMES, start="%Y%m%d%H%M")),
        (TIMES, spelled(TIMES, day="%F") | {"slot": TIMES.strftime("%H:%M-") + ENDS.strftime("%H:%M")}),
        (TIMES, {"when": TIMES.strftime("%d.%m.%Y %H:%M - ") + ENDS.strftime("%d.%m.%Y %H:%M")}),
        (TIMES, spelled(TIMES, when="%B %d, %Y at %I:%M%p")),
        (TIMES, spelled(TIMES, when="%d%b%Y:%H:%M:%S")),
        (TIMES, {"date": TIMES.strftime("%F").where(TIMES.normalize() == TIMES)} | spelled(TIMES, time="%H:%M")),
        (ENDS, spelled(TIMES, date="%F") | {"settlement_period": np.arange(144) % 48 + 1}),
        (ENDS, spelled(TIMES, date="%F") | {"time": ENDS.strftime("%H:%M").str.replace("00:00", "24:00")}),
        (MONTHS, spelled(MONTHS, Month="%b-%y")),
        (MONTHS, spelled(MONTHS, date="%m/%d/%Y")),
        (MONTHS, spelled(MONTHS, Year="%Y", Period="M%m")),
        (
            pd.date_range("2001", periods=144, freq="QS"),
            {"year": 2001 + np.arange(144) // 4, "q": ["Q1", "Q2", "Q3", "Q4"] * 36},
        ),
        (
            pd.date_range("2023-01-02", periods=144, freq="7D"),
            spelled(DAYS[0] + 7 * (DAYS - DAYS[0]), year="%G", week="%V"),
        ),
    ],
)
def test_a_time_axis_from_its_parts(write, series_of, times, columns):
    table = pd.DataFrame(columns | {"x": WAVE})
    path = write(table.to_csv(index=False))
    for data in (path, em.read_table(path)):
        (series,) = series_of(data).values()
        assert (series.name, series.times.tolist(), series.values.tolist()) == ("x", times.tolist(), WAVE.tolist())


@pytest.mark.parametrize("time", [["a", "b", "c", "d", "e"], "a,b,c,d,e", ["f", "g"], ["a", "h", "g"]])
def test_the_parts_can_be_named_in_order(series_of, time):
    parts = {"a": TIMES.year, "b": TIMES.month, "c": TIMES.day, "d": TIMES.hour, "e": TIMES.minute}
    parts |= {"f": TIMES.strftime("%d/%m/%Y"), "g": 100 * TIMES.hour + TIMES.minute, "h": TIMES.day_of_year}
    assert series_of(pd.DataFrame(parts | {"x": WAVE}), time=time)["x"].times.tolist() == TIMES.tolist()


def test_days_with_no_year_go_on_into_the_next(series_of):
    times = series_of({"when": TIMES.strftime("%m/%d %H:%M"), "x": WAVE})["x"].times
    assert times.strftime("%m/%d %H:%M").tolist() == TIMES.strftime("%m/%d %H:%M").tolist()


def test_a_measurement_with_the_name_of_a_part_stays_one(series_of, rng):
    table = {"date": DAYS, "month": DAYS.month, "hour": rng.integers(0, 24, 144), "time": rng.random(144) * 20}
    found = series_of(table)
    assert list(found) == ["hour", "time"]
    assert found["hour"].times.tolist() == DAYS.tolist()


@pytest.mark.parametrize("names", ["%H:%M", "%-H:%M:%S", "p%-H"])
def test_a_day_in_each_row_with_ids(series_of, names):
    hours = pd.date_range("2024", periods=24, freq="h").strftime(names)
    rows = pd.DataFrame(WAVE.reshape(6, 24), columns=hours).assign(total=1.5)
    table = pd.concat([pd.DataFrame({"customer": [7, 7, 7, 8, 8, 8], "date": [*DAYS[:3]] * 2}), rows], axis=1)
    found = series_of(table)
    assert {name: one.values.tolist() for name, one in found.items()} == {
        "value [7]": WAVE[:72].tolist(),
        "value [8]": WAVE[72:].tolist(),
    }
    assert found["value [8]"].times.tolist() == pd.date_range(DAYS[0], periods=72, freq="h").tolist()
    assert len(series_of(table, layout="columns")) == 2 * 24


def test_a_month_in_each_row_has_no_30_february(series_of):
    rows = pd.DataFrame(np.sin(np.arange(93) / 9).reshape(3, 31), columns=range(1, 32))
    (series,) = series_of(rows.assign(year=2023, month=[1, 2, 3])).values()
    assert series.times.tolist() == pd.date_range("2023-01-01", "2023-03-31").tolist()


def test_24_unrelated_columns_are_not_a_folded_day(series_of, rng):
    table = pd.DataFrame(rng.normal(size=(144, 24)), DAYS)
    assert len(series_of(table.cumsum(axis=1).set_axis(TIMES))) == 24
    assert (len(series_of(table)), len(series_of(table, layout="folded"))) == (24, 1)


def two_sources(rng, labels, *, jitter=1500, shift=0, level=30):
    def source(label, delay, values):
        return pd.DataFrame(
            {"t": TIMES + pd.to_timedelta(delay + rng.integers(0, jitter, 144), "s"), "k": label, "x": values}
        )

    return pd.concat([source(labels[0], 0, WAVE), source(labels[1], shift, WAVE + level)], ignore_index=True)


@pytest.mark.parametrize("order", ["stacked", "by time"])
@pytest.mark.parametrize(
    "timing", [{}, {"jitter": 1, "shift": 900, "level": 0}, {"jitter": 20, "shift": 100, "level": 0}]
)
def test_sources_with_unshared_times_are_ids_under_any_name(rng, order, timing):
    table = two_sources(rng, ["a", "b"], **timing)
    assert sorted(em.inspect(table if order == "stacked" else table.sort_values("t")).series) == ["x [a]", "x [b]"]


@pytest.mark.parametrize(
    "column",
    [
        lambda rng: DAYS.day_name(),
        lambda rng: DAYS.month_name(),
        lambda rng: rng.choice(["open", "shut"], 144),
        lambda rng: rng.choice(["ok", "bad"], 144, p=[0.97, 0.03]),
        lambda rng: rng.choice(["sun", "rain", "fog"], 24).repeat(6),
        lambda rng: rng.integers(0, 3, 144),
        lambda rng: np.arange(144) // 9,
    ],
)
def test_a_state_or_a_measurement_is_no_id(rng, column):
    assert em.inspect({"t": DAYS, "k": column(rng), "x": WAVE}).ids == []


@pytest.mark.parametrize("name", ["visitors_in_store", "temp_room", "probe", "weather_id", "quality_tag", "batch_id"])
def test_a_name_alone_splits_no_even_grid(rng, name):
    values = np.arange(144) // 9 if name == "batch_id" else rng.integers(20, 24, 144)
    assert em.inspect({"t": TIMES, name: values, "x": WAVE}).ids == []


@pytest.mark.parametrize(
    ("name", "labels"),
    [("cell", ["M01", "M02", "M03", "M04"]), ("zone", ["EAST", "WEST", "a", "b"]), ("due", MONTHS[:4].astype(str))],
)
def test_ids_may_look_like_parts_of_a_time(name, labels):
    assert em.inspect({"t": TIMES[:36].repeat(4), name: np.tile(labels, 36), "x": WAVE}).ids == [name]


@pytest.mark.parametrize("name", ["wave_period", "time"])
def test_a_measurement_is_no_time_of_day_where_ids_repeat_the_days(series_of, name):
    found = series_of({"date": DAYS[:72].repeat(2), "buoy": ["a", "b"] * 72, name: WAVE / 2})
    assert found[f"{name} [b]"].times.tolist() == DAYS[:72].tolist()


def test_a_minimum_is_no_minute_and_a_25th_hour_has_no_time(series_of):
    hours = pd.date_range("2023", periods=144, freq="h")
    table = pd.DataFrame({"date": hours.date, "hour": hours.hour + 1, "min": WAVE.round(), "max": WAVE + 9})
    found = series_of(pd.concat([table, table[23:24].assign(hour=25)]))
    assert found["min"].times.tolist() == (hours + pd.Timedelta("1h")).tolist()


def test_a_year_that_starts_in_october_runs_on_into_the_next(series_of):
    rows = pd.DataFrame(WAVE.reshape(12, 12), columns=MONTHS[9:21].strftime("%b"))
    for name, first in {"season": "2001-10", "water year": "2000-10"}.items():
        (series,) = series_of(rows.assign(**{name: range(2001, 2013)}).iloc[:, [12, *range(12)]]).values()
        assert (series.values.tolist(), series.times[0]) == (WAVE.tolist(), pd.Timestamp(first))


def test_a_list_of_series_and_an_index_of_ids(series_of):
    assert [len(one.values) for one in series_of([WAVE, WAVE[:50]]).values()] == [144, 50]
    assert list(series_of(pd.Series(WAVE, pd.Index(["a", "b"] * 72, name="sensor"), name="x"))) == ["x [a]", "x [b]"]


def test_measurements_that_part_repeated_times_by_chance_are_no_ids(rng):
    table = {"t": DAYS[:24].repeat(6), "wind": rng.integers(0, 9, 144), "cloud": rng.integers(0, 8, 144), "x": WAVE}
    assert em.inspect(table).ids == []


def test_ids_keep_their_digits(write, tmp_path):
    table = pd.DataFrame({"t": DAYS[:48].repeat(3), "plant": ["007", "07", "100"] * 48, "x": WAVE})
    table.to_parquet(tmp_path / "hive", partition_cols=["plant"])
    for data in (write(table.to_csv(index=False)), tmp_path / "hive"):
        assert sorted(em.inspect(data, id="plant").series) == ["x [007]", "x [07]", "x [100]"]
    long = pd.array([2**62 + 1, 2**62 + 2, None] * 48, "Int64")
    for data in (table.assign(plant=long), write(table.assign(plant=long).to_parquet())):
        assert em.inspect(data).series == [f"x [{2**62 + 1}]", f"x [{2**62 + 2}]", "x [blank]"]


def test_splitting_by_id_makes_no_call_for_each(write, rng):
    def calls(ids):
        table = pd.DataFrame({"k": np.arange(ids).repeat(40), "t": np.tile(DAYS[:40], ids), "x": rng.random(40 * ids)})
        table["total"] = table.groupby("k")["x"].cumsum().mask(table["x"] > 0.99, -9999)
        path = write(table.assign(k="m" + table["k"].astype(str)).to_csv(index=False))
        return python_calls(lambda: many_series(path, SeriesOptions()))

    calls(100)
    assert calls(1100) - calls(100) < 1000
