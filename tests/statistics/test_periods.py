"""A few runs of each kind. scripts/period_accuracy.py measures the rates."""

import jax
import numpy as np
import pandas as pd
import pytest

from evomine.data import simulated
from evomine.statistics.periods import cycle_of, find_periods, loose_period
from reference.cycles import NOISES, WAVES, as_block, fold, wave


def steady(*series):
    return find_periods(*as_block(series)).steady


@pytest.mark.parametrize("kind", WAVES)
def test_the_fundamental_is_found_in_noise_under_drift_and_wild_values(rng, kind):
    periods = np.array([24, 37.3, 150] if kind in ("pulse", "two peaks") else [4, 7.4, 150])
    series = np.array([wave(kind, period, 2000) for period in periods]) + rng.normal(size=(3, 2000))
    series += 0.05 * rng.normal(size=series.shape).cumsum(axis=1) + np.linspace(0, 20, 2000)
    series[:, [100, 777]] = 200
    found = steady(*series)
    np.testing.assert_allclose(2000 / found[:, 0], 2000 / periods, atol=0.1)
    assert found[0, 0] == periods[0]
    assert not found[:, 1].any()


def test_a_pulse_of_one_sample_gives_its_spacing(rng):
    pulses = 1.0 * (np.arange(3000) % 301 == 7)
    assert steady(pulses, pulses + 0.05 * rng.normal(size=3000)).tolist() == [[301, 0], [301, 0]]


def test_a_week_is_found_only_where_it_adds_to_the_day(rng):
    day = 1 + wave("two peaks", 24, 1400)
    noise = 0.3 * rng.normal(size=1400)
    working = np.arange(1400) // 24 % 7 < 5
    assert steady(day + noise, day * working + noise).tolist() == [[24, 0], [24, 168]]


def test_two_unrelated_cycles_have_their_shares(rng):
    found = find_periods(*as_block([wave("sine", 10, 4000) + wave("sine", 173, 4000) + rng.normal(size=4000)]))
    np.testing.assert_allclose(found.steady, [[10, 173]], rtol=0.002)
    # The slower cycle is drift to the faster.
    np.testing.assert_allclose(found.share, [[1 / 2, 1 / 3]], atol=0.03)


def test_noise_has_no_cycle(rng):
    series = [draw(rng, size) for draw in NOISES.values() for size in (100, 300, 1000) for _ in range(10)]
    assert steady(*series).any(axis=1).sum() <= 4


@pytest.mark.parametrize("series", [np.ones(1), np.arange(3.0), np.ones(50), np.arange(500.0), np.arange(500.0) ** 2])
def test_a_short_flat_or_smooth_series_has_no_cycle(series):
    block = as_block([series])
    assert not np.any(find_periods(*block))
    assert not loose_period(*block).any()
    assert not cycle_of(*block[:2], np.zeros((1, 1))).any()


def test_missing_samples_neither_hide_a_cycle_nor_make_one(rng):
    is_night = np.arange(2000) % 24 < 8
    walk = np.where(is_night, np.nan, 0.2 * rng.normal(size=2000).cumsum())
    np.testing.assert_allclose(steady(walk, walk + wave("sine", 31, 2000)), [[0, 0], [31, 0]], atol=0.02)


def test_a_cycle_in_any_channel_counts(rng):
    values = np.stack([np.zeros(900), rng.normal(size=900), wave("saw", 30, 900) + 0.3 * rng.normal(size=900)])[None]
    size = np.array([[900]])
    assert find_periods(values, size).steady.tolist() == [[30, 0]]
    assert loose_period(values, size) == 30


def test_a_wandering_phase_gives_a_loose_period_and_no_steady_one(rng):
    block = as_block([simulated.recurring_shapes(), rng.normal(size=3000).cumsum()])
    assert not find_periods(*block).steady.any()
    np.testing.assert_allclose(loose_period(*block), [[100], [0]], atol=5)


def test_the_cycle_is_the_fold_but_without_drift_and_with_less_noise(rng):
    def cycle(values, period):
        return cycle_of(values[None, None], np.array([[len(values)]]), np.array([[period]]))[0, 0]

    sharp = np.resize(rng.normal(size=12), 600) + 0.1 * rng.normal(size=600)
    np.testing.assert_allclose(cycle(sharp + np.linspace(0, 9, 600), 12), fold(sharp, 12), atol=0.02)
    smooth = wave("sine", 200, 1200)
    noisy = smooth + rng.normal(size=1200)
    assert np.std(cycle(noisy, 200) - smooth) < np.std(fold(noisy, 200) - smooth) / 3
    fractional = wave("sine", 7.3, 1200)
    assert np.std(cycle(fractional, 7.3) - fractional) < 0.05


def everything(values, size, known):
    periods = find_periods(values, size, known)
    return *periods, loose_period(values, size, known), cycle_of(values, size, periods.steady[:, :1], known)[..., :100]


def mixed_series(rng):
    series = [wave("saw", 11.3, 100), wave("two peaks", 24, 200), np.zeros(129)]
    series = [one + 0.3 * rng.normal(size=len(one)) for one in series]
    series[1][50:60] = np.nan
    return series


def test_an_answer_depends_on_neither_the_padding_nor_the_other_series(rng):
    series = mixed_series(rng)
    together = everything(*as_block(series, 1100))
    for row, one in enumerate(series):
        for alone, part in zip(everything(*as_block([one])), together, strict=True):
            np.testing.assert_allclose(alone[0], part[row], atol=1e-4)


def test_jax_traces_it_with_fixed_shapes(rng):
    with jax.enable_x64(True), jax.numpy_rank_promotion("allow"):
        shapes = jax.eval_shape(everything, *as_block(mixed_series(rng)))
    assert [part.shape for part in shapes] == [(3, 2), (3, 2), (3, 1), (3, 1, 100)]


@pytest.mark.slow
def test_jax_agrees_with_numpy(rng):
    block = as_block(mixed_series(rng))
    with jax.enable_x64(True), jax.numpy_rank_promotion("allow"):
        program = jax.jit(everything).lower(*block).compile({"xla_backend_optimization_level": 0})
        found = program(*block)
    for compiled, plain in zip(found, everything(*block), strict=True):
        np.testing.assert_allclose(compiled, plain, atol=1e-4)


def test_real_series_have_their_days_weeks_and_beats(data):
    fleet = pd.read_parquet(data / "fleet/hourly.parquet")
    np.testing.assert_allclose(steady(*fleet.filter(like="pv").to_numpy().T), [[24, 0]] * 40, atol=0.05)
    assert (steady(*fleet.filter(like="ped").to_numpy().T) == [24, 168]).all(axis=1).mean() > 0.85
    beats = pd.read_csv(data / "ecg/mitbih_208_mlii.csv")["mv"]
    assert loose_period(*as_block([beats])).item() == pytest.approx(200, abs=16)
