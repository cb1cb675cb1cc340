from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base.archive import read_archive, write_archive
from evomine.data import simulated
from reference.cases import nearest_ends

ROOM = simulated.room_temperature(days=120)


@pytest.fixture(scope="module")
def base():
    return em.CaseBase(ROOM[:-24], season="week")


def test_a_full_scan_agrees_with_the_slow_twin(rng):
    walk = rng.normal(size=200).cumsum()
    cases = em.CaseBase(walk, length=32, level=False).retrieve(k=4, horizon=5, exhaustive=True)
    ends, costs = nearest_ends(walk, 32, 5, 4)
    assert cases["end"].tolist() == ends
    np.testing.assert_allclose(cases["similarity"], 1 - np.sqrt(costs / 8), atol=1e-6)


def test_the_index_finds_what_a_full_scan_does_with_fewer_comparisons(rng):
    base = em.CaseBase(rng.normal(size=8000).cumsum(), level=False)
    queries = rng.normal(size=(8, 12)).cumsum(axis=1)
    pairs = [[set(base.retrieve(query, exhaustive=scan)["end"]) for scan in (False, True)] for query in queries]
    assert np.mean([len(quick & exact) for quick, exact in pairs]) >= 9
    assert 5 * base.forecast(1).run.evaluations < base.forecast(1, exhaustive=True).run.evaluations


def test_a_forecast_follows_the_daily_cycle_inside_its_range(base):
    forecast, actual = base.forecast(24), ROOM[-24:]
    table = forecast.table
    assert (base.length, table["time"].tolist()) == (24, actual.index.tolist())
    assert np.abs(table["value"].to_numpy() - actual).mean() < 0.3 * np.abs(ROOM.iloc[-25] - actual).mean()
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()
    assert forecast.to_dict()["cases"][0].keys() >= {"start", "end", "similarity"}
    assert forecast.plot().axes[0].lines[-1].get_ydata()[1:].tolist() == table["value"].tolist()


def test_the_range_holds_its_share_of_a_random_walk(rng):
    walk = rng.normal(size=6000).cumsum()
    base = em.CaseBase(walk[:4000], level=False)
    tables = {end: base.forecast(3, walk[end - 12 : end]).table for end in range(4012, 5990, 16)}
    inside = [table["low"][2] <= walk[end + 2] <= table["high"][2] for end, table in tables.items()]
    assert np.mean(inside) == pytest.approx(0.8, abs=0.1)


def test_a_trend_goes_on_beyond_all_past_levels():
    time = np.arange(420)
    series = time / 10 + np.sin(2 * np.pi * time / 20)
    np.testing.assert_allclose(em.CaseBase(series[:400]).forecast(20).table["value"], series[400:], atol=0.15)


def test_cases_match_on_season_and_level_when_asked(rng):
    noise = pd.Series(rng.normal(size=3000), pd.date_range("2000", periods=3000)) + np.repeat([20, 0, 20], 1000)

    def cases(**settings):
        return em.CaseBase(noise, **settings).retrieve()

    assert em.CaseBase(noise).season == "year"
    assert (cases(season="week")["end_time"].dt.day_of_week == noise.index[-1].day_of_week).mean() >= 0.7
    assert not cases(season=None)["end"].between(1001, 2000).any()
    assert cases(season=None, level=False)["end"].between(1001, 2000).any()


def test_a_dated_query_sees_only_its_past_and_no_case_spans_a_gap():
    gappy = ROOM.drop(ROOM.index[500:520])
    cases = em.CaseBase(gappy).retrieve(gappy[:1000], k=1000, horizon=10)
    assert cases["end"].max() + 10 <= 1000
    assert ((cases["end"] + 10 <= 500) | (cases["start"] >= 500)).all()


@pytest.mark.parametrize("bare", [False, True])
def test_retained_values_become_cases_and_the_present(bare):
    base, whole = em.CaseBase(ROOM[:2000]), em.CaseBase(ROOM)
    base.retain(ROOM[2000:-1].to_numpy() if bare else ROOM[2000:-1]).retain(ROOM.iloc[-1])
    assert (len(base), len(base.footprint)) == (len(whole), len(ROOM))
    pd.testing.assert_frame_equal(base.retrieve(exhaustive=True), whole.retrieve(exhaustive=True))


def test_misses_widen_the_range():
    base = em.CaseBase(ROOM[:-24])
    before = base.forecast(5)
    errors = base.revise(before, before.table["high"].to_numpy() + 1)
    assert not errors["inside"].any()
    assert (base.forecast(5).table["high"] > before.table["high"]).all()
    assert base.revise(before, ROOM[-22:])["actual"].tolist() == ROOM[-22:-19].tolist()


def test_a_skewed_series_keeps_its_units_and_survives_a_first_zero(rng):
    flow = np.exp(np.convolve(rng.normal(size=900), 0.9 ** np.arange(40), "valid"))
    base = em.CaseBase(flow, transform="log")
    assert base.forecast(1).table["value"][0] == pytest.approx(flow[-1], rel=0.6)
    assert (base.retain([0.0]).forecast(9).table["low"] >= 0).all()


def test_a_constant_stays_constant_and_months_follow_the_calendar():
    table = em.CaseBase(pd.Series(7.0, pd.date_range("2020", periods=20, freq="ME"))).forecast(2).table
    assert table[["value", "low", "high"]].eq(7).all(axis=None)
    assert table["time"].astype(str).tolist() == ["2021-09-30", "2021-10-31"]


def test_a_saved_base_forecasts_alike_and_damage_is_named(tmp_path):
    base = em.CaseBase(ROOM.tz_localize("UTC").tz_convert("Europe/Paris"))
    base.save(path := tmp_path / "room.npz")
    assert em.load(path).forecast(6).to_dict() == base.forecast(6).to_dict()
    archive = read_archive(path)
    write_archive(path, archive._replace(arrays=archive.arrays | {"values": archive.arrays["values"][1:]}))
    with pytest.raises(em.InputError, match="damaged"):
        em.load(path)


def test_the_first_format_still_opens():
    base = em.load(Path(__file__).with_name("case_base_1.npz"))
    fresh = em.CaseBase(simulated.room_temperature(days=10))
    pd.testing.assert_frame_equal(base.forecast(6).table, fresh.forecast(6).table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda base: em.CaseBase([1.0, 2.0]), "longest stretch"),
        (lambda base: em.CaseBase(ROOM.to_numpy(), season="year"), "needs timestamps"),
        (lambda base: base.forecast(0), "horizon must"),
        (lambda base: base.forecast(10**9), "shorten the horizon"),
        (lambda base: base.forecast(1, coverage=80), "coverage must"),
        (lambda base: base.retain(ROOM[:5]), "already runs to"),
        (lambda base: base.retain(ROOM[-5:].tz_localize("UTC")), "time zone"),
    ],
)
def test_bad_input_is_named(base, call, message):
    with pytest.raises(em.InputError, match=message):
        call(base)
