"""The cycle of a case base: retrieve, reuse, revise and retain."""

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base.errors import collecting_notices
from evomine.data import simulated

ROOM = simulated.room_temperature(days=120)
RIVER = simulated.river()


@pytest.fixture(scope="module")
def base():
    return em.CaseBase(ROOM[:-24], season="week")


def test_the_index_finds_what_a_full_scan_does_with_fewer_comparisons(rng):
    base = em.CaseBase(rng.normal(size=8000).cumsum(), level=False)
    queries = rng.normal(size=(8, 12)).cumsum(axis=1)
    pairs = [[set(base.retrieve(query, exhaustive=scan)["end"]) for scan in (False, True)] for query in queries]
    assert np.mean([len(quick & exact) for quick, exact in pairs]) >= 9
    assert 5 * base.forecast(1).run.evaluations < base.forecast(1, exhaustive=True).run.evaluations


def test_a_forecast_follows_the_daily_cycle_inside_its_range(base):
    forecast = base.forecast(24)
    actual = ROOM[-24:]
    table = forecast.table
    assert base.length == 24
    assert table["time"].tolist() == actual.index.tolist()
    assert np.abs(table["value"].to_numpy() - actual).mean() < 0.3 * np.abs(ROOM.iloc[-25] - actual).mean()
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()
    assert forecast.to_dict()["cases"][0].keys() >= {"start", "end", "similarity"}
    np.testing.assert_allclose(np.median(forecast.continuations, axis=0), table["value"], rtol=1e-4)
    np.testing.assert_allclose(forecast.blend.sum(axis=1), 1)


def test_a_trend_goes_on_beyond_all_past_levels():
    time = np.arange(420)
    series = time / 10 + np.sin(2 * np.pi * time / 20)
    np.testing.assert_allclose(em.CaseBase(series[:400]).forecast(20).table["value"], series[400:], atol=0.15)


def test_an_exact_line_is_told_in_round_numbers():
    (sentence,) = em.CaseBase(5.0 + 2 * np.arange(60)).forecast(3).findings()
    assert sentence == "series: from 123 now to about 129 in 3 steps (80% range: 129 to 129)."


def test_cases_match_on_season_and_level_when_asked(rng):
    noise = pd.Series(rng.normal(size=3000), pd.date_range("2000", periods=3000)) + np.repeat([20, 0, 20], 1000)

    def cases(**settings):
        return em.CaseBase(noise, **settings).retrieve()

    assert em.CaseBase(noise).season == "year"
    assert (cases(season="week")["end_time"].dt.day_of_week == noise.index[-1].day_of_week).all()
    assert not cases(season=None)["end"].between(1001, 2000).any()
    assert cases(season=None, level=False)["end"].between(1001, 2000).any()


def test_a_year_of_days_is_a_season_and_no_episode(rng):
    days = np.arange(4000)
    flow = pd.Series(np.sin(2 * np.pi * days / 365.25) + rng.normal(0, 0.2, 4000), pd.date_range("2000", periods=4000))
    base = em.CaseBase(flow)
    assert (base.season, base.length) == ("year", 12)


def test_a_dated_query_sees_only_its_past_and_no_case_spans_a_gap():
    gappy = ROOM.drop(ROOM.index[500:520])
    cases = em.CaseBase(gappy).retrieve(gappy[:1000], k=1000, horizon=10)
    assert cases["end"].max() + 10 <= 1000
    assert ((cases["end"] + 10 <= 500) | (cases["start"] >= 500)).all()


def test_a_later_query_is_forecast_from_its_own_end():
    forecast = em.CaseBase(ROOM[:2000]).forecast(24, ROOM[-224:-24])
    assert forecast.table["time"].tolist() == ROOM.index[-24:].tolist()
    np.testing.assert_allclose(forecast.table["value"], ROOM[-24:], atol=1)


def test_a_short_present_is_named(base):
    with collecting_notices() as notices:
        base.forecast(1, [20.0, 21.0])
    assert "22 sample(s) short" in notices[0]


@pytest.mark.parametrize("bare", [False, True])
def test_retained_values_become_cases_and_the_present(bare):
    base = em.CaseBase(ROOM[:2000])
    whole = em.CaseBase(ROOM)
    base.retain(ROOM[2000:-1].to_numpy() if bare else ROOM[2000:-1]).retain(ROOM.iloc[-1])
    assert (len(base), len(base.footprint)) == (len(whole), len(ROOM))
    assert base.forecast(3).to_dict() == whole.forecast(3).to_dict()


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


def test_a_constant_stays_constant():
    assert em.CaseBase(np.full(20, 7.0)).forecast(2).table[["value", "low", "high"]].eq(7).all(axis=None)


def test_rain_as_context_foretells_a_flood():
    alone = em.backtest(RIVER, horizon=2, columns="flow", origins=50)
    with_rain = em.backtest(RIVER, horizon=2, context="rain", origins=50)
    assert with_rain.table["error"].mean() < 0.7 * alone.table["error"].mean()


def test_context_is_retained_and_queried_with_its_series():
    base = em.CaseBase(RIVER[:-20], context="Rain")
    whole = em.CaseBase(RIVER, context="rain")
    assert base.retain(RIVER[-20:]).forecast(2).to_dict() == whole.forecast(2).to_dict()
    assert "matched on shape, level, time of year, rain" in repr(base.forecast(2))
    dry = RIVER[-30:].assign(rain=0.0).reset_index(drop=True)
    wet = dry.assign(rain=[0.0] * 29 + [25.0])
    assert base.forecast(2, wet).table["value"][1] > base.forecast(2, dry).table["value"][1] + 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda base: em.CaseBase([1.0, 2.0]), "longest stretch"),
        (lambda base: em.CaseBase(ROOM.to_numpy(), season="year"), "needs timestamps"),
        (lambda base: em.CaseBase(RIVER), "choose one with --column"),
        (lambda base: em.CaseBase(RIVER, context="snow"), "there is no column"),
        (lambda base: em.CaseBase(RIVER, context=["rain", "flow"]), "no column is left"),
        (lambda base: em.CaseBase(RIVER, context="rain").retain([1.0]), "also has the case base's context"),
        (lambda base: base.forecast(0), "horizon must"),
        (lambda base: base.forecast(10**9), "shorten the horizon"),
        (lambda base: base.backtest(10**9), "too short for a backtest"),
        (lambda base: base.backtest(1, origins=0), "origins must"),
        (lambda base: base.forecast(1, coverage=80), "coverage must"),
        (lambda base: base.retain(ROOM[:5]), "already runs to"),
        (lambda base: base.retain(ROOM[-5:].tz_localize("UTC")), "time zone"),
    ],
)
def test_bad_input_is_named(base, call, message):
    with pytest.raises(em.InputError, match=message):
        call(base)
