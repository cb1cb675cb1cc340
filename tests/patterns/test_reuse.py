"""Saving patterns, and labelling another recording with them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated

FIRST = simulated.recurring_shapes(seed=3, count=30)
SECOND = simulated.recurring_shapes(seed=4, count=30)


def timed(values, step="min"):
    times = pd.date_range("2024-03-30", periods=len(values), freq=step, tz="Europe/Prague")
    return pd.Series(values, times, name="flow")


def recovered(wanted, found, shift=0):
    """The share of `wanted` occurrences that one of `found` overlaps by more than half of their union."""
    starts = np.broadcast_arrays(wanted[["start"]].to_numpy() - shift, found["start"].to_numpy())
    ends = np.broadcast_arrays(wanted[["end"]].to_numpy() - shift, found["end"].to_numpy())
    overlap = (np.minimum(*ends) - np.maximum(*starts)) / (np.maximum(*ends) - np.minimum(*starts))
    return (overlap.max(axis=1) > 0.5).mean()


@pytest.fixture(scope="module")
def known():
    return em.find_patterns(timed(FIRST))


def test_a_new_recording_gets_the_known_labels(known):
    places = known.apply(timed(SECOND))
    assert list(places.columns) == list(known.occurrences.columns)
    assert len(places) >= 28
    pulse = np.argmax([shape.max() for shape in known.representatives])
    is_pulse = [SECOND[row.start : row.end].max() > 2.3 for row in places.itertuples()]
    assert (places["pattern"] == pulse).tolist() == is_pulse


def test_what_matches_none_is_left_unlabelled(known, rng):
    strange = np.r_[rng.normal(0, 0.3, 600).cumsum(), np.zeros(200), rng.normal(size=400)]
    places = known.apply(np.r_[strange, SECOND])
    assert places["start"].min() > len(strange) - 20
    assert known.apply(np.zeros(500)).empty
    assert known.apply([1.0, 2.0]).empty
    assert em.find_patterns(np.ones(500)).apply(SECOND).empty


def test_another_step_gives_the_same_times(known):
    usual = known.apply(timed(SECOND))
    slower = known.apply(timed(SECOND[::2], "2min"))
    assert recovered(usual, slower[["start", "end"]] * 2) > 0.9
    with pytest.raises(em.InputError, match="too slowly"):
        known.apply(timed(SECOND, "h"))


def test_channels_are_matched_by_name():
    found = em.find_patterns(pd.DataFrame({"a": FIRST, "b": -2 * FIRST}))
    new = pd.DataFrame({"a": SECOND, "b": -2 * SECOND})
    assert len(found.apply(new)) >= 28
    pd.testing.assert_frame_equal(found.apply(new[["b", "a"]].assign(c=SECOND[::-1])), found.apply(new))
    with pytest.raises(em.InputError, match="2 channels"):
        found.apply(SECOND)


def test_a_cycle_is_found_again_at_another_phase(rng):
    day = np.sin(2 * np.pi * np.arange(1500) / 50) + rng.normal(0, 0.2, 1500)
    assert len(em.find_patterns(day[:710]).apply(day[710:])) >= 14


def test_saved_patterns_open_whole(known, tmp_path):
    known.save(tmp_path / "known.npz")
    opened = em.load(tmp_path / "known.npz")
    assert (str(opened), opened.to_dict()) == (str(known), known.to_dict())
    pd.testing.assert_frame_equal(opened.occurrences, known.occurrences)
    pd.testing.assert_frame_equal(opened.apply(SECOND), known.apply(SECOND))
    assert len(opened.plot().axes[0].lines) == 2
    with pytest.raises(em.InputError, match="saved patterns do not hold"):
        opened.with_threshold(0.9)


def test_format_1_opens():
    opened = em.load(Path(__file__).with_name("format_1.npz"))
    assert len(opened.table) == 2
    assert len(opened.apply(SECOND)) >= 28


def test_half_of_an_ecg_finds_the_beats_of_the_other(data):
    ecg = np.loadtxt(data / "ecg/mitbih_208_mlii.csv", skiprows=1)
    half = len(ecg) // 2
    wanted = em.find_patterns(ecg).occurrences.query("start >= @half")
    assert recovered(wanted, em.find_patterns(ecg[:half]).apply(ecg[half:]), half) >= 0.9
