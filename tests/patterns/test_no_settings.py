"""What the default search says of cycles, beats, noise and real recordings."""

import numpy as np
import pandas as pd
import pytest

import evomine as em
from reference.cycles import NOISES, wave


def bump(size, middle, width):
    return np.exp(-(((np.arange(size) - middle) / width) ** 2))


def hourly(values):
    return pd.Series(values, pd.date_range("2024-01-01", periods=len(values), freq="h"), name="load")


@pytest.mark.parametrize("period", [20, 47.5, 288, 1000])
@pytest.mark.parametrize("noise", [0.1, 1])
def test_a_noisy_cycle_is_one_pattern_of_its_period(rng, period, noise):
    size = int(15 * period)
    table = em.find_patterns(wave("sine", period, size, rng.random()) + rng.normal(0, noise, size)).table
    assert table["length"].tolist() == [pytest.approx(period, rel=0.03)]
    assert table["count"][0] >= 14


def test_a_strong_cycle_hides_neither_another_nor_a_shape(rng):
    series = 3 * wave("sine", 24, 6000) + rng.normal(0, 0.3, 6000)
    assert em.find_patterns(series + wave("saw", 410, 6000)).table["length"].tolist() == [24, 410]

    starts = 200 + np.arange(8) * 700 + rng.integers(0, 450, 8)
    for start in starts:
        series[start : start + 160] += 5 * (bump(160, 50, 15) - bump(160, 110, 25))
    found = em.find_patterns(series)
    assert found.table["length"][0] == 24
    shapes = found.occurrences.query("pattern == 1")
    np.testing.assert_allclose((shapes["start"] + shapes["end"]) / 2, starts + 80, atol=40)


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("jitter", [0, 25])
@pytest.mark.parametrize("noise", [0.01, 0.04])
def test_equal_beats_are_never_split(rng, count, jitter, noise):
    sizes = 200 + rng.integers(-jitter, jitter + 1, 24)
    series = np.concatenate([bump(size, 70, 4) + bump(size, 120, 14) / 5 for size in sizes])
    table = em.find_patterns(series + rng.normal(0, noise, len(series)), count=count).table
    assert table["count"].tolist() == [pytest.approx(24, abs=1)]


@pytest.mark.parametrize(
    ("shape", "noise"),
    [(np.repeat([2, 2, 0.3, 0.3, 1, 0.3, 0.3, 1.5, 1.5, 0.2], 10), 0), (np.hanning(100), 0), (np.hanning(100), 0.05)],
    ids=["steps on zeros", "a bump on zeros", "a bump in noise"],
)
def test_a_plain_shape_on_a_flat_baseline_beats_chance(rng, shape, noise):
    series = np.concatenate([np.pad(shape, rng.integers(15, 200, 2)) for _ in range(12)])
    assert em.find_patterns(series + rng.normal(0, noise, len(series))).table["count"].sum() >= 10


@pytest.mark.parametrize("kind", NOISES)
def test_noise_as_instruments_record_it_has_no_patterns(rng, kind):
    assert sum(len(em.find_patterns(NOISES[kind](rng, 1440)).table) > 0 for _ in range(8)) <= 1


@pytest.mark.parametrize("kind", ["white", "stuck", "interpolated"])
def test_nor_has_a_long_stretch_of_it(rng, kind):
    assert all(em.find_patterns(NOISES[kind](rng, 20_000)).table.empty for _ in range(3))


def test_where_nothing_beats_chance_the_best_candidates_are_marked(rng):
    walk = rng.normal(size=2000).cumsum()
    found = em.find_patterns(walk)
    assert (found.table.empty, found.occurrences.empty) == (True, True)
    assert 0 < len(found.candidates) <= 3
    assert not found.candidates["beats_chance"].any()
    assert "candidates, which chance could explain" in str(found)

    asked = em.find_patterns(walk, count=1)
    assert asked.table["beats_chance"].tolist() == [False]
    assert "nothing beats chance" in asked.findings()[0]


def test_findings_speak_in_time(rng):
    hours = np.arange(9 * 168)
    office = bump(24, 13, 4)[hours % 24] * (hours % 168 < 120) + rng.normal(0, 0.03, len(hours))
    assert em.find_patterns(hourly(office)).findings()[1] == "Pattern 0 is a day long, on 45 of 45 weekdays."
    tide = hourly(wave("sine", 12, 600) + rng.normal(0, 0.1, 600))
    assert em.find_patterns(tide).findings()[1].startswith("Pattern 0 is about 12 h long, 50 times")


def test_hourly_temperature_gives_a_day(data):
    found = em.find_patterns(data / "sensors/ambient_temperature_system_failure.csv")
    assert found.table["length"][0] == 24


@pytest.mark.parametrize("name", ["Wildcat*", "saugeen*"])
def test_a_rivers_flood_rises_faster_than_it_recedes(data, name):
    found = em.find_patterns(next((data / "rivers").glob(name)), min_length=7, max_length=40)
    assert found.table["beats_chance"][0]
    assert found.table["count"][0] > 150
    flood = found.representatives[0]
    assert flood.max() > 1.5 * max(flood[0], flood[-1])
    assert np.diff(flood).max() > -np.diff(flood).min()
