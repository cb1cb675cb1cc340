import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base.blocks import Engine
from evomine.base.errors import collecting_notices
from evomine.batch import run
from evomine.data import simulated
from evomine.report import batch_index
from reference.fleets import as_long, assert_same_rows, awkward_meters, hourly_fleet, python_calls

METERS = awkward_meters()
METERS["late gap"] = METERS["room"].drop(METERS["room"].index[-30:-3])


@pytest.mark.parametrize(
    "settings", [{}, {"backtest": True, "origins": 3}, {"transform": "diff", "resample": "2h"}], ids=str
)
def test_forecasts_in_a_block_equal_the_same_jobs_alone(tmp_path, settings):
    batch = em.run_batch("forecast", as_long(METERS), out=tmp_path, horizon=5, workers=1, **settings)
    reading = {name: settings[name] for name in ("transform", "resample") if name in settings}
    cases = batch["cases"]
    for job in batch.jobs.itertuples():
        if job.id in ("six", "one"):
            assert job.status == "failed"
            continue
        with collecting_notices() as notices:
            base = em.CaseBase(METERS[job.id].rename("kwh"), **reading)
            expected = base.backtest(5, origins=3) if "backtest" in settings else base.forecast(5)
        assert job.finding == expected.findings()[0]
        assert job.evaluations == expected.run.evaluations
        assert job.notices.splitlines() == [notice for notice in notices if notice.startswith("'kwh' has")]
        assert_same_rows(batch.table[batch.table["id"] == job.id], expected.table)
        if "backtest" not in settings:
            assert_same_rows(cases[cases["id"] == job.id], expected.cases)


def test_each_id_has_its_own_context_and_one_that_lacks_a_column_fails_alone(tmp_path):
    rivers = {name: simulated.river(seed, days=200) for seed, name in enumerate("abcd")}
    rivers["b"]["rain"] = np.nan
    rivers["c"]["flow"] = np.nan
    table = pd.concat(rivers, names=["site", "time"]).reset_index()
    batch = em.run_batch("forecast", table, out=tmp_path, context="rain", grid={"horizon": [2]}, workers=1)
    assert batch.jobs["status"].tolist() == ["done", "failed", "failed", "done"]
    for name in "ad":
        expected = em.CaseBase(rivers[name], context="rain").forecast(2).table
        assert_same_rows(batch.table[batch.table["id"] == name], expected)


def test_a_long_history_has_more_cases_than_a_short_one_in_its_block(tmp_path, rng):
    series = [rng.normal(size=size) for size in (1999, 2000)]
    batch = em.run_batch("forecast", series, out=tmp_path, horizon=1, length=4, workers=1)
    assert batch["cases"].groupby("file").size().tolist() == [16, 40]


def test_each_column_of_a_job_is_forecast(tmp_path):
    batch = em.run_batch("forecast", {"river": simulated.river(days=100)}, out=tmp_path, horizon=2, workers=1)
    assert batch.table["series"].tolist() == ["flow", "flow", "rain", "rain"]


def test_a_batch_needs_a_horizon(tmp_path):
    with pytest.raises(em.InputError, match="needs the setting 'horizon'"):
        em.run_batch("forecast", [np.arange(50.0)], out=tmp_path)


def uncounted(function):
    def call(*arguments):
        counter = sys.getprofile()
        sys.setprofile(None)
        try:
            return function(*arguments)
        finally:
            sys.setprofile(counter)

    return call


@pytest.mark.parametrize(("with_solver", "most"), [(True, 150), (False, 10)])
def test_python_calls_for_each_further_series(tmp_path, monkeypatch, with_solver, most):
    """NumPy solves a few series at a time, to stay in the cache. Beside a device, only the rest is left."""
    monkeypatch.setattr(run, "_LEAST_WAIT_SECONDS", np.inf)
    monkeypatch.setattr(batch_index, "_LISTED", 1)
    if not with_solver:
        monkeypatch.setattr(Engine, "solve", uncounted(Engine.solve))
    for count in (8, 72):
        hourly_fleet(count).to_parquet(tmp_path / f"{count}.parquet")

    def forecast(number, count):
        file = tmp_path / f"{count}.parquet"
        assert em.run_batch("forecast", file, out=tmp_path / str(number), horizon=24, workers=1).done == count

    # The first run fills the caches.
    counts = [python_calls(partial(forecast, *own)) for own in enumerate((8, 8, 72))]
    assert (counts[2] - counts[1]) / (72 - 8) <= most
