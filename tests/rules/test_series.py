import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data.options import Reading
from evomine.rules.records import rows_of

HOURS = pd.date_range("2024-01-01", periods=400, freq="h")


def test_lags_follow_time_and_stop_at_gaps():
    sensors = pd.DataFrame({"time": HOURS, "x": np.arange(400) / 2, "mode": ["eco", "full"] * 200})
    table = em.series_table(sensors.drop(range(100, 110))[::-1], lags=2)
    assert list(table) == ["x", "x (lag 1)", "x (lag 2)", "mode", "mode (lag 1)", "mode (lag 2)"]
    assert table.loc[HOURS[5]].tolist() == [2.5, 2, 1.5, "full", "eco", "full"]
    assert table.loc[HOURS[110:113], "x (lag 2)"].isna().tolist() == [True, True, False]


def test_trends_are_directions_and_states_stay(rng):
    ramps = np.interp(np.arange(400), [0, 100, 250, 400], [0, 10, 10, -5]) + rng.normal(0, 0.02, 400)
    table = em.series_table(pd.DataFrame({"x": ramps, "on": np.arange(400) % 2}, HOURS), trends=True, calendar=True)
    assert list(table) == ["x (trend)", "on", "hour", "weekday"]
    assert table["x (trend)"].iloc[[50, 170, 330]].tolist() == ["rising", "steady", "falling"]
    assert table.iloc[25, 1:].tolist() == [1, 1, "Tuesday"]


def test_each_id_becomes_a_column(rng):
    long = pd.DataFrame({"time": HOURS.repeat(2), "site": ["north", "south"] * 400, "flow": rng.random(800)})
    table = em.series_table(long)
    assert list(table) == ["flow [north]", "flow [south]"]
    np.testing.assert_array_equal(table.to_numpy().ravel(), long["flow"])


@pytest.mark.parametrize(
    ("options", "message"), [({"lags": [0]}, "each lag must"), ({"calendar": True}, "needs timestamps")]
)
def test_bad_input_is_named(options, message):
    with pytest.raises(em.InputError, match=message):
        em.series_table(np.arange(50) / 3, **options)


@pytest.mark.parametrize(("mark", "blank"), [(1, 0), ("x", "blank")])
def test_the_blanks_of_a_column_of_ticks_are_values(mark, blank):
    table = pd.DataFrame({"milk": [mark, None, mark], "tea": [None, "green", "green"]})
    rows = rows_of(table, Reading())
    assert (rows["milk"].tolist(), rows["tea"].hasnans) == ([mark, blank, mark], True)
