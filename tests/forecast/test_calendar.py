"""Dates and seasons. The files in cases/ are invented."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base.errors import collecting_notices

CASES = Path(__file__).with_name("cases")


def test_a_week_of_six_days_skips_sunday_and_peaks_on_saturday():
    table = em.CaseBase(CASES / "mon_sat.csv").forecast(7).table.set_index("time")
    assert table.index.day.tolist() == [3, 4, 5, 6, 7, 8, 10]
    assert table.index[0] == pd.Timestamp("2024-06-03")
    assert table["value"]["2024-06-08"] == pytest.approx(300, abs=5)


def test_a_growing_season_goes_on_growing():
    actual = pd.Series([300, 319, 341, 391, 438, 469, 451, 479, 446, 410, 372, 346])
    table = em.CaseBase(CASES / "growing_season.csv").forecast(12).table
    assert actual.between(table["low"], table["high"]).sum() >= 8
    assert (table["high"] < 1.1 * table["low"]).all()
    np.testing.assert_allclose(table["value"], actual, rtol=0.06)


def test_a_peak_keeps_to_its_month():
    december = em.CaseBase(CASES / "monthly_peak.csv").forecast(4).table.set_index("time").loc["2018-12-01"]
    assert december[["low", "high"]].tolist() == pytest.approx([10_400, 11_900], rel=0.05)


def test_a_holiday_is_no_gap():
    with collecting_notices() as notices:
        base = em.CaseBase(CASES / "working_days.csv", columns="Close")
        table = base.forecast(4).table
    assert not [notice for notice in notices if "gap" in notice or "short" in notice]
    assert len(base) == len(base.history) - base.length
    assert table["time"].astype(str).tolist() == ["2024-05-29", "2024-05-30", "2024-05-31", "2024-06-03"]


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020", periods=40, freq="MS"),
        pd.date_range("2020", periods=40, freq="ME"),
        pd.date_range("2020", periods=40, freq="MS") + pd.Timedelta(days=14),
        pd.date_range("2020", periods=40, freq="QE"),
        pd.date_range("1980", periods=40, freq="YS"),
        pd.date_range("2020", periods=40, freq="W"),
        pd.bdate_range("2020", periods=40),
        pd.date_range("2020", periods=40, freq="BME"),
        pd.bdate_range("2020", periods=40, freq="C", weekmask="1111110"),
        pd.date_range("2024-02-28", periods=40, tz="Europe/Paris"),
        pd.date_range("2024-03-29 16:00", periods=40, freq="h", tz="Europe/Paris"),
    ],
)
def test_a_forecast_keeps_to_the_calendar_after_a_missing_date(times):
    known = pd.Series(np.sin(np.arange(29)), times[:30].delete(20))
    assert em.CaseBase(known).forecast(10).table["time"].tolist() == times[30:].tolist()
