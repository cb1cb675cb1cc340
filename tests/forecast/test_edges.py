import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data.options import SeriesOptions
from evomine.data.series import one_series


@pytest.mark.parametrize(("index", "size"), [(pd.date_range("2020", periods=240, freq="h"), "4h"), (None, 4)])
def test_a_saved_case_base_reads_later_values_as_it_read_its_history(index, size, tmp_path, rng):
    table = pd.DataFrame(rng.normal(size=(240, 2)), index, ["a", "b"])
    em.CaseBase(table[:200], columns="b", resample=size).save(tmp_path / "base.npz")
    grown = em.load(tmp_path / "base.npz").retain(table[200:])
    whole = em.CaseBase(table, columns="b", resample=size)
    pd.testing.assert_frame_equal(grown.history, whole.history)
    pd.testing.assert_frame_equal(grown.retrieve(k=99), whole.retrieve(k=99))


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020", periods=40, freq="MS"),
        pd.date_range("2020", periods=40, freq="ME"),
        pd.date_range("2020", periods=40, freq="MS") + pd.Timedelta(days=14),
        pd.bdate_range("2020", periods=40),
        pd.date_range("2020", periods=40, freq="BME"),
        pd.bdate_range("2020", periods=40, freq="C", weekmask="1111110"),
    ],
)
def test_a_forecast_keeps_to_the_calendar_after_a_missing_date(times):
    known = times[:30].delete(20)
    series = one_series(pd.Series(np.sin(np.arange(29)), known), SeriesOptions())
    assert series.following(10).tolist() == times[30:].tolist()
